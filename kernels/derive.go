package kernels

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// DeriveOptions are the options of Derive.
type DeriveOptions struct {
	// Expressions has each column as NAME = EXPRESSION; see package expr. A later one may use an earlier one.
	Expressions []string
	// By are the columns within whose groups a function looks at other rows.
	By []string
}

// Derive adds computed columns at the end, or replaces those of the same names in their places.
//
//	price  units      total = price * units      price  units  total
//	19.99  3                   ->                19.99  3      59.97
func Derive(ctx context.Context, in array.RecordReader, options DeriveOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// An assignment is a column to derive.
type assignment struct {
	name  string
	value *expr.Node
}

// Step implements Options.
func (o DeriveOptions) Step() (plan.Step, error) {
	if len(o.Expressions) == 0 {
		return nil, fault.Usagef("derive needs a column to compute, such as -e 'total = price * units'")
	}
	assignments := make([]assignment, len(o.Expressions))
	for i, text := range o.Expressions {
		name, value, err := expr.ParseAssignment(text)
		if err == nil {
			err = refuseOtherRows(value)
		}
		if err != nil {
			return nil, err
		}
		assignments[i] = assignment{name, value}
	}
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) { return o.plan(in, assignments) }), nil
}

// refuseOtherRows refuses windows and aggregates.
func refuseOtherRows(value *expr.Node) (err error) {
	names := []string{
		"row_number", "lag", "lead", "cumsum", "fill_down", "rolling_sum", "rolling_mean",
		"count", "sum", "mean", "avg", "min", "max", "first", "last", "median", "stddev",
	}
	value.Walk(func(n *expr.Node) bool {
		if slices.ContainsFunc(names, n.IsCall) && !expr.IsFunction(n.Text) {
			err = n.Errorf("%s looks at other rows, and derive computes each row by itself; use group for aggregates", n.Text)
		}
		return err == nil
	})
	return err
}

func (o DeriveOptions) plan(in *plan.Node, assignments []assignment) (*plan.Node, error) {
	if _, err := resolve(in.Schema, "--by", o.By); err != nil {
		return nil, err
	}
	n := in.Then("derive")
	n.Details, n.RowWise = joined("", o.Expressions), true
	scope := expr.NewScope(n)
	for _, a := range assignments {
		if err := scope.Define(a.name, a.value); err != nil {
			return nil, err
		}
	}
	return scope.Stream(in.Schema.With(scope.Columns()), func(b *flow.Batch, emit flow.Emit) error {
		cols, err := scope.Eval(b)
		if err != nil {
			return err
		}
		return emit(b.With(cols))
	}), nil
}
