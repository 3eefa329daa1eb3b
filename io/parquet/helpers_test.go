package parquet

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func openBytes(ctx context.Context, data []byte) (plan.Source, error) {
	return NewSource(ctx, "t.parquet", int64(len(data)), func() (File, error) { return memoryFile{bytes.NewReader(data)}, nil })
}

func with(settings flow.Settings) context.Context {
	return flow.WithSettings(context.Background(), settings)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readAll returns the rows of a file as one record.
func readAll(ctx context.Context, data []byte) (arrow.RecordBatch, error) {
	source, err := openBytes(ctx, data)
	if err != nil {
		return nil, err
	}
	reader := plan.NewReader(ctx, source, nil)
	defer reader.Release()
	return collect(reader)
}

func collect(reader array.RecordReader) (arrow.RecordBatch, error) {
	schema := reader.Schema()
	parts, rows := make([][]arrow.Array, schema.NumFields()), int64(0)
	for reader.Next() {
		rows += reader.RecordBatch().NumRows()
		for i, column := range reader.RecordBatch().Columns() {
			column.Retain()
			parts[i] = append(parts[i], column)
		}
	}
	if reader.Err() != nil {
		return nil, reader.Err()
	}
	columns := make([]arrow.Array, len(parts))
	for i, part := range parts {
		if len(part) == 0 {
			part = append(part, array.MakeArrayOfNull(memory.DefaultAllocator, schema.Field(i).Type, 0))
		}
		var err error
		if columns[i], err = array.Concatenate(part, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(schema, columns, rows), nil
}

func writeTo(ctx context.Context, w io.Writer, source plan.Source, opts WriteOptions) error {
	return plan.Run(ctx, source, plan.Output{Form: plan.Typed, Open: func(env *flow.Env, in plan.Schema) (flow.Sink, error) {
		return NewSink(env, in, w, opts)
	}})
}

func writeSource(ctx context.Context, source plan.Source, opts WriteOptions) ([]byte, error) {
	var file bytes.Buffer
	err := writeTo(ctx, &file, source, opts)
	return file.Bytes(), err
}

func sourceOf(records ...arrow.RecordBatch) plan.Source {
	return plan.Records(must(array.NewRecordReader(records[0].Schema(), records)), "")
}

func writeRecords(ctx context.Context, opts WriteOptions, records ...arrow.RecordBatch) ([]byte, error) {
	return writeSource(ctx, sourceOf(records...), opts)
}

// recordOf names the columns a, b, c...
func recordOf(columns ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func fromJSON(t arrow.DataType, text string) arrow.Array {
	arr, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(text))
	return must(arr, err)
}

// sameValues compares what the rows print as, so the types may differ in layout.
func sameValues(t testing.TB, got, want arrow.RecordBatch) {
	t.Helper()
	if got.NumRows() != want.NumRows() || got.NumCols() != want.NumCols() {
		t.Fatalf("got %d rows by %d, want %d by %d", got.NumRows(), got.NumCols(), want.NumRows(), want.NumCols())
	}
	for i, column := range got.Columns() {
		for row := range column.Len() {
			if g, w := column.ValueStr(row), want.Column(i).ValueStr(row); g != w {
				t.Fatalf("column %d (%s), row %d: got %s, want %s", i, want.Column(i).DataType(), row, g, w)
			}
		}
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func groupsOf(data []byte) []meta.RowGroup {
	return must(openBytes(context.Background(), data)).(*source).groups
}

// rounds is n, or a part of it in a short run.
func rounds(n uint64) uint64 {
	if testing.Short() {
		return n / 5
	}
	return n
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it reaches a limit that only large files have")
	}
}
