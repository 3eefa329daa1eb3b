package parquet

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A splitGroup is a row group that is read in ranges of rows.
type splitGroup struct {
	meta.RowGroup
	// left is the number of rows that no morsel has yet, and done that of the morsels that ended.
	left                 int64
	done                 atomic.Int64
	rangeRows, batchRows int
	leads                []lead
	// largestFirst has the positions of the leads, by the sizes of their chunks.
	largestFirst []int

	// The first morsel to run works out failed from details.
	details []meta.ChunkDetails
	judged  sync.Once
	failed  spanSet
}

// A lead runs ahead through one leaf of a splitGroup. Whichever morsel finds it
// behind moves it on.
type lead struct {
	mu     trace.Mutex
	cursor cursor
	// row starts the next range; forks wait for the morsels of earlier ones, by first row.
	row   int64
	forks map[int64]cursor
	// unwanted has the later ranges whose morsels ended with no need of the leaf.
	unwanted map[int64]bool
	err      error
}

// newSplitGroup takes the one row group of groups.
func (s *scan) newSplitGroup(groups []meta.RowGroup, details []meta.ChunkDetails, rangeRows, batchRows int) *splitGroup {
	g := &splitGroup{RowGroup: groups[0], details: details, left: groups[0].Rows, rangeRows: rangeRows, batchRows: batchRows, leads: make([]lead, len(s.usedLeaves))}
	for k, i := range s.usedLeaves {
		g.leads[k].cursor, g.largestFirst = newCursor(s.leaves[i], groups), append(g.largestFirst, k)
	}
	size := func(k int) int64 { return g.Chunks[s.usedLeaves[k]].RawSize }
	slices.SortStableFunc(g.largestFirst, func(j, k int) int { return cmp.Compare(size(k), size(j)) })
	return g
}

func (s *scan) nextRange() flow.Morsel {
	g := s.split
	from, taken := g.Rows-g.left, s.take(int(min(g.left, int64(g.rangeRows))), g.batchRows)
	g.left -= int64(taken.rows)
	return func(w *flow.Worker, emit flow.Emit) error {
		r := s.newRangeReader(w, taken)
		defer r.release()
		g.judged.Do(func() { g.failed, g.details = r.ruledOut(g.RowGroup, g.details), nil })
		r.parent, r.offset, r.failed = g, from, g.failed
		return r.emit(emit)
	}
}

// fork gives r those that it lacks of some cursors. With no group, it has them all.
func (g *splitGroup) fork(r *rangeReader, from, to int) {
	if g == nil {
		return
	}
	// Taking the free leads first lets workers expand different columns at once, and
	// with the largest under way first, the others wait least for it.
	for _, wait := range []bool{false, true} {
		for _, i := range g.largestFirst {
			switch l := &g.leads[i]; {
			case i < from || i >= to || r.cursors[i].leaf != nil:
			case wait:
				l.mu.Lock()
				fallthrough
			case l.mu.TryLock():
				r.cursors[i] = g.forkAt(r.pageReader, l, r.offset)
			}
		}
	}
}

// forkAt returns the cursor for the range that starts at row, and unlocks l.
func (g *splitGroup) forkAt(in *pageReader, l *lead, row int64) cursor {
	defer l.mu.Unlock()
	if l.forks == nil {
		l.forks = map[int64]cursor{}
	}
	for ; l.row <= row; l.row += int64(g.rangeRows) {
		if l.unwanted[l.row] {
			continue
		}
		if l.err == nil {
			l.err = l.cursor.seek(in, int(l.row))
		}
		switch {
		case l.err != nil: // An earlier range that reads the leaf meets the same error, and at its true row.
			l.forks[l.row] = cursor{leaf: l.cursor.leaf, failed: l.err}
		case g.Rows-l.row <= int64(g.rangeRows):
			l.cursor.row = 0
			l.forks[l.row], l.cursor = l.cursor, cursor{}
		default:
			l.forks[l.row], l.err = l.cursor.fork(in, g.rangeRows)
		}
	}
	fork := l.forks[row]
	delete(l.forks, row)
	return fork
}

// leave gives up the cursors that r never took. The last to leave releases g.
func (g *splitGroup) leave(r *rangeReader) {
	for i := range g.leads {
		if r.cursors[i].leaf == nil {
			g.leads[i].forgo(r.offset)
		}
	}
	if g.done.Add(int64(r.rows.rows)) == g.Rows {
		g.release()
	}
}

func (l *lead) forgo(row int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fork := l.forks[row]
	fork.release()
	delete(l.forks, row)
	if l.unwanted == nil {
		l.unwanted = map[int64]bool{}
	}
	l.unwanted[row] = true
}

// release frees the pages that the leads hold. No morsel may be using them.
func (g *splitGroup) release() {
	for i := range g.leads {
		g.leads[i].cursor.release()
		for _, fork := range g.leads[i].forks {
			fork.release()
		}
	}
	g.leads = nil
}

// fork returns a cursor for the next rows rows, and moves c past them. It
// expands as few pages as it can, and leaves those with the fork.
func (c *cursor) fork(in *pageReader, rows int) (fork cursor, err error) {
	fork = *c
	fork.row = 0
	fork.dictionary.retain()
	fork.page.retain()
	err = c.skip(in, rows, &fork)
	return fork, err
}

// share leaves a page that a lead has expanded with its fork c. Either may be nil.
func (c *cursor) share(p *page) {
	if c != nil && p != nil {
		p.retain()
		c.ahead = append(c.ahead, p)
	}
}

// shareValues gives the fork c, in place of the streamed page that it got last, one with its n values of that.
func (c *cursor) shareValues(in *pageReader, n int) error {
	last := &c.page
	if len(c.ahead) > 0 {
		last = &c.ahead[len(c.ahead)-1]
	}
	window, err := (*last).window(in, n)
	if err != nil {
		return err
	}
	(*last).release()
	*last = window
	if c.page == window {
		c.plain = window.plain
	}
	return nil
}
