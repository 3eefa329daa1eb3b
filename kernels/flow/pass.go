package flow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// backlogPerThread bounds the bytes of batches that wait for their lanes. It
// holds the output of a morsel of Parquet, so that a worker need not
// wait for the one before it.
const backlogPerThread = 8 << 20

var (
	// ErrEnough ends a pass early and well, at its place in the input.
	ErrEnough = errors.New("no more input is needed")
	// errOvertaken stops work on input that comes after the end of a pass.
	errOvertaken = errors.New("an earlier morsel ended the pass")
)

// A pass is one scan of a source, through the streaming steps of a stage,
// into its sinks. Every worker does every kind of work, the latest first: jobs,
// then lanes, then new morsels. So little waits, and it is still in cache.
type pass struct {
	env     *Env
	backlog int

	scanMu  sync.Mutex
	scan    Scan
	scanned bool

	mu      sync.Mutex
	changed sync.Cond
	// morsels runs from the first unfinished morsel, number first, to the newest.
	morsels []*morselState
	first   int
	// lastNeeded is the earliest morsel known to end the pass.
	lastNeeded int
	queues     []*queue
	jobs       []func(*Arena) error
	busy       int // jobs and lanes being run
	waiting    int // bytes of parts that some lane has yet to take
	ordered    int // parts that have been given their place in the order
	failure    error
	failedAt   int // the place in the order at which failure happened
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

type entry struct {
	queue     *queue
	part      Part
	arena     *Arena
	size      int
	place     int
	lanesLeft int
}

// A queue holds the parts of one sink, in order, until each lane has had them.
type queue struct {
	entries []*entry
	dropped int // entries that have left the front
	lanes   []lane
}

type lane struct {
	next int
	busy bool
}

// Run pushes every morsel of scan through the function that pipeline makes
// for each worker. It returns ErrEnough if a step ended it early.
func Run(env *Env, scan Scan, sinks []Sink, pipeline func(*Worker) Emit) error {
	p := &pass{env: env, scan: scan, lastNeeded: math.MaxInt, failedAt: math.MaxInt}
	p.backlog = int(min(int64(env.Threads)*backlogPerThread, env.MemoryLimit/8))
	p.changed.L = &p.mu
	for _, sink := range sinks {
		p.queues = append(p.queues, &queue{lanes: make([]lane, sink.Lanes())})
	}
	p.queues = append(p.queues, &queue{lanes: make([]lane, 1)}) // for InOrder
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
			break
		}
		if morsel != nil {
			err = Guard(func() error { return morsel(w, emit) })
		}
		p.finish(w, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpUntil(w, func() bool { return len(p.morsels) == 0 && p.busy == 0 })
}

// next sets w.morsel to a new morsel, or to nil if there is no more to read.
func (p *pass) next(w *Worker) (morsel Morsel, err error) {
	w.morsel = nil
	p.scanMu.Lock()
	defer p.scanMu.Unlock()
	p.mu.Lock()
	ended := p.scanned || p.lastNeeded != math.MaxInt
	p.mu.Unlock()
	if ended {
		return nil, nil
	}
	err = Guard(func() error {
		morsel, err = p.scan.Next()
		return err
	})
	p.scanned = morsel == nil || err != nil
	if morsel == nil && err == nil {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w.morsel = &morselState{number: p.first + len(p.morsels)}
	p.morsels = append(p.morsels, w.morsel)
	return morsel, err
}

// submit queues a part, and returns when there is room for more.
func (p *pass) submit(w *Worker, sink int, part Part, arena *Arena) error {
	arena.Retain()
	e := &entry{queue: p.queues[sink], part: part, arena: arena, size: arena.Claim()}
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

func (p *pass) lanesKeepUp() bool {
	for _, q := range p.queues {
		if len(q.entries) > p.env.Threads {
			return false
		}
	}
	return true
}

func (p *pass) overtaken(w *Worker) error {
	if w.morsel.number > p.lastNeeded {
		return errOvertaken
	}
	return nil
}

func (p *pass) finish(w *Worker, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.morsel.done, w.morsel.err = true, err
	if err != nil {
		p.lastNeeded = min(p.lastNeeded, w.morsel.number)
	}
	p.putInOrder()
	p.helpUntil(w, func() bool { return p.waiting <= p.backlog || p.lastNeeded != math.MaxInt })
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
	p.unlocked(w, oldest.place, func(scratch *Arena) error { return oldest.part(chosen, scratch) })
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
