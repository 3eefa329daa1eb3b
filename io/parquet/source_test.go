package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var uncompressed = WriteOptions{Compression: "none"}

// scanWith gives the batches of some columns to visit, on any worker.
func scanWith(ctx context.Context, source plan.Source, columns []int, visit func(*flow.Batch) error) error {
	return plan.Run(ctx, source, plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then("visit")
		for i := range in.Schema.Columns {
			if columns == nil || slices.Contains(columns, i) {
				n.NeedText(i)
			}
		}
		return n.Stream(in.Schema, func(b *flow.Batch, _ flow.Emit) error { return visit(b) }), nil
	}))
}

func integers(n int, value func(i int) int64) arrow.Array {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for i := range n {
		b.Append(value(i))
	}
	return b.NewArray()
}

func texts(n int, value func(i int) string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for i := range n {
		b.Append(value(i))
	}
	return b.NewArray()
}

func TestHugeRowGroupIsCutIntoMorsels(t *testing.T) {
	const rows = 1_000_000
	data := writeByArrow(recordOf(integers(rows, func(i int) int64 { return int64(i) }), integers(rows, func(i int) int64 { return int64(i % 7) }),
		integers(rows, func(int) int64 { return 0 })))
	var morsels, seen atomic.Int64
	stats := new(flow.Stats)
	ctx := with(flow.Settings{Threads: 4, Stats: stats})
	must(0, scanWith(ctx, must(openBytes(ctx, data)), []int{0, 1}, func(b *flow.Batch) error {
		if b.Cols[2] != nil || b.Cols[1].Shared == 0 || b.Cols[1].Size != 7 || b.Rows > narrowRows {
			t.Errorf("an unused column was read, a dictionary was lost, or %d rows are too many", b.Rows)
		}
		first, sevenths := b.Place(0).Row-1, vec.Values[int64](b.Cols[1].Flat(b.Arena))
		for row, value := range vec.Values[int64](b.Cols[0].Flat(b.Arena)) {
			if value != first+int64(row) || sevenths[row] != value%7 {
				return errors.New("a value is in the wrong row")
			}
		}
		seen.Add(int64(b.Rows))
		if b.Last {
			morsels.Add(1)
		}
		return nil
	}))
	if seen.Load() != rows || morsels.Load() < 3 || stats.BytesRead.Load() != int64(len(data)) {
		t.Errorf("%d rows in %d morsels, %d of %d bytes", seen.Load(), morsels.Load(), stats.BytesRead.Load(), len(data))
	}
	stop := errors.New("stop")
	if err := scanWith(ctx, must(openBytes(ctx, data)), nil, func(*flow.Batch) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v from a scan that ended early", err)
	}
}

func TestBatchSizes(t *testing.T) {
	sizes := func(data []byte) (rows []int) {
		var mu sync.Mutex
		must(0, scanWith(t.Context(), must(openBytes(t.Context(), data)), nil, func(b *flow.Batch) error {
			mu.Lock()
			defer mu.Unlock()
			rows = append(rows, b.Rows)
			return nil
		}))
		return rows
	}
	tiny := writeByArrow(recordOf(integers(5000, func(i int) int64 { return int64(i) })), pq.WithMaxRowGroupLength(10))
	if got := sizes(tiny); !slices.Equal(got, []int{5000}) {
		t.Errorf("500 tiny row groups gave batches of %v rows", got)
	}
	long := strings.Repeat("x", 100_000)
	repeated := writeByArrow(recordOf(texts(300, func(int) string { return long })))
	if got := sizes(repeated); slices.Max(got)*len(long) > flow.BatchBytes+len(long) {
		t.Errorf("a dictionary of long values gave batches of %v rows", got)
	}
}

func TestAllNullComesFromStatistics(t *testing.T) {
	data := writeByArrow(recordOf(fromJSON(arrow.PrimitiveTypes.Int64, "[null,null]"), fromJSON(arrow.PrimitiveTypes.Int64, "[null,1]")))
	if columns := must(openBytes(t.Context(), data)).Schema().Columns; !columns[0].AllNull || columns[1].AllNull {
		t.Errorf("AllNull is %t and %t", columns[0].AllNull, columns[1].AllNull)
	}
}

func TestInvalidUTF8NamesItsRow(t *testing.T) {
	// In the second pair, the next value's length would complete the character.
	for _, bad := range [][2]string{{"a\xffb", "c"}, {"a\xc3", strings.Repeat("x", 0xa9)}} {
		for _, dictionary := range []bool{false, true} {
			values := []string{"fine", "fine", bad[0], bad[1]}
			data := writeByArrow(recordOf(texts(4, func(i int) string { return values[i] })), pq.WithDictionaryDefault(dictionary))
			_, err := readAll(t.Context(), data)
			wantError(t, err, `t.parquet, row 3, column "a"`, "not valid UTF-8")
		}
	}
}

func TestDictionaryPageWithDuplicates(t *testing.T) {
	values := []string{"xxa", "xxb", "xxc"}
	data := writeByArrow(recordOf(texts(30, func(i int) string { return values[i%3] })), pq.WithStats(false))
	values[1] = "xxa"
	got := must(readAll(t.Context(), bytes.Replace(data, []byte("xxb"), []byte("xxa"), 1)))
	sameValues(t, got, recordOf(texts(30, func(i int) string { return values[i%3] })))
}

func TestChecksumIsVerified(t *testing.T) {
	data := must(writeRecords(t.Context(), uncompressed, recordOf(texts(3, func(i int) string { return "value"[i:] }))))
	_, err := readAll(t.Context(), bytes.Replace(data, []byte("value"), []byte("valve"), 1))
	wantError(t, err, "t.parquet", "checksum")
}

func fileOf(footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append([]byte(magic), footer...), uint32(len(footer))), magic...)
}

func TestLimits(t *testing.T) {
	open := func(ctx context.Context, depth, columns int, name string) error {
		fields := slices.Repeat(schema.FieldList{schema.NewInt32Node(name, pq.Repetitions.Required, -1)}, columns)
		for range 1 + depth {
			fields = schema.FieldList{must(schema.NewGroupNode("g", pq.Repetitions.Required, fields, -1))}
		}
		footer := must(meta.NewFooterWriter(fields[0].(*schema.GroupNode), codec.None).Finish(columns, nil, nil))
		_, err := openBytes(ctx, fileOf(bytes.Join(footer, nil)))
		return err
	}
	must(0, open(t.Context(), flow.MaxDepth, 1, "v"))
	for _, depth := range []int{flow.MaxDepth + 1, 10_000} {
		wantError(t, open(t.Context(), depth, 1, "v"), "t.parquet", "deeper than the limit of 100")
	}
	wantError(t, open(t.Context(), 0, flow.MaxColumns+1, "v"), "t.parquet", "100001 columns")
	small := with(flow.Settings{MemoryLimit: 8000})
	_, err := readAll(small, writeByArrow(recordOf(texts(1, func(int) string { return strings.Repeat("x", 5000) })), pq.WithStats(false)))
	wantError(t, err, "t.parquet", "a page of", "Settings.MemoryLimit")
	_, err = openBytes(t.Context(), []byte("PARE\x00\x00\x00\x00PARE"))
	wantError(t, err, "t.parquet", "encrypted")
}

type failingFile struct{ memoryFile }

func (failingFile) ReadAt([]byte, int64) (int, error) { return 0, fs.ErrPermission }

func TestFileThatChangesUnderfoot(t *testing.T) {
	data := must(writeRecords(t.Context(), uncompressed, recordOf(integers(100, func(i int) int64 { return int64(i) }))))
	var file File = memoryFile{bytes.NewReader(data)}
	source := must(NewSource(t.Context(), "t.parquet", int64(len(data)), func() (File, error) { return file, nil }))
	scan := func() error { return scanWith(t.Context(), source, nil, func(*flow.Batch) error { return nil }) }
	file = memoryFile{bytes.NewReader(data[:50])}
	wantError(t, scan(), "t.parquet", "cut short")
	file = (failingFile{})
	if !errors.Is(scan(), fs.ErrPermission) {
		t.Error("the cause of a failed read is lost")
	}
}

// sampleFiles hold the same 40 rows, in many encodings.
func sampleFiles() [][]byte {
	rng := rand.New(rand.NewPCG(1, 1))
	word := drawing{nil, func() string { return pick(rng, `"ab"`, `"abc"`, `"é"`, "null") }}
	list := drawing{nil, func() string { return word.several(rng.IntN(3)) }}
	record := recordOf(integers(40, func(i int) int64 { return int64(i * i) }), fromJSON(arrow.BinaryTypes.String, word.several(40)),
		fromJSON(arrow.ListOf(arrow.BinaryTypes.String), list.several(40)))
	return [][]byte{
		must(writeRecords(context.Background(), WriteOptions{}, record)),
		writeByArrow(record, pq.WithMaxRowGroupLength(25), pq.WithStats(false)),
		writeByArrow(record, pq.WithDataPageVersion(pq.DataPageV2), pq.WithDictionaryDefault(false), pq.WithStats(false),
			pq.WithEncodingFor("a", pq.Encodings.DeltaBinaryPacked), pq.WithEncodingFor("b", pq.Encodings.DeltaByteArray),
			pq.WithCompressionFor("c.list.element", compress.Codecs.Zstd)),
	}
}

// readDamaged returns the number of rows, or -1 after an error as it should be.
func readDamaged(ctx context.Context, t *testing.T, data []byte) int64 {
	t.Helper()
	var rows atomic.Int64
	source, err := openBytes(ctx, data)
	if err == nil {
		err = scanWith(ctx, source, nil, func(b *flow.Batch) error {
			for i, v := range b.Cols {
				if arr := vec.ToArrow(memory.DefaultAllocator, b.Arena, source.Schema().Columns[i].Type, v); arr.Len() != b.Rows {
					return errors.New("a column has the wrong length")
				}
			}
			if rows.Add(int64(b.Rows)) > 100_000 {
				return errors.New("t.parquet is long enough")
			}
			return nil
		})
	}
	if err == nil {
		return rows.Load()
	}
	if !strings.HasPrefix(err.Error(), "t.parquet") {
		t.Fatalf("the error does not name the file: %v", err)
	}
	return -1
}

func TestDamageIsNeverAPanicOrAWrongRowCount(t *testing.T) {
	var before, after runtime.MemStats
	for n, data := range sampleFiles() {
		for at := range data {
			if testing.Short() && at%29 != n%29 {
				continue
			}
			ctx := with(flow.Settings{Threads: 1, MorselSize: at % 2 * 32 * 9})
			if rows := readDamaged(ctx, t, data[:at]); rows >= 0 {
				t.Fatalf("file %d cut at %d gave %d rows", n, at, rows)
			}
			runtime.ReadMemStats(&before)
			for _, value := range []byte{0, 0x7f, 0xff, data[at] + 1, data[at] ^ 0x80} {
				damaged := slices.Clone(data)
				damaged[at] = value
				if rows := readDamaged(ctx, t, damaged); rows >= 0 && rows != 40 {
					t.Fatalf("file %d with %#x at %d gave %d rows", n, value, at, rows)
				}
			}
			runtime.ReadMemStats(&after)
			if after.TotalAlloc-before.TotalAlloc > 32<<20 {
				t.Fatalf("file %d, damaged at %d, took %d bytes", n, at, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

// FuzzRead demands that whole row groups and ranges of rows agree.
func FuzzRead(f *testing.F) {
	for _, data := range sampleFiles() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		whole := readDamaged(with(flow.Settings{Threads: 1, MemoryLimit: 64 << 20}), t, data)
		if ranges := readDamaged(with(flow.Settings{Threads: 1, MemoryLimit: 64 << 20, MorselSize: 32 * 7}), t, data); whole != ranges {
			t.Fatalf("%d rows when read whole, %d in ranges", whole, ranges)
		}
	})
}
