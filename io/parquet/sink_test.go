package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestBytesDoNotDependOnThreads(t *testing.T) {
	const rows = groupRows + 100_000
	rng := rand.New(rand.NewPCG(1, 3))
	want := recordOf(
		integers(rows, func(int) int64 { return rng.Int64() }),
		integers(rows, func(int) int64 { return rng.Int64N(20_000) }),
		// This dictionary stops paying in the middle of a chunk.
		integers(rows, func(i int) int64 { return int64(max(i, 70_000)) }),
		texts(rows, func(i int) string { return fmt.Sprint("visitor", i/5) }))
	data := must(writeRecords(with(flow.Settings{Threads: 1}), WriteOptions{}, want))
	for _, threads := range []int{2, 7} {
		if !bytes.Equal(data, must(writeRecords(with(flow.Settings{Threads: threads}), WriteOptions{}, want))) {
			t.Errorf("%d threads give other bytes than one", threads)
		}
	}
	groups := groupsOf(data)
	if len(groups) != 2 || groups[0].Rows > groupRows {
		t.Errorf("%d row groups, the first of %d rows", len(groups), groups[0].Rows)
	}
	for i, chunk := range groups[0].Chunks {
		if chunk.Dictionary != (i > 0) {
			t.Errorf("column %d: dictionary is %t", i, chunk.Dictionary)
		}
	}
	for _, got := range []arrow.RecordBatch{readByArrow(data), must(readAll(t.Context(), data))} {
		for i, column := range got.Columns() {
			if !array.Equal(column, want.Column(i)) {
				t.Errorf("column %d changed", i)
			}
		}
	}
}

func TestRowGroupsAreBoundedInBytes(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	want := recordOf(texts(400, func(i int) string { return fmt.Sprint(i, long) }))
	data := must(writeRecords(with(flow.Settings{MemoryLimit: 128 << 20}), WriteOptions{}, want))
	for _, group := range groupsOf(data) {
		if size := group.Chunks[0].RawSize; size > 16<<20 {
			t.Errorf("a row group has %d bytes", size)
		}
	}
	sameValues(t, must(readAll(t.Context(), data)), want)
}

func TestManyColumns(t *testing.T) {
	fields, columns := make([]arrow.Field, 2000), make([]arrow.Array, 2000)
	for i := range fields {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: arrow.PrimitiveTypes.Int64}
		columns[i] = integers(100, func(row int) int64 { return int64(i + row%(1+i%200)) })
	}
	want := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 100)
	if got := must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, want)))); !array.RecordEqual(got, want) {
		t.Error("the table changed")
	}
}

func TestBounds(t *testing.T) {
	floats := func(values ...float64) arrow.Array {
		b := array.NewFloat64Builder(memory.DefaultAllocator)
		b.AppendValues(values, nil)
		return b.NewArray()
	}
	long := strings.Repeat("é", 31) + "a"
	for name, test := range map[string]struct {
		column   arrow.Array
		min, max string // "" for no bounds
	}{
		"signed":     {fromJSON(arrow.PrimitiveTypes.Int8, "[1,null,-1]"), "\xff\xff\xff\xff", "\x01\x00\x00\x00"},
		"unsigned":   {fromJSON(arrow.PrimitiveTypes.Uint32, "[4294967295,1]"), "\x01\x00\x00\x00", "\xff\xff\xff\xff"},
		"zeros":      {floats(0), "\x00\x00\x00\x00\x00\x00\x00\x80", "\x00\x00\x00\x00\x00\x00\x00\x00"},
		"NaN first":  {floats(math.NaN(), 1), "", ""},
		"NaN later":  {floats(1, math.NaN(), 2), "", ""},
		"all null":   {fromJSON(arrow.PrimitiveTypes.Int64, "[null]"), "", ""},
		"text":       {fromJSON(arrow.BinaryTypes.String, `["prefixed b","é","prefixed a"]`), "prefixed a", "é"},
		"long text":  {texts(1, func(int) string { return long + "éé" }), long, long[:62] + "b"},
		"no greater": {texts(1, func(int) string { return strings.Repeat("\U0010ffff", 20) }), "", ""},
		"decimal":    {fromJSON(&arrow.Decimal128Type{Precision: 19}, `["1","-1"]`), strings.Repeat("\xff", 9), strings.Repeat("\x00", 8) + "\x01"},
	} {
		data := must(writeRecords(t.Context(), WriteOptions{}, recordOf(test.column)))
		stats := must(file.NewParquetReader(bytes.NewReader(data))).MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		if string(stats.MinValue) != test.min || string(stats.MaxValue) != test.max || int(*stats.NullCount) != test.column.NullN() {
			t.Errorf("%s: bounds %q and %q, with %d nulls", name, stats.MinValue, stats.MaxValue, *stats.NullCount)
		}
	}
}

func TestDictionaryTypes(t *testing.T) {
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	indices := fromJSON(kind.IndexType, "[99,null,0,99]")
	values := texts(200, func(i int) string { return fmt.Sprint("v", i) })
	// Each dictionary is a slice, and together they outgrow their indices.
	first := recordOf(array.NewDictionaryArray(kind, indices, array.NewSlice(values, 0, 100)))
	second := recordOf(array.NewDictionaryArray(kind, indices, array.NewSlice(values, 100, 200)))
	got := must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, second))))
	sameValues(t, got, second)
	if !arrow.TypeEqual(got.Column(0).DataType(), kind) {
		t.Errorf("the type became %s", got.Column(0).DataType())
	}
	got = must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, first, second))))
	sameValues(t, got, recordOf(fromJSON(arrow.BinaryTypes.String, `["v99",null,"v0","v99","v199",null,"v100","v199"]`)))
}

func TestTypesThatParquetLacks(t *testing.T) {
	scaled := func(precision, scale int32, digits string) arrow.Array {
		whole := fromJSON(&arrow.Decimal128Type{Precision: 38}, digits).Data()
		return array.MakeFromData(array.NewData(&arrow.Decimal128Type{Precision: precision, Scale: scale}, whole.Len(), whole.Buffers(), nil, 0, 0))
	}
	fixed := fromJSON(arrow.FixedSizeListOf(2, arrow.BinaryTypes.String), `[["a",null],null,["b","c"]]`)
	for _, test := range [][2]arrow.Array{
		{fixed, fixed},
		{fromJSON(arrow.FixedWidthTypes.DayTimeInterval, `[{"days":2,"milliseconds":3},null]`),
			fromJSON(arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"days":2,"nanoseconds":3000000},null]`)},
		{scaled(3, -2, `["-123"]`), scaled(5, 0, `["-12300"]`)},
		{scaled(2, 4, `["12"]`), scaled(4, 4, `["12"]`)},
	} {
		got := must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, recordOf(test[0]))))).Column(0)
		if !array.Equal(got, test[1]) {
			t.Errorf("%s came back as %s: %v", test[0].DataType(), got.DataType(), got)
		}
	}
	required := func(column arrow.Array) arrow.RecordBatch {
		return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "a", Type: column.DataType()}}, nil), []arrow.Array{column}, int64(column.Len()))
	}
	lists := fromJSON(arrow.ListOf(arrow.PrimitiveTypes.Int64), "[[1,2],[3,null]]").Data()
	strict := array.MakeFromData(array.NewData(arrow.ListOfNonNullable(arrow.PrimitiveTypes.Int64), 2, lists.Buffers(), lists.Children(), 0, 0))
	seconds := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: arrow.Second})
	seconds.AppendValues([]arrow.Timestamp{0, math.MaxInt64 / 10}, nil)
	for _, test := range []struct {
		record  arrow.RecordBatch
		problem string
	}{
		{required(fromJSON(arrow.PrimitiveTypes.Int64, "[1,null]")), `row 2, column "a": a null`},
		{recordOf(strict), `row 2, column "a": a null`},
		{recordOf(scaled(3, 0, `["999","1000"]`)), `row 2, column "a": Parquet cannot hold "1000"`},
		{recordOf(scaled(19, 0, `["1","-10000000000000000000"]`)), `row 2, column "a": Parquet cannot hold`},
		{recordOf(seconds.NewArray()), `row 2, column "a": Parquet cannot hold`},
		{recordOf(fromJSON(arrow.StructOf(), "[{}]")), "Parquet has no type for"},
		{recordOf(fromJSON(arrow.FixedWidthTypes.MonthInterval, `[{"months":1},{"months":-1}]`)), `row 2, column "a": Parquet cannot hold`},
		{recordOf(fromJSON(arrow.FixedWidthTypes.DayTimeInterval, `[{"milliseconds":-1}]`)), `row 1, column "a": Parquet cannot hold`},
		{recordOf(fromJSON(arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"nanoseconds":1}]`)), `row 1, column "a": Parquet cannot hold`},
	} {
		_, err := writeRecords(t.Context(), WriteOptions{}, test.record)
		wantError(t, err, test.problem)
	}
}

func TestNoRows(t *testing.T) {
	want := recordOf(fromJSON(arrow.ListOf(arrow.BinaryTypes.String), "[]"))
	data := must(writeRecords(t.Context(), WriteOptions{}, want))
	sameValues(t, readByArrow(data), want)
	sameValues(t, must(readAll(t.Context(), data)), want)
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrors(t *testing.T) {
	record := recordOf(integers(1000, func(i int) int64 { return int64(i) }))
	for _, morselSize := range []int{0, 100} {
		err := writeTo(with(flow.Settings{MorselSize: morselSize}), fullDisk{}, sourceOf(record), WriteOptions{})
		if !errors.Is(err, errFull) {
			t.Errorf("got %v from a full disk", err)
		}
	}
	if _, ok := errors.AsType[*flow.UsageError](WriteOptions{Compression: "rar"}.Check()); !ok {
		t.Error("an unknown compression is not a usage error")
	}
}

func TestLargeOrderedDictionaryIsWrittenOnce(t *testing.T) {
	const size, each = 60_000, 100
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int64, ValueType: arrow.BinaryTypes.String, Ordered: true}
	categories, others := texts(size, func(i int) string { return fmt.Sprint("c", size-i) }), texts(size, func(i int) string { return fmt.Sprint("d", i) })
	var records []arrow.RecordBatch
	for from := size - each; from >= 0; from -= 2 * each {
		records = append(records, recordOf(array.NewDictionaryArray(kind, integers(each, func(i int) int64 { return int64(from + i) }), categories)))
	}
	data := must(writeRecords(t.Context(), WriteOptions{}, records...))
	if groups := groupsOf(data); len(groups) != 1 {
		t.Fatalf("%d row groups each have the dictionary", len(groups))
	}
	reader := plan.NewReader(t.Context(), must(openBytes(t.Context(), data)), nil)
	defer reader.Release()
	if !reader.Next() || !array.Equal(reader.RecordBatch().Column(0).(*array.Dictionary).Dictionary(), categories) {
		t.Error("the categories changed")
	}
	other := recordOf(array.NewDictionaryArray(kind, fromJSON(kind.IndexType, "[5,null]"), others))
	got := must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{RowGroupSize: each + 1}, records[0], other))))
	sameValues(t, got.NewSlice(each-1, each+2), recordOf(fromJSON(arrow.BinaryTypes.String, `["c1","d5",null]`)))
}

func TestIntegersNearAndFarApart(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 4))
	var records []arrow.RecordBatch
	for _, least := range []int64{0, -40, 900, math.MaxInt64 - 49, 10, math.MinInt64, -20_000} {
		records = append(records, recordOf(integers(40_000, func(int) int64 { return least + rng.Int64N(50) })))
	}
	for first := range records {
		want := must(collect(must(array.NewRecordReader(records[0].Schema(), records[first:]))))
		if !array.RecordEqual(must(readAll(t.Context(), must(writeRecords(t.Context(), WriteOptions{}, records[first:]...)))), want) {
			t.Errorf("from batch %d on, the values changed", first)
		}
	}
}

func TestCyclesCompress(t *testing.T) {
	const rows, period = 250_000, 1941
	want := recordOf(integers(rows, func(i int) int64 { return int64(i % period) }))
	data := must(writeRecords(t.Context(), WriteOptions{}, want))
	if len(data) > rows/4 || !array.Equal(readByArrow(data).Column(0), want.Column(0)) {
		t.Errorf("the values changed, or %d bytes are too many", len(data))
	}
}

func TestFewShortValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, kinds := range []int{3, mostCachedWords - 1, 2 * mostCachedWords} {
		const rows = 200_000
		// Zeros at the end make other values, and now and then one is too long for a word.
		flags := texts(rows, func(i int) string {
			kind := rng.IntN(1 + kinds*i/rows)
			return strconv.Itoa(kind / 3)[min(1, kind/3)^1:] + "\x00\x00\x00\x00\x00\x00\x00\x00"[:kind%3+6*(i%50_000/49_999)]
		})
		rates := array.NewFloat64Builder(memory.DefaultAllocator)
		for i := range rows {
			rates.Append(math.Copysign(float64(rng.IntN(1+kinds/2*i/rows))/100, rng.NormFloat64()))
		}
		want := recordOf(flags, rates.NewArray())
		got := readByArrow(must(writeRecords(t.Context(), WriteOptions{RowGroupSize: 120_000}, want)))
		sameValues(t, got, want)
	}
}

func TestFooterSaysOnlyWhatAddsSomething(t *testing.T) {
	column := func(t arrow.DataType) arrow.Array { return array.MakeArrayOfNull(memory.DefaultAllocator, t, 1) }
	plain := []arrow.Array{column(arrow.PrimitiveTypes.Uint16), column(arrow.BinaryTypes.String), column(arrow.BinaryTypes.Binary),
		column(arrow.FixedWidthTypes.Date32), column(&arrow.TimestampType{Unit: arrow.Nanosecond}), column(&arrow.Decimal128Type{Precision: 5, Scale: 2})}
	for _, test := range []struct {
		record          arrow.RecordBatch
		stored, indexed bool
	}{
		{recordOf(plain...), false, false},
		{recordOf(append(plain, column(&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "Asia/Tokyo"}))...), true, false},
		{recordOf(integers(3*pageEntries, func(i int) int64 { return int64(i) })), false, true},
	} {
		data := must(writeRecords(t.Context(), WriteOptions{}, test.record))
		footer := must(file.NewParquetReader(bytes.NewReader(data))).MetaData()
		stored, indexed := footer.KeyValueMetadata().FindValue(storedSchemaKey) != nil, footer.RowGroups[0].Columns[0].OffsetIndexOffset != nil
		if stored != test.stored || indexed != test.indexed {
			t.Errorf("%s: a stored schema: %v, page indexes: %v", test.record.Schema(), stored, indexed)
		}
		for _, got := range []arrow.RecordBatch{must(readAll(t.Context(), data)), readByArrow(data)} {
			for i, field := range got.Schema().Fields() {
				if want := test.record.Column(i).DataType(); !arrow.TypeEqual(field.Type, want) {
					t.Errorf("%s came back as %s", want, field.Type)
				}
			}
		}
	}
}
