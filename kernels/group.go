package kernels

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// GroupOptions are the options of Group.
type GroupOptions struct {
	// By are the keys. Without any there is one row, even for no input.
	By []string
	// Aggregates are each [NAME=]FUNC(X), named FUNC_X by default. X chooses columns
	// or else is an expression; see package expr. FUNC is sum, count, distinct, mean,
	// min, max, first, last, median, quantile(X,0.9), stddev, var, corr(X,Y), list
	// or join(X,';'). count() counts rows.
	Aggregates []string
}

// Group gives one row for each key, in first-seen order, with its aggregates.
//
//	k     v                      k     sum_v
//	a     1    -- sum(v) ->      a     4
//	null  2                      null  2
//	a     3
//
// Aggregates pass over nulls, except for list. Sums of integers and decimals
// are exact: one that outgrows int64 makes the column a decimal.
func Group(ctx context.Context, in array.RecordReader, options GroupOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o GroupOptions) Step() (plan.Step, error) {
	if len(o.By) == 0 && len(o.Aggregates) == 0 {
		return nil, fault.Usagef("group needs something to work out, such as --agg 'count()', and usually --by COLUMNS")
	}
	aggregates, err := parseAggregates(o.Aggregates)
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then("group")
		n.Details = joined("by", o.By) + joined("with", o.Aggregates)
		by, err := resolve(in.Schema, "--by", o.By)
		if err != nil {
			return nil, err
		}
		measures, err := bindAggregates(n, aggregates)
		if err != nil {
			return nil, err
		}
		return n, grouping{by: by, measures: measures, hint: "name the aggregate, as in --agg 'NAME=sum(x)'"}.fill(n)
	}), err
}

// A grouping is a hash aggregation with no pivot, as group, distinct and split make.
type grouping struct {
	by       []int
	measures []measure
	conflict hashagg.ConflictMessage
	// hint says how to part two columns of one name.
	hint string
}

// fill makes n the grouping.
func (g grouping) fill(n *plan.Node) error {
	by, keys, err := bindKeys(n, g.by)
	if err != nil {
		return err
	}
	n.Blocking = true
	n.Open = func(env *flow.Env) (op plan.Operator, _ error) {
		table := hashagg.WithHotKeys(hashagg.New(env, hashagg.Config{By: by, Measures: tableMeasures(g.measures), Conflict: g.conflict}))
		op.Sink = table
		op.Result = func() (plan.Source, error) {
			layout, err := g.layout(n.Schema.With(keys), table.Column)
			return table.Result(layout), err
		}
		return op, nil
	}
	// The width of a sum, for one, is known only after the run.
	expected, err := g.layout(n.Schema.With(keys), func(i int) (plan.Column, error) { return g.measures[i].Column(accum.Extent{}) })
	n.Schema = expected.Schema
	return cmp.Or(err, checkNames(n.Schema.Columns, g.hint))
}

// layout describes the result: the keys, then the column that columnOf gives each measure.
func (g grouping) layout(keys plan.Schema, columnOf func(measure int) (plan.Column, error)) (hashagg.Layout, error) {
	layout := hashagg.Layout{Schema: keys.With(slices.Clone(keys.Columns))}
	for i, m := range g.measures {
		column, err := columnOf(i)
		if err != nil {
			return layout, measureError(m.label, err)
		}
		if column.Name != m.label {
			column.Field = meaning.Derived(column.Field)
		}
		column.Name = m.label
		layout.Schema.Columns = append(layout.Schema.Columns, column)
		layout.Measures, layout.Cells = append(layout.Measures, hashagg.MeasureLayout{Type: column.Type}), append(layout.Cells, hashagg.Cell{Measure: i})
	}
	return layout, nil
}
