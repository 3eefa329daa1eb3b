package flow_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const rowsPerBatch, batchesPerMorsel = 5, 3

// numbers is a scan of one column, which counts up from next.
type numbers struct{ next, morsels int }

func (*numbers) Close() error { return nil }

func (s *numbers) Next() (flow.Morsel, error) {
	if s.morsels == 0 {
		return nil, nil
	}
	from := s.next
	s.next += rowsPerBatch * batchesPerMorsel
	s.morsels--
	return func(w *flow.Worker, emit flow.Emit) error {
		for i := range batchesPerMorsel {
			b := w.NewBatch(1)
			start := from + i*rowsPerBatch
			b.Rows, b.Last = rowsPerBatch, i == batchesPerMorsel-1
			b.Cols[0] = vec.Of(arrow.PrimitiveTypes.Int32, vec.Sequence(b.Arena, start, start+rowsPerBatch), nil)
			err := emit(b)
			b.Release()
			if err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func values(b *flow.Batch) []int32 { return vec.Values[int32](b.Cols[0].Flat(b.Arena)) }

func newEnv(ctx context.Context, t *testing.T, settings flow.Settings) *flow.Env {
	t.Helper()
	settings.MorselSize = 1 // Every worker may start, however few the cores.
	env := flow.NewEnv(ctx, flow.SettingsOf(flow.WithSettings(ctx, settings)))
	t.Cleanup(env.Budget.Close)
	return env
}

// run sends scan through step, and returns the values that come out.
func run(env *flow.Env, scan flow.Scan, step func(*flow.Batch, flow.Emit) error) (out []int32, err error) {
	sink := flow.Ordered(func(b *flow.Batch) (func() error, error) {
		got := values(b)
		return func() error {
			out = append(out, got...)
			return nil
		}, nil
	}, nil)
	err = flow.Run(env, scan, []flow.Sink{sink}, func(w *flow.Worker) flow.Emit {
		emit := flow.Feed(sink, 0)(w)
		return func(b *flow.Batch) error { return step(b, emit) }
	})
	return out, err
}

func wantSequence(t *testing.T, got []int32, n int) {
	t.Helper()
	if !slices.Equal(got, vec.Sequence(nil, 0, n)) {
		t.Errorf("got %d values, and not 0 to %d in order: %v", len(got), n-1, got)
	}
}

func TestTurnKeepsInputOrderOverSeveralPasses(t *testing.T) {
	for _, threads := range []int{1, 3, 64} {
		env := newEnv(t.Context(), t, flow.Settings{Threads: threads})
		var turn flow.Turn
		var seen, emitted []int32
		scan := new(numbers)
		for range 3 {
			scan.morsels = 100
			out, err := run(env, scan, func(b *flow.Batch, emit flow.Emit) error {
				err := turn.Do(b, func() error {
					seen = append(seen, values(b)...)
					return nil
				})
				if err != nil {
					return err
				}
				return emit(b)
			})
			if err != nil {
				t.Fatal(err)
			}
			emitted = append(emitted, out...)
		}
		wantSequence(t, seen, scan.next)
		wantSequence(t, emitted, scan.next)
	}
}

// The test hangs if the second morsel's turn waits for the first morsel to end.
func TestTurnDoesNotWaitForWorkDownstream(t *testing.T) {
	var turn flow.Turn
	secondHadTurn := make(chan struct{})
	_, err := run(newEnv(t.Context(), t, flow.Settings{Threads: 2}), &numbers{morsels: 2}, func(b *flow.Batch, _ flow.Emit) error {
		err := turn.Do(b, func() error { return nil })
		switch {
		case b.Last && b.Morsel() == 0:
			<-secondHadTurn
		case b.Last:
			close(secondHadTurn)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLimitCountsOverSeveralPasses(t *testing.T) {
	env := newEnv(t.Context(), t, flow.Settings{Threads: 8})
	limit, scan := flow.Limit(202, true), &numbers{morsels: 10}
	first, err := run(env, scan, limit)
	if err != nil {
		t.Fatal(err)
	}
	scan.morsels = 1000
	second, err := run(env, scan, limit)
	if !errors.Is(err, flow.ErrEnough) {
		t.Errorf("the pass ended with %v", err)
	}
	wantSequence(t, append(first, second...), 202)
}

func TestDeferredRowsComeBeforeTheMorselsError(t *testing.T) {
	const bad = 7
	out, err := run(newEnv(t.Context(), t, flow.Settings{Threads: 4}), &numbers{morsels: 20}, func(b *flow.Batch, emit flow.Emit) error {
		b.Arena.Retain()
		b.Defer(func() error {
			defer b.Release()
			return emit(b)
		})
		if b.Last && b.Morsel() == bad {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the pass ended with %v", err)
	}
	wantSequence(t, out, (bad+1)*batchesPerMorsel*rowsPerBatch)
}
