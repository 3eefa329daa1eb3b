package parquet

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A physicalStripe has its values as they are stored, none null. They have an
// Index only if they repeat, and then each is used.
type physicalStripe struct {
	stripe
	// size estimates what the stripe adds to a row group. If its values are text,
	// mostText is at least their bytes, repeats included.
	size, mostText int
	early          earlyWork
	// categories are all the values of an ordered dictionary, if that is larger than the stripe.
	categories *vec.Vector
}

// earlyWork has the keys or the words of some values, if they seemed worth working out before the lane needs them.
type earlyWork struct {
	keys  keys.Encoded
	words []uint64
}

// A shredder turns the columns of a batch into a stripe for each leaf.
type shredder struct {
	arena  *mem.Arena
	leaves []*leafWriter
	out    []physicalStripe
	paged  bool
}

// shiftRow renumbers the row of a fault.Cell error.
func shiftRow(err error, shift func(row int) int) error {
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		cell.Row = shift(cell.Row)
	}
	return err
}

func errNull(row int, n *node) error {
	return fault.InRow(row, "a null is in field %s, whose type says that it has none; declare the field nullable", fault.Quote(n.field.Name))
}

func (sh shredder) column(n *node, v *vec.Vector) error {
	s := stripe{entries: v.Rows()}
	if len(n.children) > 0 || v.Nested != nil {
		s.def, s.rep = mem.Zeroed[uint8](sh.arena, s.entries), mem.Zeroed[uint8](sh.arena, s.entries)
		return sh.nested(n, v, s, 0)
	}
	if null := v.NullRows(sh.arena); null != nil {
		rows := vec.Where(sh.arena, null, false)
		if n.def == 0 {
			return errNull(int(vec.Where(sh.arena, null, true)[0]), n)
		}
		s.def = mem.Make[uint8](sh.arena, s.entries)
		from, to := mem.RawOf(mem.Cast[byte](null)), mem.RawOf(s.def)
		whole := s.entries &^ 7
		for at := 0; at < whole; at += 8 {
			to.SetWord(at, from.Word(at)^0x0101010101010101)
		}
		for at := whole; at < s.entries; at++ {
			to.SetByte(at, from.Byte(at)^1)
		}
		v = sh.take(v, rows)
	}
	return sh.leaf(n, v, s)
}

// take returns some rows of v, none of which is null.
func (sh shredder) take(v *vec.Vector, rows []int32) *vec.Vector {
	v = v.Take(sh.arena, rows, false)
	v.Gaps = false
	return v
}

// nested shreds v, which has a row for each entry of s. The entries at level
// outer are n's; the others have ended at a null or an empty list above it.
func (sh shredder) nested(n *node, v *vec.Vector, s stripe, outer uint8) error {
	v, at := sh.unwrap(v)
	s.def = mem.Clone(sh.arena, s.def)
	for i, def := range s.def {
		switch {
		case def < outer:
			at[i] = -1
		case at[i] >= 0:
			s.def[i] = n.def
		case n.def == outer:
			return errNull(count(s.rep[:i+1], 0)-1, n)
		}
	}
	if len(n.children) == 0 {
		rows := mem.Make[int32](sh.arena, s.entries+1)
		present := 0
		for i, def := range s.def {
			rows[present] = int32(i)
			present += 1 - below(def, n.def)
		}
		if n.rep == 0 {
			s.rep = nil
		}
		if present == s.entries {
			s.def = nil
		} else {
			v = sh.take(v, rows[:present])
		}
		return sh.leaf(n, v, s)
	}
	inner := n.def
	if first := n.children[0]; first.rep > n.rep {
		lists, _ := v.Nested.(array.ListLike)
		s, at = sh.expand(lists, at, s, first.levels)
		inner++
	}
	for i, child := range n.children {
		// A vector of nothing but gaps has no array.
		items := vec.Nulls(sh.arena, child.field.Type, len(at))
		switch parent := v.Nested.(type) {
		case *array.Struct:
			items = vec.TakeArrow(sh.arena, parent.Field(i), at)
		case array.ListLike:
			items = vec.TakeArrow(sh.arena, parent.ListValues(), at)
		}
		if err := sh.nested(child, items, s, inner); err != nil {
			return err
		}
	}
	return nil
}

// unwrap looks through extension arrays. It also returns the
// position of each row's value, or -1.
func (sh shredder) unwrap(v *vec.Vector) (*vec.Vector, []int32) {
	at := mem.Make[int32](sh.arena, v.Rows())
	for row := range at {
		at[row] = int32(v.At(row))
	}
	if wrapper, ok := v.Nested.(array.ExtensionArray); ok {
		return sh.unwrap(vec.TakeArrow(sh.arena, wrapper.Storage(), at))
	}
	return v, at
}

// expand gives each item of the lists at positions at an entry, and returns the
// positions of the items.
func (sh shredder) expand(lists array.ListLike, at []int32, s stripe, item levels) (stripe, []int32) {
	spans := mem.Zeroed[[2]int64](sh.arena, len(at))
	var out stripe
	for i, list := range at {
		if list >= 0 {
			spans[i][0], spans[i][1] = lists.ValueOffsets(int(list))
		}
		out.entries += max(1, int(spans[i][1]-spans[i][0]))
	}
	out.def, out.rep = mem.Make[uint8](sh.arena, out.entries), mem.Make[uint8](sh.arena, out.entries)
	encoding.Fill(out.def, item.slot)
	encoding.Fill(out.rep, item.rep)
	items := mem.Make[int32](sh.arena, out.entries)[:0]
	for i, span := range spans {
		out.rep[len(items)] = s.rep[i]
		if span[0] >= span[1] {
			out.def[len(items)] = s.def[i]
			items = append(items, -1)
		}
		for k := span[0]; k < span[1]; k++ {
			items = append(items, int32(k))
		}
	}
	return out, items
}

// leaf completes the stripe s with v, which has no null row.
func (sh shredder) leaf(n *node, v *vec.Vector, s stripe) (err error) {
	l, a, rows := sh.leaves[n.first], sh.arena, v.Rows()
	out := &sh.out[n.first]
	*out = physicalStripe{stripe: s, size: 1 + s.entries/8}
	if rows == 0 {
		return nil
	}
	// A dictionary type keeps its values as they are, for their order and for those not in use.
	dictionaryType := l.dictionaryType()
	isDictionary := dictionaryType != nil && v.Index != nil && v.Null == nil
	dense := *v
	dense.Null, dense.Gaps, v = nil, false, &dense
	var index []int32
	switch {
	case isDictionary && v.Size <= max(rows, 1024):
		index, v = v.Index, v.Base()
	case isDictionary && dictionaryType.Ordered:
		out.categories = v.Base().WithType(l.stored)
	case l.lateDictionary && dictionaryType == nil:
	case v.Repeats() || v.Shared != 0 && v.Index != nil && v.Size <= 2*rows:
		v, index = inUse(a, v)
	}
	if v, err = l.toPhysical(a, v.Flat(a)); err != nil {
		return shiftRow(err, func(value int) int {
			if index != nil {
				value = slices.Index(index, int32(value))
			}
			return s.rowOf(value, n.def)
		})
	}
	if l.byKeys.Load() {
		out.early.keys = keys.Encode(a, v)
	} else if l.byWords.Load() {
		out.early.words = wordsOf(a, v, l.width())
	}
	const sample = 128
	width := l.width()
	if sh.paged && l.spread(v, min(v.Size, sample)) <= math.MaxUint16 {
		width = 2
	}
	out.size += v.Size*width + 2*len(index)
	if l.width() == 0 {
		size, longest := bulk.Lengths(v.Starts, v.Ends)
		out.size, out.mostText = out.size+size+encoding.LengthBytes*v.Size, size
		if index != nil {
			out.mostText = rows * int(longest)
		}
	}
	v.Index, out.values = index, v
	return nil
}

// inUse returns the values that the rows of v use, and the place of each row
// among those. If few repeat, it returns v itself.
func inUse(a *mem.Arena, v *vec.Vector) (values *vec.Vector, index []int32) {
	used := vec.Used(a, v.Index, v.Size)
	switch n := vec.Count(used); {
	case n > v.Rows()/8*7:
		return v, nil
	case n == v.Size:
		return v.Base(), v.Index
	}
	kept, places := vec.Where(a, used, true), mem.Make[int32](a, v.Size)
	for place, i := range kept {
		places[i] = int32(place)
	}
	return v.Base().Take(a, kept, false), vec.Gather(a, places, v.Index)
}
