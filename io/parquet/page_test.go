package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

// largePages has a column that does not compress, with nulls, and one that does in stretches.
func largePages() arrow.RecordBatch {
	const rows = 50_000
	rng, noise := rand.New(rand.NewPCG(3, 1)), array.NewUint64Builder(memory.DefaultAllocator)
	for range rows {
		if rng.IntN(9) == 0 {
			noise.AppendNull()
		} else {
			noise.Append(rng.Uint64())
		}
	}
	return recordOf(noise.NewArray(), texts(rows, func(i int) string { return fmt.Sprint(rng.Uint64(), strings.Repeat("ab", i/9000%2*9)) }))
}

func TestLargePagesAreReadInPieces(t *testing.T) {
	want := largePages()
	for _, method := range []compress.Compression{compress.Codecs.Snappy, compress.Codecs.Uncompressed} {
		for _, version := range []pq.DataPageVersion{pq.DataPageV1, pq.DataPageV2} {
			sameValues(t, must(readAll(t.Context(), writeByArrow(want, append(onePage(method), pq.WithDataPageVersion(version))...))), want)
		}
	}
}

func TestDamageInAnyPieceFailsTheChecksum(t *testing.T) {
	want := largePages()
	for _, method := range []string{"snappy", "none"} {
		data := must(writeRecords(t.Context(), WriteOptions{Compression: method}, want))
		sameValues(t, must(readAll(t.Context(), data)), want)
		for _, chunk := range groupsOf(data)[0].Chunks {
			for _, at := range []int64{100, 30_000, 70_000, chunk.Size - 1} {
				damaged := bytes.Clone(data)
				damaged[chunk.Start+at] ^= 0x82
				_, err := readAll(t.Context(), damaged)
				wantError(t, err, "checksum")
			}
		}
	}
}
