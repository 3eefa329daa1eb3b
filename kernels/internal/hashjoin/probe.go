package hashjoin

import (
	"math"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/piece"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A probe is left rows, with repeats of a key folded into one entry.
type probe struct {
	*flow.Batch
	// of is the entry of each row; nil means one entry for each row.
	of []int32
	// entries has the key columns of each entry.
	entries *flow.Batch
}

// matches gives some of the right rows that were found: the stored columns that follow the key.
type matches func(a *mem.Arena, positions []int32) ([]*vec.Vector, error)

func (t *table) matches(a *mem.Arena, rows []int32) ([]*vec.Vector, error) { return t.take(a, 1, rows) }

// probes gives the rows of b to visit: whole, unless what is added would make them too large.
func (j *join) probes(b *flow.Batch, visit func(probe) error) error {
	j.unmatched.rows.Add(int64(b.Rows))
	return piece.Each(b, j.right.mostRows(), func(b *flow.Batch) error {
		p, err := j.probeOf(b)
		if err != nil {
			return err
		}
		return visit(p)
	})
}

func (j *join) probeOf(b *flow.Batch) (p probe, err error) {
	// A spilled join has to compact its batches, and so any must.
	p.Batch = spool.Compacted(b, j.dictionaries)
	p.entries = b.With(make([]*vec.Vector, len(b.Cols)))
	for _, key := range j.Left.Keys {
		p.entries.Cols[key.Position] = p.Cols[key.Position]
	}
	if first, of := keys.Fold(b.Arena, j.Left.keyColumns(p.entries)); first != nil {
		p.entries, p.of = p.entries.Take(first), of
	}
	if j.rightOuter != nil {
		err = j.rightOuter.mergeKeys(p.Batch)
	}
	return p, err
}

// A prober is one worker's part of a join whose right side is in memory.
type prober struct {
	*join
	// rows has the first match of each of the key values named shared. It is nil if some are at fault.
	shared uint64
	rows   []int32
}

// find returns the first match of each entry, or -1. A dictionary that comes again is looked up once.
func (j *prober) find(entries *flow.Batch) ([]int32, error) {
	a, position := entries.Arena, j.Left.Keys[0].Position
	if v := entries.Cols[position]; len(j.Left.Keys) == 1 && v.Shared != 0 && v.Index != nil && v.Size > 0 && v.Size <= 2*flow.BatchRows {
		if v.Shared != j.shared {
			values := entries.With(slices.Clone(entries.Cols))
			values.Cols[position], values.Rows, values.Origin = v.Base(), v.Size, nil
			j.shared, j.rows = v.Shared, nil
			// The value at fault may be one that no row uses.
			if key, err := j.Left.keyOf(values); err == nil {
				j.rows = slices.Clone(j.right.table.find(a, key))
			}
		}
		if j.rows != nil {
			return vec.PerRow(a, v, j.rows, -1), nil
		}
	}
	key, err := j.Left.keyOf(entries)
	if err != nil {
		return nil, err
	}
	return j.right.table.find(a, key), nil
}

func (j *prober) stream(b *flow.Batch, emit flow.Emit) error {
	if j.spilled != nil {
		return nil
	}
	t := j.right.table
	return j.unmatched.observe(j.probes(b, func(p probe) error {
		rows, err := j.find(p.entries)
		if err != nil {
			return err
		}
		if j.Many {
			return j.streamMany(p, rows, emit)
		}
		repeated := -1
		if t.next.Items != nil && !j.Kind.Filters() {
			repeated = slices.IndexFunc(rows, func(row int32) bool { return row >= 0 && t.following(row) >= 0 })
		}
		return j.emitOne(p, t.matches, rows, repeated, emit)
	}))
}

// mostMatches is how many matches of an entry decide the result.
func (j *join) mostMatches() int {
	switch {
	case j.Many:
		return math.MaxInt
	case j.Kind.Filters():
		return 1
	}
	return 2
}

// pieceMatches is how many matches make a batch under Many.
func (j *join) pieceMatches(b *flow.Batch) int {
	return min(piece.MostRows(b.Cols), j.right.mostRows())
}

func (j *join) streamMany(p probe, rows []int32, emit flow.Emit) error {
	if p.of != nil {
		rows = vec.Gather(p.Arena, rows, p.of)
	}
	t, n := j.right.table, j.pieceMatches(p.Batch)
	pairs := pairing{table: t, rows: rows, each: math.MaxInt}
	for done, last := 0, false; !last; {
		part := p.Piece(true)
		left, right := pairs.next(part.Arena, n)
		last = len(left) < n
		err := j.emitMany(part, t.matches, left, right, done, last, emit)
		if !last {
			done = int(left[n-1]) + 1
		}
		part.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// emitOne emits the rows of p, whose entries have one match each or -1. Repeated is
// the first entry that has several, or -1.
func (j *join) emitOne(p probe, m matches, found []int32, repeated int, emit flow.Emit) error {
	b, a, of := p.Batch, p.Arena, p.of
	if repeated >= 0 {
		// The rows before it go on, as a later head may want no more.
		row := repeated
		if of != nil {
			row = slices.Index(of, int32(repeated))
			p.of = of[:row]
		}
		if row > 0 {
			p.Batch = piece.Slice(b.With(b.Cols), 0, row)
			p.Last = false
			if err := j.emitOne(p, m, found[:repeated], -1, emit); err != nil {
				return err
			}
		}
		return j.repeatedKey(b, row)
	}
	missed := misses(a, found)
	if missed != nil && of != nil {
		missed = vec.Gather(a, missed, of)
	}
	if !j.Kind.Filters() {
		j.unmatched.add(j.Left, b, vec.Count(missed), func() int { return slices.Index(missed, true) })
	}
	switch {
	case j.Kind == Anti:
		return emit(b.Take(vec.Where(a, missed, true)))
	case missed != nil && (j.Kind == Inner || j.Kind == Semi):
		kept := vec.Where(a, missed, false)
		b = b.Take(kept)
		if of != nil {
			of = vec.Gather(a, of, kept)
		} else {
			found = vec.Gather(a, found, kept)
		}
	}
	return j.emitJoined(b, m, found, of, emit)
}

// misses marks the entries with no match. It is nil if all have one.
func misses(a *mem.Arena, found []int32) []bool {
	if least, _ := bulk.Extremes(found); least >= 0 {
		return nil
	}
	return (&vec.Vector{Index: found, Gaps: true}).NullRows(a)
}

// emitMany emits pairs of a row of b and a match, and the rows between them that have none.
// The rows below done have been seen before. If last is set, no more pairs of b follow.
func (j *join) emitMany(b *flow.Batch, m matches, left, right []int32, done int, last bool, emit flow.Emit) error {
	a, end := b.Arena, b.Rows
	if !last {
		end, b.Last = int(left[len(left)-1])+1, false
	}
	room := len(left) + end - done
	rows, found := mem.Make[int32](a, room)[:0], mem.Make[int32](a, room)[:0]
	missed, first := 0, 0
	missUpTo := func(to int) {
		if missed == 0 {
			first = done
		}
		for ; done < to; done, missed = done+1, missed+1 {
			if j.Kind != Inner {
				rows, found = append(rows, int32(done)), append(found, -1)
			}
		}
	}
	for i, row := range left {
		if done < int(row) {
			missUpTo(int(row))
		}
		rows, found, done = append(rows, row), append(found, right[i]), int(row)+1
	}
	missUpTo(end)
	j.unmatched.add(j.Left, b, missed, func() int { return first })
	if len(rows) == 0 {
		return nil
	}
	return j.emitJoined(piece.Repeat(b, rows), m, found, nil, emit)
}

// emitJoined emits b with the added columns. Found has the match of each entry, or -1, and of the entry of each row.
func (j *join) emitJoined(b *flow.Batch, m matches, found, of []int32, emit flow.Emit) error {
	if b.Rows == 0 || j.Kind.Filters() {
		return emit(b)
	}
	// Among has the place of each entry among those with a match. It is nil if all have one.
	a, hits := b.Arena, found
	var among []int32
	if missed := misses(a, found); missed != nil {
		hits, among = arith.Compress(a, found, missed, false), bulk.Ranks(a, arith.Not(a, missed))
	}
	cols := slices.Grow(slices.Clip(b.Cols), len(j.Added))
	if len(hits) == 0 {
		for _, c := range j.right.added {
			cols = append(cols, c.nulls(a, b.Rows))
		}
		return emit(b.With(cols))
	}
	stored, err := m(a, hits)
	if err != nil {
		return err
	}
	if j.rightOuter != nil {
		j.rightOuter.mark(vec.Values[int64](stored[len(j.Added)].Flat(a)))
	}
	// Index is among for each row. Columns share it, so they cost nothing per row.
	index := among
	if of != nil && among != nil {
		index = vec.Gather(a, among, of)
	} else if of != nil {
		index = of
	}
	gaps := among != nil && j.Kind != Inner
	for i, c := range j.right.added {
		cols = append(cols, c.vector(a, stored[i], index, gaps))
	}
	return emit(b.With(cols))
}

func (c addedColumn) nulls(a *mem.Arena, rows int) *vec.Vector {
	switch {
	case c.t == nil:
		return nil
	case c.values != nil:
		return c.values.Take(a, mem.Filled[int32](a, rows, -1), true)
	}
	return vec.Nulls(a, c.t, rows)
}

// vector returns the column for rows that have the stored values at index, which may be nil.
func (c addedColumn) vector(a *mem.Arena, stored *vec.Vector, index []int32, gaps bool) *vec.Vector {
	if stored == nil {
		return nil
	}
	v := stored.Flat(a)
	v = &vec.Vector{Type: v.Type, Size: v.Size, Null: v.NullRows(a), Data: v.Data, Starts: v.Starts, Ends: v.Ends, Nested: v.Nested}
	isType := c.dictionary.IsType
	if c.values != nil {
		v = c.dictionary.Decode(a, v)
		// The fewer values there are, the less later steps do.
		if index != nil && !isType && 2*v.Rows() <= len(index) && v.Rows() < 2*v.Size {
			v = v.Flat(a)
		}
	}
	if index != nil {
		v = v.Take(a, index, gaps)
	}
	if isType && c.values == nil {
		return v.Flat(a) // Its values may repeat, as those of a dictionary should not.
	}
	return v
}
