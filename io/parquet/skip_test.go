package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A watchedSource counts the bytes that scans read, and may change their requests and see their batches.
type watchedSource struct {
	plan.Source
	read    atomic.Int64
	request func(*plan.Request)
	see     func(*flow.Batch)
}

type watchedFile struct {
	memoryFile
	read *atomic.Int64
}

func (f watchedFile) ReadAt(data []byte, offset int64) (int, error) {
	f.read.Add(int64(len(data)))
	return f.memoryFile.ReadAt(data, offset)
}

func watch(data []byte, request func(*plan.Request)) *watchedSource {
	s := &watchedSource{request: request, see: func(*flow.Batch) {}}
	s.Source = must(NewSource(context.Background(), "t.parquet", int64(len(data)), func() (File, error) {
		return watchedFile{memoryFile{bytes.NewReader(data)}, &s.read}, nil
	}))
	return s
}

func (s *watchedSource) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	s.request(&request)
	scan, err := s.Source.Scan(env, request)
	if err != nil {
		return nil, err
	}
	return flow.MapScan(scan, func(b *flow.Batch) (*flow.Batch, error) { s.see(b); return b, nil }), nil
}

func asPlanned(*plan.Request)      {}
func noConditions(r *plan.Request) { r.Conditions = nil }

func filtered(ctx context.Context, source plan.Source, where ...string) (arrow.RecordBatch, error) {
	reader, err := kernels.Filter(ctx, plan.NewReader(ctx, source, nil), kernels.FilterOptions{Where: where})
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	return collect(reader)
}

// randomConditions compares one of the first columns of record with values that they have.
func randomConditions(rng *rand.Rand, record arrow.RecordBatch, columns int) (where []string) {
	for range 1 + rng.IntN(2) {
		i := rng.IntN(columns)
		v := vec.FromArrow(nil, record.Column(i))
		literal := func() string {
			row := rng.IntN(v.Rows())
			if v.At(row) < 0 || v.Layout() == vec.Nested {
				return "'1'"
			}
			return "'" + strings.ReplaceAll(format.Value(v.Slice(nil, row, row+1).Flat(nil), 0), "'", "''") + "'"
		}
		where = append(where, strconv.Quote(record.ColumnName(i))+pick(rng, " is null", " is not null", " = "+literal(), " = "+literal(), " < "+literal(),
			" <= "+literal(), " > "+literal(), " >= "+literal(), " between "+literal()+" and "+literal(), " in ("+literal()+", "+literal()+")"))
	}
	return where
}

// compareSkipping reports whether the conditions made sense, and whether rows were skipped.
func compareSkipping(ctx context.Context, t *testing.T, data []byte, where []string, see func(*flow.Batch)) (compared, skipped bool) {
	t.Helper()
	var rows [2]atomic.Int64
	all, some := watch(data, noConditions), watch(data, asPlanned)
	all.see = func(b *flow.Batch) { rows[0].Add(int64(b.Rows)) }
	some.see = func(b *flow.Batch) { rows[1].Add(int64(b.Rows)); see(b) }
	want, err := filtered(ctx, all, where...)
	if err != nil {
		return false, false
	}
	got, err := filtered(ctx, some, where...)
	if err != nil || got.NumRows() != want.NumRows() {
		t.Fatalf("%q: got %v and error %v, want %d rows", where, got, err, want.NumRows())
	}
	sameValues(t, got, want)
	return true, rows[1].Load() < rows[0].Load()
}

// clustered returns a column whose values, drawn from one type's hard cases, come in stretches.
func clustered(rng *rand.Rand, rows int) arrow.Array {
	long := strings.Repeat("é", 40)
	type kind struct {
		t      arrow.DataType
		values string
	}
	k := pick(rng,
		kind{arrow.PrimitiveTypes.Int8, "-128 -1 0 5 127"},
		kind{arrow.PrimitiveTypes.Uint16, "0 7 40000 65535"},
		kind{arrow.PrimitiveTypes.Uint32, "0 1 2147483647 2147483648 4294967295"},
		kind{arrow.PrimitiveTypes.Int64, `"-9223372036854775808" -3 0 1 2 "9223372036854775807"`},
		kind{arrow.PrimitiveTypes.Uint64, `0 9 "9223372036854775808" "18446744073709551615"`},
		kind{arrow.PrimitiveTypes.Float64, `"-Inf" -1.5 -0.0 0 2 "NaN" "+Inf"`},
		kind{arrow.PrimitiveTypes.Float32, `-1.5 "NaN" -0.0 0 2`},
		kind{arrow.FixedWidthTypes.Boolean, "false true"},
		kind{arrow.FixedWidthTypes.Date32, `"1500-01-01" "1969-12-31" "1970-01-01" "2024-02-29"`},
		kind{arrow.FixedWidthTypes.Timestamp_us, "-5000000 0 1 1700000000000000"},
		kind{&arrow.Decimal128Type{Precision: pick[int32](rng, 5, 15, 20), Scale: 2}, `"-300.00" "-0.01" "0.00" "1.28" "2.56"`},
		kind{&arrow.Decimal128Type{Precision: 38}, `"-99999999999999999999999" "-1" "7" "9223372036854775807" "9223372036854775808"`},
		kind{arrow.BinaryTypes.String, fmt.Sprintf(`"" "a" "ab" "z" "é" "%sa" "%sb" "%sc"`, long, long, long)},
	)
	values, drawn := append(strings.Fields(k.values), "null"), make([]string, rows)
	at, stretch := 0, pick(rng, 2, 20, 100)
	for i := range drawn {
		if rng.IntN(stretch) == 0 {
			at = rng.IntN(len(values))
		}
		drawn[i] = values[at]
	}
	return fromJSON(k.t, "["+strings.Join(drawn, ",")+"]")
}

func TestSkippingChangesNoResult(t *testing.T) {
	const tries = 6
	tried, compared, skipped := 0, 0, 0
	for seed := range rounds(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 5))
			rows := 1 + rng.IntN(400)
			columns := []arrow.Array{integers(rows, func(i int) int64 { return int64(i) }), clustered(rng, rows), clustered(rng, rows)}
			record := recordOf(append(columns, randomRecord(rng, rows).Columns()...)...)
			data := must(writeRecords(randomSettings(rng), WriteOptions{RowGroupSize: pick[int64](rng, 0, 10, 150)}, record))
			if seed%3 > 0 {
				data = writeByArrow(record, pq.WithPageIndexEnabled(rng.IntN(3) > 0), pq.WithStats(rng.IntN(4) > 0),
					pq.WithBloomFilterEnabledFor("b", rng.IntN(2) > 0), pq.WithMaxBloomFilterBytes(256),
					pq.WithDataPageVersion(pick(rng, pq.DataPageV1, pq.DataPageV2)), pq.WithDataPageSize(pick[int64](rng, 1, 100)),
					pq.WithBatchSize(pick[int64](rng, 3, 17)), pq.WithDictionaryDefault(rng.IntN(2) > 0),
					pq.WithDictionaryPageSizeLimit(pick[int64](rng, 20, 1<<20)), pq.WithMaxRowGroupLength(pick[int64](rng, 7, 100, 1<<20)))
			}
			for range tries {
				tried++
				did, fewer := compareSkipping(randomSettings(rng), t, data, randomConditions(rng, record, 4), func(b *flow.Batch) {
					for row := range b.Rows {
						if want := vec.Values[int64](b.Cols[0])[b.Cols[0].At(row)] + 1; b.Place(row).Row != want {
							t.Errorf("row %d is called row %d", want, b.Place(row).Row)
						}
					}
				})
				if did {
					compared++
				}
				if fewer {
					skipped++
				}
			}
		})
	}
	if !t.Failed() && (compared < tried*2/3 || skipped < compared/2) {
		t.Errorf("only %d results were compared, and %d skipped rows", compared, skipped)
	}
}

func TestSkippingInPublicFiles(t *testing.T) {
	if os.Getenv("SWIVEL_TEST_DATA") == "" || testing.Short() {
		t.Skip("it needs SWIVEL_TEST_DATA and a full run")
	}
	rng, skipping := rand.New(rand.NewPCG(1, 6)), 0
	for _, path := range must(filepath.Glob(filepath.Join(os.Getenv("SWIVEL_TEST_DATA"), "parquet-testing", "*.parquet"))) {
		data := must(os.ReadFile(path))
		record, err := readAll(t.Context(), data)
		if err != nil || record.NumRows() == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			for range min(60, 5+50_000/int(record.NumRows()*record.NumCols())) {
				ctx := with(flow.Settings{MorselSize: pick(rng, 0, 3200)})
				if _, skipped := compareSkipping(ctx, t, data, randomConditions(rng, record, int(record.NumCols())), func(*flow.Batch) {}); skipped {
					skipping++
				}
			}
		})
	}
	if skipping < 100 {
		t.Errorf("only %d scans skipped rows", skipping)
	}
}

func TestEachWayOfSkippingSavesReading(t *testing.T) {
	const rows = 200_000
	rng := rand.New(rand.NewPCG(1, 8))
	record := recordOf(integers(rows, func(i int) int64 { return int64(2 * i) }), integers(rows, func(int) int64 { return rng.Int64N(1000) * 2 }))
	alone, scattered := recordOf(record.Column(0)), recordOf(record.Column(1))
	bare := func(r arrow.RecordBatch, more ...pq.WriterProperty) []byte {
		return writeByArrow(r, append([]pq.WriterProperty{pq.WithStats(false), pq.WithDictionaryDefault(false), pq.WithDataPageSize(64 << 10)}, more...)...)
	}
	for name, test := range map[string]struct {
		data  []byte
		where string
		rows  int64
	}{
		"statistics":     {must(writeRecords(t.Context(), WriteOptions{RowGroupSize: 10_000}, alone)), "a between 100000 and 100010", 6},
		"own page index": {must(writeRecords(t.Context(), WriteOptions{}, alone)), "a between 100000 and 100010", 6},
		"page index":     {bare(alone, pq.WithStats(true), pq.WithPageIndexEnabled(true)), "a > 399990", 4},
		"Bloom filter":   {bare(alone, pq.WithBloomFilterEnabled(true)), "a in (7, 100001)", 0},
		"dictionary":     {bare(scattered, pq.WithDictionaryDefault(true), pq.WithDataPageSize(1<<20)), "a = 7", 0},
		"other columns":  {bare(recordOf(record.Column(0), texts(rows, func(i int) string { return fmt.Sprintf("%060d", i) }))), "a = 5000", 1},
	} {
		source := watch(test.data, asPlanned)
		got := must(filtered(t.Context(), source, test.where))
		if read := int(source.read.Load()); got.NumRows() != test.rows || read > len(test.data)/3 {
			t.Errorf("%s: %d rows, from %d bytes of %d", name, got.NumRows(), read, len(test.data))
		}
	}
}

func TestBoundsThatAreNotBelieved(t *testing.T) {
	decimals := fromJSON(&arrow.Decimal128Type{Precision: 20}, `["1"]`)
	for _, test := range []struct {
		writer  string
		column  arrow.Array
		ordered bool
		want    bool
	}{
		{"parquet-mr version 1.12.0 (build a)", decimals, true, true},
		{"parquet-mr version 1.12.0 (build a)", decimals, false, false},
		{"parquet-cpp-arrow version 3.0.0", decimals, true, false},
		{"parquet-mr version 1.7.0 (build a)", fromJSON(arrow.BinaryTypes.String, `["a"]`), true, false},
		{"parquet-mr version 1.7.0 (build a)", fromJSON(arrow.PrimitiveTypes.Uint32, "[1]"), false, false},
		{"parquet-mr version 1.7.0 (build a)", fromJSON(arrow.PrimitiveTypes.Int32, "[1]"), false, true},
		{"fastparquet-python version 0.4.0 (build 0)", fromJSON(arrow.PrimitiveTypes.Int32, "[1]"), false, false},
	} {
		s := must(openBytes(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, recordOf(test.column))))).(*source)
		s.createdBy, s.leaves[0].typeOrdered = test.writer, test.ordered
		request := plan.Request{Used: []bool{true}, Conditions: []plan.Condition{{Op: plan.IsNotNull}}}
		sc := must(s.Scan(flow.NewEnv(t.Context(), flow.SettingsOf(t.Context())), request)).(*scan)
		if got := sc.filters[0].trustsBounds; got != test.want {
			t.Errorf("%s, %s: believed is %t", test.writer, test.column.DataType(), got)
		}
	}
}

func TestWrittenPageIndexes(t *testing.T) {
	const rows = 200_000
	data := must(writeRecords(t.Context(), WriteOptions{}, recordOf(integers(rows, func(i int) int64 { return int64(i) }), integers(rows, func(i int) int64 { return int64(i / 50) }))))
	indexes := must(must(file.NewParquetReader(bytes.NewReader(data))).GetPageIndexReader().RowGroup(0))
	for column, each := range []int64{1, 50} {
		pages, bounds := must(indexes.GetOffsetIndex(column)).GetPageLocations(), must(indexes.GetColumnIndex(column)).(*metadata.TypedColumnIndex[int64])
		if len(pages) < 3 {
			t.Fatalf("column %d has %d pages", column, len(pages))
		}
		for i, page := range pages[1:] {
			if bounds.MaxValues()[i] != (page.FirstRowIndex-1)/each || bounds.MinValues()[i+1] != page.FirstRowIndex/each || page.Offset != pages[i].Offset+int64(pages[i].CompressedPageSize) {
				t.Errorf("column %d: page %v follows %v, with bounds %v and %v", column, page, pages[i], bounds.MinValues(), bounds.MaxValues())
			}
		}
	}
}

func TestOnlyNamedFieldsAreRead(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 9))
		x, y, z := randomDrawing(rng, rng.IntN(3)), randomDrawing(rng, rng.IntN(3)), randomDrawing(rng, 0)
		field := func(name string, t arrow.DataType) arrow.Field {
			return arrow.Field{Name: name, Type: t, Nullable: true}
		}
		kind := arrow.StructOf(field("x", x.t), field("in", arrow.StructOf(field("y", y.t), field("z", z.t))))
		paths := pick(rng, [][]string{{"x"}}, [][]string{{"in", "y"}}, [][]string{{"in", "z"}, {"x"}}, [][]string{{"in"}})
		var all, kept []string
		for range 100 {
			values := []string{x.draw(), y.draw(), z.draw()}
			form := pick(rng, `{"x":%s,"in":{"y":%s,"z":%s}}`, `{"x":%s,"in":{"y":%s,"z":%s}}`, `{"x":%s%.0s%.0s}`, `null%.0s%.0s%.0s`)
			all = append(all, fmt.Sprintf(form, values[0], values[1], values[2]))
			for i, leaf := range []string{"x", "in.y", "in.z"} {
				if !slices.ContainsFunc(paths, func(path []string) bool { return strings.HasPrefix(leaf, strings.Join(path, ".")) }) {
					values[i] = "null"
				}
			}
			if paths[0][0] == "x" {
				form = strings.Replace(form, `,"in":{"y":%s,"z":%s}`, "%.0s%.0s", 1)
			}
			kept = append(kept, fmt.Sprintf(form, values[0], values[1], values[2]))
		}
		table := func(rows []string) arrow.RecordBatch {
			return recordOf(fromJSON(kind, "["+strings.Join(rows, ",")+"]"))
		}
		source := watch(must(writeRecords(t.Context(), WriteOptions{}, table(all))), func(r *plan.Request) { r.Fields = map[int][][]string{0: paths} })
		sameValues(t, must(collect(plan.NewReader(randomSettings(rng), source, nil))), table(kept))
	}
	wide := must(array.NewStructArray([]arrow.Array{texts(5000, func(i int) string { return fmt.Sprintf("%0100d", i) }), integers(5000, func(int) int64 { return 1 })}, []string{"x", "y"}))
	data := must(writeRecords(t.Context(), WriteOptions{Compression: "none"}, recordOf(wide)))
	source := watch(data, func(r *plan.Request) { r.Fields = map[int][][]string{0: {{"y"}}} })
	if must(collect(plan.NewReader(t.Context(), source, nil))); int(source.read.Load()) > len(data)/20 {
		t.Errorf("%d bytes of %d were read", source.read.Load(), len(data))
	}
}

func TestDamagedStatisticsAreNeverAPanic(t *testing.T) {
	record := recordOf(texts(30, func(i int) string { return fmt.Sprint("v", i/10) }), integers(30, func(i int) int64 { return int64(i) }))
	data := writeByArrow(record, pq.WithPageIndexEnabled(true), pq.WithBloomFilterEnabled(true), pq.WithMaxBloomFilterBytes(32), pq.WithDataPageSize(1), pq.WithBatchSize(10))
	ctx := with(flow.Settings{Threads: 1, MorselSize: 32 * 9})
	for at := 0; at < len(data); at += int(5 / rounds(5)) {
		damaged := slices.Clone(data)
		damaged[at] += byte(1 + at%2*0x7e)
		source, err := openBytes(ctx, damaged)
		if err == nil {
			_, err = filtered(ctx, source, "a = 'v1'", "b > 12")
		}
		if err != nil && strings.Contains(err.Error(), "internal error") {
			t.Fatalf("damage at %d: %v", at, err)
		}
	}
}
