package main

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// A machine runs threads in simulated time, one coroutine at a time. When more
// of them compute than there are cores, all slow down alike.
type machine struct {
	names []string
	cores int
	// overhead spreads the time outside any task, such as the collector's, over all of them.
	overhead float64

	// progress is the time that a thread would have had if it had computed from the start.
	// Idle is the part of wall for which cores had nothing to do.
	progress, wall, idle float64
	// computing is sorted by end, the latest first.
	computing, waiting []*thread

	// happened has the events that were signalled, and held the mutexes.
	happened, held map[int]bool
	busy           map[string]time.Duration
}

type thread struct {
	*machine
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	// end is the progress at which it has computed enough; ready says when it has waited enough.
	end   float64
	ready func() bool
	path  *link
	// pass and morsel are what it works on, if anything.
	pass   *pass
	morsel *morsel
}

// A link is a step on the chain of work that led to some moment: the critical path.
type link struct {
	before *link
	name   int
	lost   float64
}

// replay runs r on as many cores as it has workers.
func replay(r trace.Record) (result, error) {
	m := &machine{names: r.Names, cores: 1, happened: map[int]bool{}, held: map[int]bool{}, busy: map[string]time.Duration{}}
	m.overhead = max(1, float64(r.Time)/float64(m.survey(r.Main)))
	done := false
	main := m.start(nil, func(t *thread) {
		t.run(r.Main)
		done = true
	})
	for t := main; !done; t = m.advance() {
		if t == nil {
			return result{}, errors.New("the replay is stuck: its tasks wait for each other")
		}
		m.wake(t)
	}
	out := result{cores: m.cores, wall: time.Duration(m.wall), work: r.Time, busy: m.busy, lost: map[string]time.Duration{}}
	for l := main.path; l != nil; l = l.before {
		out.lost[m.names[l.name]] += time.Duration(l.lost)
	}
	return out, nil
}

// survey finds the number of cores, and returns the time of task and all that it starts.
func (m *machine) survey(task trace.Task) (total time.Duration) {
	for _, step := range task {
		total += step.Time
		m.busy[m.names[step.Name]] += step.Time
		if step.Op == trace.OpPass {
			m.cores = max(m.cores, step.N)
		}
		for _, child := range step.Tasks {
			total += m.survey(child)
		}
	}
	return total
}

// start makes a thread that is ready to do work for a pass, which may be nil.
func (m *machine) start(p *pass, work func(*thread)) *thread {
	t := &thread{machine: m, pass: p, ready: func() bool { return true }}
	t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		work(t)
	})
	m.waiting = append(m.waiting, t)
	return t
}

// wake resumes every thread that need wait no longer, now that cause has acted.
func (m *machine) wake(cause *thread) {
	for i := 0; i < len(m.waiting); i++ {
		if t := m.waiting[i]; t.ready() {
			m.waiting, t.path = slices.Delete(m.waiting, i, i+1), cause.path
			t.resume()
			i = -1
		}
	}
}

// advance moves time on until a thread has computed enough, and resumes it.
func (m *machine) advance() *thread {
	n := len(m.computing)
	if n == 0 {
		return nil
	}
	t := m.computing[n-1]
	passed, load := t.end-m.progress, float64(n)/float64(m.cores)
	m.computing, m.progress = m.computing[:n-1], t.end
	m.wall += passed * max(1, load)
	m.idle += passed * max(0, 1-load)
	t.resume()
	return t
}

func (t *thread) compute(step *trace.Step) {
	idle := t.idle
	t.end = t.progress + float64(step.Time)*t.overhead
	at, _ := slices.BinarySearchFunc(t.computing, t, func(a, b *thread) int { return cmp.Compare(b.end, a.end) })
	t.computing = slices.Insert(t.computing, at, t)
	t.yield(struct{}{})
	t.path = &link{t.path, step.Name, t.idle - idle}
}

func (t *thread) await(ready func() bool) {
	if !ready() {
		t.ready, t.waiting = ready, append(t.waiting, t)
		t.yield(struct{}{})
	}
}

// fork runs work on n new threads, and waits for them.
func (t *thread) fork(p *pass, n int, work func(t *thread, id int)) {
	left := n
	for id := range n {
		t.start(p, func(t *thread) {
			work(t, id)
			left--
		})
	}
	t.await(func() bool { return left == 0 })
}

func (t *thread) run(task trace.Task) {
	for _, step := range task {
		t.compute(step)
		switch step.Op {
		case trace.OpNone:
		case trace.OpPass:
			p := newPass(step)
			t.fork(p, step.N, p.work)
		case trace.OpScanned, trace.OpSubmit, trace.OpSpawn, trace.OpAwaitTurn, trace.OpLeaveTurn:
			t.pass.do(t, step)
		case trace.OpParallel:
			t.parallel(step.Tasks, step.N)
		case trace.OpGo:
			for _, task := range step.Tasks {
				t.start(t.pass, func(t *thread) { t.run(task) })
			}
		case trace.OpLock:
			t.await(func() bool { return !t.held[step.ID] })
			t.held[step.ID] = true
		case trace.OpUnlock:
			t.held[step.ID] = false
		case trace.OpSignal:
			t.happened[step.ID] = true
		case trace.OpWait:
			t.await(func() bool { return t.happened[step.ID] })
		}
	}
}

func (t *thread) parallel(tasks []trace.Task, threads int) {
	t.fork(t.pass, threads, func(t *thread, _ int) {
		for len(tasks) > 0 {
			task := tasks[0]
			tasks = tasks[1:]
			t.run(task)
		}
	})
}
