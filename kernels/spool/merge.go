package spool

import (
	"math"
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A Run gives rows in the order of their numbers, a block at each call, and no numbers
// at its end. What a block is, is up to the caller. No two rows of any runs have one number.
type Run[B any] func() (block B, numbers []int64, err error)

// A Piece is the rows of a block From, up to but without To.
type Piece[B any] struct {
	Block    B
	From, To int
}

// A cursor is a place in a run.
type cursor[B any] struct {
	run     Run[B]
	block   B
	numbers []int64
	at      int
	// piece is the cursor's place, plus one, among the pieces of the batch in the making.
	piece int32
}

// A Merger gives the rows of some runs in the order of their numbers. It moves no values: it only
// says where each row is, so that the copying can be left to the workers. Hashes have put the rows in
// their runs, so no branch could predict which is next; a tournament tree needs none.
type Merger[B any] struct {
	cursors []cursor[B]
	// Each node of tree is the lesser of its two children. The leaves, in its second
	// half, are the cursors' next numbers, above indexBits that tell the cursor.
	tree      []uint64
	indexBits int
}

const exhausted = math.MaxUint64

// NewMerger reads the first block of each run, of which there is at least one.
func NewMerger[B any](runs []Run[B]) (*Merger[B], error) {
	n := len(runs)
	m := &Merger[B]{cursors: make([]cursor[B], n), tree: make([]uint64, 2*n), indexBits: bits.Len(uint(n))}
	for i, run := range runs {
		m.cursors[i].run = run
		var err error
		if m.tree[n+i], err = m.nextBlock(i); err != nil {
			return nil, err
		}
	}
	for node := n - 1; node > 0; node-- {
		m.tree[node] = min(m.tree[2*node], m.tree[2*node+1])
	}
	return m, nil
}

// nextBlock moves cursor i to its run's next block, and returns its leaf.
func (m *Merger[B]) nextBlock(i int) (leaf uint64, err error) {
	c := &m.cursors[i]
	c.at, c.piece = 0, 0
	if c.block, c.numbers, err = c.run(); err != nil || len(c.numbers) == 0 {
		return exhausted, err
	}
	return uint64(c.numbers[0])<<m.indexBits | uint64(i), nil
}

// Next returns the pieces that hold the next rows rows, or all that are left, and which of
// those each row comes from.
func (m *Merger[B]) Next(rows int) (pieces []Piece[B], order []int32, err error) {
	order = make([]int32, 0, rows)
	tree, shift := m.tree, m.indexBits&63
	for winner := tree[1]; len(order) < rows && winner != exhausted; tree[1] = winner {
		i := int(winner & (1<<shift - 1))
		c := &m.cursors[i]
		if c.piece == 0 {
			pieces = append(pieces, Piece[B]{c.block, c.at, c.at})
			c.piece = int32(len(pieces))
		}
		order, c.at = append(order, c.piece-1), c.at+1
		pieces[c.piece-1].To = c.at
		if c.at < len(c.numbers) {
			winner = uint64(c.numbers[c.at])<<shift | uint64(i)
		} else if winner, err = m.nextBlock(i); err != nil {
			return nil, nil, err
		}
		winner = replay(tree, len(m.cursors)+i, winner)
	}
	for i := range m.cursors {
		m.cursors[i].piece = 0
	}
	return pieces, order, nil
}

// Interleave turns what Next returned into two permutations. With the pieces end to end,
// merged row i is their row sources[i], and their row i is merged row targets[i].
func Interleave[B any](a *mem.Arena, pieces []Piece[B], order []int32) (sources, targets []int32) {
	next := make([]int32, len(pieces)+1)
	for i, p := range pieces {
		next[i+1] = next[i] + int32(p.To-p.From)
	}
	sources, targets = mem.Make[int32](a, len(order)), mem.Make[int32](a, len(order))
	for row, p := range order {
		sources[row], targets[next[p]] = next[p], int32(row)
		next[p]++
	}
	return sources, targets
}

// replay gives a node a new value, and returns the least of the tree.
func replay(tree []uint64, node int, value uint64) uint64 {
	for ; node > 1; node /= 2 {
		other := tree[node^1]
		// The compiler would make a branch of min, as an address depends on the result.
		_, isLess := bits.Sub64(other, value, 0)
		tree[node], value = value, value^(value^other)&-isLess
	}
	return value
}
