package plan_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const batchesPerMorsel = 3

// numbers is a source of batches of one row each, counting from 0, which come at uneven speeds.
type numbers struct {
	morsels, next int
	// before is called ahead of each batch, and may fail it.
	before func(n int64) error
}

func (*numbers) Schema() plan.Schema {
	return plan.Schema{Columns: []plan.Column{plan.NewColumn("n", arrow.PrimitiveTypes.Int64)}}
}
func (s *numbers) Scan(*flow.Env, plan.Request) (flow.Scan, error) { return s, nil }
func (*numbers) Close() error                                      { return nil }

func (s *numbers) Next() (flow.Morsel, error) {
	s.next++
	if s.next > s.morsels {
		return nil, nil
	}
	first := int64(s.next-1) * batchesPerMorsel
	return func(w *flow.Worker, emit flow.Emit) (err error) {
		for n := first; n < first+batchesPerMorsel && err == nil; n++ {
			for range rand.IntN(4) {
				runtime.Gosched()
			}
			b := w.NewBatch(1)
			b.Rows, b.Cols[0] = 1, vec.Of(arrow.PrimitiveTypes.Int64, mem.Filled(b.Arena, 1, n), nil)
			if err = s.before(n); err == nil {
				err = emit(b)
			}
			b.Release()
		}
		return err
	}, nil
}

func failAt(what string, at ...int64) func(int64) error {
	return func(n int64) error {
		if slices.Contains(at, n) {
			return fmt.Errorf("%s %d", what, n)
		}
		return nil
	}
}

// A recorder is an output of three lanes that notes what each gets, and its fate.
type recorder struct {
	lanes [3][]int64
	check func(int64) error
	fate  string
}

func (r *recorder) Plan(in *plan.Node) (*plan.Node, error) {
	return plan.Output{Form: plan.AsText, Open: func(env *flow.Env, _ plan.Schema) (flow.Sink, error) {
		env.Enlist(r)
		return r, nil
	}}.Plan(in)
}
func (r *recorder) Lanes() int    { return len(r.lanes) }
func (r *recorder) Close() error  { r.fate += "closed "; return nil }
func (r *recorder) Commit() error { r.fate += "committed"; return nil }
func (r *recorder) Abort()        { r.fate += "aborted" }

func (r *recorder) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		return func(lane int, _ *flow.Arena) error {
			n := vec.Values[int64](b.Cols[0])[0]
			r.lanes[lane] = append(r.lanes[lane], n)
			if r.check != nil && int(n)%len(r.lanes) == lane {
				return r.check(n)
			}
			return nil
		}, nil
	}
}

func (r *recorder) expect(t *testing.T, rows int) {
	t.Helper()
	for _, lane := range r.lanes {
		if len(lane) != rows || !slices.IsSorted(lane) || r.fate != "closed committed" {
			t.Fatalf("a lane got %v, and was %s", lane, r.fate)
		}
	}
}

// eachWay runs body with several thread counts, and with a backlog that is always full.
func eachWay(t *testing.T, body func(ctx context.Context)) {
	for i := range 40 {
		body(flow.WithSettings(t.Context(), flow.Settings{Threads: 1 + i%7, MemoryLimit: int64(i % 2)}))
	}
}

func TestEveryLaneOfEveryOutputIsInOrder(t *testing.T) {
	eachWay(t, func(ctx context.Context) {
		var all, some, few recorder
		if err := plan.Run(ctx, &numbers{morsels: 50, before: failAt("")}, &all, plan.Branch(plan.Head(7), &few), plan.Head(100), &some); err != nil {
			t.Fatal(err)
		}
		all.expect(t, 150)
		some.expect(t, 100)
		few.expect(t, 7)
	})
}

func TestTheEarliestErrorWins(t *testing.T) {
	eachWay(t, func(ctx context.Context) {
		for want, at := range map[string][2][]int64{"source 20": {{20, 21, 25}, {22, 23}}, "lane 19": {{20, 24}, {19, 20}}} {
			good, bad := recorder{}, recorder{check: failAt("lane", at[1]...)}
			err := plan.Run(ctx, &numbers{morsels: 50, before: failAt("source", at[0]...)}, &good, &bad)
			if err == nil || err.Error() != want || good.fate != "aborted" || bad.fate != "aborted" {
				t.Fatalf("got %v, %s and %s; want %s", err, good.fate, bad.fate, want)
			}
		}
	})
}

func TestHeadStopsAnEndlessSourceBeforeItsFaults(t *testing.T) {
	eachWay(t, func(ctx context.Context) {
		var out recorder
		if err := plan.Run(ctx, &numbers{morsels: 1 << 30, before: failAt("source", 10, 13)}, plan.Head(10), &out); err != nil {
			t.Fatal(err)
		}
		out.expect(t, 10)
	})
}

func TestCancellingAndPanicsEndARun(t *testing.T) {
	eachWay(t, func(ctx context.Context) {
		cancelled, cancel := context.WithCancel(ctx)
		defer cancel()
		var out recorder
		err := plan.Run(cancelled, &numbers{morsels: 1 << 30, before: func(n int64) error {
			if n == 30 {
				cancel()
			}
			return nil
		}}, &out)
		if !errors.Is(err, context.Canceled) || out.fate != "aborted" {
			t.Fatalf("got %v and %s", err, out.fate)
		}

		out = recorder{check: func(int64) error { panic("oops") }}
		err = plan.Run(ctx, &numbers{morsels: 9, before: failAt("")}, &out)
		if !strings.Contains(fmt.Sprint(err), "oops") || out.fate != "aborted" {
			t.Fatalf("got %v and %s", err, out.fate)
		}
	})
}
