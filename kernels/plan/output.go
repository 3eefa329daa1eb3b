package plan

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An Output is a step that gives every column to a sink, and passes its input on.
type Output struct {
	// Details and Irrevocable are those of its node.
	Details     string
	Irrevocable bool
	// Form is Typed, or AsText for a sink that prints.
	Form Form
	// Open returns a sink for batches of schema, which has no untyped column.
	Open func(env *flow.Env, schema Schema) (flow.Sink, error)
}

// Plan implements Step.
func (o Output) Plan(in *Node) (*Node, error) {
	_, err := o.node(in)
	return in, err
}

func (o Output) node(in *Node) (*Node, error) {
	n := in.Then("write")
	args, err := n.NeedEach(columns.Others(len(in.Schema.Columns)), o.Form)
	sameRows := in.id == 0 && in.graph.stage.first && in.Limit == nil
	n.Schema = SchemaOf(meaning.Gather(Schema{Columns: args.Columns()}.fields(), in.Schema.Metadata, sameRows))
	n.Details, n.Irrevocable, n.Schema.Headerless = o.Details, o.Irrevocable, in.Schema.Headerless
	n.Open = func(env *flow.Env) (Operator, error) {
		sink, err := o.Open(env, n.Schema)
		return Operator{Sink: argSink{sink, args}}, err
	}
	return n, err
}

// An argSink gives its sink the columns of args.
type argSink struct {
	flow.Sink
	args Args
}

func (s argSink) Worker() func(*flow.Batch) (flow.Part, error) {
	prepare := s.Sink.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		cols, err := s.args.Of(b)
		if err != nil {
			return nil, err
		}
		return prepare(b.With(cols))
	}
}

// RecordSink returns a sink that gives batches of schema to write as record
// batches, in order. A record is released when write returns.
func RecordSink(env *flow.Env, schema *arrow.Schema, write func(arrow.RecordBatch) error) flow.Sink {
	export := RecordExporter(env, schema)
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		record := export(b)
		return func() error { return write(record) }, nil
	}, func() error { return nil })
}

// RecordExporter returns the function that makes a record of a batch of schema, which is released with
// the batch. Records may share buffers with one another, and with a source that lends them.
func RecordExporter(env *flow.Env, schema *arrow.Schema) func(*flow.Batch) arrow.RecordBatch {
	columns := make(exporters, schema.NumFields())
	for i := range columns {
		columns[i] = vec.NewExporter(env.Allocator, schema.Field(i).Type)
	}
	env.Enlist(columns)
	return func(b *flow.Batch) arrow.RecordBatch {
		arrays := make([]arrow.Array, len(b.Cols))
		for i, col := range b.Cols {
			var newBytes int
			arrays[i], newBytes = columns[i].ToArrow(b.Arena, col)
			b.Arena.Hold(newBytes, arrays[i].Release)
		}
		record := array.NewRecordBatch(schema, arrays, int64(b.Rows))
		b.Arena.OnRelease(record.Release)
		return record
	}
}

// exporters are released with the attempt, however it ends.
type exporters []*vec.Exporter

func (all exporters) Commit() error {
	all.Abort()
	return nil
}

func (all exporters) Abort() {
	for _, e := range all {
		e.Release()
	}
}
