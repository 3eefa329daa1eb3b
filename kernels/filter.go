package kernels

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/condition"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// FilterOptions are the options of Filter.
type FilterOptions struct {
	// Where has each condition as COLUMN OP VALUE. OP is =, !=, <, <=, >, >=, in
	// (before a list with commas), ~ (before a regexp), "is null" or "is not null".
	Where []string
}

// Filter keeps the rows that meet every condition. A null meets only "is null".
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
	tests := make([]condition.Test, len(o.Where))
	for i, text := range o.Where {
		var err error
		if tests[i], err = condition.Bind(n, text); err != nil {
			return nil, fmt.Errorf("--where %s: %w", fault.Quote(text), err)
		}
	}
	return n.Stream(n.Schema, func(b *flow.Batch, emit flow.Emit) error {
		for _, test := range tests {
			meets, err := test(b)
			if err != nil {
				return err
			}
			if kept := vec.Count(meets); kept == 0 {
				return nil
			} else if kept < b.Rows {
				b = b.Take(vec.Where(b.Arena, meets, true))
			}
		}
		return emit(b)
	}), nil
}
