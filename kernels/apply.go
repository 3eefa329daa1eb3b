package kernels

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Options are those of any operation that turns one table into one.
type Options interface {
	// Step checks the options and returns the operation as a step, for plan.Run.
	Step() (plan.Step, error)
}

// Apply runs the operation that options describe.
func Apply(ctx context.Context, in array.RecordReader, options Options) (array.RecordReader, error) {
	step, err := options.Step()
	if err != nil {
		return nil, fault.Respell(ctx, err)
	}
	return plan.Chain(ctx, in, step)
}

// applyToBatch runs an operation on one record batch.
func applyToBatch(ctx context.Context, in arrow.RecordBatch, options Options) ([]arrow.RecordBatch, error) {
	step, err := options.Step()
	if err != nil {
		return nil, fault.Respell(ctx, err)
	}
	reader, err := array.NewRecordReader(in.Schema(), []arrow.RecordBatch{in})
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	var out collector
	if err := plan.Drain(ctx, reader, step, &out); err != nil {
		return nil, err
	}
	return out.records, nil
}

// A collector is an output that keeps its rows in memory.
type collector struct {
	schema  *arrow.Schema
	records []arrow.RecordBatch
}

func (c *collector) Plan(in *plan.Node) (*plan.Node, error) {
	return plan.Output{Details: "to memory", Form: plan.Typed, Open: c.open}.Plan(in)
}

func (c *collector) open(env *flow.Env, schema plan.Schema) (flow.Sink, error) {
	c.schema = schema.Arrow()
	env.Enlist(c)
	return plan.RecordSink(env, c.schema, func(record arrow.RecordBatch) error {
		record.Retain()
		c.records = append(c.records, record)
		return nil
	}), nil
}

func (*collector) Commit() error { return nil }

func (c *collector) Abort() {
	for _, record := range c.records {
		record.Release()
	}
	c.records = nil
}
