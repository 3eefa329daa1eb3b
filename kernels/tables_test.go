package kernels_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const null = "null"

// A kind is a type with some of its values, in ascending order if it has one.
// Each is JSON, exactly as arrow-go prints it, so the models can work on text.
type kind struct {
	t      arrow.DataType
	values []string
}

func kindOf(t arrow.DataType, values string) kind {
	arr := arrayOf(memory.DefaultAllocator, t, strings.Split(values, "|"))
	defer arr.Release()
	return kind{t, cellsOf(arr)}
}

var (
	text       = kindOf(arrow.BinaryTypes.String, `""|"a"|"a key of more than eleven bytes"|"a key of more than eleven bytez"|"b"|"é"`)
	integers   = kindOf(arrow.PrimitiveTypes.Int64, "-3|0|1|2|500")
	stringView = kind{arrow.BinaryTypes.StringView, text.values}
	dictionary = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text.t}

	flatKinds = []kind{
		text, integers, stringView, {arrow.BinaryTypes.LargeString, text.values}, {dictionary, text.values},
		kindOf(arrow.BinaryTypes.Binary, `""|"AA=="|"AAA="|"/w=="`), kindOf(&arrow.FixedSizeBinaryType{ByteWidth: 3}, `"AAAA"|"AAAB"|"/wAA"`),
		kindOf(arrow.FixedWidthTypes.Boolean, "false|true"),
		kindOf(arrow.PrimitiveTypes.Int8, "-128|0|127"), kindOf(arrow.PrimitiveTypes.Int16, "-300|0|7"), kindOf(arrow.PrimitiveTypes.Int32, "-70000|0|1|2"),
		kindOf(arrow.PrimitiveTypes.Int64, "-9223372036854775808|9007199254740993|9223372036854775807"),
		kindOf(arrow.PrimitiveTypes.Uint8, "0|1|255"), kindOf(arrow.PrimitiveTypes.Uint16, "0|65535"), kindOf(arrow.PrimitiveTypes.Uint32, "0|5|4294967295"),
		kindOf(arrow.PrimitiveTypes.Uint64, "0|5|18446744073709551615"),
		kindOf(arrow.FixedWidthTypes.Float16, "-2|0|0.5"), kindOf(arrow.PrimitiveTypes.Float32, "-2.5|-1|0|8"), kindOf(arrow.PrimitiveTypes.Float64, "-1e300|-0.1|0|0.25"),
		kindOf(&arrow.Decimal64Type{Precision: 10, Scale: 2}, `"-1.25"|"0"|"3.5"`),
		kindOf(&arrow.Decimal128Type{Precision: 38, Scale: 1}, `"-12345678901234567890123.5"|"-1"|"0"|"12345678901234567890123.5"`),
		kindOf(&arrow.Decimal256Type{Precision: 60, Scale: 0}, `"-1"|"0"|"7"`),
		kindOf(arrow.FixedWidthTypes.Date32, `"1969-12-31"|"2024-02-29"`), kindOf(arrow.FixedWidthTypes.Time64us, `"00:00:00"|"23:59:59.5"`),
		kindOf(&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}, `"1960-01-01T00:00:00Z"|"2024-01-01T00:00:00.000000001Z"`),
		kindOf(arrow.FixedWidthTypes.Duration_ms, `"-5ms"|"90ms"`),
	}
	nestedKinds = []kind{
		kindOf(arrow.ListOf(stringView.t), `[]|["a",null]|["a key of more than eleven bytes"]`),
		kindOf(arrow.LargeListOf(arrow.ListOf(integers.t)), `[]|[[1,2],null,[]]`),
		kindOf(arrow.FixedSizeListOf(2, integers.t), `[1,2]|[null,3]`),
		kindOf(arrow.ListViewOf(integers.t), `[]|[1,2,3]|[4]`),
		kindOf(arrow.StructOf(arrow.Field{Name: "n", Type: integers.t, Nullable: true}, arrow.Field{Name: "s", Type: text.t, Nullable: true}), `{"n":1,"s":"x"}|{"n":null,"s":""}`),
		kindOf(arrow.MapOf(text.t, integers.t), `[]|[{"key":"a","value":1},{"key":"b","value":null}]`),
	}
	allKinds = slices.Concat(flatKinds, nestedKinds)
)

func oneOf[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func arrayOf(alloc memory.Allocator, t arrow.DataType, cells []string) arrow.Array {
	arr, _, err := array.FromJSON(alloc, t, strings.NewReader("["+strings.Join(cells, ",")+"]"))
	if err != nil {
		panic(fmt.Sprint(t, cells, err))
	}
	return arr
}

func cellsOf(arr arrow.Array) []string {
	cells := make([]string, arr.Len())
	for i := range cells {
		cell, err := json.Marshal(arr.GetOneForMarshal(i))
		if err != nil {
			panic(err)
		}
		cells[i] = string(cell)
	}
	return cells
}

// A table is cells as JSON.
type table struct {
	names []string
	kinds []kind
	rows  [][]string
}

func (t table) String() string {
	lines := []string{strings.Join(t.names, " ")}
	for _, row := range t.rows {
		lines = append(lines, strings.Join(row, " "))
	}
	return strings.Join(lines, "\n")
}

// randomTable has columns named by the letters of names. It is sometimes long
// enough for batches to be reduced.
func randomTable(random *rand.Rand, names string, kinds ...kind) table {
	t := table{names: strings.Split(names, ""), kinds: kinds}
	nullOneIn := oneOf(random, 2, 6, 1<<30)
	for range random.IntN(oneOf(random, 4, 40, 40, 600)) {
		row := make([]string, len(kinds))
		for i, k := range kinds {
			row[i] = oneOf(random, k.values...)
			if random.IntN(nullOneIn) == 0 {
				row[i] = null
			}
		}
		t.rows = append(t.rows, row)
	}
	return t
}

// reader gives the rows in batches of any size, each a slice with a dictionary of its own.
func (t table) reader(random *rand.Rand, alloc memory.Allocator) array.RecordReader {
	fields := make([]arrow.Field, len(t.names))
	for i, name := range t.names {
		fields[i] = arrow.Field{Name: name, Type: t.kinds[i].t, Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	var records []arrow.RecordBatch
	for rows := t.rows; len(rows) > 0; {
		n, before := min(len(rows), random.IntN(oneOf(random, 8, 1000))), random.IntN(10)
		cols := make([]arrow.Array, len(fields))
		for i, k := range t.kinds {
			cells := slices.Repeat([]string{oneOf(random, k.values...)}, before)
			for _, row := range rows[:n] {
				cells = append(cells, row[i])
			}
			whole := arrayOf(alloc, k.t, append(cells, k.values[0]))
			cols[i] = array.NewSlice(whole, int64(before), int64(before+n))
			whole.Release()
			defer cols[i].Release()
		}
		records, rows = append(records, array.NewRecordBatch(schema, cols, int64(n))), rows[n:]
		defer records[len(records)-1].Release()
	}
	reader, err := array.NewRecordReader(schema, records)
	if err != nil {
		panic(err)
	}
	return reader
}

// drain reads and releases a reader.
func drain(reader array.RecordReader) (table, error) {
	defer reader.Release()
	var t table
	for _, field := range reader.Schema().Fields() {
		t.names, t.kinds = append(t.names, field.Name), append(t.kinds, kind{t: field.Type})
	}
	for reader.Next() {
		record := reader.RecordBatch()
		rows := make([][]string, record.NumRows())
		for _, col := range record.Columns() {
			for i, cell := range cellsOf(col) {
				rows[i] = append(rows[i], cell)
			}
		}
		t.rows = append(t.rows, rows...)
	}
	return t, reader.Err()
}

// A trial runs operations under random settings, none of which may change a result.
type trial struct {
	*testing.T
	random *rand.Rand
	alloc  *memory.CheckedAllocator
}

func trials(t *testing.T, count uint64, body func(trial)) {
	for seed := range count {
		alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
		body(trial{t, rand.New(rand.NewPCG(seed, 0)), alloc})
		alloc.AssertSize(t, 0)
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func (t trial) context() context.Context {
	return flow.WithSettings(t.Context(), flow.Settings{
		Threads: oneOf(t.random, 1, 2, 5), MorselSize: oneOf(t.random, 32, 100, 0, 0), MemoryLimit: oneOf[int64](t.random, 64<<10, 0, 0), Allocator: t.alloc,
	})
}

func (t trial) run(in table, steps ...kernels.Options) (table, error) {
	ctx, reader := t.context(), in.reader(t.random, t.alloc)
	for _, options := range steps {
		next, err := kernels.Apply(ctx, reader, options)
		reader.Release()
		if err != nil {
			return table{}, err
		}
		reader = next
	}
	return drain(reader)
}

func (t trial) expect(in, want table, steps ...kernels.Options) table {
	t.Helper()
	got, err := t.run(in, steps...)
	if err != nil || got.String() != want.String() {
		t.Errorf("%+v of %v\n%s\ngave error %v and\n%s\nand not\n%s", steps, in.kinds, in, err, got, want)
	}
	return got
}

func (t trial) expectError(in table, want string, steps ...kernels.Options) {
	t.Helper()
	if got, err := t.run(in, steps...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%+v of\n%s\ngave error %v and\n%s\nand not an error with %q", steps, in, err, got, want)
	}
}

// tableOf reads rows such as "1 2 / 3 null", of which the first is names.
func tableOf(rows string, kinds ...kind) table {
	t := table{kinds: kinds}
	for row := range strings.SplitSeq(rows, " / ") {
		t.rows = append(t.rows, strings.Fields(row))
	}
	t.names, t.rows = t.rows[0], t.rows[1:]
	return t
}

func list(items ...string) []string { return items }
