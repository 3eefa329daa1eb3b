package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// maxAttempts is a guess, a run with known types, and a spare for a plan that
// asks for other columns once it knows the first.
const maxAttempts = 3

var (
	// errWrongGuess drops an attempt whose types have turned out otherwise.
	errWrongGuess = errors.New("the input changed while it was being read; run again when it is complete")
)

// Run sends source through steps, under the Settings of ctx, and commits the
// outputs among them if every one succeeds.
func Run(ctx context.Context, source Source, steps ...Step) error {
	settings := flow.SettingsOf(ctx)
	in, steps := newInput(source, steps)
	in.counted = true
	for attempt := 1; ; attempt++ {
		env := flow.NewEnv(ctx, settings)
		settings.Stats.RowsWritten.Store(0)
		settings.Stats.BytesWritten.Store(0)
		err := flow.Guard(func() error { return runStage(env, in, steps) })
		if err == nil {
			err = env.Commit()
		}
		again := errors.Is(err, errWrongGuess) && attempt < maxAttempts
		if !again {
			env.ShowNotes()
		}
		env.RollBack(flow.Savepoint{})
		env.Budget.Close()
		if !again {
			return err
		}
	}
}

// A stage is the steps that one pass over a source serves.
type stage struct {
	env      *flow.Env
	typing   *typing
	pipeline flow.Pipeline
	sinks    []flow.Sink
	sequels  []sequel
}

// A sequel is what follows a blocking step.
type sequel struct {
	result func() (Source, error)
	steps  []Step
}

func runStage(env *flow.Env, in *input, steps []Step) error {
	s, err := bindStage(env, in, steps)
	if err != nil {
		return err
	}
	if err := s.typing.run(s.sinks, s.pipeline); err != nil {
		return err
	}
	for _, sink := range s.sinks {
		if err := sink.Close(); err != nil {
			return err
		}
	}
	for _, next := range s.sequels {
		source, err := next.result()
		if err != nil {
			return err
		}
		in, steps := newInput(source, next.steps)
		if err := runStage(env, in, steps); err != nil {
			return err
		}
	}
	return nil
}

// bindStage binds steps on guessed types if a wrong guess can be undone, and
// otherwise scans the input for its types first.
func bindStage(env *flow.Env, in *input, steps []Step) (*stage, error) {
	for {
		start := env.Save()
		env.IsIrrevocable = false
		s := &stage{env: env, typing: newTyping(env, in, steps)}
		var err error
		s.pipeline, err = s.bind(s.typing.schema(), steps, true)
		s.typing.dropSamples()
		unsure := s.typing.unsure()
		if len(unsure) == 0 || err == nil && !env.IsIrrevocable && in.guessable() {
			return s, err
		}
		env.RollBack(start)
		if err := in.settle(env, unsure); err != nil {
			return nil, err
		}
	}
}

// check returns the usage error, if any, that steps have before their first pass.
func check(ctx context.Context, source Source, steps []Step) error {
	env := flow.NewEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	defer env.RollBack(flow.Savepoint{})
	in, steps := newInput(source, steps)
	s := &stage{env: env, typing: newTyping(env, in, steps)}
	defer s.typing.dropSamples()
	_, err := s.bind(s.typing.schema(), steps, true)
	if _, isUsage := errors.AsType[*flow.UsageError](err); isUsage && len(s.typing.unsure()) == 0 {
		return err
	}
	return nil
}

// bind binds steps up to the first that blocks. They are alone if no other
// step reads the same rows.
func (s *stage) bind(schema Schema, steps []Step, alone bool) (flow.Pipeline, error) {
	if len(steps) == 0 {
		return func(*flow.Worker) flow.Emit { return func(*flow.Batch) error { return nil } }, nil
	}
	var op Operator
	var err error
	switch step := steps[0].(type) {
	case branch:
		side, err := s.bind(schema, step, false)
		if err != nil {
			return nil, err
		}
		return s.beside(side, schema, steps[1:])
	case head:
		op = step.operator(schema, alone)
	default:
		if op, err = step.Bind(s.env, schema); err != nil {
			return nil, err
		}
	}
	switch {
	case op.Steps != nil:
		return s.bind(schema, slices.Concat(op.Steps, steps[1:]), alone)
	case op.Sink == nil:
		return s.transform(op, steps[1:], alone)
	case op.Result == nil:
		return s.beside(s.feed(op.Sink), schema, steps[1:])
	}
	s.sequels = append(s.sequels, sequel{op.Result, steps[1:]})
	return s.feed(op.Sink), nil
}

func (s *stage) transform(op Operator, steps []Step, alone bool) (flow.Pipeline, error) {
	if err := op.Schema.check(); err != nil {
		return nil, err
	}
	rest, err := s.bind(op.Schema, steps, alone)
	return func(w *flow.Worker) flow.Emit {
		apply, emit := op.Transform(), flow.SkipEmpty(rest(w))
		return func(b *flow.Batch) error { return apply(b, emit) }
	}, err
}

// beside gives each batch to side and then to steps.
func (s *stage) beside(side flow.Pipeline, schema Schema, steps []Step) (flow.Pipeline, error) {
	rest, err := s.bind(schema, steps, false)
	return func(w *flow.Worker) flow.Emit {
		first, second := side(w), rest(w)
		return func(b *flow.Batch) error {
			if err := first(b); err != nil {
				return err
			}
			return second(b)
		}
	}, err
}

func hasHead(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		_, is := step.(head)
		return is
	})
}

func (s *stage) feed(sink flow.Sink) flow.Pipeline {
	s.sinks = append(s.sinks, sink)
	return flow.Feed(sink, len(s.sinks)-1)
}
