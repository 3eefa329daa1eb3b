package plan

import (
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/flow"
)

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
		g.keepGuesses(guesses)
		g.nodes, g.cut = g.nodes[:nodes], g.cut[:cut]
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
