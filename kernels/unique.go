package kernels

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/dedup"
	"github.com/swivel-etl/swivel/kernels/internal/items"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// UniqueOptions are the options of Unique.
type UniqueOptions struct {
	// By are the keys; by default, all the columns but pandas' unnamed index.
	By []string
	// Keep says which row of a key stays: "first", the default, or "last".
	Keep string
}

// Unique keeps one row for each key. The rows that stay keep their order, and first rows go on as they come.
//
//	k     v                 k     v
//	a     1    -- by k ->   a     1
//	null  2                 null  2
//	a     3
//	null  4
//
// Keys are equal as those of Group are: null is a key like any other. Structs, lists and
// maps are equal if their parts are, in order.
func Unique(ctx context.Context, in array.RecordReader, options UniqueOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o UniqueOptions) Step() (plan.Step, error) {
	keep := cmp.Or(o.Keep, "first")
	if keep != "first" && keep != "last" {
		return nil, fault.Usagef("--keep %s is neither first nor last", fault.Quote(keep))
	}
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		return keepByKey(in, o.By, "keeping the "+keep, dedup.Config{Name: "unique", Rows: 1, Last: keep == "last"})
	}), nil
}

// keepByKey adds the node that keeps some rows of each key. With no keys named, they are all the data.
func keepByKey(in *plan.Node, keys []string, details string, config dedup.Config) (*plan.Node, error) {
	n := in.Then(config.Name)
	n.Holds = config.Last
	n.Details, n.Schema.RowsDropped = joined("by", keys)+details, true
	by, err := resolve(in.Schema, "--by", keys)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		by = otherData(in.Schema)
	}
	args := make(plan.Args, len(by))
	for nth, i := range by {
		c, form := in.Schema.Columns[i], plan.AsText
		if hasUsersType(c) {
			form = plan.Typed
		}
		args[nth], err = n.Need(i, form)
		if err != nil {
			return nil, err
		}
	}
	config.Types = typesOf(in.Schema)
	config.Keys = func(b *flow.Batch) ([]*vec.Vector, error) {
		cols, err := args.Of(b)
		if err != nil {
			return nil, err
		}
		for i, v := range cols {
			cols[i] = items.Key(b.Arena, v)
		}
		return cols, nil
	}
	n.Open = func(env *flow.Env) (plan.Operator, error) {
		config.Eager = n.MayStopEarly()
		return dedup.New(env, config), nil
	}
	return n, nil
}
