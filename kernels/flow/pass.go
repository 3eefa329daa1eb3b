package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"sync/atomic"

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
//
// bench/simulate replays runs under these rules, and has to follow changes in them.
type pass struct {
	env    *Env
	scan   Scan
	queues []*queue
	traced *trace.Step
	// scanning is done once no more morsels are needed.
	scanning     context.Context
	stopScanning context.CancelFunc

	// pipelineMu keeps calls of pipeline apart. No other lock is held with it.
	pipelineMu sync.Mutex
	pipeline   Pipeline

	// mu guards the fields below, and every morselState. It is never held during a call of a
	// scan, a morsel, a step, a lane or a job. It is taken a few times for each batch, however
	// many lanes that visits. Whoever changes something that others may wait for calls wake.
	mu sync.Mutex
	crew
	inNext  bool // a worker is in Scan.Next
	scanned bool // Next has given its last morsel
	// morsels runs from the first unfinished morsel, number first, to the newest.
	morsels []*morselState
	first   int
	// lastNeeded is the earliest morsel known to end the pass.
	lastNeeded int
	// morselBytes is the most that a recent morsel took, or 0 before the first is done.
	morselBytes int64
	// readers is the number of workers that have room for a morsel. It is always
	// the first ones that read, so that the others' pools stay small.
	readers int
	jobs    []job
	busy    int // workers that are running a job or lanes
	waiting int // bytes of parts that some lane has yet to take
	ahead   int // those of them that are held by running morsels
	placed  int // parts that have been given their place in the order
	failure error
	// failedAt is the place in the order at which failure happened. Lanes read it without mu.
	failedAt atomic.Int64
}

type morselState struct {
	number int
	// held are parts that wait for earlier morsels to finish, and ahead is their share of pass.ahead.
	held  []*entry
	ahead int
	done  bool
	err   error
	// passed lists the turns that this morsel has no more rows for.
	passed []*Turn
	// hasEffects is set once the morsel has called InOrder. Only its worker touches it.
	hasEffects bool
}

type job struct {
	run    func(*Arena) error
	traced *trace.Step
}

// Run pushes every morsel of scan through the function that pipeline makes
// for its worker. It returns ErrEnough if a step ended it early.
func Run(env *Env, scan Scan, sinks []Sink, pipeline Pipeline) error {
	p := &pass{env: env, scan: scan, pipeline: pipeline, lastNeeded: math.MaxInt, readers: env.mostMorsels(assumedMorselBytes)}
	p.failedAt.Store(math.MaxInt64)
	p.scanning, p.stopScanning = context.WithCancel(env.Context)
	defer p.stopScanning()
	for _, sink := range sinks {
		p.queues = append(p.queues, newQueue(sink.Lanes()))
	}
	p.queues = append(p.queues, newQueue(1)) // for InOrder
	backlog, mostWaiting := env.backlogBytes(len(env.pools))
	p.traced = trace.Add(trace.Step{Op: trace.OpPass, N: len(env.pools), Bytes: backlog, MostBytes: mostWaiting})
	env.running.Store(p)
	stop := context.AfterFunc(env.Context, func() { p.report(-1, context.Cause(env.Context)) })
	p.runWorkers()
	stop()
	env.running.Store(nil)
	trace.Rename(scan)

	for _, q := range p.queues {
		q.releaseLeftovers()
	}
	p.mu.Lock()
	failure := p.failure
	p.mu.Unlock()
	if err := scan.Close(); err != nil && (failure == nil || errors.Is(failure, ErrEnough)) {
		return err
	}
	if err := context.Cause(env.Context); err != nil {
		return err
	}
	return failure
}

// work is the life of a worker.
func (p *pass) work(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.leave()
	p.arrive(w)
	for {
		p.helpUntil(w, true, func() bool { return p.mayRead(w.ID) || p.isOver() })
		if !p.mayRead(w.ID) {
			return
		}
		p.read(w)
	}
}

// ended reports whether no more morsels are to be read.
func (p *pass) ended() bool { return p.scanned || p.lastNeeded != math.MaxInt }

func (p *pass) hasRoom() bool {
	backlog, most := p.env.backlogBytes(p.started)
	return p.waiting-p.ahead <= backlog && p.waiting <= most
}

func (p *pass) mayRead(worker int) bool {
	return !p.ended() && !p.inNext && worker < p.readers && p.hasRoom()
}

func (p *pass) isOver() bool {
	return p.ended() && !p.inNext && len(p.morsels) == 0 && p.busy == 0 && !p.hasTask()
}

// read has w ask for a morsel and run it. It is called with p.mu held.
func (p *pass) read(w *Worker) {
	m := &morselState{number: p.first + len(p.morsels)}
	p.inNext = true
	p.wake()
	p.mu.Unlock()
	defer p.traced.Begin(m.number, p.scan).End()
	var morsel Morsel
	err := Guard(func() (err error) {
		morsel, err = p.scan.Next()
		return err
	})
	p.mu.Lock()
	trace.Add(trace.Step{Op: trace.OpScanned, N: p.readers})
	p.inNext, p.scanned = false, morsel == nil || err != nil
	w.morsel, p.morsels = m, append(p.morsels, m)
	if morsel != nil {
		p.wake()
		p.mu.Unlock()
		before := w.pool.Mark()
		err = p.runMorsel(w, morsel)
		p.mu.Lock()
		p.morselBytes = max(1, w.pool.Peak()-before, p.morselBytes-p.morselBytes/8)
		p.readers = p.env.mostMorsels(p.morselBytes)
	}
	w.morsel, m.done, m.err = nil, true, err
	p.ahead, m.ahead = p.ahead-m.ahead, 0
	if err != nil {
		p.lastNeeded = min(p.lastNeeded, m.number)
		p.stopScanning()
	}
	p.putInOrder()
}

func (p *pass) runMorsel(w *Worker, morsel Morsel) error {
	trace.Yield()
	trace.Rename(morsel)
	err := Guard(func() error {
		return morsel(w, func(b *Batch) error {
			if w.emit == nil {
				p.connect(w)
			}
			return w.emit(b)
		})
	})
	// Rows that were held back came before the morsel's own error. A flush may defer another.
	var earlier error
	for len(w.deferred) > 0 {
		flush := w.deferred[0]
		w.deferred = w.deferred[1:]
		earlier = cmp.Or(earlier, Guard(flush))
	}
	return cmp.Or(earlier, err)
}

// connect makes the steps of w, which a worker that gets no rows is spared.
func (p *pass) connect(w *Worker) {
	p.pipelineMu.Lock()
	defer p.pipelineMu.Unlock()
	w.emit = p.pipeline(w)
}

// submit queues a part, and returns when there is room for more. Last says that
// the morsel is about to end, and so should not be kept from it by other work.
func (p *pass) submit(w *Worker, sink int, part Part, arena *Arena, last bool) error {
	arena.Retain()
	e := &entry{queue: p.queues[sink], part: part, arena: arena, size: arena.Claim()}
	e.traced = trace.Add(trace.Step{Op: trace.OpSubmit, ID: sink, Bytes: e.size, Last: last})
	m := w.morsel
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting, p.ahead = p.waiting+e.size, p.ahead+e.size
	m.held, m.ahead = append(m.held, e), m.ahead+e.size
	p.putInOrder()
	// The first morsel must go on even if later ones have filled the backlog.
	p.helpUntil(w, !last && !p.hasSpare(), func() bool {
		return p.hasRoom() || m.number > p.lastNeeded || m.number == p.first && p.lanesKeepUp()
	})
	p.wake()
	return p.overtaken(w)
}

// InOrder lets a morsel have an effect, such as logging the rows that it set
// aside, in input order. It holds keep until then. Samples have none.
func (w *Worker) InOrder(keep *Arena, effect func() error) error {
	if w.pass == nil {
		return nil
	}
	w.morsel.hasEffects = true
	return w.pass.submit(w, len(w.pass.queues)-1, func(int, *Arena) error { return effect() }, keep, false)
}

// AfterEffects calls done when all that the morsel has given to InOrder has run, or never will.
func (w *Worker) AfterEffects(done func()) {
	if w.pass == nil || !w.morsel.hasEffects {
		done()
		return
	}
	last := w.NewArena()
	defer last.Release()
	last.OnRelease(done)
	_ = w.InOrder(last, func() error { return nil }) // It fails only after an earlier morsel has.
}

// lanesKeepUp reports whether no queue has more than a part for each worker.
func (p *pass) lanesKeepUp() bool {
	for _, q := range p.queues {
		if q.length > p.started {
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

// putInOrder moves parts to their queues as far as the morsels are finished.
func (p *pass) putInOrder() {
	for len(p.morsels) > 0 {
		m := p.morsels[0]
		for _, e := range m.held {
			e.place = int64(p.placed)
			e.queue.push(e)
			p.placed++
		}
		clear(m.held)
		p.ahead, m.ahead, m.held = p.ahead-m.ahead, 0, m.held[:0]
		if !m.done {
			return
		}
		if m.err != nil {
			p.fail(int64(p.placed), m.err)
			p.placed++
		}
		p.morsels, p.first = p.morsels[1:], p.first+1
	}
}

// fail records err, at a place in the order, unless an earlier error is known.
func (p *pass) fail(place int64, err error) {
	if at := p.failedAt.Load(); place < at || place == at && inputPosition(err) < inputPosition(p.failure) {
		p.failure = err
		p.failedAt.Store(place)
	}
	p.lastNeeded = -1
	p.stopScanning()
}

// report is fail for a caller that does not hold p.mu. Err may be nil.
func (p *pass) report(place int64, err error) {
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.fail(place, err)
		p.wake()
	}
}

// inputPosition orders the errors that different lanes find in one batch.
func inputPosition(err error) int64 {
	if data, ok := errors.AsType[*fault.Data](err); ok {
		return max(data.Line, data.Row)
	}
	return 0
}

func (p *pass) spawn(run func(*Arena) error) {
	j := job{run, trace.Add(trace.Step{Op: trace.OpSpawn})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, j)
	p.wake()
}

// runJob runs the oldest job, if there is one. It is called with p.mu held.
func (p *pass) runJob(w *Worker) bool {
	if len(p.jobs) == 0 {
		return false
	}
	j := p.jobs[0]
	p.jobs[0], p.jobs = job{}, p.jobs[1:]
	p.unlocked(func() {
		defer j.traced.Begin(0, j.run).End()
		p.report(-1, w.withScratch(j.run))
	})
	return true
}

// unlocked runs a job or lanes without p.mu.
func (p *pass) unlocked(work func()) {
	p.busy++
	p.wake()
	p.mu.Unlock()
	work()
	p.mu.Lock()
	p.busy--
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
