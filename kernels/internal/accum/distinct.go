package accum

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// DistinctName names the func of CountDistinct.
const DistinctName = "distinct"

// CountDistinct counts the different values of each cell, exactly.
func CountDistinct() Aggregate {
	f := Func{Name: DistinctName, SkipsNulls: true, New: func(env *flow.Env, budget *mem.Budget) Accumulator { return NewDistinct(env, budget, 0) }}
	f.Prepare = func(_ *mem.Arena, v *vec.Vector) *vec.Vector { return v }
	return Aggregate{Funcs: []Func{f}, Column: alwaysOf(arrow.PrimitiveTypes.Int64), Counts: true}
}

// A Distinct gives each value an id, once, and keeps the set of the pairs of a
// value and a cell: as bits if the cells are few and fixed, and else in a table.
type Distinct struct {
	count
	env    *flow.Env
	values keys.Table
	// fixedCells, if not 0, is the number of bits for each value.
	fixedCells int
	bits       mem.Slab[uint64]
	pairs      keys.PairSet
	elsewhere  count

	// streams, once the state is spilled, take every pair, cut by value.
	streams *spool.HashStreams
	level   int
}

// NewDistinct returns an accumulator for at most fixedCells cells, or any number if that is 0.
func NewDistinct(env *flow.Env, budget *mem.Budget, fixedCells int) *Distinct {
	d := &Distinct{count: count{budget: budget}, env: env, fixedCells: fixedCells}
	d.values.Budget, d.pairs.Budget = budget, budget
	d.Grow(fixedCells)
	return d
}

// Update also takes a vector with an Index, and then looks each value up once.
func (d *Distinct) Update(a *mem.Arena, cells []int32, v *vec.Vector) error {
	values, of := Repeated(a, v)
	return d.Add(a, values, of, cells)
}

// Repeated returns the keys of v, which has no null rows, and which of them each
// row has. That is nil if there is a key for each row.
func Repeated(a *mem.Arena, v *vec.Vector) (values keys.Encoded, of []int32) {
	if !v.Repeats() {
		return keys.Encode(a, v), nil
	}
	if bulk.Climbs(v.Index, v.Size-1) {
		return keys.Encode(a, v.Base()), v.Index
	}
	of, first := keys.Number(a, v.Index, v.Size)
	return keys.Encode(a, v.Take(a, first, false)), of
}

// Merge takes packed keys, or Int64 counts of values that were kept elsewhere.
func (d *Distinct) Merge(a *mem.Arena, cells []int32, v *vec.Vector) error {
	if v.Layout() == vec.Fixed {
		d.elsewhere.budget = d.budget
		d.elsewhere.Grow(len(d.counts.Items))
		return d.elsewhere.Merge(a, cells, v)
	}
	return d.Add(a, keys.Unpack(a, v), nil, cells)
}

// Add notes that row i has the value values[of[i]], or values[i] if of is nil, in cells[i].
func (d *Distinct) Add(a *mem.Arena, values keys.Encoded, of, cells []int32) error {
	if d.streams != nil {
		rows := []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int32, cells, nil)}
		return d.streams.Add(a, values, spool.Chunk{Entries: []*vec.Vector{values.Pack(a)}, Of: of, Rows: rows})
	}
	ids, _ := d.values.Intern(a, values)
	if of != nil {
		ids = vec.Gather(a, ids, of)
	}
	counts := d.counts.Items
	if d.fixedCells == 0 {
		for _, row := range d.pairs.Add(a, ids, cells) {
			counts[cells[row]]++
		}
		return nil
	}
	d.bits.Grow(d.budget, d.values.Len()*d.fixedCells/64+1)
	words, stride := d.bits.Items, uint(d.fixedCells)
	places, shifts := ids, mem.Make[uint8](a, len(ids))[:len(ids)]
	for row, cell := range cells[:len(ids)] {
		bit := uint(ids[row])*stride + uint(cell)
		places[row], shifts[row] = int32(bit/64), uint8(bit%64)
	}
	mem.Ahead(words, places, func(from, to int) {
		cells, shifts := cells[from:to], shifts[from:to]
		for row, place := range places[from:to] {
			word, shift := words[place], shifts[row]&63
			words[place] = word | 1<<shift
			counts[cells[row]] += int64(^word >> shift & 1)
		}
	})
	return nil
}

// eachPair gives the pairs to visit, in batches.
func (d *Distinct) eachPair(a *mem.Arena, visit func(scratch *mem.Arena, values, cells []int32) error) error {
	if d.fixedCells == 0 {
		return d.pairs.Each(a, 2*flow.BatchRows, visit)
	}
	const wordsAtOnce = flow.BatchRows / 8
	for from := 0; from < len(d.bits.Items); from += wordsAtOnce {
		scratch := a.Child()
		values, cells := mem.Make[int32](scratch, 64*wordsAtOnce)[:0], mem.Make[int32](scratch, 64*wordsAtOnce)[:0]
		value, start := from*64/d.fixedCells, from*64/d.fixedCells*d.fixedCells
		for i, word := range d.bits.Items[from:min(from+wordsAtOnce, len(d.bits.Items))] {
			for ; word != 0; word &= word - 1 {
				bit := (from+i)*64 + bits.TrailingZeros64(word)
				for bit-start >= d.fixedCells {
					value, start = value+1, start+d.fixedCells
				}
				values, cells = append(values, int32(value)), append(cells, int32(bit-start))
			}
		}
		err := visit(scratch, values, cells)
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// Export gives what Merge takes.
func (d *Distinct) Export(a *mem.Arena, emit Emit) error {
	if err := d.elsewhere.Export(a, emit); err != nil {
		return err
	}
	reverse := d.values.Reverse()
	defer reverse.Free()
	return d.eachPair(a, func(scratch *mem.Arena, values, cells []int32) error {
		return emit(scratch, cells, reverse.Keys(scratch, values).Pack(scratch))
	})
}

// Growth is that of the tables.
func (d *Distinct) Growth(n int) int64 { return d.values.Growth(n) + d.pairs.Growth(n) }

// Spill sends the pairs so far, and all later ones, to disk.
func (d *Distinct) Spill(a *mem.Arena) error {
	if d.streams != nil || d.level == spool.MaxLevel || d.values.Len() <= 1 {
		return nil
	}
	d.streams = spool.NewHashStreams(d.env, d.level)
	reverse := d.values.Reverse()
	err := d.eachPair(a, func(scratch *mem.Arena, values, cells []int32) error {
		runs, of := spool.Runs(scratch, values)
		return d.Add(scratch, reverse.Keys(scratch, runs), of, cells)
	})
	reverse.Free()
	d.free()
	clear(d.counts.Items)
	return err
}

func (d *Distinct) free() {
	d.values.Free()
	d.pairs.Free()
	d.bits.Free()
}

// Seal frees all but the counts.
func (d *Distinct) Seal(a *mem.Arena) (Extent, error) {
	defer d.free()
	for cell, n := range d.elsewhere.counts.Items {
		d.counts.Items[cell] += n
	}
	if d.streams != nil {
		return Extent{}, d.replay(a)
	}
	return Extent{}, nil
}

// replay counts one stream at a time; no value is in two.
func (d *Distinct) replay(a *mem.Arena) error {
	defer d.streams.Close()
	if err := d.streams.Flush(); err != nil {
		return err
	}
	for i := range d.streams.Len() {
		budget := d.budget.Part()
		part := NewDistinct(d.env, budget, d.fixedCells)
		part.Grow(len(d.counts.Items))
		part.level = d.level + 1
		err := d.streams.Replay(a, i, func(scratch *mem.Arena, c spool.Chunk) error {
			if budget.Exceeded(d.env.Threads, part.Growth(c.Entries[0].Rows())) && part.values.Len() > flow.BatchRows {
				if err := part.Spill(scratch); err != nil {
					return err
				}
			}
			return part.Add(scratch, keys.Unpack(scratch, c.Entries[0].Flat(scratch)), c.Of, vec.Values[int32](c.Rows[0]))
		})
		if err == nil {
			_, err = part.Seal(a)
		}
		for cell, n := range part.counts.Items {
			d.counts.Items[cell] += n
		}
		budget.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
