package kernels

import (
	"cmp"
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// DistinctOptions are the options of Distinct.
type DistinctOptions struct {
	// Columns hold the values to count; several make tuples.
	Columns []string
	// By are the keys. Without any there is one row.
	By []string
	// As names the counts; by default, distinct_COLUMN.
	As string
	// Approximate keeps at most 32 KiB for a key, however many values it has, and
	// gives counts with a standard error of 0.8%.
	Approximate bool
}

// Distinct counts the different values for each key, in first-seen order.
//
//	page  email                  page  distinct_email
//	Auto  a      -- by page ->   Auto  2
//	Auto  b                      Mail  0
//	Auto  a
//	Mail  null
//
// A null, or a tuple that holds one, is not counted.
func Distinct(ctx context.Context, in array.RecordReader, options DistinctOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o DistinctOptions) Step() (plan.Step, error) {
	if len(o.Columns) == 0 {
		return nil, fault.Usagef("distinct needs the columns whose values it counts: -c COLUMNS")
	}
	return plan.StepFunc(o.plan), nil
}

func (o DistinctOptions) plan(input *plan.Node) (*plan.Node, error) {
	n, in := input.Then("distinct"), input.Schema
	n.Details, n.Aggregates = joined("", o.Columns)+joined("by", o.By), true
	chosen, badColumn := resolve(in, "-c", o.Columns)
	by, badKey := resolve(in, "--by", o.By)
	if err := cmp.Or(badColumn, badKey); err != nil {
		return nil, err
	}
	inputs := make([]hashagg.Input, len(chosen))
	for nth, i := range chosen {
		var err error
		if inputs[nth], err = distinctValues(n, i); err != nil {
			return nil, err
		}
	}
	m := measure{label: cmp.Or(o.As, "distinct_"+strings.Join(columns.Pick(in.Names(), chosen), "_"))}
	m.Input, m.Aggregate = inputs[0], accum.CountDistinct()
	if len(inputs) > 1 {
		m.Input = tuples(inputs)
	}
	if o.Approximate {
		m.Aggregate, m.Of = accum.EstimateDistinct(), converting(m.Of, m.Name, accum.Hashes)
	}
	return n, grouping{by: by, measures: []measure{m}, hint: "choose another name with --as"}.fill(n)
}

// tuples joins inputs into one, which is null wherever any of them is.
func tuples(inputs []hashagg.Input) hashagg.Input {
	return hashagg.Input{Name: inputs[0].Name, Type: arrow.BinaryTypes.Binary, Of: func(b *flow.Batch) (*vec.Vector, error) {
		cols, err := hashagg.Read(b, inputs)
		if err != nil {
			return nil, err
		}
		var null []bool
		for _, col := range cols {
			null = arith.Or(b.Arena, null, col.NullRows(b.Arena))
		}
		return expr.WithNulls(b.Arena, keys.Join(b.Arena, cols...), null), nil
	}}
}
