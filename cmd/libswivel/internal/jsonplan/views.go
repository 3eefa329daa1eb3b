package jsonplan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// prefersViews reports whether all the text of a table is string views, as in
// Polars. Its owner would convert any other text in a result, on one thread.
func prefersViews(schema *arrow.Schema) bool {
	has := func(id arrow.Type) bool {
		return slices.ContainsFunc(schema.Fields(), func(f arrow.Field) bool { return f.Type.ID() == id })
	}
	return has(arrow.STRING_VIEW) && !has(arrow.STRING)
}

// asViews makes views of the text columns that steps have added. Text vectors
// are alike whatever their type, so only the schema changes.
func asViews(_ *flow.Env, in plan.Schema) (plan.Operator, error) {
	columns := slices.Clone(in.Columns)
	for i, c := range columns {
		if c.Type.ID() == arrow.STRING && c.Untyped == nil {
			columns[i].Type = arrow.BinaryTypes.StringView
		}
	}
	pass := func(b *flow.Batch, emit flow.Emit) error { return emit(b) }
	return plan.Operator{Schema: in.With(columns), Transform: func() func(*flow.Batch, flow.Emit) error { return pass }}, nil
}
