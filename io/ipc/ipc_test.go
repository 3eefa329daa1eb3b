package ipc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dictionaryOf(t arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: t}
}

// batches returns two batches whose dictionaries differ, that of floats only just.
func batches() []arrow.RecordBatch {
	text := arrow.BinaryTypes.String
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "n", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: "s", Type: text, Nullable: true},
		{Name: "v", Type: arrow.BinaryTypes.StringView, Nullable: true},
		{Name: "d", Type: dictionaryOf(text), Nullable: true},
		{Name: "f", Type: dictionaryOf(arrow.PrimitiveTypes.Float64), Nullable: true},
		{Name: "l", Type: arrow.ListOf(dictionaryOf(text)), Nullable: true},
		{Name: "z", Type: arrow.ListOf(arrow.Null), Nullable: true},
	}, nil)
	var records []arrow.RecordBatch
	for _, rows := range []string{
		`[{"n":1,"s":"é","v":"longer than one view","d":"a","f":1,"l":["x",null]},{}]`,
		`[{"n":2,"s":"","v":"short","d":"b","f":1.0000001,"l":["y"],"z":[null]}]`,
	} {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		records = append(records, must(record, err))
	}
	return records
}

func rowsOf(records array.RecordReader) (rows []string, err error) {
	defer records.Release()
	for records.Next() {
		var batch []json.RawMessage
		if err := json.Unmarshal(must(records.RecordBatch().MarshalJSON()), &batch); err != nil {
			return nil, err
		}
		for _, row := range batch {
			rows = append(rows, string(row))
		}
	}
	return rows, records.Err()
}

func sample() array.RecordReader {
	records := batches()
	return must(array.NewRecordReader(records[0].Schema(), records))
}

func write(opts ipc.WriteOptions) []byte { return must(writeRecords(sample(), opts)) }

func writeRecords(records array.RecordReader, opts ipc.WriteOptions) ([]byte, error) {
	var out bytes.Buffer
	err := plan.Drain(context.Background(), records, plan.Output{Form: plan.Typed, Open: func(env *flow.Env, in plan.Schema) (flow.Sink, error) {
		return ipc.NewSink(env, in, &out, opts)
	}})
	return out.Bytes(), err
}

// foreign is a stream from arrow-go, with its nested dictionaries.
func foreign(opts ...arrowipc.Option) []byte {
	var out bytes.Buffer
	w, record := arrowipc.NewWriter(&out, opts...), batches()[0]
	err := errors.Join(w.Write(record), w.Write(record), w.Close())
	return must(out.Bytes(), err)
}

type file struct{ *bytes.Reader }

func (file) Close() error { return nil }

// read gives the rows of data to consume, which releases them.
func read(t testing.TB, data []byte, consume func(array.RecordReader) error) error {
	threads := 1
	if len(data) > 10_000 { // Thousands of small cases run faster on one.
		threads = 4
	}
	return readOn(t, threads, data, consume)
}

func readOn(t testing.TB, threads int, data []byte, consume func(array.RecordReader) error) error {
	alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer alloc.AssertSize(t, 0)
	ctx := flow.WithSettings(context.Background(), flow.Settings{Threads: threads, Allocator: alloc, MemoryLimit: 1 << 30})
	source, err := ipc.NewSource(ctx, ipc.Input{Name: "in.arrow", Open: func(bool) (io.ReadCloser, error) { return file{bytes.NewReader(data)}, nil }})
	if err != nil {
		return err
	}
	return consume(plan.NewReader(ctx, source, nil))
}

func count(t testing.TB, data []byte) (rows int64, err error) {
	err = read(t, data, func(records array.RecordReader) error {
		defer records.Release()
		for rows < 1<<16 && records.Next() {
			rows += records.RecordBatch().NumRows()
		}
		return records.Err()
	})
	if err != nil && !strings.HasPrefix(err.Error(), "in.arrow") {
		t.Fatalf("the error does not name the file: %v", err)
	}
	return rows, err
}

func TestRoundTrip(t *testing.T) {
	want := must(rowsOf(sample()))
	for _, stream := range []bool{false, true} {
		var got []string
		err := read(t, write(ipc.WriteOptions{Stream: stream}), func(records array.RecordReader) (err error) {
			got, err = rowsOf(records)
			return err
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("stream %v: got %v and %v, want %v", stream, got, err, want)
		}
	}
}

func inputs() [][]byte {
	deltas, _ := dictionaryStream(words(arrow.BinaryTypes.String, 13), []int{2, 13}, 2)
	return [][]byte{write(ipc.WriteOptions{}), foreign(), foreign(arrowipc.WithZstd()), deltas}
}

func TestDamageIsAnErrorOrLeavesTheRowCount(t *testing.T) {
	for i, data := range inputs() {
		want := must(count(t, data))
		for at := range data {
			var before, after runtime.MemStats
			damaged := slices.Clone(data)
			damaged[at] ^= []byte{0x01, 0x7f, 0xff}[(at+i)%3]
			runtime.ReadMemStats(&before)
			if rows, err := count(t, damaged); err == nil && rows != want {
				t.Errorf("input %d, byte %d: %d rows of %d", i, at, rows, want)
			}
			runtime.ReadMemStats(&after)
			if after.TotalAlloc-before.TotalAlloc > 64<<20 {
				t.Errorf("input %d, byte %d: allocated %d bytes", i, at, after.TotalAlloc-before.TotalAlloc)
			}
			if at%8 == 0 {
				if _, err := count(t, data[:at]); err == nil {
					t.Errorf("input %d: no error when cut at %d", i, at)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, data := range map[string][]byte{
		"raise --memory-limit": []byte(ipc.StreamMagic + "\x00\x00\x00\x09"), // a header of 144 MiB
		"more data follows":    append(foreign(), foreign()...),
		`column "s"`:           bytes.Replace(foreign(), []byte("é"), []byte("\xff\xff"), 1),
	} {
		if _, err := count(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNestingLimitIsTheSameBothWays(t *testing.T) {
	nested := func(depth int) array.RecordReader {
		dataType, value := arrow.PrimitiveTypes.Int8, "7"
		for range depth - 1 {
			dataType, value = arrow.ListOf(dataType), "["+value+"]"
		}
		schema := arrow.NewSchema([]arrow.Field{{Name: "deep", Type: dataType}}, nil)
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"deep":`+value+`}]`))
		return must(array.NewRecordReader(schema, []arrow.RecordBatch{must(record, err)}))
	}
	if rows, err := count(t, must(writeRecords(nested(64), ipc.WriteOptions{}))); rows != 1 || err != nil {
		t.Errorf("64 deep: got %d rows and %v", rows, err)
	}
	var schemaOnly bytes.Buffer
	must(0, arrowipc.NewWriter(&schemaOnly, arrowipc.WithSchema(nested(65).Schema())).Close())
	_, readErr := count(t, schemaOnly.Bytes())
	_, writeErr := writeRecords(nested(65), ipc.WriteOptions{})
	for _, err := range []error{readErr, writeErr} {
		if err == nil || !strings.Contains(err.Error(), `"deep" nests deeper than the limit of 64`) {
			t.Errorf("65 deep: got %v", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range inputs() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { _, _ = count(t, data) })
}

// dictionaryStream has a batch of rows rows for each of sizes, whose dictionary is
// the front of values of that size. It also returns the rows.
func dictionaryStream(values arrow.Array, sizes []int, rows int) (stream []byte, want []string) {
	var out bytes.Buffer
	dataType := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values.DataType()}
	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: dataType, Nullable: true}}, nil)
	w := arrowipc.NewWriter(&out, arrowipc.WithSchema(schema), arrowipc.WithDictionaryDeltas(true))
	var dictionary arrow.Array
	for batch, size := range sizes {
		if dictionary == nil || dictionary.Len() != size {
			dictionary = array.NewSlice(values, 0, int64(size))
		}
		indices := array.NewInt32Builder(memory.DefaultAllocator)
		for row := range rows {
			i := size - 1 - (row*(batch+1))%size
			indices.Append(int32(i))
			want = append(want, `{"k":`+string(must(json.Marshal(values.GetOneForMarshal(i))))+`}`)
		}
		must(0, w.Write(array.NewRecordBatch(schema, []arrow.Array{array.NewDictionaryArray(dataType, indices.NewArray(), dictionary)}, int64(rows))))
	}
	must(0, w.Close())
	return out.Bytes(), want
}

func words(t arrow.DataType, n int) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	for i := range n {
		if i == 11 {
			b.AppendNull()
		} else {
			must(0, b.AppendValueFromString(fmt.Sprint("word", i)))
		}
	}
	return b.NewArray()
}

// rewrite reads a stream and writes it as one again.
func rewrite(t *testing.T, threads int, stream []byte) (out []byte) {
	must(0, readOn(t, threads, stream, func(records array.RecordReader) (err error) {
		defer records.Release()
		out, err = writeRecords(records, ipc.WriteOptions{Stream: true})
		return err
	}))
	return out
}

func TestDictionariesThatGrowShrinkAndStay(t *testing.T) {
	for _, dataType := range []arrow.DataType{arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString} {
		stream, want := dictionaryStream(words(dataType, 9000), []int{3, 5, 5, 13, 20, 4, 4, 6000, 6000, 7000, 9000, 9000}, 20)
		if got, err := rowsOf(must(arrowipc.NewReader(bytes.NewReader(rewrite(t, 4, stream))))); err != nil || !slices.Equal(got, want) {
			t.Errorf("%v: got %v and %v, want %v", dataType, got, err, want)
		}
	}
}

func TestWorkOnALargeDictionaryIsLinear(t *testing.T) {
	const rows = 500
	for _, grows := range []bool{false, true} {
		allocated := func(batches int) uint64 {
			sizes := slices.Repeat([]int{batches * rows}, batches)
			for i := 0; grows && i < batches; i++ {
				sizes[i] = (i + 1) * rows
			}
			stream, _ := dictionaryStream(words(arrow.BinaryTypes.String, batches*rows), sizes, rows)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			rewrite(t, 1, stream) // With more threads, the batches that happen to wait count too.
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if few, many := allocated(20), allocated(200); many > 12*few {
			t.Errorf("growing %v: ten times the rows take %d bytes for %d", grows, many, few)
		}
	}
}

func TestInt128IsReadAsADecimalOrRefusedByName(t *testing.T) {
	for value, want := range map[decimal128.Num]string{
		decimal128.FromI64(-5):     `{"wide":"-5"}`,
		decimal128.New(1<<63-1, 0): `column "wide": a 128-bit integer has more than the 38 digits`,
	} {
		var stream bytes.Buffer
		b := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: 38, Scale: 1})
		b.Append(value)
		w := arrowipc.NewWriter(&stream)
		must(0, errors.Join(w.Write(array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "wide", Type: b.Type()}}, nil), []arrow.Array{b.NewArray()}, 1)), w.Close()))
		// The precision and scale of a Decimal lie where an Int has its width and sign.
		field := flatguard.Root(stream.Bytes()[8:]).Child(flatguard.MessageHeader).Children(1)[0]
		dataType := field.Child(3)
		field.MutateByteSlot(8, 2)
		dataType.MutateInt32Slot(4, 128)
		var got []string
		err := read(t, stream.Bytes(), func(records array.RecordReader) (err error) {
			got, err = rowsOf(records)
			return err
		})
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}
