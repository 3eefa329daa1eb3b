package kernels

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// GroupOptions are the options of Group.
type GroupOptions struct {
	// By are the keys. Without any there is one row, even for no input.
	By []string
	// Aggregates are each [NAME=]FUNC(COLUMN), named FUNC_COLUMN by default. FUNC
	// is sum, count, distinct, mean, min, max, first, last, median, stddev, list or
	// join; count() counts rows, and join(COLUMN,';') takes a separator.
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
	return plan.StepFunc(func(env *flow.Env, in plan.Schema) (plan.Operator, error) {
		by, err := resolve(in, "--by", o.By)
		if err != nil {
			return plan.Operator{}, err
		}
		measures, err := bindAggregates(in, aggregates)
		if err != nil {
			return plan.Operator{}, err
		}
		isDistinct := len(measures) == 1 && aggregates[0].function == "distinct"
		return grouping{by: by, measures: measures, isDistinct: isDistinct, hint: "name the aggregate, as in --agg 'NAME=sum(x)'"}.Bind(env, in)
	}), err
}

// A grouping is a grid with no On, as group, distinct and split make.
type grouping struct {
	by       []int
	measures []measure
	// isDistinct says that the only measure is an exact distinct count.
	isDistinct bool
	conflict   hashagg.ConflictMessage
	// hint says how to part two columns of one name.
	hint string
}

func (g grouping) Bind(env *flow.Env, in plan.Schema) (plan.Operator, error) {
	by, keys, err := bindKeys(in, g.by)
	if err != nil {
		return plan.Operator{}, err
	}
	var op plan.Operator
	var cells *hashagg.Table
	if g.isDistinct {
		distinct := hashagg.NewDistinct(env, by, g.measures[0].Input)
		op.Sink, cells = distinct, distinct.Table
	} else {
		cells = hashagg.New(env, hashagg.Config{By: by, Measures: tableMeasures(g.measures), Conflict: g.conflict})
		op.Sink = cells
	}
	op.Result = func() (plan.Source, error) { return grouped(cells, in, keys, labelsOf(g.measures)) }
	return op, checkLabels(keys, labelsOf(g.measures), g.hint)
}
