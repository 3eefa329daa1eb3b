package hashagg

import (
	"math"
	"math/bits"
)

// A cursor is a place in a run.
type cursor struct {
	run
	// positions are those of the partition, or of the block from disk.
	positions []int64
	block     block
	at        int
	// piece is the cursor's place, plus one, among the pieces of the batch in the making.
	piece int32
}

// A piece is groups that follow each other in a run.
type piece struct {
	partition *partition
	block     block
	from, to  int
}

// A merger gives the groups of all runs in first-seen order. Hashes have put them
// in their runs, so no branch could predict which is next; a tournament needs none.
type merger struct {
	grid    *Table
	cursors []cursor
	// Each node of tree is the lesser of its two children. The leaves, in its second
	// half, are the cursors' next positions, above indexBits that tell the cursor.
	tree      []uint64
	indexBits int
}

const exhausted = math.MaxUint64

func newMerger(g *Table) (*merger, error) {
	n := len(g.runs)
	m := &merger{grid: g, cursors: make([]cursor, n), tree: make([]uint64, 2*n), indexBits: bits.Len(uint(n))}
	for i, r := range g.runs {
		m.cursors[i].run = r
		if r.partition != nil {
			m.cursors[i].positions = r.partition.positions.Items
		}
		var err error
		if m.tree[n+i], err = m.leaf(i); err != nil {
			return nil, err
		}
	}
	for node := n - 1; node > 0; node-- {
		m.tree[node] = min(m.tree[2*node], m.tree[2*node+1])
	}
	return m, nil
}

// leaf returns that of cursor i. A run on disk gets its next block if the last is used up.
func (m *merger) leaf(i int) (uint64, error) {
	c := &m.cursors[i]
	if c.at == len(c.positions) {
		c.piece = 0
		if len(c.blocks) == 0 {
			return exhausted, nil
		}
		// An arena for each run would be mostly empty, so blocks are on the Go heap.
		cols, err := c.log.Read(nil, c.blocks[0])
		if err != nil {
			return exhausted, err
		}
		c.block, c.blocks, c.at = m.grid.blockOf(cols), c.blocks[1:], 0
		c.positions = c.block.positions
	}
	return uint64(c.positions[c.at])<<m.indexBits | uint64(i), nil
}

// next returns the pieces of up to rows groups, and which of them each group comes from.
func (m *merger) next(rows int) (pieces []piece, order []int32, err error) {
	order = make([]int32, 0, rows)
	tree, shift := m.tree, m.indexBits&63
	for winner := tree[1]; len(order) < rows && winner != exhausted; tree[1] = winner {
		i := int(winner & (1<<shift - 1))
		c := &m.cursors[i]
		if c.piece == 0 {
			pieces = append(pieces, piece{c.partition, c.block, c.at, c.at})
			c.piece = int32(len(pieces))
		}
		order, c.at = append(order, c.piece-1), c.at+1
		pieces[c.piece-1].to = c.at
		if c.at < len(c.positions) {
			winner = uint64(c.positions[c.at])<<shift | uint64(i)
		} else if winner, err = m.leaf(i); err != nil {
			return nil, nil, err
		}
		winner = replay(tree, len(m.cursors)+i, winner)
	}
	for i := range m.cursors {
		m.cursors[i].piece = 0
	}
	return pieces, order, nil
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
