package parquet

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/flow"
)

const benchRows = 1 << 20

// forEachShape times what prepare returns, on one thread, for columns of several kinds.
func forEachShape(b *testing.B, prepare func(ctx context.Context, record arrow.RecordBatch) func()) {
	rng := rand.New(rand.NewPCG(1, 1))
	prices := func() arrow.Array {
		builder := array.NewFloat64Builder(memory.DefaultAllocator)
		for range benchRows {
			builder.AppendValues([]float64{float64(rng.IntN(100_000)) / 100}, []bool{rng.IntN(20) > 0})
		}
		return builder.NewArray()
	}
	words := func(kinds int) arrow.Array {
		return texts(benchRows, func(int) string { return fmt.Sprintf("customer%07d", rng.IntN(kinds)) })
	}
	lists := func() arrow.Array {
		builder := array.NewListBuilder(memory.DefaultAllocator, arrow.BinaryTypes.String)
		for range benchRows {
			builder.Append(true)
			for range 1 + rng.IntN(7) {
				builder.ValueBuilder().(*array.StringBuilder).Append(fmt.Sprint("page", rng.IntN(200)))
			}
		}
		return builder.NewArray()
	}
	for _, shape := range []struct {
		name   string
		column func() arrow.Array
	}{
		{"integers", func() arrow.Array { return integers(benchRows, func(i int) int64 { return int64(i) }) }},
		{"few_integers", func() arrow.Array { return integers(benchRows, func(int) int64 { return rng.Int64N(25) }) }},
		{"prices_with_nulls", prices},
		{"text", func() arrow.Array { return words(5_000_000) }},
		{"few_texts", func() arrow.Array { return words(200) }},
		{"lists", lists},
	} {
		b.Run(shape.name, func(b *testing.B) {
			once := prepare(with(flow.Settings{Threads: 1}), recordOf(shape.column()))
			for b.Loop() {
				once()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchRows, "ns/row")
		})
	}
}

func BenchmarkRead(b *testing.B) {
	forEachShape(b, func(ctx context.Context, record arrow.RecordBatch) func() {
		source := must(openBytes(ctx, must(writeRecords(ctx, WriteOptions{}, record))))
		return func() { must(0, scanWith(ctx, source, nil, func(*flow.Batch) error { return nil })) }
	})
}

func BenchmarkWrite(b *testing.B) {
	forEachShape(b, func(ctx context.Context, record arrow.RecordBatch) func() {
		return func() { must(0, writeTo(ctx, io.Discard, sourceOf(record), WriteOptions{})) }
	})
}
