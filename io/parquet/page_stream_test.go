package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func onePage(method compress.Compression) []pq.WriterProperty {
	return []pq.WriterProperty{pq.WithCompression(method), pq.WithDataPageSize(1 << 30), pq.WithDictionaryDefault(false), pq.WithStats(false)}
}

func TestPageLargerThanTheLimitIsStreamed(t *testing.T) {
	skipIfShort(t)
	// Values grow, so that the room for those of a range is at first too large and then too small.
	want := recordOf(texts(8000, func(i int) string { return fmt.Sprint(i, strings.Repeat("x", i*i/4000)) }))
	ctx := with(flow.Settings{MemoryLimit: 64 << 20, Threads: 3})
	if got := must(readAll(ctx, writeByArrow(want, onePage(compress.Codecs.Zstd)...))); !array.RecordEqual(got, want) {
		t.Error("the table changed")
	}
	_, err := readAll(ctx, writeByArrow(want, onePage(compress.Codecs.Snappy)...))
	wantError(t, err, "is more than the limit")
}

func TestDamagedStreamsAreErrors(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 9))
	want := recordOf(texts(3000, func(int) string { return fmt.Sprint(rng.Uint64()) }))
	for name, data := range map[string][]byte{
		"a page's checksum": must(writeRecords(t.Context(), WriteOptions{Compression: "zstd"}, want)),
		"gzip's checksum":   writeByArrow(want, onePage(compress.Codecs.Gzip)...),
	} {
		ctx, chunk := with(flow.Settings{Threads: 3, MorselSize: 3200}), groupsOf(data)[0].Chunks[0]
		sameValues(t, must(readAll(ctx, data)), want)
		for _, back := range []int64{6, chunk.Size / 2} {
			damaged := bytes.Clone(data)
			damaged[chunk.Start+chunk.Size-back] ^= 1
			if _, err := readAll(ctx, damaged); err == nil {
				t.Errorf("%s lets a change %d bytes from the end pass", name, back)
			}
		}
	}
}
