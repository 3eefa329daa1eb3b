package flow

import (
	"slices"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// A crew is the workers of a pass. They start, and wake, one at a time and only when there
// is work that no other is about to take. So a small job pays for few, and the rest stay cold.
type crew struct {
	// Of the allowed workers, started have started, and alive have yet to end. Then gone is closed.
	allowed, started, alive int
	gone                    chan struct{}
	// sleepers are in the order in which they fell asleep.
	sleepers []*Worker
	// recruit has been woken, or started, for spare work, and has yet to look for it.
	recruit *Worker
}

// runWorkers returns when the pass is over. Workers beyond the cores would only take
// turns, and keep the first morsel waiting. They are allowed when cores go unused, as
// while workers wait for a network.
func (p *pass) runWorkers() {
	const period = 10 * time.Millisecond
	threads, cores := len(p.env.pools), p.env.Cores
	used, since := trace.ProcessTime(), time.Now()
	p.mu.Lock()
	p.allowed, p.gone = threads, make(chan struct{})
	var ticks <-chan time.Time
	if threads > cores && trace.Supported {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		p.allowed, ticks = cores, ticker.C
	}
	p.startWorker()
	p.mu.Unlock()
	for {
		select {
		case <-p.gone:
			return
		case <-ticks:
		}
		before, passed := used, time.Since(since)
		used, since = trace.ProcessTime(), since.Add(passed)
		p.mu.Lock()
		if used-before < passed*time.Duration(cores)/3 && p.started == p.allowed && len(p.sleepers) == 0 {
			p.allowed = min(2*p.allowed, threads)
			p.wake()
		}
		p.mu.Unlock()
	}
}

func (p *pass) startWorker() {
	w := &Worker{ID: p.started, pool: p.env.pools[p.started], pass: p}
	w.woken.L = &p.mu
	p.started, p.alive, p.recruit = p.started+1, p.alive+1, w
	go p.work(w)
}

// hasSpare reports whether some worker has nothing to do.
func (c *crew) hasSpare() bool { return len(c.sleepers) > 0 || c.recruit != nil }

// helpUntil runs jobs and lanes, or sleeps, until enough reports true. An eager worker first runs
// all jobs and its own lanes; any other is in a morsel that later ones may be waiting for, and
// takes small steps. It is called with p.mu held, and enough is too, by any worker.
func (p *pass) helpUntil(w *Worker, eager bool, enough func() bool) {
	for {
		own := share{w.ID, p.started}
		switch {
		case eager && (p.runJob(w) || p.runLanes(w, own, true)):
		case enough():
			return
		case p.runJob(w) || p.runLanes(w, own, false) || p.runLanes(w, allLanes, w.morsel == nil):
		default:
			p.sleep(w, enough)
		}
	}
}

func (p *pass) sleep(w *Worker, enough func() bool) {
	p.wake()
	w.enough, p.sleepers = enough, append(p.sleepers, w)
	for w.enough != nil {
		w.woken.Wait()
	}
	p.arrive(w)
}

// arrive notes that w is about to look for work. It calls wake when it has found some, or none.
func (c *crew) arrive(w *Worker) {
	if c.recruit == w {
		c.recruit = nil
	}
}

func (p *pass) leave() {
	p.wake()
	p.alive--
	if p.alive == 0 {
		close(p.gone)
	}
}

// wake wakes each worker whose morsel can go on, and one more if there is other work.
func (p *pass) wake() {
	over := p.isOver()
	for i, w := range slices.Backward(p.sleepers) {
		if over || w.morsel != nil && w.enough() {
			p.rouse(i)
		}
	}
	if p.recruit != nil || len(p.sleepers) == 0 && p.started == p.allowed {
		return
	}
	// The latest sleeper has the warmest cache. One with no morsel keeps nothing waiting.
	hasTask := p.hasTask()
	for i, w := range slices.Backward(p.sleepers) {
		if w.morsel == nil && (hasTask || p.mayRead(w.ID)) {
			p.recruit = p.rouse(i)
			return
		}
	}
	switch {
	case p.started < p.allowed && (hasTask || p.mayRead(p.started)):
		p.startWorker()
	case hasTask:
		p.recruit = p.rouse(len(p.sleepers) - 1)
	}
}

func (c *crew) rouse(sleeper int) *Worker {
	w := c.sleepers[sleeper]
	w.enough, c.sleepers = nil, slices.Delete(c.sleepers, sleeper, sleeper+1)
	w.woken.Signal()
	return w
}
