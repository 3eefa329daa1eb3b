package kernels

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// FilterOptions are the options of Filter.
type FilterOptions struct {
	// Where has each condition as an expression; see package expr. In the plain
	// form COLUMN OP VALUE, such as city = New York, neither side needs quotes.
	Where []string
}

// Filter keeps the rows for which every condition is true, and so not null.
func Filter(ctx context.Context, in array.RecordReader, options FilterOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o FilterOptions) Step() (plan.Step, error) {
	if len(o.Where) == 0 {
		return nil, fault.Usagef("filter needs a condition, such as --where 'sales > 100'")
	}
	return plan.StepFunc(o.plan), nil
}

func (o FilterOptions) plan(in *plan.Node) (*plan.Node, error) {
	n := in.Then("filter")
	n.Details, n.RowWise, n.Schema.RowsDropped = joined("", o.Where), true, true
	scope, conditions := newScope(n), make([]*expr.Expr, len(o.Where))
	for i, text := range o.Where {
		condition, err := scope.Condition(text)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		conditions[i], n.Conditions = condition, append(n.Conditions, condition.Conditions()...)
	}
	return scope.Stream(n.Schema, func(b *flow.Batch, emit flow.Emit) error {
		for _, condition := range conditions {
			v, err := condition.Eval(b)
			if err != nil {
				return err
			}
			meets := expr.True(b.Arena, v)
			switch kept := vec.Count(meets); {
			case kept == 0:
				return nil
			case kept < b.Rows:
				b = filtered(b, meets)
			}
		}
		return emit(b)
	}), nil
}

// filtered returns the rows of b whose flag is set.
func filtered(b *flow.Batch, flags []bool) *flow.Batch {
	rows, cols := vec.Where(b.Arena, flags, true), make([]*vec.Vector, len(b.Cols))
	for i, v := range b.Cols {
		if v != nil {
			cols[i] = v.Filter(b.Arena, flags, true, rows)
		}
	}
	return b.With(nil).Take(rows).With(cols)
}
