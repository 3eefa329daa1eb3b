package ipc

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions say how Arrow IPC is written.
type WriteOptions struct {
	// Stream chooses the stream format, and not the file format.
	Stream bool
}

type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// NewSink returns a sink that writes to w, in the order of the input.
//
// A stream keeps dictionaries of text, and sends one again when it changes. A
// file can hold only one for a column, so it gets plain values. So do other
// dictionaries: arrow-go would take two of nearly equal floats for the same.
func NewSink(env *flow.Env, in plan.Schema, w io.Writer, opts WriteOptions) (flow.Sink, error) {
	const columnBytes = 9000 // as measured: arrow-go's arrays and headers, beside the input's
	if err := env.CheckWidth(len(in.Columns), columnBytes); err != nil {
		return nil, err
	}
	fields := in.Arrow().Fields()
	for i, field := range fields {
		if !opts.Stream || field.Type.ID() != arrow.DICTIONARY || vec.LayoutOf(field.Type) != vec.Text {
			fields[i].Type = plainType(field.Type)
		}
		if depthOf(fields[i].Type) > maxDepth {
			return nil, tooDeep(field.Name)
		}
	}
	schema := arrow.NewSchema(fields, &in.Metadata)
	// The writers keep dictionaries until they are closed, which a failed run
	// never does; so all that they see is on the Go heap.
	var out recordWriter
	var err error
	if opts.Stream {
		out = arrowipc.NewWriter(w, arrowipc.WithSchema(schema))
	} else if out, err = arrowipc.NewFileWriter(w, arrowipc.WithSchema(schema)); err != nil {
		return nil, err
	}
	dictionaries := make([]vec.DictionaryCopy, len(fields))
	return flow.Ordered(func(b *flow.Batch) (func() error, error) {
		arrays, cols := make([]arrow.Array, len(b.Cols)), slices.Clone(b.Cols)
		rows := int64(b.Rows)
		for i, v := range cols {
			if fields[i].Type.ID() != arrow.DICTIONARY || !v.HasLargeDictionary() {
				arrays[i] = vec.ToArrow(memory.DefaultAllocator, b.Arena, fields[i].Type, v)
				b.Arena.Hold(int(arrays[i].Data().SizeInBytes()), func() {})
			}
		}
		return func() error {
			// Which large dictionary comes first is known only here, in order.
			for i, v := range cols {
				if arrays[i] == nil {
					arrays[i] = vec.ToArrow(memory.DefaultAllocator, nil, fields[i].Type, dictionaries[i].Detach(v))
				}
			}
			return out.Write(array.NewRecordBatch(schema, arrays, rows))
		}, nil
	}, out.Close), nil
}

// depthOf counts the levels of t, which is 1 for a type that is not nested.
func depthOf(t arrow.DataType) int {
	below := 0
	if nested, ok := vec.StorageType(t).(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			below = max(below, depthOf(field.Type))
		}
	}
	return 1 + below
}
