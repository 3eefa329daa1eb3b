package vec

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A selection is some rows of a nested array. A row is -1 for a null, and the
// array may be nil if they all are.
type selection struct {
	array arrow.Array
	rows  []int32
}

// toNested copies the rows of Nested vectors, one after another, to an array of
// type t. The take kernel of arrow-go would not do: it lacks views, at any depth.
func toNested(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, parts ...*Vector) arrow.Array {
	if extension, ok := t.(arrow.ExtensionType); ok {
		storage := toChild(alloc, a, extension.StorageType(), storageVectors(a, parts))
		defer storage.Release()
		return array.NewExtensionArrayWithStorage(extension, storage)
	}
	if parts[0].Type.ID() == arrow.EXTENSION {
		return toChild(alloc, a, t, storageVectors(a, parts))
	}
	union, isUnion := t.(arrow.UnionType)
	selections, rows := make([]selection, len(parts)), 0
	for i, part := range parts {
		selections[i], rows = selectionOf(a, part, !isUnion), rows+part.Rows()
	}
	if isUnion {
		return toUnion(alloc, a, union, selections, rows)
	}
	null := mem.Make[bool](a, rows)[:0]
	for _, s := range selections {
		for _, row := range s.rows {
			null = append(null, row < 0)
		}
	}
	out := newOutput(alloc, rows, null)
	switch t.ID() {
	case arrow.STRUCT:
	case arrow.LARGE_LIST, arrow.LARGE_LIST_VIEW:
		selections = selectItems[int64](out, a, t, selections)
	default:
		selections = selectItems[int32](out, a, t, selections)
	}
	for i, field := range t.(arrow.NestedType).Fields() {
		out.child(takeChild(alloc, a, field.Type, i, selections))
	}
	return out.array(t)
}

// selectionOf returns the rows of v. Unless markNulls is set, only gaps are -1.
func selectionOf(a *mem.Arena, v *Vector, markNulls bool) selection {
	if markNulls && v.Null != nil {
		rows := mem.Make[int32](a, v.Rows())
		for row := range rows {
			rows[row] = int32(v.At(row))
		}
		return selection{v.Nested, rows}
	}
	if v.Index == nil {
		return selection{v.Nested, Sequence(a, 0, v.Size)}
	}
	return selection{v.Nested, v.Index}
}

// storageVectors returns parts, which have an extension type, as its storage.
func storageVectors(a *mem.Arena, parts []*Vector) []*Vector {
	storage := make([]*Vector, len(parts))
	for i, part := range parts {
		storage[i] = Nulls(a, StorageType(part.Type), part.Rows())
		if part.Nested != nil {
			storage[i] = TakeArrow(a, storageOf(part.Nested), selectionOf(a, part, false).rows)
		}
	}
	return storage
}

// childOf returns a field of a struct, a member of a union, or the items of lists.
func childOf(arr arrow.Array, i int) arrow.Array {
	if lists, ok := arr.(array.ListLike); ok {
		return lists.ListValues()
	}
	return arr.(interface{ Field(int) arrow.Array }).Field(i)
}

// takeChild copies the selected rows of child i to an array of type t.
func takeChild(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, i int, selections []selection) arrow.Array {
	parts := make([]*Vector, len(selections))
	for k, s := range selections {
		if s.array == nil {
			parts[k] = Nulls(a, t, len(s.rows))
		} else {
			parts[k] = TakeArrow(a, childOf(s.array, i), s.rows)
		}
	}
	return toChild(alloc, a, t, parts)
}

// toChild is ToArrow for the rows of several vectors.
func toChild(alloc memory.Allocator, a *mem.Arena, t arrow.DataType, parts []*Vector) arrow.Array {
	if t == ValueType(t) && parts[0].Layout() == Nested {
		return toNested(alloc, a, t, parts...)
	}
	all, err := Concat(a, parts...)
	if err != nil {
		panic(Unsupported{err.Error()})
	}
	return ToArrow(alloc, a, t, all)
}

// selectItems adds the offsets and sizes that lists of type t have to out, and
// returns the selections of their items.
func selectItems[Offset int32 | int64](out *output, a *mem.Arena, t arrow.DataType, lists []selection) []selection {
	nullLength := int64(0)
	var offsets []Offset
	if fixed, ok := t.(*arrow.FixedSizeListType); ok {
		nullLength, offsets = int64(fixed.Len()), mem.Zeroed[Offset](a, out.rows+1)
	} else {
		offsets = offsetBuffer[Offset](out)
	}
	items, ends, total := make([]selection, len(lists)), offsets[1:], int64(0)
	for k, s := range lists {
		source, _ := s.array.(array.ListLike)
		first, starts := total, mem.Make[int32](a, len(s.rows))
		for i, row := range s.rows {
			from, to := int64(-1), nullLength-1
			if row >= 0 {
				from, to = source.ValueOffsets(int(row))
			}
			total += to - from
			if max(total, to) > math.MaxInt32 {
				panic(Unsupported{"one batch holds more than 2^31 list items in one column; write the input in smaller batches"})
			}
			starts[i], ends[i] = int32(from), Offset(total)
		}
		rows := mem.Make[int32](a, int(total-first))[:0]
		for i, start := range starts {
			for item := range int32(int64(ends[i])-first) - int32(len(rows)) {
				rows = append(rows, (start+item)|start>>31) // The items of a null are -1.
			}
		}
		items[k], ends = selection{s.array, rows}, ends[len(starts):]
	}
	if t.ID() == arrow.LIST_VIEW || t.ID() == arrow.LARGE_LIST_VIEW {
		sizes := offsetBuffer[Offset](out)
		for i := range out.rows {
			sizes[i] = offsets[i+1] - offsets[i]
		}
	}
	return items
}

func holdsUnion(t arrow.DataType) bool {
	nested, ok := ValueType(StorageType(t)).(arrow.NestedType)
	return ok && (arrow.IsUnion(nested.ID()) || slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return holdsUnion(f.Type) }))
}

// memberOf returns which member of a union holds a row, and where.
func memberOf(union array.Union, row int32) (member int, at int32) {
	if dense, ok := union.(*array.DenseUnion); ok {
		return union.ChildID(int(row)), dense.ValueOffset(int(row))
	}
	return union.ChildID(int(row)), row
}

// unionNulls marks the rows whose member holds a null, as a union has no bitmap.
func unionNulls(a *mem.Arena, union array.Union) []bool {
	rows, positions := make([][]int32, union.NumFields()), make([][]int32, union.NumFields())
	for row := range int32(union.Len()) {
		member, at := memberOf(union, row)
		rows[member], positions[member] = append(rows[member], row), append(positions[member], at)
	}
	null := mem.Zeroed[bool](a, union.Len())
	for member := range rows {
		for i, isNull := range TakeArrow(a, union.Field(member), positions[member]).NullRows(a) {
			null[rows[member][i]] = isNull
		}
	}
	if !Any(null) {
		return nil
	}
	return null
}

// toUnion keeps the member of each row. A gap becomes a null of the first member.
func toUnion(alloc memory.Allocator, a *mem.Arena, t arrow.UnionType, selections []selection, rows int) arrow.Array {
	if t.NumFields() == 0 && rows > 0 {
		panic(Unsupported{"a union of no types cannot hold a null; leave its column out"})
	}
	out := newOutput(alloc, rows, nil)
	codes, offsets, dense := mem.Cast[arrow.UnionTypeCode](out.buffer(rows)), []int32(nil), t.Mode() == arrow.DenseMode
	if dense {
		offsets = mem.Cast[int32](out.buffer(4 * rows))
	}
	members, counts := make([][]selection, t.NumFields()), make([]int32, t.NumFields())
	next := 0
	for k, s := range selections {
		for member := range members {
			members[member] = append(members[member], selection{array: s.array})
			if !dense {
				members[member][k].rows = mem.Filled[int32](a, len(s.rows), -1)
			}
		}
		for i, row := range s.rows {
			member, at := 0, int32(-1)
			if row >= 0 {
				member, at = memberOf(s.array.(array.Union), row)
			}
			codes[next] = t.TypeCodes()[member]
			if taken := &members[member][k]; dense {
				taken.rows, offsets[next] = append(taken.rows, at), counts[member]
				counts[member]++
			} else {
				taken.rows[i] = at
			}
			next++
		}
	}
	for member, field := range t.Fields() {
		out.child(takeChild(alloc, a, field.Type, member, members[member]))
	}
	return out.array(t)
}
