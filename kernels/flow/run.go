package flow

import (
	"context"
	"errors"
	"slices"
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
	settings := SettingsOf(ctx)
	in, steps := newInput(source, steps)
	in.counted = true
	for attempt := 1; ; attempt++ {
		env := newEnv(ctx, settings)
		settings.Stats.RowsWritten.Store(0)
		settings.Stats.BytesWritten.Store(0)
		err := guard(func() error { return runStage(env, in, steps) })
		if err == nil {
			err = env.commit()
		}
		again := errors.Is(err, errWrongGuess) && attempt < maxAttempts
		if !again {
			env.showNotes()
		}
		env.rollBack(savepoint{})
		env.Budget.Close()
		if !again {
			return err
		}
	}
}

// A stage is the steps that one pass over a source serves.
type stage struct {
	env      *Env
	typing   *typing
	pipeline pipeline
	sinks    []Sink
	sequels  []sequel
}

// A sequel is what follows a blocking step.
type sequel struct {
	result func() (Source, error)
	steps  []Step
}

// A pipeline makes one worker's chain of steps.
type pipeline func(*Worker) Emit

func runStage(env *Env, in *input, steps []Step) error {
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
func bindStage(env *Env, in *input, steps []Step) (*stage, error) {
	for {
		start := env.save()
		env.irrevocable = false
		s := &stage{env: env, typing: newTyping(env, in, steps)}
		var err error
		s.pipeline, err = s.bind(s.typing.schema(), steps, true)
		s.typing.dropSamples()
		unsure := s.typing.unsure()
		if len(unsure) == 0 || err == nil && !env.irrevocable && in.guessable() {
			return s, err
		}
		env.rollBack(start)
		if err := in.settle(env, unsure); err != nil {
			return nil, err
		}
	}
}

// check returns the usage error, if any, that steps have before their first pass.
func check(ctx context.Context, source Source, steps []Step) error {
	env := newEnv(ctx, SettingsOf(ctx))
	defer env.Budget.Close()
	defer env.rollBack(savepoint{})
	in, steps := newInput(source, steps)
	s := &stage{env: env, typing: newTyping(env, in, steps)}
	defer s.typing.dropSamples()
	_, err := s.bind(s.typing.schema(), steps, true)
	if _, isUsage := errors.AsType[*UsageError](err); isUsage && len(s.typing.unsure()) == 0 {
		return err
	}
	return nil
}

// bind binds steps up to the first that blocks. They are alone if no other
// step reads the same rows.
func (s *stage) bind(schema Schema, steps []Step, alone bool) (pipeline, error) {
	if len(steps) == 0 {
		return func(*Worker) Emit { return func(*Batch) error { return nil } }, nil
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

func (s *stage) transform(op Operator, steps []Step, alone bool) (pipeline, error) {
	if err := op.Schema.check(); err != nil {
		return nil, err
	}
	rest, err := s.bind(op.Schema, steps, alone)
	return func(w *Worker) Emit {
		apply, emit := op.Transform(), skipEmpty(rest(w))
		return func(b *Batch) error { return apply(b, emit) }
	}, err
}

func skipEmpty(emit Emit) Emit {
	return func(b *Batch) error {
		if b.Rows == 0 {
			return nil
		}
		return emit(b)
	}
}

// beside gives each batch to side and then to steps.
func (s *stage) beside(side pipeline, schema Schema, steps []Step) (pipeline, error) {
	rest, err := s.bind(schema, steps, false)
	return func(w *Worker) Emit {
		first, second := side(w), rest(w)
		return func(b *Batch) error {
			if err := first(b); err != nil {
				return err
			}
			return second(b)
		}
	}, err
}

func (s *stage) feed(sink Sink) pipeline {
	number := len(s.sinks)
	s.sinks = append(s.sinks, sink)
	return func(w *Worker) Emit {
		prepare := sink.Worker()
		return func(b *Batch) error {
			piece := b.Piece(true)
			defer piece.Release()
			part, err := prepare(piece)
			if err != nil || part == nil {
				return err
			}
			return w.pass.submit(w, number, part, piece.Arena)
		}
	}
}

func hasHead(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool {
		_, is := step.(head)
		return is
	})
}
