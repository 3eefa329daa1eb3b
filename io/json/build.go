package json

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// errMisfit says that the columns cannot hold a batch. Users see it only if they were proven.
var errMisfit = errors.New("the input changed while it was being read; run again when it is complete")

// slots say where the values of a node go in a vector of size rows. A slot that gets none is null.
type slots struct {
	size int
	// ofParent has the slot of each object that holds the values. If it is nil, each value has its own.
	ofParent []int32
}

func (s slots) of(n *node, i int) int32 {
	if s.ofParent == nil {
		return int32(i)
	}
	return s.ofParent[n.values[i].parent]
}

// A builder makes the vectors of a batch.
type builder struct {
	*batch
	// room is how many more slots the vectors may have.
	room int64
	// nulls keeps arrays for the fields that are omitted.
	nulls map[*column]arrow.ArrayData
	// goodRows counts the rows before a value that does not fit its declared type.
	goodRows int
}

// columns sets the vectors of the columns that rows does not omit.
func (b *builder) columns(rows *column, cols []*vec.Vector) error {
	all := slots{len(b.rows), vec.Sequence(b.arena, 0, len(b.rows))}
	return b.eachField(rows, b.root, all, func(i int, v *vec.Vector) { cols[i] = v })
}

func (b *builder) eachField(c *column, n *node, s slots, set func(i int, v *vec.Vector)) error {
	unmatched := 0
	for _, field := range n.fields {
		unmatched += min(len(field.values), 1)
	}
	for i, child := range c.children {
		if child.omitted {
			continue
		}
		field := n.byName[child.name]
		if field != nil {
			unmatched -= min(len(field.values), 1)
		}
		v, err := b.vector(child, field, s)
		if err != nil {
			return err
		}
		set(i, v)
	}
	if unmatched > 0 && !c.partial {
		return errMisfit
	}
	return nil
}

// vector returns the values of n, which may be nil, in their slots.
func (b *builder) vector(c *column, n *node, s slots) (*vec.Vector, error) {
	if n == nil || n.batchKinds&^nullKind == 0 {
		return vec.Nulls(b.arena, c.dataType, s.size), b.spend(int64(s.size)*int64(c.width()), c)
	}
	if n.batchKinds&anyKind&^c.kinds != 0 {
		return nil, errMisfit
	}
	if err := b.spend(int64(s.size), c); err != nil {
		return nil, err
	}
	if c.form >= asStruct {
		return b.nested(c, n, s)
	}
	v, from, err := b.scalars(c, n)
	if err != nil || v.Size == s.size {
		return v, err
	}
	index := mem.Filled[int32](b.arena, s.size, -1)
	for i := range v.Size {
		index[s.of(n, from.at(i))] = int32(i)
	}
	return v.Take(b.arena, index, true), nil
}

// spend refuses the few rows in which many items each lack many fields, as their nulls would not fit in memory.
func (b *builder) spend(slots int64, c *column) error {
	b.room -= slots
	if b.room >= 0 {
		return nil
	}
	return fault.At(b.place(0), c.path, "the rows from here on have so many items and fields that they do not fit in memory; raise --memory-limit, or leave the column out with --select")
}

// scalars returns the values of n that are not null.
func (b *builder) scalars(c *column, n *node) (*vec.Vector, selection, error) {
	if c.form == asParsed {
		return b.parse(c, n)
	}
	s := b.cellsOf(n, anyKind&^nullKind, c.form)
	if c.form != asBools {
		s.text.Type = c.dataType
		return s.text, s, nil
	}
	bools := mem.Make[bool](b.arena, s.text.Size)
	for i, start := range s.text.Starts {
		bools[i] = int(s.text.Ends[i]-start) == len("true")
	}
	return vec.Of(c.dataType, bools, nil), s, nil
}

func (b *builder) parse(c *column, n *node) (*vec.Vector, selection, error) {
	s, ok := b.typedCells(n)
	if !ok {
		return nil, s, errMisfit
	}
	if err := c.parse.Refusal(c.path); err != nil {
		return nil, s, err
	}
	var watch *cells.Watch
	if b.proving {
		watch, n.observed = &cells.Watch{Evidence: n.scalarEvidence(), Spot: b.spotOf(n, s)}, true
	}
	v, err := c.parse.Convert(b.arena, s.text, watch)
	if cell, ok := errors.AsType[*fault.Cell](err); ok && n.isDeclared() {
		b.goodRows = b.rowOf(n.values[s.at(cell.Row)])
		err = &fault.Data{Place: b.place(b.goodRows), Column: c.path, Problem: cell.Problem}
	} else if err != nil {
		err = errMisfit
	}
	return v, s, err
}

// nested builds an Arrow array in the arena, so that it needs no Release.
func (b *builder) nested(c *column, n *node, s slots) (*vec.Vector, error) {
	if c.form != asList && (n.entry != nil) != (c.form == asMap) {
		return nil, errMisfit
	}
	own, null := mem.Make[int32](b.arena, len(n.values)), mem.Filled(b.arena, s.size, true)
	for i, v := range n.values {
		own[i] = s.of(n, i)
		null[own[i]] = v.kind == nullKind
	}
	buffers, nulls := []*memory.Buffer{nil}, vec.Count(null)
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(mem.Make[byte](b.arena, (s.size+7)/8))
		vec.PackBits(buffers[0].Bytes(), null, true)
	} else {
		null = nil
	}
	var children []arrow.ArrayData
	var err error
	if inner := (slots{s.size, own}); c.form == asStruct {
		children, err = b.fields(c, n, inner)
	} else {
		var offsets []int32
		offsets, children, err = b.items(c, n, inner)
		buffers = append(buffers, memory.NewBufferBytes(mem.Cast[byte](offsets)))
	}
	if err != nil {
		return nil, err
	}
	arr := array.MakeFromData(array.NewData(c.dataType, s.size, buffers, children, nulls, 0))
	return &vec.Vector{Type: c.dataType, Size: s.size, Null: null, Nested: arr}, nil
}

func (b *builder) fields(c *column, n *node, s slots) ([]arrow.ArrayData, error) {
	fields := make([]arrow.ArrayData, len(c.children))
	for i, child := range c.children {
		if child.omitted {
			fields[i] = b.omitted(child, s.size)
		}
	}
	return fields, b.eachField(c, n, s, func(i int, v *vec.Vector) { fields[i] = b.toArrow(v) })
}

func (b *builder) omitted(c *column, size int) arrow.ArrayData {
	if b.nulls[c] == nil || b.nulls[c].Len() < size {
		b.nulls[c] = vec.ToArrow(memory.NewGoAllocator(), b.arena, c.dataType, vec.Nulls(b.arena, c.dataType, size+size/4)).Data()
	}
	return array.NewSliceData(b.nulls[c], 0, int64(size))
}

// items returns the offsets and the child of lists or maps.
func (b *builder) items(c *column, n *node, s slots) (offsets []int32, child []arrow.ArrayData, err error) {
	items := n.entry
	if c.form == asList {
		items = b.itemOf(n)
	}
	offsets = mem.Zeroed[int32](b.arena, s.size+1)
	for _, v := range items.values {
		offsets[s.ofParent[v.parent]+1]++
	}
	for i := range s.size {
		offsets[i+1] += offsets[i]
	}
	v, err := b.vector(c.children[0], items, slots{size: len(items.values)})
	if err != nil {
		return nil, nil, err
	}
	child = []arrow.ArrayData{b.toArrow(v)}
	if t, ok := c.dataType.(*arrow.MapType); ok {
		keys := b.toArrow(b.cellsOf(n.keys, stringKind, asText).text)
		child[0] = array.NewData(t.Elem(), keys.Len(), []*memory.Buffer{nil}, []arrow.ArrayData{keys, child[0]}, 0, 0)
	}
	return offsets, child, nil
}

func (b *builder) toArrow(v *vec.Vector) arrow.ArrayData {
	if v.Nested != nil {
		return v.Nested.Data()
	}
	return vec.ToArrow(vec.ArenaAllocator{Arena: b.arena}, b.arena, v.Type, v).Data()
}
