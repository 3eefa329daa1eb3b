package flow

import (
	"iter"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// An entry is a part on its way through the lanes of a sink.
type entry struct {
	queue  *queue
	part   Part
	arena  *Arena
	size   int
	place  int64
	traced *trace.Step

	next      atomic.Pointer[entry]
	lanesLeft atomic.Int32
}

// A queue is a list of the parts of one sink, in order. It grows and shrinks
// under pass.mu, and its lanes walk along it with no lock.
type queue struct {
	lanes []lane
	// The length entries after done, up to tail, have lanes left to visit.
	done, tail *entry
	length     int
}

type lane struct {
	number int
	// taken is the last entry that the lane has had. Only the worker that set busy moves it.
	taken atomic.Pointer[entry]
	busy  atomic.Bool
	_     [44]byte // Each lane has a cache line to itself.
}

func newQueue(lanes int) *queue {
	start := new(entry)
	q := &queue{lanes: make([]lane, lanes), done: start, tail: start}
	for i := range q.lanes {
		q.lanes[i].number = i
		q.lanes[i].taken.Store(start)
	}
	return q
}

func (q *queue) push(e *entry) {
	e.lanesLeft.Store(int32(len(q.lanes)))
	q.tail.next.Store(e)
	q.tail, q.length = e, q.length+1
}

func (q *queue) releaseLeftovers() {
	for e := q.done.next.Load(); e != nil; e = e.next.Load() {
		e.arena.Release()
	}
}

// upcoming returns the next entry for l, or nil if there is none before the end of the pass.
func (p *pass) upcoming(l *lane) *entry {
	if e := l.taken.Load().next.Load(); e != nil && e.place <= p.failedAt.Load() {
		return e
	}
	return nil
}

// A share is every stride'th lane of each sink, from first on. Where a sink has several
// lanes, each is in the share of one worker, in whose cache its state stays; others run
// it only when they are idle.
type share struct{ first, stride int }

var allLanes = share{0, 1}

// ready yields the lanes of s that have an entry and no worker, with that entry.
func (p *pass) ready(s share) iter.Seq2[*lane, *entry] {
	return func(yield func(*lane, *entry) bool) {
		for _, q := range p.queues {
			first := s.first
			if len(q.lanes) == 1 {
				first = 0
			}
			for i := first; i < len(q.lanes); i += s.stride {
				l := &q.lanes[i]
				if e := p.upcoming(l); e != nil && !l.busy.Load() && !yield(l, e) {
					return
				}
			}
		}
	}
}

// hasTask reports whether a job or a lane is ready.
func (p *pass) hasTask() bool {
	for range p.ready(allLanes) {
		return true
	}
	return len(p.jobs) > 0
}

// runLanes gives the oldest part that is ready in s to its lane, and reports whether there was one.
// If thorough is set it goes on with all else that is ready in s. It is called with p.mu held.
func (p *pass) runLanes(w *Worker, s share, thorough bool) bool {
	var chosen *lane
	var oldest int64
	for l, e := range p.ready(s) {
		if chosen == nil || e.place < oldest {
			chosen, oldest = l, e.place
		}
	}
	if chosen == nil || !chosen.busy.CompareAndSwap(false, true) {
		return chosen != nil
	}
	p.unlocked(func() {
		p.runLane(w, chosen, thorough)
		if !thorough {
			return
		}
		for l := range p.ready(s) {
			if l.busy.CompareAndSwap(false, true) {
				p.runLane(w, l, true)
			}
		}
	})
	return true
}

// runLane gives l, which w has made busy, its next part or all of them. A part that comes
// just as it lets go is not forgotten: w looks for tasks again before it sleeps or reads.
func (p *pass) runLane(w *Worker, l *lane, all bool) {
	defer l.busy.Store(false)
	for e := p.upcoming(l); e != nil; e = p.upcoming(l) {
		span := e.traced.Begin(l.number, e.part)
		err := w.withScratch(func(scratch *Arena) error { return e.part(l.number, scratch) })
		span.End()
		p.report(e.place, err)
		l.taken.Store(e)
		if e.lanesLeft.Add(-1) == 0 {
			p.retire(e)
		}
		if !all {
			return
		}
	}
}

// retire frees a part that every lane has had. Those of a queue retire in order,
// as the last lane to have this one has yet to take the next.
func (p *pass) retire(e *entry) {
	e.arena.Release()
	e.part, e.arena = nil, nil
	p.mu.Lock()
	defer p.mu.Unlock()
	e.queue.done, e.queue.length = e, e.queue.length-1
	p.waiting -= e.size
	p.wake()
}
