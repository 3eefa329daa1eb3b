package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Stage is one command of a job, with its output.
type Stage struct {
	*Command
	// The front end sets these flags, and then calls Job.Add.
	OwnFlags, OutputFlags, InputFlags []options.Flag
	// Options points to the kernel's options, if the command has a kernel.
	Options any

	// Output has an empty path if the stage's rows only go on to the next.
	Output options.Output
	// Targets are outputs of the command's own, which share the flags of Output.
	Targets []string
	// With is the second input of a command that has one.
	With *options.Input
	// Survey is set by schema, and filled in by the run. Output is then for it, not for rows.
	Survey *table.Survey

	job   *Job
	build func() error
	// A command sets at most one of step, stepTo and stepWith. Job.Prepare makes
	// step of the second, and Job.Open of the third.
	step     plan.Step
	stepTo   func(targets ...plan.Step) (plan.Step, error)
	stepWith func(other plan.Source) (plan.Step, error)
	// write is the step of Output, or nil.
	write plan.Step
}

// NewStage returns a stage of c, whose flags are not yet set.
func (j *Job) NewStage(c *Command) *Stage {
	s := &Stage{Command: c, job: j}
	s.OwnFlags, s.build = c.Define(s)
	if c.OutputFlags != nil {
		s.OutputFlags = c.OutputFlags(&s.Output)
	} else {
		s.OutputFlags = s.Output.Flags()
	}
	s.InputFlags = cmp.Or(s.With, &j.Input).Flags()
	return s
}

// TakeOther says, before Job.Add, that the second input of s is not files. The front end
// gives it to the function that is returned, before Job.Open.
func (s *Stage) TakeOther() func(other plan.Source) error {
	s.With = nil
	return func(other plan.Source) (err error) {
		s.step, err = s.stepWith(other)
		return err
	}
}

// Outputs lists the paths that the stage writes.
func (s *Stage) Outputs() []string {
	if s.Output.Path == "" {
		return s.Targets
	}
	return append(slices.Clip(s.Targets), s.Output.Path)
}

// prepare makes the steps that write.
func (s *Stage) prepare(ctx context.Context) (err error) {
	if s.stepTo != nil {
		targets := make([]plan.Step, len(s.Targets))
		for i, path := range s.Targets {
			if targets[i], err = table.Output(ctx, path, s.Output.WriteOptions); err != nil {
				return err
			}
		}
		if s.step, err = s.stepTo(targets...); err != nil {
			return err
		}
	}
	if s.Survey != nil {
		s.step = s.Survey
	} else if s.Output.Path != "" {
		s.write, err = table.Output(ctx, s.Output.Path, s.Output.WriteOptions)
	}
	return err
}
