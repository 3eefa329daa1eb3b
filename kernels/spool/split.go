package spool

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Share is the part of a batch whose keys fall in one partition, in order.
type Share struct {
	// Entries and Rows are positions in the batch.
	Entries, Rows []int32
	// Of is the position among Entries of each row's key.
	Of []int32
}

// Split cuts entries, and the rows whose entries are of, into n shares, 256 at
// most. If of is nil, each entry is a row, and the Of of each share is nil too.
func Split(a *mem.Arena, entries keys.Encoded, of []int32, n int) []Share {
	lanes := mem.Make[uint8](a, len(entries.Keys))[:len(entries.Keys)]
	for i := range entries.Keys {
		lanes[i] = uint8(entries.Keys[i].Lane(n))
	}
	return split(a, lanes, of, n)
}

func split(a *mem.Arena, partitions []uint8, of []int32, n int) []Share {
	shares := make([]Share, n)
	for p, list := range Scatter(a, partitions, n) {
		shares[p] = Share{Entries: list, Rows: list}
	}
	if of == nil {
		return shares
	}
	within := mem.Make[int32](a, len(partitions))
	for _, share := range shares {
		for i, entry := range share.Entries {
			within[entry] = int32(i)
		}
	}
	for p, rows := range Scatter(a, vec.Gather(a, partitions, of), n) {
		shares[p].Rows, shares[p].Of = rows, vec.Gather(a, within, vec.Gather(a, of, rows))
	}
	return shares
}

// Scatter lists, for each of n partitions, the positions at which partitions has its number.
func Scatter(a *mem.Arena, partitions []uint8, n int) [][]int32 {
	switch n {
	case 1:
		return [][]int32{vec.Sequence(a, 0, len(partitions))}
	case 2:
		// Counters in memory would make each step wait for the last.
		second := mem.Cast[bool](partitions)
		return [][]int32{vec.Where(a, second, false), vec.Where(a, second, true)}
	}
	var next [257]int32
	vec.SortedStarts(next[:n+1], partitions)
	all, lists := mem.Make[int32](a, len(partitions)), make([][]int32, n)
	for p := range lists {
		lists[p] = all[next[p]:next[p+1]]
	}
	for i, p := range partitions {
		all[next[p]] = int32(i)
		next[p]++
	}
	return lists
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
