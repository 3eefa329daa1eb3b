package parquet

import (
	"errors"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var errNesting = errors.New("the parts of a nested column do not fit together")

// readColumn reads some rows of a column from the cursors of its leaves.
func readColumn(in *pageReader, a *mem.Arena, column *node, cursors []cursor, rows selection) (*vec.Vector, error) {
	if len(column.children) == 0 {
		s, err := cursors[0].readFlat(in, a, rows)
		if err != nil {
			return nil, err
		}
		return withNulls(a, s, column.levels), nil
	}
	// Arrow arrays hold their text side by side, so it is not the batch's to cut.
	defer func(text int) { in.text = text }(in.text)
	as := assembler{arena: a, first: column.first, stripes: make([]stripe, len(cursors))}
	for i := range cursors {
		s, err := cursors[i].read(in, a, rows.from, rows.n)
		if err != nil {
			return nil, err
		}
		if s.entries > math.MaxInt32 {
			return nil, refusef("a few rows hold %d items, more than a list can; leave the column out with --select", s.entries)
		}
		if s.def == nil {
			s.def = mem.Make[uint8](a, s.entries)
			encoding.Fill(s.def, cursors[i].leaf.def)
		}
		as.stripes[i] = s
	}
	nested, err := as.build(column, rows.n)
	if err != nil {
		return nil, err
	}
	v := vec.FromArrow(a, nested)
	if id := nested.DataType().ID(); (id == arrow.LIST || id == arrow.LARGE_LIST) && len(column.children[0].children) == 0 {
		v.Items = withNulls(a, as.stripes[0], column.children[0].levels)
	}
	if rows.chosen != nil {
		v = v.Take(a, rows.chosen, false)
	}
	return v, nil
}

// below is 1 if a < b, and otherwise 0. Nulls are too random for a branch.
func below(a, b uint8) int { return int((uint(a) - uint(b)) >> (bits.UintSize - 1)) }

// withNulls returns a row for each slot of a leaf. No value moves: nulls are gaps.
func withNulls(a *mem.Arena, s stripe, at levels) *vec.Vector {
	if s.entries == s.values.Rows() {
		return s.values
	}
	// A flat column's levels are 1 for a value and 0 for a null already.
	present := s.def
	if at.def > 1 || at.slot > 0 {
		present = mem.Make[uint8](a, s.entries+1)
		slots := 0
		for _, def := range s.def {
			present[slots], slots = uint8(1-below(def, at.def)), slots+1-below(def, at.slot)
		}
		present = present[:slots]
	}
	if len(present) == s.values.Rows() {
		return s.values
	}
	return s.values.Take(a, bulk.Ranks(a, mem.Cast[bool](present)), true)
}

// An assembler builds the Arrow arrays of a nested column, in an arena.
type assembler struct {
	arena *mem.Arena
	// stripes are those of the leaves from number first on; none lacks def.
	stripes []stripe
	first   int
}

// build returns the array of n, which must have size slots.
func (as assembler) build(n *node, size int) (arrow.Array, error) {
	s := as.stripes[n.first-as.first]
	if len(n.children) == 0 {
		v := withNulls(as.arena, s, n.levels)
		if v.Rows() != size {
			return nil, errNesting
		}
		return vec.ToArrow(vec.ArenaAllocator{Arena: as.arena}, as.arena, n.field.Type, v), nil
	}
	null, offsets := as.slots(s, n.levels)
	if len(null) != size {
		return nil, errNesting
	}
	buffers, nulls := []*memory.Buffer{nil}, vec.Count(null)
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(mem.Make[byte](as.arena, (size+7)/8))
		vec.PackBits(buffers[0].Bytes(), null, true)
	}
	storage, childSize := storageOf(n.field.Type), size
	if _, isList := storage.(arrow.ListLikeType); isList {
		childSize = int(offsets[size])
	}
	children := make([]arrow.ArrayData, len(n.children))
	for i, child := range n.children {
		if child.omitted != nil {
			children[i] = array.NewSliceData(child.omitted, 0, int64(size))
			continue
		}
		built, err := as.build(child, childSize)
		if fixed, ok := storage.(*arrow.FixedSizeListType); ok && err == nil {
			built, err = as.pad(built, null, offsets, fixed.Len())
		}
		if err != nil {
			return nil, err
		}
		children[i] = built.Data()
	}
	switch storage.ID() {
	case arrow.LARGE_LIST:
		wide := mem.Make[int64](as.arena, len(offsets))
		for i, offset := range offsets {
			wide[i] = int64(offset)
		}
		buffers = append(buffers, memory.NewBufferBytes(mem.Cast[byte](wide)))
	case arrow.MAP:
		if children[0].Children()[0].NullN() > 0 {
			return nil, refusef("a map has a null key, which Arrow does not allow; leave the column out with --select")
		}
		fallthrough
	case arrow.LIST:
		buffers = append(buffers, memory.NewBufferBytes(mem.Cast[byte](offsets)))
	}
	return array.MakeFromData(array.NewData(n.field.Type, size, buffers, children, nulls, 0)), nil
}

// slots returns which slots of a node are null and, if it is a list, where
// their items start.
func (as assembler) slots(s stripe, at levels) (null []bool, offsets []int32) {
	flags, offsets := mem.Make[uint8](as.arena, s.entries+1), mem.Make[int32](as.arena, s.entries+1)
	rep := s.rep
	if rep == nil {
		rep = mem.Zeroed[uint8](as.arena, s.entries)
	}
	slots, items := 0, 0
	for i, def := range s.def {
		flags[slots], offsets[slots] = uint8(below(def, at.def)), int32(items)
		slots += below(rep[i], at.rep+1) &^ below(def, at.slot)
		items += below(rep[i], at.rep+2) & below(at.def, def)
	}
	offsets[slots] = int32(items)
	return mem.Cast[bool](flags[:slots]), offsets[:slots+1]
}

// pad gives null lists the items that a fixed-size list has room for.
func (as assembler) pad(items arrow.Array, null []bool, offsets []int32, each int32) (arrow.Array, error) {
	for i, isNull := range null {
		if !isNull && offsets[i+1]-offsets[i] != each {
			return nil, errNesting
		}
	}
	size := len(null) * int(each)
	if items.Len() == size {
		return items, nil
	}
	if size > vec.MaxText/16 {
		return nil, refusef("null lists of %d items each take too much memory; leave the column out with --select", each)
	}
	rows := mem.Filled[int32](as.arena, size, -1)
	for i, isNull := range null {
		for k := int32(0); k < each && !isNull; k++ {
			rows[int32(i)*each+k] = offsets[i] + k
		}
	}
	return vec.ToArrow(vec.ArenaAllocator{Arena: as.arena}, as.arena, items.DataType(), vec.TakeArrow(as.arena, items, rows)), nil
}
