package sorter

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A block is a stored one being merged. Its keys are read at once, and its columns by
// the first worker that needs them. Everyone who has a piece of it retains its arena.
type block struct {
	rows
	arena *mem.Arena
	// read reads the columns, once.
	read func() error
	// run and number are its place in the input, which breaks ties.
	run, number int
	// used counts the rows that have been handed out.
	used int
}

func (b *block) size() int { return b.keys[0].Size }

func (b *block) comparePlace(other *block) int {
	return cmp.Or(b.run-other.run, b.number-other.number)
}

// A merger cuts runs into slices: the rows that come next, as pieces of blocks. It finds
// where to cut by binary searches, and leaves all work on single rows to the workers.
type merger struct {
	*Sorter
	runs []*run
	// open are the blocks that have been read and not used up, by their place.
	open []*block
	// frontier has the newest block of each run that has more, by its last row. Every
	// unread row comes after the rows of the first, and so after those of open blocks outside it.
	frontier []*block
	// left counts the rows that are still wanted.
	left   int64
	random *rand.Rand
}

func (s *Sorter) newMerger(runs []*run) (*merger, error) {
	m := &merger{Sorter: s, runs: runs, left: s.Limit, random: rand.New(rand.NewPCG(1, 1))}
	for i, r := range runs {
		if len(r.blocks) == 0 {
			continue
		}
		if err := m.openBlock(i, 0); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *merger) openBlock(run, number int) (err error) {
	r := m.runs[run]
	b := &block{arena: m.env.NewArena(), run: run, number: number}
	if b.keys, err = m.log.Read(b.arena, r.blocks[number].keys); err != nil {
		return err
	}
	b.read = sync.OnceValue(func() (err error) {
		b.cols, err = m.log.Read(b.arena, r.blocks[number].cols)
		for i, v := range b.cols {
			if r.coded[i] && m.dictionaries[i].Overflowed() {
				b.cols[i] = m.dictionaries[i].Decode(b.arena, v).Clone(b.arena)
			}
		}
		return err
	})
	at, _ := slices.BinarySearchFunc(m.open, b, (*block).comparePlace)
	m.open = slices.Insert(m.open, at, b)
	at, _ = slices.BinarySearchFunc(m.frontier, b, func(x, y *block) int {
		return cmp.Or(x.keys.Compare(x.size()-1, y.keys, y.size()-1), x.run-y.run)
	})
	m.frontier = slices.Insert(m.frontier, at, b)
	return nil
}

// readAhead opens blocks until the next n rows are among them. It returns n, or fewer at the end.
func (m *merger) readAhead(n int) (int, error) {
	sure := 0
	for _, b := range m.open {
		sure += b.size() - b.used
	}
	for _, b := range m.frontier {
		sure -= b.size() - b.used
	}
	for sure < n && len(m.frontier) > 0 {
		b := m.frontier[0]
		m.frontier, sure = m.frontier[1:], sure+b.size()-b.used
		if b.number+1 == len(m.runs[b.run].blocks) {
			continue
		}
		if err := m.openBlock(b.run, b.number+1); err != nil {
			return 0, err
		}
	}
	return min(n, sure), nil
}

// A cut is where an open block will be cut: from low to high, both included.
type cut struct {
	*block
	low, high int
}

// findCuts returns, for each open block, where the next n rows end. It is a quickselect
// in which each block is partitioned by a binary search.
func (m *merger) findCuts(n int) []cut {
	cuts, unsure, places := make([]cut, len(m.open)), make([]*cut, len(m.open)), make([]int, len(m.open))
	for i, b := range m.open {
		cuts[i], unsure[i] = cut{b, b.used, b.size()}, &cuts[i]
	}
	for n > 0 {
		unsure = slices.DeleteFunc(unsure, func(c *cut) bool { return c.low == c.high })
		total := 0
		for _, c := range unsure {
			total += c.high - c.low
		}
		chosen := m.random.IntN(len(unsure))
		pivot := unsure[chosen]
		row, upTo := pivot.low+(pivot.high-pivot.low)*(n-1)/total, 0
		for i, c := range unsure {
			// Ties come before the pivot in earlier blocks, and after it in later ones.
			places[i] = row + 1
			if tie := cmp.Compare(i, chosen); tie != 0 {
				places[i] = c.low + sort.Search(c.high-c.low, func(k int) bool {
					return cmp.Or(c.keys.Compare(c.low+k, pivot.keys, row), tie) > 0
				})
			}
			upTo += places[i] - c.low
		}
		if upTo <= n {
			for i, c := range unsure {
				c.low = places[i]
			}
			n -= upTo
			continue
		}
		for i, c := range unsure {
			c.high = places[i]
		}
		pivot.high--
	}
	return cuts
}

// A mergedSlice returns its rows in order, in a. It must be called once.
type mergedSlice func(a *mem.Arena, withKeys bool) (*rows, error)

// next returns the next n rows, or all that are left, and their number.
func (m *merger) next(n int) (mergedSlice, int, error) {
	n, err := m.readAhead(int(min(int64(n), m.left)))
	if n == 0 {
		return nil, 0, err
	}
	m.left -= int64(n)
	var pieces []piece
	var blocks []*block
	for _, c := range m.findCuts(n) {
		if c.low > c.used {
			pieces, blocks = append(pieces, piece{&c.rows, c.used, c.low}), append(blocks, c.block)
			c.used = c.low
			c.arena.Retain()
		}
	}
	m.open = slices.DeleteFunc(m.open, func(b *block) bool {
		if b.used == b.size() {
			b.arena.Release()
		}
		return b.used == b.size()
	})
	return func(a *mem.Arena, withKeys bool) (*rows, error) {
		defer release(blocks)
		for _, b := range blocks {
			if err := b.read(); err != nil {
				return nil, err
			}
		}
		return sortPieces(a, pieces, withKeys)
	}, n, nil
}

func release(blocks []*block) {
	for _, b := range blocks {
		b.arena.Release()
	}
}

// sliceRows is the size of a slice, in whole batches: large, so that its pieces are worth their cost.
func (s *Sorter) sliceRows(batchRows int) int {
	const mostRows = 64 << 10
	return max(s.sizes.rowsWithin(int64(s.limits.runBytes/4), mostRows)/batchRows, 1) * batchRows
}

// mergeDown merges neighbouring runs into longer ones, until a block of each fits in memory.
func (s *Sorter) mergeDown() error {
	for at := 0; len(s.runs) > s.limits.fanIn; at++ {
		if at >= len(s.runs)-1 {
			at = 0
		}
		end := min(at+min(s.limits.fanIn, len(s.runs)-s.limits.fanIn+1), len(s.runs))
		merged, err := s.mergeRuns(s.runs[at:end])
		if err != nil {
			return err
		}
		s.runs = slices.Replace(s.runs, at, end, merged)
	}
	return nil
}

func (s *Sorter) mergeRuns(runs []*run) (*run, error) {
	m, err := s.newMerger(runs)
	if err != nil {
		return nil, err
	}
	defer func() { release(m.open) }()
	merged := &run{coded: make([]bool, len(s.Types)+1)}
	for i := range s.dictionaries {
		merged.coded[i] = s.isCoded(i)
	}
	for {
		var work []mergedSlice
		var sizes []int
		for len(work) < s.env.Threads {
			next, n, err := m.next(s.sliceRows(1))
			if err != nil {
				return nil, err
			} else if n == 0 {
				break
			}
			work, sizes = append(work, next), append(sizes, n)
		}
		if len(work) == 0 {
			return merged, context.Cause(s.env.Context)
		}
		blocks := make([][]storedBlock, len(work))
		err := s.env.Parallel(len(work), func(i int, a *mem.Arena) error {
			sorted, err := work[i](a, true)
			if err == nil {
				blocks[i], err = s.logBlocks(a, sorted, sizes[i])
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		merged.blocks = append(merged.blocks, slices.Concat(blocks...)...)
	}
}
