package parquet

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func wideRecord(columns int, name string, column arrow.Array) arrow.RecordBatch {
	fields, arrays := make([]arrow.Field, columns), make([]arrow.Array, columns)
	for i := range fields {
		fields[i], arrays[i] = arrow.Field{Name: fmt.Sprint(name, i), Type: column.DataType()}, column
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(column.Len()))
}

func TestRefusalsNameALimitThatWorks(t *testing.T) {
	skipIfShort(t)
	one := integers(1, func(int) int64 { return 1 })
	write := func(record arrow.RecordBatch) func(context.Context) error {
		return func(ctx context.Context) error { return writeTo(ctx, io.Discard, sourceOf(record), WriteOptions{}) }
	}
	read := func(data []byte) func(context.Context) error {
		return func(ctx context.Context) error {
			source, err := openBytes(ctx, data)
			if err != nil {
				return err
			}
			return scanWith(ctx, source, nil, func(*flow.Batch) error { return nil })
		}
	}
	written := func(record arrow.RecordBatch) []byte {
		return must(writeRecords(with(flow.Settings{MemoryLimit: 1 << 32}), WriteOptions{}, record))
	}
	longNames := wideRecord(100, strings.Repeat("n", 90_000), one)
	largePages := wideRecord(50, "c", texts(1, func(int) string { return strings.Repeat("x", 2<<20) }))
	for problem, run := range map[string]func(context.Context) error{
		"writing 9000 columns":       write(wideRecord(9000, "c", one)),
		"footer of the Parquet file": write(longNames),
		"t.parquet: its footer":      read(written(longNames)),
		"takes more memory":          read(written(wideRecord(30_000, "c", one))),
		"each of the 1 col":          read(written(recordOf(texts(1, func(int) string { return strings.Repeat("x", 30<<20) })))),
		"each of the 50 columns":     read(writeByArrow(largePages, pq.WithStats(false), pq.WithCompression(compress.Codecs.Snappy))),
	} {
		err := run(with(flow.Settings{MemoryLimit: leastLimit}))
		wantError(t, err, problem, "give --memory-limit")
		megabytes := must(strconv.ParseInt(regexp.MustCompile(`(\d+)MB`).FindStringSubmatch(err.Error())[1], 10, 64))
		if again := run(with(flow.Settings{MemoryLimit: megabytes * 1e6})); again != nil {
			t.Errorf("after %q: %v", err, again)
		}
	}
}

func TestWidestFileIsReadBackUnderItsLimit(t *testing.T) {
	skipIfShort(t)
	ctx := with(flow.Settings{MemoryLimit: leastLimit, Threads: 64})
	want := wideRecord((leastLimit-writerBaseBytes)/writerLeafBytes, "c", integers(700, func(i int) int64 { return int64(i % 50) }))
	data := must(writeRecords(ctx, WriteOptions{}, want))
	if got := must(readAll(ctx, data)); !array.RecordEqual(got, want) || len(groupsOf(data)) < 2 {
		t.Errorf("the table changed, or has only %d row groups", len(groupsOf(data)))
	}
}
