package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const free, serial = 0, 1

var names = []string{"free", "serial"}

func work(name int) trace.Task { return trace.Task{{Name: name, Time: 100}} }

func times(n int, task trace.Task) []trace.Task { return slices.Repeat([]trace.Task{task}, n) }

// eight is a pass of eight morsels on four workers.
func eight(readers, backlog int, steps ...*trace.Step) *trace.Step {
	morsel := append(trace.Task{{Op: trace.OpScanned, N: readers}}, steps...)
	return &trace.Step{Op: trace.OpPass, N: 4, Bytes: backlog, MostBytes: backlog, Tasks: times(8, morsel)}
}

func TestReplayKeepsTheSchedulersLimits(t *testing.T) {
	compute := &trace.Step{Time: 100}
	submit := func(lanes ...trace.Task) *trace.Step { return &trace.Step{Op: trace.OpSubmit, Bytes: 1, Tasks: lanes} }
	job := trace.Task{{Op: trace.OpSpawn, Tasks: times(4, work(free))}}
	for name, c := range map[string]struct {
		main       trace.Task
		wall, lost time.Duration
	}{
		"free morsels":  {trace.Task{eight(4, 9, compute)}, 200, 0},
		"memory for 2":  {trace.Task{eight(2, 9, compute)}, 400, 0},
		"serial phase":  {trace.Task{eight(4, 9, compute), {Name: serial, Time: 400}}, 600, 300},
		"one lane":      {trace.Task{eight(4, 9, submit(work(serial)))}, 800, 600},
		"two lanes":     {trace.Task{eight(4, 9, submit(times(2, work(serial))...))}, 800, 400},
		"jobs":          {trace.Task{eight(1, 9, submit(job))}, 800, 0},
		"mutex":         {trace.Task{eight(4, 9, &trace.Step{Op: trace.OpLock}, &trace.Step{Name: serial, Time: 100, Op: trace.OpUnlock})}, 800, 600},
		"turn":          {trace.Task{eight(4, 9, &trace.Step{Op: trace.OpAwaitTurn}, &trace.Step{Name: serial, Time: 100, Op: trace.OpLeaveTurn})}, 800, 600},
		"parallel jobs": {trace.Task{eight(4, 9), {Op: trace.OpParallel, N: 4, Tasks: times(5, work(serial))}}, 200, 75},
		"event": {trace.Task{
			{Op: trace.OpGo, Tasks: []trace.Task{{{Name: serial, Time: 400, Op: trace.OpSignal}}}},
			eight(4, 9, &trace.Step{Op: trace.OpWait}, compute),
		}, 600, 300},
	} {
		got, err := replay(trace.Record{Names: names, Main: c.main})
		if err != nil || got.wall != c.wall || got.lost["serial"] != c.lost {
			t.Errorf("%s: took %d and lost %v, want %d and %d; %v", name, got.wall, got.lost, c.wall, c.lost, err)
		}
	}
}

func TestBacklogStopsReading(t *testing.T) {
	walls := map[int]time.Duration{}
	for _, backlog := range []int{0, 9} {
		pass := eight(4, backlog, &trace.Step{Time: 100, Op: trace.OpSubmit, Bytes: 1, Tasks: times(1, nil)})
		pass.Tasks[0] = append(trace.Task{pass.Tasks[0][0], {Time: 1000}}, pass.Tasks[0][1])
		got, err := replay(trace.Record{Names: names, Main: trace.Task{pass}})
		if err != nil {
			t.Fatal(err)
		}
		walls[backlog] = got.wall
	}
	if walls[0] != 1200 || walls[9] != 1100 {
		t.Errorf("behind a slow morsel, by backlog: %v", walls)
	}
}

func TestTimeOutsideTasksCounts(t *testing.T) {
	got, err := replay(trace.Record{Names: names, Main: trace.Task{eight(4, 9, &trace.Step{Time: 100})}, Time: 1200})
	if err != nil || got.wall != 300 {
		t.Errorf("took %d; %v", got.wall, err)
	}
}

// batches is a scan of that many morsels, and a sink of three lanes.
type batches int

func (*batches) Close() error { return nil }
func (*batches) Lanes() int   { return 3 }

func (s *batches) Next() (flow.Morsel, error) {
	*s--
	if *s < 0 {
		return nil, nil
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(0)
		defer b.Release()
		return emit(b)
	}, nil
}

func (*batches) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(*flow.Batch) (flow.Part, error) { return func(int, *flow.Arena) error { return nil }, nil }
}

func TestRecordOfARealPassReplays(t *testing.T) {
	stop, err := trace.Start()
	if err != nil {
		t.Skip(err)
	}
	env, s := flow.NewEnv(t.Context(), flow.Settings{Threads: 16, MemoryLimit: 8 << 30}), new(batches(50))
	var recorded bytes.Buffer
	var r trace.Record
	for _, err := range []error{flow.Run(env, s, []flow.Sink{s}, flow.Feed(s, 0)), stop(&recorded), json.NewDecoder(&recorded).Decode(&r)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	laneCalls := 0
	for _, morsel := range r.Main[1].Tasks {
		for _, step := range morsel {
			laneCalls += len(step.Tasks)
		}
	}
	got, err := replay(r)
	if err != nil || laneCalls != 150 || got.cores != 16 || got.wall > got.work || got.wall < got.work/16 {
		t.Errorf("%d calls of lanes; %v; %v", laneCalls, got, err)
	}
}
