package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	// ErrEnough ends a pass early and well, at its place in the input.
	ErrEnough = errors.New("no more input is needed")
	// errOvertaken stops work on input that comes after the end of a pass.
	errOvertaken = errors.New("an earlier morsel ended the pass")
)

// A pass is one scan of a source, through the streaming steps of a stage,
// into its sinks. Every worker does every kind of work, the latest first: jobs,
// then lanes, then new morsels. So little waits, and it is still in cache.
//
// Invariants:
//
//   - Morsels are numbered as Scan.Next gives them, and each is run, by the worker that asked.
//   - A part gets its place, and joins its sink's queue, only when every earlier morsel is
//     done. So places are in input order, whatever the number of workers.
//   - A lane is run by one worker at a time, and takes its queue's parts in order.
//   - Of all errors, the one at the earliest place is reported. Parts before it still go
//     through their lanes, as they may hold an earlier one; parts after it are dropped.
//   - A part's arena is retained from submit until its last lane is done, or the pass ends.
//
// It cannot deadlock, because the first unfinished morsel waits for no other. It has every
// Turn, and it is let past a full backlog once the lanes have caught up, which its own
// worker can see to: a waiting worker runs jobs and lanes, and those never wait for a morsel.
// Worker 0 may always read, so there is always such a morsel, or the scan has ended.
type pass struct {
	env     *Env
	backlog int
	traced  *trace.Step
	// scanning is done once no more morsels are needed.
	scanning     context.Context
	stopScanning context.CancelFunc

	// scanMu keeps calls of scan.Next apart. It is taken before mu.
	scanMu sync.Mutex
	scan   Scan

	// mu guards the fields below, and every morselState, entry and queue. It is never held
	// during a call of a scan, a morsel, a step, a lane or a job. Whoever changes
	// something that another worker may be waiting for broadcasts changed.
	mu      sync.Mutex
	changed sync.Cond
	scanned bool // Next has given its last morsel
	// morsels runs from the first unfinished morsel, number first, to the newest.
	morsels []*morselState
	first   int
	// lastNeeded is the earliest morsel known to end the pass.
	lastNeeded int
	// morselBytes is the most that a recent morsel took, or 0 before the first is done.
	morselBytes int64
	queues      []*queue
	jobs        []func(*Arena) error
	busy        int // jobs and lanes being run
	waiting     int // bytes of parts that some lane has yet to take
	ordered     int // parts that have been given their place in the order
	failure     error
	failedAt    int // the place in the order at which failure happened
}

type morselState struct {
	number int
	// held are parts that wait for earlier morsels to finish.
	held []*entry
	done bool
	err  error
	// passed lists the turns that this morsel has no more rows for.
	passed []*Turn
}

// An entry is a part on its way through the lanes of a sink.
type entry struct {
	queue     *queue
	part      Part
	arena     *Arena
	size      int
	place     int
	lanesLeft int
	traced    *trace.Step
}

// A queue holds the parts of one sink, in order, until each lane has had them.
type queue struct {
	entries []*entry
	dropped int // entries that have left the front
	lanes   []lane
}

type lane struct {
	next int // the number of entries that it has had
	busy bool
}

// Run pushes every morsel of scan through the function that pipeline makes
// for each worker. It returns ErrEnough if a step ended it early.
func Run(env *Env, scan Scan, sinks []Sink, pipeline func(*Worker) Emit) error {
	p := &pass{env: env, scan: scan, lastNeeded: math.MaxInt, failedAt: math.MaxInt}
	p.backlog = env.backlogBytes()
	p.scanning, p.stopScanning = context.WithCancel(env.Context)
	defer p.stopScanning()
	p.changed.L = &p.mu
	for _, sink := range sinks {
		p.queues = append(p.queues, &queue{lanes: make([]lane, sink.Lanes())})
	}
	p.queues = append(p.queues, &queue{lanes: make([]lane, 1)}) // for InOrder
	p.traced = trace.Add(trace.Step{Op: trace.OpPass, N: len(env.pools), Bytes: p.backlog})
	env.running.Store(p)
	stop := context.AfterFunc(env.Context, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.fail(-1, context.Cause(env.Context))
	})
	var workers sync.WaitGroup
	for id, pool := range env.pools {
		w := &Worker{ID: id, pool: pool, pass: p}
		emit := pipeline(w)
		workers.Go(func() { p.work(w, emit) })
	}
	workers.Wait()
	stop()
	env.running.Store(nil)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.releaseLeftovers()
	if err := scan.Close(); err != nil && (p.failure == nil || errors.Is(p.failure, ErrEnough)) {
		return err
	}
	if err := context.Cause(env.Context); err != nil {
		return err
	}
	return p.failure
}

func (p *pass) work(w *Worker, emit Emit) {
	for {
		morsel, err := p.next(w)
		if w.morsel == nil {
			w.span.End()
			break
		}
		before := w.pool.Mark()
		if morsel != nil {
			trace.Yield()
			trace.Rename(morsel)
			err = Guard(func() error { return morsel(w, emit) })
		}
		p.finish(w, w.pool.Peak()-before, err)
		w.span.End()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpUntil(w, func() bool { return len(p.morsels) == 0 && p.busy == 0 })
}

// next sets w.morsel to a new morsel, or to nil if there is no more to read.
func (p *pass) next(w *Worker) (morsel Morsel, err error) {
	w.morsel, w.span = nil, nil
	p.awaitRoom(w)
	p.scanMu.Lock()
	defer p.scanMu.Unlock()
	p.mu.Lock()
	ended, number, readers := p.ended(), p.first+len(p.morsels), p.env.mostMorsels(cmp.Or(p.morselBytes, assumedMorselBytes))
	p.mu.Unlock()
	if ended {
		return nil, nil
	}
	w.span = p.traced.Begin(number, p.scan)
	err = Guard(func() error {
		morsel, err = p.scan.Next()
		return err
	})
	trace.Add(trace.Step{Op: trace.OpScanned, N: readers})
	p.mu.Lock()
	defer p.mu.Unlock()
	if morsel == nil || err != nil {
		p.scanned = true
		p.changed.Broadcast()
	}
	if morsel == nil && err == nil {
		return nil, nil
	}
	w.morsel = &morselState{number: p.first + len(p.morsels)}
	p.morsels = append(p.morsels, w.morsel)
	return morsel, err
}

// ended reports whether no more morsels are to be read.
func (p *pass) ended() bool { return p.scanned || p.lastNeeded != math.MaxInt }

// awaitRoom keeps w to jobs and lanes while there is no memory for its morsel. It is
// always the same workers that read, so that the others' pools stay small.
func (p *pass) awaitRoom(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpUntil(w, func() bool {
		return p.ended() || p.waiting <= p.backlog && w.ID < p.env.mostMorsels(cmp.Or(p.morselBytes, assumedMorselBytes))
	})
}

// submit queues a part, and returns when there is room for more.
func (p *pass) submit(w *Worker, sink int, part Part, arena *Arena) error {
	arena.Retain()
	e := &entry{queue: p.queues[sink], part: part, arena: arena, size: arena.Claim()}
	e.traced = trace.Add(trace.Step{Op: trace.OpSubmit, ID: sink, Bytes: e.size})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting += e.size
	w.morsel.held = append(w.morsel.held, e)
	p.putInOrder()
	// The first morsel must go on even if later ones have filled the backlog.
	p.helpUntil(w, func() bool {
		return p.waiting <= p.backlog || w.morsel.number > p.lastNeeded || w.morsel.number == p.first && p.lanesKeepUp()
	})
	return p.overtaken(w)
}

// InOrder lets a morsel have an effect, such as logging the rows that it set
// aside, in input order. It holds keep until then. Samples have none.
func (w *Worker) InOrder(keep *Arena, effect func() error) error {
	if w.pass == nil {
		return nil
	}
	return w.pass.submit(w, len(w.pass.queues)-1, func(int, *Arena) error { return effect() }, keep)
}

// lanesKeepUp reports whether no queue has more than a part for each worker.
func (p *pass) lanesKeepUp() bool {
	for _, q := range p.queues {
		if len(q.entries) > p.env.Threads {
			return false
		}
	}
	return true
}

// overtaken returns an error if the morsel of w comes after the end of the pass.
func (p *pass) overtaken(w *Worker) error {
	if w.morsel.number > p.lastNeeded {
		return errOvertaken
	}
	return nil
}

// finish ends the morsel of w, which took size bytes at its peak.
func (p *pass) finish(w *Worker, size int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.morsel.done, w.morsel.err = true, err
	if err != nil {
		p.lastNeeded = min(p.lastNeeded, w.morsel.number)
		p.stopScanning()
	}
	p.morselBytes = max(1, size, p.morselBytes-p.morselBytes/8)
	p.putInOrder()
}

// putInOrder moves parts to their queues as far as the morsels are finished.
func (p *pass) putInOrder() {
	for len(p.morsels) > 0 {
		m := p.morsels[0]
		for _, e := range m.held {
			e.place, e.lanesLeft = p.ordered, len(e.queue.lanes)
			e.queue.entries = append(e.queue.entries, e)
			p.ordered++
		}
		m.held = m.held[:0]
		if !m.done {
			break
		}
		if m.err != nil {
			p.fail(p.ordered, m.err)
			p.ordered++
		}
		p.morsels, p.first = p.morsels[1:], p.first+1
	}
	p.changed.Broadcast()
}

// fail records err, at a place in the order, unless an earlier error is known.
func (p *pass) fail(place int, err error) {
	if place < p.failedAt || place == p.failedAt && inputPosition(err) < inputPosition(p.failure) {
		p.failure, p.failedAt = err, place
	}
	p.lastNeeded = -1
	p.stopScanning()
	p.changed.Broadcast()
}

// inputPosition orders the errors that different lanes find in one batch.
func inputPosition(err error) int64 {
	if data, ok := errors.AsType[*fault.Data](err); ok {
		return max(data.Line, data.Row)
	}
	return 0
}

// helpUntil runs jobs and lanes until none is ready and enough reports true.
// It is called with p.mu held.
func (p *pass) helpUntil(w *Worker, enough func() bool) {
	for {
		switch {
		case p.runJob(w) || p.runLane(w, false):
		case enough():
			return
		case !p.runLane(w, true):
			p.changed.Wait()
		}
	}
}

func (p *pass) spawn(job func(*Arena) error) {
	if step, work := trace.Add(trace.Step{Op: trace.OpSpawn}), job; step != nil {
		job = func(scratch *Arena) error {
			defer step.Begin(0, work).End()
			return work(scratch)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, job)
	p.changed.Broadcast()
}

func (p *pass) runJob(w *Worker) bool {
	if len(p.jobs) == 0 {
		return false
	}
	job := p.jobs[0]
	p.jobs = p.jobs[1:]
	p.unlocked(w, -1, job)
	return true
}

// unlocked runs work without p.mu; its error counts as made at place.
func (p *pass) unlocked(w *Worker, place int, work func(*Arena) error) {
	p.busy++
	p.mu.Unlock()
	err := withScratch(w.pool, work)
	p.mu.Lock()
	p.busy--
	if err != nil {
		p.fail(place, err)
	}
	p.changed.Broadcast()
}

// runLane gives the oldest part that is ready to its lane. Where a sink has
// several, each has a home worker, in whose cache its state stays; others run it
// only when they are idle.
func (p *pass) runLane(w *Worker, idle bool) bool {
	var oldest *entry
	var chosen int
	for _, q := range p.queues {
		first, step := w.ID, p.env.Threads
		if idle || len(q.lanes) == 1 {
			first, step = 0, 1
		}
		for i := first; i < len(q.lanes); i += step {
			at := q.lanes[i].next - q.dropped
			if q.lanes[i].busy || at == len(q.entries) {
				continue
			}
			if e := q.entries[at]; e.place <= p.failedAt && (oldest == nil || e.place < oldest.place) {
				oldest, chosen = e, i
			}
		}
	}
	if oldest == nil {
		return false
	}
	q := oldest.queue
	q.lanes[chosen].busy = true
	p.unlocked(w, oldest.place, func(scratch *Arena) error {
		defer oldest.traced.Begin(chosen, oldest.part).End()
		return oldest.part(chosen, scratch)
	})
	q.lanes[chosen] = lane{next: q.lanes[chosen].next + 1}
	oldest.lanesLeft--
	if oldest.lanesLeft == 0 {
		q.entries[0], q.entries, q.dropped = nil, q.entries[1:], q.dropped+1
		p.waiting -= oldest.size
		oldest.arena.Release()
	}
	return true
}

func (p *pass) releaseLeftovers() {
	for _, q := range p.queues {
		for _, e := range q.entries {
			e.arena.Release()
		}
	}
}

// Guard turns a panic into an error, so that outputs are still cleaned up and
// a program that embeds the library lives on.
func Guard(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case mem.Exhausted, vec.TooLarge, vec.Unsupported:
			err, _ = cause.(error)
		default:
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
