package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A drawing is a type with a way to draw its values, as JSON.
type drawing struct {
	t    arrow.DataType
	draw func() string
}

func pick[T any](rng *rand.Rand, among ...T) T { return among[rng.IntN(len(among))] }

func (d drawing) orNull(share float64, rng *rand.Rand) drawing {
	return drawing{d.t, func() string {
		if rng.Float64() < share {
			return "null"
		}
		return d.draw()
	}}
}

func (d drawing) several(n int) string {
	values := make([]string, n)
	for i := range values {
		values[i] = d.draw()
	}
	return "[" + strings.Join(values, ",") + "]"
}

func randomDrawing(rng *rand.Rand, depth int) drawing {
	kinds := pick(rng, 1, 3, 100, 1<<30)
	number := func() string { return strconv.Itoa(rng.IntN(kinds) - kinds/2) }
	word := func() string { return strconv.Quote(strings.Repeat("é", rng.IntN(min(kinds, 90))) + number()) }
	d := pick(rng,
		drawing{arrow.PrimitiveTypes.Int64, number},
		drawing{arrow.PrimitiveTypes.Int32, number},
		drawing{arrow.PrimitiveTypes.Float64, number},
		drawing{arrow.PrimitiveTypes.Int8, func() string { return strconv.Itoa(rng.IntN(256) - 128) }},
		drawing{arrow.FixedWidthTypes.Boolean, func() string { return pick(rng, "true", "false") }},
		drawing{&arrow.Decimal128Type{Precision: pick[int32](rng, 12, 20, 38), Scale: 2}, func() string { return strconv.Quote(number() + ".25") }},
		drawing{arrow.BinaryTypes.String, word},
		drawing{arrow.BinaryTypes.String, word},
	)
	if depth > 0 {
		x, y := randomDrawing(rng, depth-1), randomDrawing(rng, rng.IntN(depth))
		most := pick(rng, 2, 4, 9)
		pair := drawing{nil, func() string { return fmt.Sprintf(`{"key":%s,"value":%s}`, word(), x.draw()) }}
		d = pick(rng,
			drawing{arrow.ListOf(x.t), func() string { return x.several(rng.IntN(most)) }},
			drawing{arrow.MapOf(arrow.BinaryTypes.String, x.t), func() string { return pair.several(rng.IntN(most)) }},
			drawing{arrow.StructOf(arrow.Field{Name: "x", Type: x.t, Nullable: true}, arrow.Field{Name: "y", Type: y.t, Nullable: true}),
				func() string { return fmt.Sprintf(`{"x":%s,"y":%s}`, x.draw(), y.draw()) }},
		)
	}
	return d.orNull(pick(rng, 0, 0, 0.1, 0.5, 0.97), rng)
}

// randomRecord is a slice of a longer one.
func randomRecord(rng *rand.Rand, rows int) arrow.RecordBatch {
	columns := make([]arrow.Array, 1+rng.IntN(4))
	for i := range columns {
		d := randomDrawing(rng, pick(rng, 0, 0, 1, 1, 2, 3))
		columns[i] = fromJSON(d.t, d.several(rows+3))
	}
	return recordOf(columns...).NewSlice(3, int64(rows+3))
}

func randomSettings(rng *rand.Rand) context.Context {
	return with(flow.Settings{Threads: 1 + rng.IntN(4), MorselSize: pick(rng, 0, 32, 100, 1000, 5000)})
}

func readByArrow(data []byte) arrow.RecordBatch {
	table := must(pqarrow.ReadTable(context.Background(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	return must(collect(array.NewTableReader(table, 0)))
}

func writeByArrow(record arrow.RecordBatch, properties ...pq.WriterProperty) []byte {
	var file bytes.Buffer
	writer := must(pqarrow.NewFileWriter(record.Schema(), &file, pq.NewWriterProperties(properties...), pqarrow.DefaultWriterProps()))
	must(0, writer.Write(record))
	must(0, writer.Close())
	return file.Bytes()
}

func TestWrittenFilesAgreeWithArrow(t *testing.T) {
	for seed := range rounds(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			want := randomRecord(rng, 1+rng.IntN(300))
			data := must(writeRecords(randomSettings(rng), WriteOptions{Compression: pick(rng, "", "zstd", "gzip", "lz4", "none")}, want))
			sameValues(t, readByArrow(data), want)
			sameValues(t, must(readAll(randomSettings(rng), data)), want)
		})
	}
}

func TestFilesFromArrowAreRead(t *testing.T) {
	for seed := range rounds(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 2))
			want := randomRecord(rng, 1+rng.IntN(300))
			data := writeByArrow(want,
				pq.WithCompression(pick(rng, compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Zstd, compress.Codecs.Gzip, compress.Codecs.Brotli)),
				pq.WithDataPageVersion(pick(rng, pq.DataPageV1, pq.DataPageV2)),
				pq.WithDataPageSize(pick[int64](rng, 1, 100, 1<<20)),
				pq.WithBatchSize(pick[int64](rng, 3, 17, 1024)),
				pq.WithDictionaryDefault(rng.IntN(3) > 0),
				pq.WithDictionaryPageSizeLimit(pick[int64](rng, 100, 1<<20)),
				pq.WithMaxRowGroupLength(pick[int64](rng, 7, 100, 1<<20)))
			sameValues(t, must(readAll(randomSettings(rng), data)), want)
		})
	}
}
