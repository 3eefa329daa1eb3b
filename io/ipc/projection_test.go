package ipc_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// selected returns the rows of some columns of the data that open gives.
func selected(open func() io.ReadCloser, names ...string) ([]string, error) {
	ctx := context.Background()
	source, err := ipc.NewSource(ctx, ipc.Input{Name: "in.arrow", Open: func(bool) (io.ReadCloser, error) { return open(), nil }})
	if err != nil {
		return nil, err
	}
	all := plan.NewReader(ctx, source, nil)
	defer all.Release()
	some, err := kernels.Select(ctx, all, kernels.SelectOptions{Columns: names})
	if err != nil {
		return nil, err
	}
	return rowsOf(some)
}

func streamOf(record arrow.RecordBatch, opts ...arrowipc.Option) []byte {
	var out bytes.Buffer
	w := arrowipc.NewWriter(&out, opts...)
	err := errors.Join(w.Write(record), w.Write(record), w.Close())
	return must(out.Bytes(), err)
}

func TestColumnsOfEveryLayoutCanBeLeftOut(t *testing.T) {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	members := []arrow.Field{{Name: "a", Type: number, Nullable: true}, {Name: "b", Type: arrow.BinaryTypes.StringView, Nullable: true}}
	for _, c := range []struct {
		t     arrow.DataType
		value string
	}{
		{arrow.Null, `null`}, {number, `1`}, {arrow.BinaryTypes.LargeString, `"a"`}, {arrow.BinaryTypes.StringView, `"longer than one view"`},
		{dictionaryOf(text), `"a"`}, {arrow.ListOf(dictionaryOf(text)), `["a"]`}, {arrow.ListViewOf(text), `["a"]`}, {arrow.FixedSizeListOf(1, text), `["a"]`},
		{arrow.StructOf(members...), `{"a":1,"b":"longer than one view"}`}, {arrow.MapOf(text, number), `[{"key":"a","value":1}]`},
		{arrow.SparseUnionOf(members, []arrow.UnionTypeCode{0, 1}), `[0,1]`}, {arrow.DenseUnionOf(members, []arrow.UnionTypeCode{0, 1}), `[0,1]`},
		{arrow.RunEndEncodedOf(number, text), `"a"`},
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: number}, {Name: "x", Type: c.t, Nullable: true},
			{Name: "d", Type: dictionaryOf(text)}, {Name: "v", Type: arrow.BinaryTypes.StringView}}, nil)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"n":7,"x":`+c.value+`,"d":"b","v":"another long value"}]`))
		const row = `{"d":"b","n":7,"v":"another long value"}`
		for _, data := range [][]byte{streamOf(must(record, err)), streamOf(record, arrowipc.WithLZ4())} {
			for _, open := range []func() io.ReadCloser{
				func() io.ReadCloser { return file{bytes.NewReader(data)} },
				func() io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) },
			} {
				if got, err := selected(open, "d", "n", "v"); err != nil || !slices.Equal(got, []string{row, row}) {
					t.Errorf("without %s: got %v and %v", c.t, got, err)
				}
			}
		}
	}
}

type meteredFile struct {
	file
	read *atomic.Int64
}

func (f meteredFile) ReadAt(data []byte, at int64) (int, error) {
	f.read.Add(int64(len(data)))
	return f.file.ReadAt(data, at)
}

func TestUnusedColumnsAreNotRead(t *testing.T) {
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: text}, {Name: "b", Type: text}, {Name: "c", Type: text}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"a":"x","b":"`+strings.Repeat("y", 1<<20)+`","c":"z"}]`))
	data, read := streamOf(must(record, err)), new(atomic.Int64)
	got, err := selected(func() io.ReadCloser { return meteredFile{file{bytes.NewReader(data)}, read} }, "a", "c")
	if want := `{"a":"x","c":"z"}`; err != nil || !slices.Equal(got, []string{want, want}) || read.Load() > 100_000 {
		t.Errorf("got %v and %v, after reading %d bytes of %d", got, err, read.Load(), len(data))
	}
}

func TestDamageWhileColumnsAreLeftOut(t *testing.T) {
	for i, data := range inputs()[:3] {
		want := must(selected(func() io.ReadCloser { return file{bytes.NewReader(data)} }, "4", "3"))
		for at := i; at < len(data); at += 2 {
			damaged := slices.Clone(data)
			damaged[at] ^= []byte{0x01, 0x7f, 0xff}[at%3]
			got, err := selected(func() io.ReadCloser { return file{bytes.NewReader(damaged)} }, "4", "3")
			if err == nil && len(got) != len(want) {
				t.Errorf("input %d, byte %d: %d rows of %d", i, at, len(got), len(want))
			}
		}
	}
}
