package hashjoin

import (
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A shard is a part of the index that one thread builds.
type shard struct {
	keys.Table
	// first has the first row of each id.
	first mem.Slab[int32]
	// repeats are pairs of a row and the following row of its key, while the index is built.
	repeats mem.Slab[[2]int32]
}

// isDense reports whether the keys are integers so close that an array of them all is smaller than a hash table.
func (t *table) isDense() bool {
	return t.least <= t.greatest && uint64(t.greatest-t.least) < min(8*uint64(t.rows)+1024, 1<<30)
}

// A runner runs jobs 0 to n-1, as Env.Parallel does.
type runner func(n int, job func(i int, scratch *mem.Arena) error) error

// buildIndex indexes the keys, and frees them. Rows go in from the last, so that
// each key ends up with its first row, and a chain of the others in order.
func (t *table) buildIndex(threads int, run runner) error {
	if t.rows == 0 {
		return nil
	}
	t.reserve(0)
	key := t.cols[0].vector()
	defer t.cols[0].free()
	if t.isDense() {
		t.buildDirect(vec.Values[int64](key))
		return nil
	}
	// Probing several shards costs a little, which a table in cache would not win back.
	const rowsPerShard, mostShards = 128 << 10, 16
	n := 1
	for 2*n <= min(threads, mostShards, t.rows/rowsPerShard) {
		n *= 2
	}
	t.shards = make([]shard, n)
	var shardOf mem.Slab[uint8]
	defer shardOf.Free()
	shardOf.Grow(t.budget, t.rows)
	if n > 1 {
		err := run(1+(t.rows-1)/flow.BatchRows, func(i int, a *mem.Arena) error {
			from := i * flow.BatchRows
			for row, k := range keys.Encode(a, key.Slice(a, from, min(from+flow.BatchRows, t.rows))).Keys {
				shardOf.Items[from+row] = uint8(k.Lane(n))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	err := run(n, func(i int, a *mem.Arena) error {
		t.shards[i].build(a, t.budget, key, shardOf.Items, uint8(i), n)
		return nil
	})
	for i := range t.shards {
		for _, pair := range t.shards[i].repeats.Items {
			t.link(pair[0], pair[1])
		}
		t.shards[i].repeats.Free()
	}
	return err
}

func (t *table) link(row, following int32) {
	t.next.Grow(t.budget, t.rows+1)
	t.next.Items[row] = following
}

func (t *table) buildDirect(values []int64) {
	// A last, empty slot serves the keys that are out of range.
	t.direct.Grow(t.budget, int(t.greatest-t.least)+2)
	direct := t.direct.Items
	for row := len(values); row > 0; row-- {
		slot := &direct[values[row-1]-t.least]
		if *slot != 0 {
			t.link(int32(row), *slot)
		}
		*slot = int32(row)
	}
}

// build indexes the rows whose shard is own, one of n.
func (s *shard) build(a *mem.Arena, budget *mem.Budget, key *vec.Vector, shardOf []uint8, own uint8, n int) {
	s.Budget = budget
	s.Reserve(key.Size / n)
	for to := key.Size; to > 0; to -= n * flow.BatchRows {
		scratch, from := a.Child(), max(0, to-n*flow.BatchRows)
		rows, count := mem.Make[int32](scratch, to-from+1), 0
		for row := to - 1; row >= from; row-- {
			rows[count] = int32(row)
			if shardOf[row] == own {
				count++
			}
		}
		ids, _ := s.Intern(scratch, keys.Encode(scratch, key.Take(scratch, rows[:count], false)))
		s.first.Grow(budget, s.Len())
		for i, id := range ids {
			if following := s.first.Items[id]; following != 0 {
				s.repeats.Append(budget, [2]int32{rows[i] + 1, following})
			}
			s.first.Items[id] = rows[i] + 1
		}
		scratch.Release()
	}
}

// find returns the first row of each key, from 0, or -1. Goroutines may call it side by side.
func (t *table) find(a *mem.Arena, key *vec.Vector) []int32 {
	var rows []int32
	switch {
	case t.rows == 0:
		return mem.Filled[int32](a, key.Size, -1)
	case t.shards == nil:
		rows = mem.Make[int32](a, key.Size)[:key.Size]
		outside := uint64(len(t.direct.Items) - 1)
		for i, value := range vec.Values[int64](key)[:len(rows)] {
			rows[i] = int32(min(uint64(value-t.least), outside))
		}
		for i, row := range gatherAhead(a, t.direct.Items, rows)[:len(rows)] {
			rows[i] = row - 1
		}
	case len(t.shards) == 1:
		rows = t.shards[0].find(a, keys.Encode(a, key))
	default:
		encoded := keys.Encode(a, key)
		rows = mem.Make[int32](a, key.Size)
		cut := spool.Split(a, encoded, nil, len(t.shards))
		for i := range t.shards {
			entries := cut.Partition(i).Entries
			for k, row := range t.shards[i].find(a, encoded.Take(a, entries)) {
				rows[entries[k]] = row
			}
		}
	}
	for i, null := range key.Null {
		if null {
			rows[i] = -1
		}
	}
	return rows
}

func (s *shard) find(a *mem.Arena, encoded keys.Encoded) []int32 {
	ids := s.Find(a, encoded)
	if s.Len() == 0 {
		return ids
	}
	// Misses cannot be predicted, so they read the row of id 0, and are then masked.
	clamped := mem.Make[int32](a, len(ids))[:len(ids)]
	for i, id := range ids {
		clamped[i] = max(id, 0)
	}
	for i, row := range gatherAhead(a, s.first.Items, clamped)[:len(ids)] {
		ids[i] = (row - 1) | ids[i]>>31
	}
	return ids
}

// gatherAhead is vec.Gather with prefetching.
func gatherAhead[T any](a *mem.Arena, from []T, index []int32) []T {
	to := mem.Make[T](a, len(index))
	mem.Ahead(from, index, func(first, end int) { vec.GatherTo(to[first:], from, index[first:end]) })
	return to
}

// following returns the next row that has the key of row, or -1.
func (t *table) following(row int32) int32 {
	if t.next.Items == nil {
		return -1
	}
	return t.next.Items[row+1] - 1
}

// A pairing lists the matches of some entries, in order.
type pairing struct {
	table *table
	// rows has the next row of each entry, and at is the first entry that may have one.
	rows []int32
	at   int
	// each bounds the matches of one entry, and given counts those of entry at.
	each, given int
}

// next returns the next n matches, or all that are left: the entry and the row of each.
func (p *pairing) next(a *mem.Arena, n int) (entries, rows []int32) {
	entries, rows = mem.Make[int32](a, n)[:0], mem.Make[int32](a, n)[:0]
	for len(rows) < n && p.at < len(p.rows) {
		row := p.rows[p.at]
		if row < 0 || p.given == p.each {
			p.at, p.given = p.at+1, 0
			continue
		}
		entries, rows = append(entries, int32(p.at)), append(rows, row)
		p.rows[p.at], p.given = p.table.following(row), p.given+1
	}
	return entries, rows
}
