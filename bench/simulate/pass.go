package main

import (
	"cmp"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// A pass keeps the rules of a pass of kernels/flow: one call of Scan.Next at a time, parts
// in input order on each lane, the backlog, the number of morsels that fit in memory,
// and jobs before lanes before morsels.
type pass struct {
	workers, backlog, mostWaiting int
	unread                        []trace.Task
	scanning                      bool
	readers                       int
	// morsels runs from the first unfinished one to the newest.
	morsels []*morsel
	sinks   map[int]*sink
	// ready are the lanes that have a part and no worker.
	ready []*lane
	jobs  []trace.Task
	// waiting is the bytes of unfinished parts, and ahead that of those held by running morsels.
	waiting, ahead int
	// placed counts parts, busy the jobs and lanes being run, and spare the idle workers.
	placed, busy, spare int
}

type morsel struct {
	held   []*trace.Step
	ahead  int
	done   bool
	passed []int
}

type sink struct {
	lanes []*lane
	parts int
}

type lane struct {
	number int
	// parts starts with the one that it runs, or will run next.
	parts []*part
}

type part struct {
	*trace.Step
	place, lanesLeft int
}

func newPass(step *trace.Step) *pass {
	return &pass{workers: step.N, backlog: step.Bytes, mostWaiting: step.MostBytes, unread: step.Tasks, readers: 1, sinks: map[int]*sink{}}
}

func (p *pass) work(t *thread, id int) {
	for {
		mayRead := func() bool { return len(p.unread) > 0 && !p.scanning && id < p.readers && p.hasRoom() }
		p.helpUntil(t, true, func() bool { return mayRead() || len(p.unread)+len(p.morsels)+p.busy == 0 })
		if !mayRead() {
			return
		}
		task := p.unread[0]
		t.morsel = new(morsel)
		p.unread, p.morsels, p.scanning = p.unread[1:], append(p.morsels, t.morsel), true
		t.run(task)
		p.ahead, t.morsel.ahead, t.morsel.done = p.ahead-t.morsel.ahead, 0, true
		p.putInOrder()
	}
}

func (p *pass) hasRoom() bool { return p.waiting-p.ahead <= p.backlog && p.waiting <= p.mostWaiting }

func (p *pass) do(t *thread, step *trace.Step) {
	m := t.morsel
	switch step.Op {
	case trace.OpScanned:
		p.scanning, p.readers = false, step.N
	case trace.OpSpawn:
		p.jobs = append(p.jobs, step.Tasks...)
	case trace.OpSubmit:
		if len(step.Tasks) == 0 {
			return // The pass ended before any lane had it.
		}
		p.waiting, p.ahead = p.waiting+step.Bytes, p.ahead+step.Bytes
		m.held, m.ahead = append(m.held, step), m.ahead+step.Bytes
		p.putInOrder()
		p.helpUntil(t, !step.Last && p.spare == 0, func() bool { return p.hasRoom() || m == p.morsels[0] && p.lanesKeepUp() })
	case trace.OpAwaitTurn:
		p.helpUntil(t, false, func() bool {
			return m == p.morsels[slices.IndexFunc(p.morsels, func(other *morsel) bool {
				return other == m || !other.done && !slices.Contains(other.passed, step.ID)
			})]
		})
	default:
		m.passed = append(m.passed, step.ID)
	}
}

func (p *pass) lanesKeepUp() bool {
	for _, s := range p.sinks {
		if s.parts > p.workers {
			return false
		}
	}
	return true
}

func (p *pass) putInOrder() {
	for len(p.morsels) > 0 {
		m := p.morsels[0]
		for _, step := range m.held {
			p.enqueue(&part{step, p.placed, len(step.Tasks)})
			p.placed++
		}
		p.ahead, m.ahead, m.held = p.ahead-m.ahead, 0, nil
		if !m.done {
			return
		}
		p.morsels = p.morsels[1:]
	}
}

func (p *pass) enqueue(part *part) {
	s := cmp.Or(p.sinks[part.ID], new(sink))
	p.sinks[part.ID] = s
	s.parts++
	for i := range part.Tasks {
		if i == len(s.lanes) {
			s.lanes = append(s.lanes, &lane{number: i})
		}
		l := s.lanes[i]
		l.parts = append(l.parts, part)
		if len(l.parts) == 1 {
			p.ready = append(p.ready, l)
		}
	}
}

func (p *pass) hasTask() bool { return len(p.jobs)+len(p.ready) > 0 }

func (p *pass) helpUntil(t *thread, eager bool, enough func() bool) {
	for {
		p.spare++
		t.await(func() bool { return p.hasTask() || enough() })
		p.spare--
		if !p.hasTask() || !eager && enough() {
			return
		}
		p.runTask(t)
	}
}

// runTask runs a job, or else the lane with the oldest part.
func (p *pass) runTask(t *thread) {
	p.busy++
	defer func() { p.busy-- }()
	if len(p.jobs) > 0 {
		job := p.jobs[0]
		p.jobs = p.jobs[1:]
		t.run(job)
		return
	}
	l := slices.MinFunc(p.ready, func(a, b *lane) int { return cmp.Compare(a.parts[0].place, b.parts[0].place) })
	p.ready = slices.DeleteFunc(p.ready, func(other *lane) bool { return other == l })
	part := l.parts[0]
	t.run(part.Tasks[l.number])
	l.parts = l.parts[1:]
	if len(l.parts) > 0 {
		p.ready = append(p.ready, l)
	}
	part.lanesLeft--
	if part.lanesLeft == 0 {
		p.waiting -= part.Bytes
		p.sinks[part.ID].parts--
	}
}
