package flow_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// lanes is a sink in which each lane keeps every value, and has a job count them.
type lanes struct {
	env     *flow.Env
	got     [][]int32
	counted atomic.Int64
}

func (s *lanes) Lanes() int { return len(s.got) }
func (*lanes) Close() error { return nil }

func (s *lanes) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		return func(lane int, _ *flow.Arena) error {
			s.got[lane] = append(s.got[lane], values(b)...)
			return s.env.Spawn(func(*flow.Arena) error {
				s.counted.Add(rowsPerBatch)
				return nil
			})
		}, nil
	}
}

func TestEveryLaneGetsEveryPartInOrder(t *testing.T) {
	// The lowest limit leaves no room for any part to wait.
	for _, settings := range []flow.Settings{{Threads: 1}, {Threads: 64, MemoryLimit: 8 << 30}, {Threads: 2, MemoryLimit: 1}} {
		env, scan := newEnv(t.Context(), t, settings), &numbers{morsels: 200}
		sink := &lanes{env: env, got: make([][]int32, 5)}
		if err := flow.Run(env, scan, []flow.Sink{sink}, flow.Feed(sink, 0)); err != nil {
			t.Fatal(err)
		}
		for _, got := range sink.got {
			wantSequence(t, got, scan.next)
		}
		if counted := int(sink.counted.Load()); counted != scan.next*len(sink.got) {
			t.Errorf("jobs counted %d values", counted)
		}
	}
}

func TestEarliestErrorWinsAndRowsBeforeItArrive(t *testing.T) {
	const firstBad = 3
	laterFailed := make(chan struct{})
	out, err := run(newEnv(t.Context(), t, flow.Settings{Threads: 4, MemoryLimit: 8 << 30}), &numbers{morsels: 50}, func(b *flow.Batch, emit flow.Emit) error {
		switch b.Morsel() {
		case firstBad:
			<-laterFailed
		case firstBad + 1:
			close(laterFailed)
		default:
			return emit(b)
		}
		return fmt.Errorf("morsel %d", b.Morsel())
	})
	if fmt.Sprint(err) != "morsel 3" {
		t.Errorf("the pass ended with %v", err)
	}
	wantSequence(t, out, firstBad*batchesPerMorsel*rowsPerBatch)
}

// listed is a scan of its morsels.
type listed []flow.Morsel

func (*listed) Close() error { return nil }

func (s *listed) Next() (morsel flow.Morsel, _ error) {
	if len(*s) > 0 {
		morsel, *s = (*s)[0], (*s)[1:]
	}
	return morsel, nil
}

func TestAfterEffectsWaitsForThoseThatAnEarlierMorselHoldsUp(t *testing.T) {
	for want, failure := range map[string]error{"effect done ": nil, "done ": errors.New("the first morsel failed")} {
		var events string
		secondEnded := make(chan struct{})
		scan := &listed{func(*flow.Worker, flow.Emit) error {
			<-secondEnded
			return failure
		}, func(w *flow.Worker, _ flow.Emit) error {
			defer close(secondEnded)
			defer w.AfterEffects(func() { events += "done " })
			return w.InOrder(nil, func() error {
				events += "effect "
				return nil
			})
		}}
		_, err := run(newEnv(t.Context(), t, flow.Settings{Threads: 2, MemoryLimit: 8 << 30}), scan, nil)
		if events != want || !errors.Is(err, failure) {
			t.Errorf("got %q and %v, want %q and %v", events, err, want, failure)
		}
	}
}

func TestPanicBecomesAnError(t *testing.T) {
	_, err := run(newEnv(t.Context(), t, flow.Settings{Threads: 3}), &numbers{morsels: 9}, func(*flow.Batch, flow.Emit) error { panic("broken step") })
	if !strings.Contains(fmt.Sprint(err), "broken step") {
		t.Errorf("the pass ended with %v", err)
	}
}

// stalled is a scan that waits for more input after its numbers.
type stalled struct {
	numbers
	env     *flow.Env
	waiting chan struct{}
}

func (s *stalled) Next() (flow.Morsel, error) {
	if s.morsels > 0 {
		return s.numbers.Next()
	}
	close(s.waiting)
	<-s.env.Scanning().Done()
	return nil, errors.New("gave up")
}

func TestPassEndsThoughItsScanWaits(t *testing.T) {
	for _, want := range []error{context.Canceled, flow.ErrEnough, errors.New("bad row")} {
		ctx, cancel := context.WithCancel(t.Context())
		env := newEnv(ctx, t, flow.Settings{Threads: 2, MemoryLimit: 8 << 30})
		scan := &stalled{numbers{morsels: 1}, env, make(chan struct{})}
		_, err := run(env, scan, func(*flow.Batch, flow.Emit) error {
			<-scan.waiting
			if !errors.Is(want, context.Canceled) {
				return want
			}
			cancel()
			return nil
		})
		cancel()
		if !errors.Is(err, want) {
			t.Errorf("the pass ended with %v, want %v", err, want)
		}
	}
}

func TestMemoryLimitBoundsWorkersAndMorsels(t *testing.T) {
	const limit, morselBytes = 256 << 20, 30 << 20
	env := newEnv(t.Context(), t, flow.Settings{Threads: 256, MemoryLimit: limit})
	if env.Threads != 8 {
		t.Errorf("there are %d workers", env.Threads)
	}
	var running atomic.Int64
	_, err := run(env, &numbers{morsels: 60}, func(b *flow.Batch, _ flow.Emit) error {
		defer running.Add(-1)
		if n := running.Add(1); n*morselBytes > limit/2 {
			return fmt.Errorf("%d morsels run at once", n)
		}
		mem.Make[byte](b.Arena, morselBytes)
		for range 20 {
			runtime.Gosched()
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
