package plan

import (
	"context"
	"errors"

	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// maxAttempts is a guess, a run with known types, and spares for a plan that
// asks for other columns once it knows the first.
const maxAttempts = 4

// Run sends source through steps, under the Settings of ctx, and commits the
// outputs among them if every one succeeds.
func Run(ctx context.Context, source Source, steps ...Step) error {
	j := &job{ctx: ctx, stage: newStage(source, steps)}
	return j.run(nil)
}

// A job is a run that can pause before its last stage.
type job struct {
	ctx context.Context
	// stage is the next to run, or nil after the last.
	stage *stage
	// env is that of the attempt, or nil if there is none.
	env *flow.Env
}

// run does all that is left, with end, which may be nil, as the last step.
func (j *job) run(end Step) error {
	defer j.close()
	if err := j.advance(end, false); err != nil {
		return err
	}
	trace.Rename("commit")
	defer trace.Rename("freeing memory")
	return j.env.Commit()
}

// advance runs the stages. If pause is set it only plans the last, on types that are certain.
func (j *job) advance(end Step, pause bool) error {
	return flow.Guard(func() error {
		for attempt := 1; j.stage != nil; {
			j.begin()
			g, err := j.stage.plan(j.env, end, j.stage.first && attempt == 1)
			if err == nil && pause && !g.tail.Blocking {
				if _, err = j.stage.plan(j.env, end, false); err == nil {
					j.stage.promised = true
					return nil
				}
			}
			if err != nil {
				addNotes(j.env, j.stage.source)
				return err
			}
			next, err := g.execute()
			switch {
			case err == nil:
				j.stage = next
			case errors.Is(err, errWrongGuess) && j.stage.first && attempt < maxAttempts:
				j.drop()
				attempt++
			case g.widenAfter(err):
				j.drop()
			default:
				return err
			}
		}
		return nil
	})
}

// A Noter is a source whose scan starts with notes. They are also shown if planning
// fails, as they may name the cause: a second row of the header, for one.
type Noter interface{ Notes() []string }

func addNotes(env *flow.Env, source Source) {
	if noter, ok := source.(Noter); ok {
		for _, note := range noter.Notes() {
			env.Notef("%s", note)
		}
	}
}

func (j *job) begin() {
	if j.env == nil {
		j.env = flow.NewEnv(j.ctx, flow.SettingsOf(j.ctx))
		j.env.Stats.RowsWritten.Store(0)
		j.env.Stats.BytesWritten.Store(0)
	}
}

// drop undoes whatever the attempt has not committed.
func (j *job) drop() {
	if j.env != nil {
		j.env.RollBack(flow.Savepoint{})
		j.env.Budget.Close()
		j.env = nil
	}
}

// close shows the notes, and ends the job.
func (j *job) close() {
	if j.env != nil {
		j.env.ShowNotes()
	}
	j.drop()
}

// check returns the usage error, if any, that the next stage has whatever its data.
func (j *job) check() error {
	return dryRun(j.ctx, j.stage, nil, func(g *graph, err error) error {
		if isUsageError(err) && len(g.unsure()) == 0 {
			addNotes(g.env, j.stage.source)
			g.env.ShowNotes()
			return err
		}
		return nil
	})
}

// dryRun gives use the plan of a stage, or as much as there was before an error.
func dryRun(ctx context.Context, s *stage, end Step, use func(*graph, error) error) error {
	env := flow.NewEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	return flow.Guard(func() error { return use(s.buildDry(env, end)) })
}

func isUsageError(err error) bool { return errors.As(err, new(*flow.UsageError)) }
func isDataError(err error) bool  { return errors.As(err, new(*flow.DataError)) }
