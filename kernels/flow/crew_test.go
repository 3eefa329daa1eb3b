package flow_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// stumbling is a sink whose lanes check their order, yield at odd times, and fail from some value on.
type stumbling struct {
	env           *flow.Env
	next          []int32
	running       []atomic.Bool
	badLane, size int
	badValue      int32
	alive, jobs   atomic.Int64
}

func (s *stumbling) Lanes() int { return len(s.next) }
func (*stumbling) Close() error { return nil }

func (s *stumbling) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		first := values(b)[0]
		s.alive.Add(1)
		b.Arena.Hold(s.size, func() { s.alive.Add(-1) })
		return func(lane int, _ *flow.Arena) error {
			if s.running[lane].Swap(true) || s.next[lane] != first {
				return fmt.Errorf("lane %d got %d out of turn", lane, first)
			}
			defer s.running[lane].Store(false)
			s.next[lane] += rowsPerBatch
			if lane == s.badLane && first >= s.badValue {
				return fmt.Errorf("value %d", first)
			}
			if (int(first)+lane)%7 > 0 {
				return nil
			}
			runtime.Gosched()
			s.jobs.Add(1)
			return s.env.Spawn(func(*flow.Arena) error {
				s.jobs.Add(-1)
				return nil
			})
		}, nil
	}
}

// The test hangs if a worker is not woken.
func TestInvariantsHoldInRandomPasses(t *testing.T) {
	const morsels, rows = 40, 40 * batchesPerMorsel * rowsPerBatch
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 80 {
		env := newEnv(t.Context(), t, flow.Settings{Threads: 1 << random.IntN(7), MemoryLimit: 128 << 20 << random.IntN(6)})
		lanes := 1 + random.IntN(40)
		sink := &stumbling{
			env: env, next: make([]int32, lanes), running: make([]atomic.Bool, lanes),
			badLane: random.IntN(lanes), badValue: random.Int32N(2*rows/rowsPerBatch) * rowsPerBatch, size: 1 << (10 + random.IntN(18)),
		}
		var counter flow.Counter
		err := flow.Run(env, &numbers{morsels: morsels}, []flow.Sink{sink}, func(w *flow.Worker) flow.Emit {
			emit := flow.Feed(sink, 0)(w)
			return func(b *flow.Batch) error {
				if values(b)[0]%3 == 0 {
					runtime.Gosched()
				}
				if round%2 == 0 {
					if before, err := counter.Before(b); err != nil || before != int64(values(b)[0]) {
						return errors.Join(err, errors.New("a turn came out of order"))
					}
				}
				return emit(b)
			}
		})
		want, reached := "<nil>", int32(rows)
		if sink.badValue < rows {
			want, reached = fmt.Sprint("value ", sink.badValue), sink.badValue+rowsPerBatch
		}
		if fmt.Sprint(err) != want || sink.alive.Load() != 0 || sink.jobs.Load() != 0 {
			t.Fatalf("round %d ended with %v, %d batches and %d jobs; want %s", round, err, sink.alive.Load(), sink.jobs.Load(), want)
		}
		for lane, next := range sink.next {
			if next < reached {
				t.Fatalf("round %d: lane %d stopped at %d, before %d", round, lane, next, reached)
			}
		}
	}
}

// The test hangs if no more workers run than there are cores.
func TestWorkersThatWaitAreJoinedByMore(t *testing.T) {
	threads := 4 * runtime.GOMAXPROCS(0)
	env := flow.NewEnv(t.Context(), flow.Settings{Threads: threads, MemoryLimit: 1 << 40})
	var arrived sync.WaitGroup
	arrived.Add(threads)
	out, err := run(env, &numbers{morsels: threads}, func(b *flow.Batch, emit flow.Emit) error {
		if b.Last {
			arrived.Done()
			arrived.Wait()
		}
		return emit(b)
	})
	if err != nil {
		t.Fatal(err)
	}
	wantSequence(t, out, threads*batchesPerMorsel*rowsPerBatch)
}

func TestOnlyWorkersWithRowsAreSetUp(t *testing.T) {
	pipelines := 0
	err := flow.Run(newEnv(t.Context(), t, flow.Settings{Threads: 64}), &numbers{morsels: 1}, nil, func(*flow.Worker) flow.Emit {
		pipelines++
		return func(*flow.Batch) error { return nil }
	})
	if err != nil || pipelines != 1 {
		t.Errorf("%d pipelines; %v", pipelines, err)
	}
}
