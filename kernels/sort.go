package kernels

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/internal/sorter"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// SortOptions are the options of Sort.
type SortOptions struct {
	// By are the keys; a later one breaks the ties of the earlier ones. By default they are Descending.
	By []string
	// Descending are those of By that go from the greatest to the least.
	Descending []string
	// Natural takes the runs of digits in text as numbers, so that wk2 is before wk10.
	Natural bool
}

// Sort puts the rows in the order of their keys. Rows that tie keep their order.
//
//	k     v                 k     v
//	b     1    -- by k ->   a     3
//	null  2                 b     1
//	a     3                 b     4
//	b     4                 null  2
//
// Nulls are last in either direction, and NaN is above every number. Ordered
// categories go in their order, and other text by its bytes.
func Sort(ctx context.Context, in array.RecordReader, options SortOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o SortOptions) Step() (plan.Step, error) {
	if len(o.By) == 0 && len(o.Descending) == 0 {
		return nil, fault.Usagef("sort needs the columns to order the rows by: --by COLUMNS")
	}
	return plan.StepFunc(o.plan), nil
}

func (o SortOptions) plan(in *plan.Node) (*plan.Node, error) {
	n := in.Then("sort")
	n.Holds = true
	n.Details = joined("by", o.By) + joined("descending", o.Descending)
	by, badKey := resolve(in.Schema, "--by", o.By)
	descending, badDescending := resolve(in.Schema, "--desc", o.Descending)
	if err := cmp.Or(badKey, badDescending); err != nil {
		return nil, err
	}
	if len(o.By) == 0 {
		by = descending
	}
	for _, i := range descending {
		if !slices.Contains(by, i) {
			return nil, fault.Usagef("--desc names %s, which is not a key; add it to --by, in its place among the keys", fault.Quote(in.Schema.Columns[i].Name))
		}
	}
	if len(by) == 0 {
		return nil, fault.Usagef("--by chooses no column")
	}
	keys := make([]columnReader, len(by))
	for nth, i := range by {
		var err error
		if keys[nth], err = bindSortKey(n, i); err != nil {
			return nil, err
		}
	}
	keysOf := func(b *flow.Batch) (all order.Keys, _ error) {
		for nth, read := range keys {
			v, err := read(b)
			if err != nil {
				return nil, err
			}
			all = all.Append(b.Arena, v, order.Direction{Descending: slices.Contains(descending, by[nth]), Natural: o.Natural})
		}
		return all, nil
	}
	n.OpenLimited = func(env *flow.Env, limit int64) (plan.Operator, error) {
		s := sorter.New(env, sorter.Config{Types: typesOf(in.Schema), Keys: keysOf, Limit: limit})
		return plan.Operator{Sink: s, Rest: s.Scan}, nil
	}
	n.Open = func(env *flow.Env) (plan.Operator, error) { return n.OpenLimited(env, math.MaxInt64) }
	return n, nil
}

func bindSortKey(n *plan.Node, column int) (columnReader, error) {
	arg, err := n.Need(column, plan.Ordered)
	if err == nil && !order.Has(arg.Type) {
		err = fault.Usagef("column %s has the type %s, which has no order; cast it to text with select --cast", fault.Quote(arg.Name), cast.TypeName(arg.Type))
	}
	if categories := n.Inputs[0].Schema.Columns[column].Categories(); categories != nil {
		return converting(arg.Of, arg.Name, meaning.Ranker(categories)), err
	}
	return arg.Of, err
}
