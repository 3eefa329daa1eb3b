package kernels

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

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

// ApplyBatch runs the operation that options describe on one batch, and returns all
// its rows in one, which the caller releases. It keeps nothing from call to call.
func ApplyBatch(ctx context.Context, in arrow.RecordBatch, options Options) (arrow.RecordBatch, error) {
	out, err := collect(ctx, in, options)
	if err != nil {
		return nil, err
	}
	if len(out.records) == 1 {
		return out.records[0], nil
	}
	defer out.Abort()
	alloc := flow.SettingsOf(ctx).Allocator
	columns, rows := make([]arrow.Array, out.schema.NumFields()), int64(0)
	for _, record := range out.records {
		rows += record.NumRows()
	}
	for i, field := range out.schema.Fields() {
		if columns[i], err = concatenate(alloc, field.Type, out.records, i); err != nil {
			return nil, fmt.Errorf("column %s does not fit one batch; use Apply: %w", fault.Quote(field.Name), err)
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(out.schema, columns, rows), nil
}

// concatenate joins a column of records, of which there may be none.
func concatenate(alloc memory.Allocator, t arrow.DataType, records []arrow.RecordBatch, column int) (arrow.Array, error) {
	if len(records) == 0 {
		return array.MakeArrayOfNull(alloc, t, 0), nil
	}
	chunks := make([]arrow.Array, len(records))
	for i, record := range records {
		chunks[i] = record.Column(column)
	}
	return array.Concatenate(chunks, alloc)
}

// applyToBatch is ApplyBatch for an operation whose rows may be too many for one batch.
func applyToBatch(ctx context.Context, in arrow.RecordBatch, options Options) ([]arrow.RecordBatch, error) {
	out, err := collect(ctx, in, options)
	return out.records, err
}

func collect(ctx context.Context, in arrow.RecordBatch, options Options) (out collector, err error) {
	step, err := options.Step()
	if err != nil {
		return out, fault.Respell(ctx, err)
	}
	reader, err := array.NewRecordReader(in.Schema(), []arrow.RecordBatch{in})
	if err != nil {
		return out, err
	}
	defer reader.Release()
	err = plan.Drain(ctx, reader, step, &out)
	return out, err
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
