package jsonplan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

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
func asViews(in *plan.Node) (*plan.Node, error) {
	n := in.Then("views")
	n.Schema.Columns = slices.Clone(n.Schema.Columns)
	for i, c := range n.Schema.Columns {
		if c.Type.ID() == arrow.STRING {
			n.Schema.Columns[i].Type = arrow.BinaryTypes.StringView
		}
	}
	return n, nil
}
