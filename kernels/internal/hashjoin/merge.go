package hashjoin

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A block is a stretch of a run of matches, in memory.
type block struct {
	arena *mem.Arena
	cols  []*vec.Vector
}

// A merger puts the matches of several runs in the order of their entries.
type merger struct {
	*spool.Merger[block]
	// held are the arenas of the blocks that the runs are at, and passed those of
	// the blocks that they have left during a call of next.
	held, passed []*mem.Arena
}

func (s *spilled) merge(handles [][]spill.Handle) (m *merger, err error) {
	m = &merger{held: make([]*mem.Arena, len(handles))}
	runs := make([]spool.Run[block], len(handles))
	for i, rest := range handles {
		runs[i] = func() (b block, numbers []int64, err error) {
			m.passed, m.held[i] = append(m.passed, m.held[i]), nil
			if len(rest) == 0 {
				return b, nil, nil
			}
			b.arena = s.env.NewArena()
			m.held[i] = b.arena
			if b.cols, err = s.log.Read(b.arena, rest[0]); err != nil {
				return b, nil, err
			}
			rest = rest[1:]
			return b, vec.Values[int64](b.cols[0]), nil
		}
	}
	m.Merger, err = spool.NewMerger(runs)
	return m, err
}

func (m *merger) close() {
	for _, a := range append(m.held, m.passed...) {
		a.Release()
	}
}

// merged are some matches, whose values have not been moved yet. They hold their blocks until they are read.
type merged struct {
	pieces []spool.Piece[block]
	order  []int32
}

func (m *merger) next(n int) (next merged, err error) {
	next.pieces, next.order, err = m.Next(n)
	for _, p := range next.pieces {
		p.Block.arena.Retain()
	}
	for _, a := range m.passed {
		a.Release()
	}
	m.passed = m.passed[:0]
	return next, err
}

func (m merged) lastNumber() int64 {
	p := m.pieces[m.order[len(m.order)-1]]
	return vec.Values[int64](p.Block.cols[0])[p.To-1]
}

// read returns the matches as the columns of a block, or nil if there are none. It is called once.
func (m merged) read(a *mem.Arena) ([]*vec.Vector, error) {
	if len(m.pieces) == 0 {
		return nil, nil
	}
	for _, p := range m.pieces {
		a.OnRelease(p.Block.arena.Release)
	}
	sources, _ := spool.Interleave(a, m.pieces, m.order)
	cols, parts := make([]*vec.Vector, len(m.pieces[0].Block.cols)), make([]*vec.Vector, len(m.pieces))
	for i := range cols {
		if m.pieces[0].Block.cols[i] == nil {
			continue
		}
		for k, p := range m.pieces {
			parts[k] = p.Block.cols[i].Slice(a, p.From, p.To)
		}
		all, err := vec.Concat(a, parts...)
		if err != nil {
			return nil, err
		}
		cols[i] = all.Take(a, sources, false)
	}
	return cols, nil
}
