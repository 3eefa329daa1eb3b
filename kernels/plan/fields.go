package plan

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Part is a column, or a field at some depth of a struct column.
type Part struct {
	// Column has a name such as actor.login.
	Column
	position int
	// fields has the position of each field on the way down.
	fields []int
}

// Part returns the whole of column i.
func (s Schema) Part(i int) Part { return Part{Column: s.Columns[i], position: i} }

// Fields returns the fields of a struct, or else nil. A struct under an extension type is one value.
func (p Part) Fields() (fields []Part) {
	t, _ := p.Type.(*arrow.StructType)
	for i := 0; t != nil && i < t.NumFields(); i++ {
		c := Column{Field: t.Field(i), within: slices.Concat(p.from, p.within), path: append(slices.Clip(p.path), t.Field(i).Name)}
		c.Name, c.Nullable = p.Name+"."+c.Name, true
		fields = append(fields, Part{c, p.position, append(slices.Clip(p.fields), i)})
	}
	return fields
}

// FindField returns the field of a struct column that has a name such as actor.login.
func (s Schema) FindField(name string) (Part, bool) {
	var candidates []Part
	var names []string
	var visit func(p Part)
	visit = func(p Part) {
		if prefix := p.Name + "."; len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			for _, field := range p.Fields() {
				candidates, names = append(candidates, field), append(names, field.Name)
				visit(field)
			}
		}
	}
	for i := range s.Columns {
		visit(s.Part(i))
	}
	if i, err := columns.NewFinder(names).One(name); err == nil {
		return candidates[i], true
	}
	return Part{}, false
}

// Within returns the struct column c for a need of no more than p, if that is one of its fields.
func (p Part) Within(c Column) Column {
	if len(p.within) > 0 && slices.Equal(p.within, slices.Concat(c.from, c.within)) && len(p.path) > len(c.path) && slices.Equal(p.path[:len(c.path)], c.path) {
		c.within, c.path = p.within, p.path
	}
	return c
}

// Of returns the part's vector, or nil if its column is not in b.
func (p Part) Of(b *flow.Batch) *vec.Vector {
	v := b.Cols[p.position]
	for _, i := range p.fields {
		if v == nil {
			break
		}
		if v.Size == 0 {
			return vec.Nulls(b.Arena, p.Type, b.Rows)
		}
		field := v.Nested.(*array.Struct).Field(i)
		if v.Index == nil && v.Null == nil {
			v = vec.FromArrow(b.Arena, field)
			continue
		}
		// A field may hold anything where its struct is null.
		rows := mem.Make[int32](b.Arena, b.Rows)
		for row := range rows {
			rows[row] = int32(v.At(row))
		}
		v = vec.TakeArrow(b.Arena, field, rows)
	}
	return v
}

// Project makes n give parts of its input. It needs none of them itself, so only
// those that a later node needs are read.
func (n *Node) Project(parts []Part) *Node {
	out := make([]Column, len(parts))
	for i, p := range parts {
		out[i] = p.Column
	}
	n.RowWise, n.SameRows = true, true
	return n.Stream(n.Schema.With(out), func(b *flow.Batch, emit flow.Emit) error {
		cols := make([]*vec.Vector, len(parts))
		for i, p := range parts {
			cols[i] = p.Of(b)
		}
		return emit(b.With(cols))
	})
}

// Parts returns the columns at positions, whole.
func (s Schema) Parts(positions []int) []Part {
	parts := make([]Part, len(positions))
	for nth, i := range positions {
		parts[nth] = s.Part(i)
	}
	return parts
}
