package jsonplan

import (
	"encoding/json"
	"errors"

	"github.com/swivel-etl/swivel/bench/gen"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A stage is one command of a plan, with its output.
type stage struct {
	plan *Plan
	options.Output
	// writes is set by a command that uses the output flags for outputs of its own.
	writes bool
}

// A command returns its flags, and what adds it to the plan once they are set.
type command func(s *stage) (own flags, add func() error)

var commands = map[string]command{
	"convert":  func(*stage) (flags, func() error) { return nil, func() error { return nil } },
	"explode":  reshape(options.Explode),
	"unpivot":  reshape(options.Unpivot),
	"pivot":    reshape(options.Pivot),
	"group":    reshape(options.Group),
	"distinct": reshape(options.Distinct),
	"select":   reshape(options.Select),
	"filter":   reshape(options.Filter),
	"head":     reshape(options.Head),
	"split":    split,
	"gen":      generate,
	"schema":   describe,
	"reads":    reads,
}

func reshape[Options kernels.Options](define func(*Options) []options.Flag) command {
	return func(s *stage) (flags, func() error) {
		o := new(Options)
		return flagsOf(define(o)...), func() error {
			s.plan.reshapes = true
			return s.plan.add((*o).Step())
		}
	}
}

// A target is an output of split.
type target struct {
	Path    string
	Columns columnList
}

type columnList []string

func (c *columnList) UnmarshalJSON(raw []byte) error {
	return setterOf(options.List((*[]string)(c), "columns", options.Columns, ""))(raw)
}

func split(s *stage) (flags, func() error) {
	var o kernels.SplitOptions
	var targets []target
	own := flagsOf(options.Split(&o)...)
	own["to"] = func(value json.RawMessage) error {
		if json.Unmarshal(value, &targets) != nil {
			return errors.New(`it takes a list of {"path": PATH, "columns": COLS}`)
		}
		return nil
	}
	return own, func() (err error) {
		s.writes, s.plan.reshapes = true, true
		outputs := make([]plan.Step, len(targets))
		for i, t := range targets {
			if outputs[i], err = s.output(t.Path); err != nil {
				return err
			}
			o.Tables = append(o.Tables, t.Columns)
		}
		return s.plan.add(o.StepTo(outputs...))
	}
}

func (s *stage) output(path string) (plan.Step, error) {
	s.plan.outputs = append(s.plan.outputs, path)
	return table.Output(path, s.WriteOptions)
}

func generate(s *stage) (flags, func() error) {
	var name string
	var rows int64
	var seed uint64
	return flagsOf(append(options.Gen(&rows, &seed), options.Text(&name, "table", "", ""))...), func() (err error) {
		if len(s.plan.steps) > 0 || s.plan.made != nil {
			return fault.Usagef("gen makes rows, so it must be the first step")
		}
		s.plan.made, err = gen.Source(name, rows, seed)
		return err
	}
}
