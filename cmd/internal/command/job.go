package command

import (
	"context"
	"slices"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Job is a chain of stages over one input, for one run. Its methods are called
// in order: Add for each stage, Prepare, Open and Close.
type Job struct {
	Input options.Input
	// Source, if set before Open, stands in for Input.
	Source plan.Source
	Run    options.Run
	Stages []*Stage
	// Upstream are the inputs of other jobs whose rows this one reads. It guards them as its own, and does not open them.
	Upstream []*options.Input

	// files is Input once it is open, and opened has it and the stages' own inputs.
	files  *table.Input
	opened []*table.Input
}

// Add checks the flags of s, and makes it the last stage.
func (j *Job) Add(s *Stage) error {
	j.Stages = append(j.Stages, s)
	switch {
	case s.MakesRows && len(j.Stages) > 1:
		return fault.Usagef("%s makes rows, so it must be the first step", s.Name)
	case s.With != nil && len(s.With.Paths) == 0:
		return fault.Usagef("%s needs its second input: --with PATH", s.Name)
	case s.build == nil:
		return nil
	}
	return s.build()
}

// Outputs lists the paths that the stages write.
func (j *Job) Outputs() (paths []string) {
	for _, s := range j.Stages {
		paths = append(paths, s.Outputs()...)
	}
	return paths
}

// Inputs lists the job's input, and then those of single stages.
func (j *Job) Inputs() []*options.Input {
	inputs := []*options.Input{&j.Input}
	for _, s := range j.Stages {
		if s.With != nil {
			inputs = append(inputs, s.With)
		}
	}
	return inputs
}

// Prepare checks the outputs against the inputs and one another. It reads no rows.
func (j *Job) Prepare(ctx context.Context) error {
	inputs, readsStdin := append(j.Inputs(), j.Upstream...), false
	for _, in := range inputs {
		outputs := j.Outputs()
		for _, other := range inputs {
			if other != in && other.BadRows != "" {
				outputs = append(outputs, other.BadRows)
			}
		}
		if err := in.CheckOutputs(ctx, outputs); err != nil {
			return err
		}
		if slices.Contains(in.Paths, "-") {
			if readsStdin {
				return fault.Usagef("two inputs would read standard input; name a file for one of them")
			}
			readsStdin = true
		}
	}
	for _, s := range j.Stages {
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Open opens the inputs, sets Source, and returns the steps of all the stages.
// The caller calls Close, even after an error.
func (j *Job) Open(ctx context.Context) (steps []plan.Step, err error) {
	if j.Source == nil {
		if j.files, err = j.open(ctx, &j.Input); err != nil {
			return nil, err
		}
		j.Source = j.files
	}
	for _, s := range j.Stages {
		if s.With != nil {
			other, err := j.open(ctx, s.With)
			if err != nil {
				return nil, err
			}
			if s.step, err = s.stepWith(other); err != nil {
				return nil, err
			}
		}
		steps = append(steps, s.step, s.write)
	}
	return slices.DeleteFunc(steps, func(step plan.Step) bool { return step == nil }), nil
}

func (j *Job) open(ctx context.Context, in *options.Input) (*table.Input, error) {
	opened, err := in.Open(ctx)
	if err == nil {
		j.opened = append(j.opened, opened)
	}
	return opened, err
}

// FinishSurveys adds the input's dialect, after the run, to the surveys of rows that no step has changed.
func (j *Job) FinishSurveys() {
	for _, s := range j.Stages {
		if j.files == nil || !s.Copies {
			return
		}
		if s.Survey != nil {
			s.Survey.SetDialect(j.files)
		}
	}
}

// Close closes the inputs.
func (j *Job) Close() {
	for _, in := range j.opened {
		in.Close()
	}
}
