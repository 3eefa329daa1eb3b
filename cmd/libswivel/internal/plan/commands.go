package plan

import (
	"github.com/swivel-etl/swivel/bench/gen"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A stage is one command of a plan, with its output.
type stage struct {
	plan    *Plan
	path    string
	options table.WriteOptions
	// writes is set by a command that uses options for outputs of its own.
	writes bool
}

// A command returns its flags, and what adds it to the plan once they are set.
type command func(s *stage) (own flags, add func() error)

var commands = map[string]command{
	"convert": func(*stage) (flags, func() error) { return nil, func() error { return nil } },
	"explode": reshape(func(o *kernels.ExplodeOptions) flags {
		return flags{
			"columns": list(&o.Columns), "sep": text(&o.Separator), "regex": toggle(&o.Regex), "trim": toggle(&o.Trim),
			"drop_empty": toggle(&o.DropEmpty), "pad": toggle(&o.Pad), "position": text(&o.Position), "as": list(&o.As),
		}
	}),
	"unpivot": reshape(func(o *kernels.UnpivotOptions) flags {
		return flags{
			"columns": list(&o.Columns), "keep": list(&o.Keep), "name_col": text(&o.NameColumn), "no_name_col": toggle(&o.NoNameColumn),
			"value_col": text(&o.ValueColumn), "drop_nulls": toggle(&o.DropNulls), "as_text": toggle(&o.AsText),
			"pattern": text(&o.Pattern), "position": text(&o.Position), "row_number": text(&o.RowNumber),
		}
	}),
	"pivot": reshape(func(o *kernels.PivotOptions) flags {
		return flags{
			"on": list(&o.On), "by": list(&o.By), "agg": repeated(&o.Aggregates), "values": list(&o.Values), "in": list(&o.In),
			"column_order": text(&o.ColumnOrder), "fill": optional(&o.Fill, text), "name": text(&o.Name),
			"max_columns": count(&o.MaxColumns, 1), "totals": toggle(&o.Totals),
		}
	}),
	"group": reshape(func(o *kernels.GroupOptions) flags {
		return flags{"by": list(&o.By), "agg": repeated(&o.Aggregates)}
	}),
	"distinct": reshape(func(o *kernels.DistinctOptions) flags {
		return flags{"columns": list(&o.Columns), "by": list(&o.By), "as": text(&o.As), "approx": toggle(&o.Approximate)}
	}),
	"select": reshape(func(o *kernels.SelectOptions) flags {
		return flags{"columns": list(&o.Columns), "drop": list(&o.Drop), "rename": repeated(&o.Rename), "cast": repeated(&o.Cast)}
	}),
	"filter": reshape(func(o *kernels.FilterOptions) flags { return flags{"where": repeated(&o.Where)} }),
	"head": reshape(func(o *kernels.HeadOptions) flags {
		o.Rows = 10
		return flags{"rows": count(&o.Rows, 0)}
	}),
	"split":  split,
	"gen":    generate,
	"schema": describe,
	"reads":  reads,
}

func reshape[Options kernels.Options](define func(*Options) flags) command {
	return func(s *stage) (flags, func() error) {
		options := new(Options)
		return define(options), func() error {
			s.plan.reshapes = true
			return s.plan.add((*options).Step())
		}
	}
}

// A target is an output of split.
type target struct {
	Path    string
	Columns columnList
}

type columnList []string

func (c *columnList) UnmarshalJSON(raw []byte) error { return list((*[]string)(c))(raw) }

func split(s *stage) (flags, func() error) {
	var o kernels.SplitOptions
	var targets []target
	to := decoded(`a list of {"path": PATH, "columns": COLS}`, func(given []target) error {
		targets = given
		return nil
	})
	return flags{"key": list(&o.Key), "on_conflict": text(&o.OnConflict), "to": to}, func() (err error) {
		s.writes, s.plan.reshapes = true, true
		outputs := make([]flow.Step, len(targets))
		for i, t := range targets {
			if outputs[i], err = s.output(t.Path); err != nil {
				return err
			}
			o.Tables = append(o.Tables, t.Columns)
		}
		return s.plan.add(o.StepTo(outputs...))
	}
}

func (s *stage) output(path string) (flow.Step, error) {
	s.plan.outputs = append(s.plan.outputs, path)
	return table.Output(path, s.options)
}

func generate(s *stage) (flags, func() error) {
	name, rows, seed := "", int64(1000), int64(1)
	return flags{"table": text(&name), "rows": count(&rows, 0), "seed": count(&seed, 0)}, func() (err error) {
		if len(s.plan.steps) > 0 || s.plan.made != nil {
			return fault.Usagef("gen makes rows, so it must be the first step")
		}
		s.plan.made, err = gen.Source(name, rows, uint64(seed))
		return err
	}
}
