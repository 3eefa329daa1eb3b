package spool

import (
	"math"
	"math/bits"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Run gives rows in the order of their numbers, a block at each call, and no numbers
// at its end. The caller chooses what a block is. Only rows of one run may have the same number.
type Run[B any] func() (block B, numbers []int64, err error)

// Logged returns the run whose blocks are in log, each with its numbers as its first vector.
// An arena for each of many runs would be mostly empty, so they are read to the Go heap.
func Logged(log *spill.Log, handles []spill.Handle) Run[[]*vec.Vector] {
	return func() ([]*vec.Vector, []int64, error) {
		if len(handles) == 0 {
			return nil, nil, nil
		}
		cols, err := log.Read(nil, handles[0])
		if err != nil {
			return nil, nil, err
		}
		handles = handles[1:]
		return cols, vec.Values[int64](cols[0]), nil
	}
}

// A Piece is the rows of a block From, up to but without To.
type Piece[B any] struct {
	Block    B
	From, To int
	// numbers are those of the whole block.
	numbers []int64
}

// A Merger gives the rows of some runs in the order of their numbers. It only searches
// for where each batch ends in each run. Ordering the rows and moving them is left to the workers.
type Merger[B any] struct {
	runs []Run[B]
	// lasts has the last number that was read of each run.
	lasts []int64
	// read are the rows that have been read and not yet given. Those of a run are in order.
	read []Piece[B]
}

// ended is the last number of a run that has no more.
const ended = math.MaxInt64

// NewMerger reads the first block of each run, of which there is at least one.
func NewMerger[B any](runs []Run[B]) (*Merger[B], error) {
	m := &Merger[B]{runs: runs, lasts: make([]int64, len(runs))}
	for run := range runs {
		if err := m.readBlock(run); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Merger[B]) readBlock(run int) error {
	block, numbers, err := m.runs[run]()
	m.lasts[run] = ended
	if len(numbers) > 0 {
		m.read, m.lasts[run] = append(m.read, Piece[B]{block, 0, len(numbers), numbers}), numbers[len(numbers)-1]
	}
	return err
}

// fill reads blocks until the next rows rows are among them. It returns how many of those there are.
func (m *Merger[B]) fill(rows int) (int, error) {
	for {
		// No row that is yet to be read comes before bound.
		bound, certain := slices.Min(m.lasts), 0
		for i := range m.read {
			if p := &m.read[i]; p.numbers[p.To-1] <= bound {
				certain += p.To - p.From
			}
		}
		if certain >= rows || bound == ended {
			return min(certain, rows), nil
		}
		if err := m.readBlock(slices.Index(m.lasts, bound)); err != nil {
			return 0, err
		}
	}
}

// A Batch is rows that follow each other in a merge.
type Batch[B any] struct {
	// Pieces hold the rows, which are not yet in order.
	Pieces []Piece[B]
	Rows   int
	// First and Last are the least number and the greatest.
	First, Last int64
}

// Cut returns the next rows rows, or all that are left.
func (m *Merger[B]) Cut(rows int) (b Batch[B], err error) {
	if b.Rows, err = m.fill(rows); b.Rows == 0 {
		return b, err
	}
	// In each piece, the rows before below have numbers under Last, and those from above on are over high.
	below, above, probed := make([]int, len(m.read)), make([]int, len(m.read)), make([]int, len(m.read))
	high := int64(0)
	b.First = ended
	for i, p := range m.read {
		below[i], above[i] = p.From, min(p.To, p.From+b.Rows)
		b.First, high = min(b.First, p.numbers[p.From]), max(high, p.numbers[above[i]-1])
	}
	// The search gallops, as most numbers lie close together.
	tied, step := b.Rows, int64(b.Rows)
	for b.Last = b.First; b.Last < high; step = min(2*step, high) {
		middle, count := b.Last+min(step, (high-b.Last)/2), 0
		for i := range m.read {
			n, _ := slices.BinarySearch(m.read[i].numbers[below[i]:above[i]], middle+1)
			probed[i], count = below[i]+n, count+n
		}
		if count < tied {
			b.Last, tied, below, probed = middle+1, tied-count, probed, below
		} else {
			high, above, probed = middle, probed, above
		}
	}
	for i := range m.read {
		p, n := &m.read[i], min(tied, above[i]-below[i])
		if to := below[i] + n; to > p.From {
			b.Pieces = append(b.Pieces, Piece[B]{p.Block, p.From, to, p.numbers})
			p.From, tied = to, tied-n
		}
	}
	m.read = slices.DeleteFunc(m.read, func(p Piece[B]) bool { return p.From == p.To })
	return b, nil
}

// Order returns, for each row of b, its position in the pieces laid end to end. Hashes have put the rows
// in their runs, so no branch could predict which is next; a radix sort needs none, and mostly one pass.
func (b Batch[B]) Order(a *mem.Arena) []int32 {
	order := vec.Sequence(a, 0, b.Rows)
	if len(b.Pieces) < 2 {
		return order
	}
	numbers := mem.Make[int64](a, b.Rows)[:0]
	for _, p := range b.Pieces {
		numbers = append(numbers, p.numbers[p.From:p.To]...)
	}
	width, widest := bits.Len64(uint64(b.Last-b.First)|1), min(bits.Len(uint(b.Rows))+1, 16)
	passes := (width + widest - 1) / widest
	digitBits := (width + passes - 1) / passes
	sorted, digits, next := mem.Make[int32](a, b.Rows), mem.Make[int32](a, b.Rows)[:len(order)], mem.Make[int32](a, 1<<digitBits)
	for shift := 0; shift < width; shift += digitBits {
		for i, row := range order {
			digits[i] = int32((numbers[row]-b.First)>>(shift&63)) & (1<<(digitBits&31) - 1)
		}
		distribute(sorted, order, digits, next[:min(int64(len(next)), (b.Last-b.First)>>shift+1)])
		order, sorted = sorted, order
	}
	return order
}

// distribute is a counting sort of rows by their digits. Inlined, its loops would run out of registers.
//
//go:noinline
func distribute(sorted, rows, digits, next []int32) {
	clear(next)
	vec.SortedStarts(next, digits)
	for i, digit := range digits[:len(rows)] {
		sorted[next[digit]] = rows[i]
		next[digit]++
	}
}

// Columns returns the rows of b in order: a vector for each of its blocks', from position first on.
// It is nil if b has no rows.
func Columns(a *mem.Arena, b Batch[[]*vec.Vector], first int) ([]*vec.Vector, error) {
	parts := make([][]*vec.Vector, len(b.Pieces))
	for i, p := range b.Pieces {
		parts[i] = Slice(a, p.Block[first:], p.From, p.To)
	}
	return Gather(a, parts, b.Order(a))
}

// Gather returns some rows of parts laid end to end, with no Index. Each part has the same
// columns, some of which may be nil. With no parts there are no columns.
func Gather(a *mem.Arena, parts [][]*vec.Vector, rows []int32) ([]*vec.Vector, error) {
	if len(parts) == 0 {
		return nil, nil
	}
	cols, column := slices.Clone(parts[0]), make([]*vec.Vector, len(parts))
	for i, v := range cols {
		if v == nil {
			continue
		}
		for k, part := range parts {
			column[k] = part[i]
		}
		all, err := vec.Concat(a, column...)
		if err != nil {
			return nil, err
		}
		cols[i] = all.Take(a, rows, false).Flat(a)
	}
	return cols, nil
}
