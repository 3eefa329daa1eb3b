package spool

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// MostPartitions is how many lanes a step should have for its partitions. Their shares of a batch are
// some dozens of rows at the least.
func MostPartitions(env *flow.Env) int { return min(env.Cores, 128) }

// Partitions is how many of those are worth their upkeep, once the scan has begun and may know its size.
func Partitions(env *flow.Env) int {
	const least, bytesPerPartition = 4, 256 << 10
	if size := env.Stats.BytesToRead.Load(); size > 0 {
		return int(min(int64(MostPartitions(env)), max(size/bytesPerPartition, least)))
	}
	return MostPartitions(env)
}

// A Share is some entries of a batch, such as keys, and the rows that have them, in order.
type Share struct {
	// Entries and Rows are positions in the batch.
	Entries, Rows []int32
	// Of is the position of each row's entry among those of its partition. It is nil if each entry is a row.
	Of []int32
}

// A Cut is a batch sorted by partition. Its Share has all the partitions end to end, so that
// each column can be moved in one go, however many they are.
type Cut struct {
	Share
	entryStarts, rowStarts []int32
}

// EntryRange returns where the entries of partition i lie in c.Entries.
func (c Cut) EntryRange(i int) (from, to int) { return int(c.entryStarts[i]), int(c.entryStarts[i+1]) }

// RowRange returns where the rows of partition i lie in c.Rows.
func (c Cut) RowRange(i int) (from, to int) { return int(c.rowStarts[i]), int(c.rowStarts[i+1]) }

// Partition returns the share of partition i.
func (c Cut) Partition(i int) Share {
	from, to := c.RowRange(i)
	s := Share{Entries: c.Entries[c.entryStarts[i]:c.entryStarts[i+1]], Rows: c.Rows[from:to]}
	if c.Of != nil {
		s.Of = c.Of[from:to]
	}
	return s
}

// Split cuts keys, and the rows whose keys are of, into n partitions by their hashes.
// If of is nil, each key is a row.
func Split(a *mem.Arena, entries keys.Encoded, of []int32, n int) Cut {
	lanes := mem.Make[uint8](a, len(entries.Keys))[:len(entries.Keys)]
	for i := range entries.Keys {
		lanes[i] = uint8(entries.Keys[i].Lane(n))
	}
	return SplitBy(a, lanes, of, n)
}

// SplitBy is Split for entries whose partitions are given.
func SplitBy(a *mem.Arena, partitions []uint8, of []int32, n int) (c Cut) {
	c.Entries, c.entryStarts = sortByPartition(a, partitions, n)
	if of == nil {
		c.Rows, c.rowStarts = c.Entries, c.entryStarts
		return c
	}
	within := mem.Make[int32](a, len(partitions))
	for p := range n {
		for i, entry := range c.Entries[c.entryStarts[p]:c.entryStarts[p+1]] {
			within[entry] = int32(i)
		}
	}
	c.Rows, c.rowStarts = sortByPartition(a, vec.Gather(a, partitions, of), n)
	c.Of = vec.Gather(a, within, vec.Gather(a, of, c.Rows))
	return c
}

// Scatter lists, for each of n partitions, the positions at which partitions has its number.
func Scatter(a *mem.Arena, partitions []uint8, n int) [][]int32 {
	c, lists := SplitBy(a, partitions, nil, n), make([][]int32, n)
	for p := range lists {
		lists[p] = c.Partition(p).Entries
	}
	return lists
}

// sortByPartition returns the positions in the order of their partitions, and the n+1 bounds of those.
func sortByPartition(a *mem.Arena, partitions []uint8, n int) (all, starts []int32) {
	starts = mem.Zeroed[int32](a, n+1)
	starts[n] = int32(len(partitions))
	if n == 1 {
		return vec.Sequence(a, 0, len(partitions)), starts
	}
	all = mem.Make[int32](a, len(partitions))
	if n == 2 {
		// Counters in memory would make each step wait for the last.
		first := copy(all, vec.Where(a, mem.Cast[bool](partitions), false))
		copy(all[first:], vec.Where(a, mem.Cast[bool](partitions), true))
		starts[1] = int32(first)
		return all, starts
	}
	var next [257]int32
	vec.SortedStarts(next[:n+1], partitions)
	copy(starts, next[:n])
	for i, p := range partitions {
		all[next[p]] = int32(i)
		next[p]++
	}
	return all, starts
}

// Take returns the chosen rows of each vector that is not nil.
func Take(a *mem.Arena, cols []*vec.Vector, rows []int32) []*vec.Vector {
	taken := make([]*vec.Vector, len(cols))
	for i, col := range cols {
		if col != nil {
			taken[i] = col.Take(a, rows, false)
		}
	}
	return taken
}

// Slice returns the rows from, up to but without to, of each vector that is not nil.
func Slice(a *mem.Arena, cols []*vec.Vector, from, to int) []*vec.Vector {
	sliced := make([]*vec.Vector, len(cols))
	for i, v := range cols {
		if v != nil {
			sliced[i] = v.Slice(a, from, to)
		}
	}
	return sliced
}

// Runs folds equal ids that follow each other: 7, 7, 3 are runs 7, 3 with of 0, 0, 1.
func Runs(a *mem.Arena, ids []int32) (runs, of []int32) {
	runs, of = mem.Make[int32](a, len(ids))[:0], mem.Make[int32](a, len(ids))
	for i, id := range ids {
		if i == 0 || id != ids[i-1] {
			runs = append(runs, id)
		}
		of[i] = int32(len(runs) - 1)
	}
	return runs, of
}
