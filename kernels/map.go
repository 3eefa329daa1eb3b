package kernels

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// MapOptions are the options of Map.
type MapOptions struct {
	// Func turns a batch into another, of any number of rows, or into nil for none.
	// It is called from several goroutines at once. The argument and the result are both
	// released when their rows have gone on; so to return the argument itself, retain it.
	Func func(ctx context.Context, batch arrow.RecordBatch) (arrow.RecordBatch, error)
	// Schema gives the schema of Func's results from that of its arguments; by
	// default they are the same. It is called whenever the job is planned, at first
	// with the types that a sample of CSV suggests.
	Schema func(in *arrow.Schema) (*arrow.Schema, error)
}

// Map runs a function of the caller's on each batch, in parallel, and keeps the
// results in input order. It is a step like any other, in one job with those around it.
//
// Func gets the types that hold all the values, so CSV is scanned for them first. It
// sees each row once, unless a later step cuts out text, whose type takes a scan too.
func Map(ctx context.Context, in array.RecordReader, options MapOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o MapOptions) Step() (plan.Step, error) {
	if o.Func == nil {
		return nil, fault.Usagef("Map needs a function in Func")
	}
	return plan.StepFunc(o.plan), nil
}

func (o MapOptions) plan(in *plan.Node) (*plan.Node, error) {
	n := in.Then("map")
	n.Irrevocable = true
	args, err := n.NeedEach(columns.Others(len(in.Schema.Columns)), plan.Typed)
	if err != nil {
		return nil, err
	}
	m := mapper{MapOptions: o, args: args, in: in.Schema.With(args.Columns()).Arrow()}
	m.out = m.in
	if o.Schema != nil {
		m.out, err = callUser("Schema", func() (*arrow.Schema, error) { return o.Schema(m.in) })
		if err != nil {
			return nil, err
		}
		if m.out == nil {
			return nil, fault.Usagef("the Schema of Map gave nil; give the schema of Func's results")
		}
	}
	out := plan.SchemaOf(m.out).Columns
	for i, c := range out {
		// A field that is passed on keeps what is known of it, such as the order of its categories.
		if same := slices.IndexFunc(m.in.Fields(), c.Equal); same >= 0 {
			out[i].Field = args[same].Field
		}
	}
	n.Schema = in.Schema.With(out)
	n.Open = func(env *flow.Env) (plan.Operator, error) {
		m.env, m.export = env, plan.RecordExporter(env, m.in)
		return plan.Streaming(m.apply), nil
	}
	return n, checkNames(out, "give them different names in Schema")
}

// A mapper is a Map whose schemas are known.
type mapper struct {
	MapOptions
	args    plan.Args
	in, out *arrow.Schema
	env     *flow.Env
	export  func(*flow.Batch) arrow.RecordBatch
}

func (m mapper) apply(b *flow.Batch, emit flow.Emit) error {
	cols, err := m.args.Of(b)
	if err != nil {
		return err
	}
	result, err := callUser("Func", func() (arrow.RecordBatch, error) { return m.Func(m.env.Context, m.export(b.With(cols))) })
	if err != nil || result == nil {
		return err
	}
	size := 0
	for _, column := range result.Columns() {
		size += int(column.Data().SizeInBytes())
	}
	b.Arena.Hold(size, result.Release)
	if err := m.check(result); err != nil {
		return err
	}
	most := int64(flow.RowsPerBatch(m.out.NumFields()))
	for from := int64(0); from < result.NumRows(); from += most {
		if err := emitRows(b, result, from, min(from+most, result.NumRows()), emit); err != nil {
			return err
		}
	}
	return nil
}

// check refuses a result that the later steps, which were planned for m.out, would misread.
func (m mapper) check(result arrow.RecordBatch) error {
	if int(result.NumCols()) != m.out.NumFields() {
		return fault.Usagef("the Func of Map gave %d columns, and %d were expected; describe its results in Schema", result.NumCols(), m.out.NumFields())
	}
	for i, column := range result.Columns() {
		switch want := m.out.Field(i); {
		case result.ColumnName(i) != want.Name || !arrow.TypeEqual(column.DataType(), want.Type):
			return fault.Usagef("the Func of Map gave the column %s of type %s, and %s of type %s was expected; describe its results in Schema",
				fault.Quote(result.ColumnName(i)), column.DataType(), fault.Quote(want.Name), want.Type)
		case !want.Nullable && column.NullN() > 0:
			return fault.Usagef("the Func of Map gave nulls in the column %s; make it Nullable in Schema", fault.Quote(want.Name))
		}
	}
	return nil
}

// emitRows emits some rows of a record that was made of b. Which of b's they came from is not known.
func emitRows(b *flow.Batch, record arrow.RecordBatch, from, to int64, emit flow.Emit) error {
	piece := b.Piece(to == record.NumRows())
	defer piece.Release()
	piece.Rows, piece.Origin, piece.Cols = int(to-from), nil, make([]*vec.Vector, record.NumCols())
	for i, column := range record.Columns() {
		slice := array.NewSlice(column, from, to)
		piece.Arena.OnRelease(slice.Release)
		piece.Cols[i] = vec.FromArrow(piece.Arena, slice)
	}
	return emit(piece)
}

// callUser runs code of the caller's, whose panic would otherwise be reported as a fault of swivel's.
func callUser[T any](name string, call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v\n%s", name, cause, debug.Stack())
		}
	}()
	return call()
}
