package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A stage is one command of the command line, with its output.
type stage struct {
	name string
	// step may be nil.
	step plan.Step
	// stepTo, if set, makes the step of a command that writes to targets of its
	// own. They stand in for the default output.
	stepTo  func(outputs ...plan.Step) (plan.Step, error)
	targets []string
	// show, if set, is called after the run, and takes the place of the output.
	show func() error

	output         options.Output
	hasOutputFlags bool
}

// path is where the stage's own rows go: "-" for standard output, or "" for nowhere.
func (s *stage) path(isLast bool) string {
	if s.show != nil || isLast && s.stepTo == nil {
		return cmp.Or(s.output.Path, "-")
	}
	return s.output.Path
}

// outputs lists where the stage writes.
func (s *stage) outputs(isLast bool) []string {
	if path := s.path(isLast); path != "" {
		return append(slices.Clip(s.targets), path)
	}
	return s.targets
}

// steps returns the stage's step and its output.
func (s *stage) steps(stdout io.Writer, isLast bool) (steps []plan.Step, err error) {
	if s.stepTo != nil {
		outputs := make([]plan.Step, len(s.targets))
		for i, path := range s.targets {
			if outputs[i], err = s.outputTo(path, stdout); err != nil {
				return nil, err
			}
		}
		if s.step, err = s.stepTo(outputs...); err != nil {
			return nil, err
		}
	}
	if s.step != nil {
		steps = append(steps, s.step)
	}
	path := s.path(isLast)
	switch {
	case path == "" && s.hasOutputFlags && s.stepTo == nil:
		return nil, fault.Usagef("%s has output flags and no -o; give it one, or move them to the last step", s.name)
	case path == "" || s.show != nil:
		return steps, nil
	case !s.hasOutputFlags && isTerminal(stdout):
		preview := &previewer{terminal: stdout}
		s.show = preview.show
		return append(steps, plan.Head(previewRows+1), preview), nil
	}
	output, err := s.outputTo(path, stdout)
	return append(steps, output), err
}

func (s *stage) outputTo(path string, stdout io.Writer) (plan.Step, error) {
	o := s.output.WriteOptions
	if path == "-" && isTerminal(stdout) && (o.Format == "parquet" || o.Format == "arrow") {
		return nil, fault.Usagef("--format %s is not for a terminal; give -o PATH, or redirect the output", o.Format)
	}
	o.Stdout = stdout
	return table.Output(path, o)
}

// A patientWriter lets a run finish its files when the pipe that it also writes to closes.
type patientWriter struct{ io.Writer }

func (w patientWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if isClosedPipe(err) {
		return len(data), nil
	}
	return n, err
}
