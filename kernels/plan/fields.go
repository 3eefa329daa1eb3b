package plan

import (
	"errors"
	"maps"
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

// IsImplied reports whether c is a field of a struct that is a column only
// because the step that is being planned names it.
func (c Column) IsImplied() bool { return c.implied }

// Chosen returns columns for the schema of a step that chooses its columns, so that implied ones stay.
func Chosen(columns []Column) []Column {
	for i := range columns {
		columns[i].implied = false
	}
	return columns
}

// planWithFields plans a step. If that names fields of structs, it gets them as
// further columns, which end with the step unless it chooses them.
func planWithFields(step Step, in *Node) (*Node, error) {
	g, from := in.graph, in
	nodes, guesses, cut := len(g.nodes), len(g.all), len(g.cut)
	var fields []Part
	for {
		out, err := step.Plan(from)
		unknown, isUnknown := errors.AsType[*columns.Unknown](err)
		if !isUnknown {
			if err != nil || fields == nil {
				return out, err
			}
			return withoutImplied(out, from, in), nil
		}
		field, found := in.Schema.FindField(unknown.Spec)
		if !found || slices.ContainsFunc(fields, func(p Part) bool { return p.Name == field.Name }) {
			return nil, err
		}
		g.dropSamples()
		maps.DeleteFunc(g.byKey, func(_ string, made *guess) bool { return slices.Contains(g.all[guesses:], made) })
		g.nodes, g.all, g.cut = g.nodes[:nodes], g.all[:guesses], g.cut[:cut]
		field.implied = true
		fields = append(fields, field)
		from = in.Then("fields").Project(append(in.Schema.Parts(columns.Others(len(in.Schema.Columns))), fields...))
	}
}

// withoutImplied returns out less the columns that from added to in.
func withoutImplied(out, from, in *Node) *Node {
	kept := slices.DeleteFunc(columns.Others(len(out.Schema.Columns)), func(i int) bool { return out.Schema.Columns[i].implied })
	switch {
	case out == from:
		return in
	case out.Blocking || len(kept) == len(out.Schema.Columns):
		return out
	}
	n := out.Then("select")
	return n.Project(out.Schema.Parts(kept))
}

// pruneFields tells each scan of the struct columns of which only some fields are needed.
func (p rewritten) pruneFields() {
	paths, whole := map[columnID][][]string{}, map[columnID]bool{}
	needs := p.needs()
	for _, need := range needs {
		if need.path != nil && len(need.from) > 0 {
			paths[need.from[0]] = append(paths[need.from[0]], need.path)
		}
	}
	for i := 0; len(paths) > 0 && i < len(needs); i++ {
		for _, id := range needs[i].from {
			whole[id] = whole[id] || needs[i].path == nil
		}
	}
	for _, n := range p {
		for id, fields := range paths {
			if n.source != nil && id.node == n.id && !whole[id] {
				if n.request.Fields == nil {
					n.request.Fields = map[int][][]string{}
				}
				slices.SortFunc(fields, slices.Compare)
				n.request.Fields[id.position] = slices.CompactFunc(fields, slices.Equal)
			}
		}
	}
}

// WithFields returns source with a further column for each of names that is a field of one of its structs.
func WithFields(source Source, names []string) Source {
	s := &withFields{Source: source, schema: source.Schema()}
	own := s.schema.Names()
	for _, name := range names {
		if field, ok := s.schema.FindField(name); ok && !slices.Contains(own, field.Name) {
			s.fields, own = append(s.fields, field), append(own, field.Name)
		}
	}
	if s.fields == nil {
		return source
	}
	for _, field := range s.fields {
		s.schema.Columns = append(slices.Clip(s.schema.Columns), Column{Field: field.Field})
	}
	return s
}

type withFields struct {
	Source
	schema Schema
	fields []Part
}

func (s *withFields) Schema() Schema { return s.schema }

func (s *withFields) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	own := len(s.schema.Columns) - len(s.fields)
	inner := Request{Used: slices.Clone(request.Used[:own]), Fields: map[int][][]string{}, Again: request.Again}
	inner.Conditions = slices.DeleteFunc(slices.Clone(request.Conditions), func(c Condition) bool { return c.Column >= own })
	for i, field := range s.fields {
		if request.Used[own+i] && !request.Used[field.position] {
			inner.Used[field.position], inner.Fields[field.position] = true, append(inner.Fields[field.position], field.path)
		}
	}
	scan, err := s.Source.Scan(env, inner)
	if err != nil {
		return nil, err
	}
	return flow.MapScan(scan, func(b *flow.Batch) (*flow.Batch, error) {
		cols := slices.Clip(b.Cols)
		for _, field := range s.fields {
			cols = append(cols, field.Of(b))
		}
		return b.With(cols), nil
	}), nil
}
