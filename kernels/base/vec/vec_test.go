package vec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

var (
	text, integer = arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	members       = []arrow.Field{{Name: "n", Type: integer, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	dense, sparse = arrow.DenseUnionOf(members, []int8{5, 2}), arrow.SparseUnionOf(members, []int8{5, 2})
)

func dictionaryOf(t arrow.DataType) *arrow.DictionaryType {
	return &arrow.DictionaryType{IndexType: integer, ValueType: t}
}

// samples have five rows each, of which the second alone is null.
func samples(t *testing.T) (arrays []arrow.Array) {
	const texts, numbers = `["a", null, "", "more than twelve bytes", "a"]`, `[1, null, 3, 3, 5]`
	const lists, unions = `[["a"], null, [], ["b", null], ["c"]]`, `[[5, 1], [2, null], [2, "x"], [5, 7], [2, "y"]]`
	for _, sample := range []struct {
		arrow.DataType
		json string
	}{
		{text, texts}, {arrow.BinaryTypes.LargeString, texts}, {arrow.BinaryTypes.StringView, texts},
		{dictionaryOf(text), texts}, {arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, text), texts},
		{integer, numbers}, {arrow.PrimitiveTypes.Float64, numbers}, {&arrow.Decimal256Type{Precision: 40}, numbers},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int64, integer), numbers},
		{arrow.FixedWidthTypes.Boolean, `[true, null, false, true, true]`},
		{arrow.ListOf(text), lists}, {arrow.LargeListOf(dictionaryOf(text)), lists}, {arrow.ListViewOf(text), lists},
		{extensions.NewOpaqueType(arrow.ListOf(text), "tags", "test"), lists},
		{arrow.FixedSizeListOf(2, integer), `[[1, 2], null, [3, null], [5, 6], [7, 8]]`},
		{arrow.StructOf(members...), `[{"n": 1}, null, {"s": "x"}, {}, {"n": 2, "s": ""}]`},
		{arrow.MapOf(text, integer), `[[{"key": "a", "value": 1}], null, [], [{"key": "b", "value": null}], []]`},
		{dense, unions}, {sparse, unions},
		{arrow.ListOf(dense), `[[[5, 1], [2, "x"]], null, [], [[2, null]], [[2, "y"]]]`},
		{arrow.StructOf(arrow.Field{Name: "u", Type: sparse}), `[{"u": [5, 1]}, null, {"u": [2, "x"]}, {"u": [5, 2]}, {"u": [2, ""]}]`},
	} {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, sample.DataType, strings.NewReader(sample.json))
		if err != nil {
			t.Fatal(sample.DataType, err)
		}
		arrays = append(arrays, arr)
	}
	return arrays
}

// checkRows exports v as the type of source, and compares it with rows of that.
func checkRows(t *testing.T, v *Vector, source arrow.Array, rows []int32) {
	t.Helper()
	alloc := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer alloc.AssertSize(t, 0)
	got := ToArrow(alloc, nil, source.DataType(), v)
	defer got.Release()
	if err := array.ValidateFull(got); err != nil || got.Len() != len(rows) {
		t.Fatalf("%v: %d rows for %d, error %v", source.DataType(), got.Len(), len(rows), err)
	}
	for i, row := range rows {
		want := any(nil)
		if row >= 0 {
			want = source.GetOneForMarshal(int(row))
		}
		if value := got.GetOneForMarshal(i); fmt.Sprint(value) != fmt.Sprint(want) || (v.At(i) < 0) != (want == nil) {
			t.Fatalf("%v, row %d: got %s at %d, want %s", source.DataType(), row, value, v.At(i), want)
		}
	}
}

func TestEveryTypeIsTakenSlicedAndJoined(t *testing.T) {
	for _, arr := range samples(t) {
		v, rows := FromArrow(nil, arr), []int32{4, 4, -1, 1, 3, 0, 2}
		checkRows(t, v, arr, []int32{0, 1, 2, 3, 4})
		checkRows(t, v.Take(nil, rows, true), arr, rows)
		checkRows(t, v.Take(nil, rows, true).Clone(nil).Slice(nil, 1, 5), arr, rows[1:5])
		checkRows(t, TakeArrow(nil, arr, []int32{4, -1, 3}), arr, []int32{4, -1, 3})
		checkRows(t, v.Slice(nil, 2, 2), arr, nil)
		all, err := Concat(nil, FromArrow(nil, array.NewSlice(arr, 3, 5)), Nulls(nil, arr.DataType(), 1), v.Slice(nil, 0, 3))
		if err != nil {
			t.Fatal(arr.DataType(), err)
		}
		checkRows(t, all, arr, []int32{3, 4, -1, 0, 1, 2})
	}
}

// emptied returns an array of no rows with buffer in the place of every buffer.
func emptied(data arrow.ArrayData, buffer *memory.Buffer) *array.Data {
	buffers, children := slices.Repeat([]*memory.Buffer{buffer}, len(data.Buffers())), slices.Clone(data.Children())
	if len(buffers) > 0 {
		buffers[0] = nil
	}
	for i, child := range children {
		children[i] = emptied(child, buffer)
	}
	empty := array.NewData(data.DataType(), 0, buffers, children, 0, 0)
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		empty.SetDictionary(emptied(dictionary, buffer))
	}
	return empty
}

func TestEmptyChildrenNeedNoBuffers(t *testing.T) {
	for _, arr := range samples(t) {
		for _, buffer := range []*memory.Buffer{nil, memory.NewBufferBytes(nil)} {
			offsets := []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, 12))}
			lists := array.MakeFromData(array.NewData(arrow.ListOf(arr.DataType()), 2, offsets, []arrow.ArrayData{emptied(arr.Data(), buffer)}, 0, 0))
			checkRows(t, FromArrow(nil, lists), lists, []int32{0, 1})
			checkRows(t, TakeArrow(nil, childOf(lists, 0), []int32{-1}), arr, []int32{-1})
		}
	}
}

func TestLargeDictionaryCostsOnlyTheRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples(t) {
		if sample.DataType() != ValueType(sample.DataType()) {
			continue
		}
		const size, rows = 20000, 100
		repeated, codes, null := make([]int32, size), make([]int32, rows), make([]bool, rows)
		for i := range repeated {
			repeated[i] = random.Int32N(5)
		}
		for row := range codes {
			codes[row], null[row] = random.Int32N(50)*400, row%9 == 0
		}
		values := ToArrow(memory.DefaultAllocator, nil, sample.DataType(), TakeArrow(nil, sample, repeated))
		dataType := dictionaryOf(sample.DataType())
		arr := array.NewDictionaryArray(dataType, ToArrow(memory.DefaultAllocator, nil, integer, Of(integer, codes, null)), values)
		v := FromArrow(nil, arr)
		if v.Size > 50 {
			t.Errorf("%v: %d values for 50 in use", dataType, v.Size)
		}
		checkRows(t, v.Slice(nil, 5, 60), arr, Sequence(nil, 5, 60))
		checkRows(t, TakeArrow(nil, arr, Sequence(nil, 0, rows)), arr, Sequence(nil, 0, rows))
		if ToArrow(memory.DefaultAllocator, nil, dataType, v).Data().Dictionary() != values.Data() {
			t.Errorf("%v: the dictionary was not passed on", dataType)
		}
	}
}

func TestChangedValuesDoNotGetTheirOldDictionary(t *testing.T) {
	values := ToArrow(memory.DefaultAllocator, nil, text, Strings(slices.Repeat([]string{"old"}, 5000)...))
	v := FromArrow(nil, array.NewDictionaryArray(dictionaryOf(text), ToArrow(memory.DefaultAllocator, nil, integer, Of(integer, []int32{7}, nil)), values))
	v.Ends = []int32{v.Starts[0] + 2}
	if got := ToArrow(memory.DefaultAllocator, nil, dictionaryOf(text), v).ValueStr(0); got != "ol" {
		t.Errorf("got %q", got)
	}
}

func TestWhatOutgrowsItsTypeIsRefused(t *testing.T) {
	huge := &Vector{Type: text, Size: 2, Starts: []int32{0, 0}, Ends: []int32{1 << 30, 1 << 30}}
	many := Of(integer, Sequence(nil, 0, 129), nil)
	for name, work := range map[string]func(){
		"text":  func() { ToArrow(memory.DefaultAllocator, nil, text, huge) },
		"views": func() { ToArrow(memory.DefaultAllocator, nil, arrow.BinaryTypes.StringView, huge) },
		"clone": func() { huge.Clone(nil) },
		"items": func() { Nulls(nil, arrow.FixedSizeListOf(1<<30, integer), 2).Flat(nil) },
		"indices": func() {
			ToArrow(memory.DefaultAllocator, nil, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: integer}, many)
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				switch cause := recover().(type) {
				case TooLarge, Unsupported:
				default:
					t.Errorf("got %v", cause)
				}
			}()
			work()
		})
	}
}

func TestBitsAndFlags(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := range 70 {
		flags, bitmap := mem.Make[bool](nil, n), make([]byte, (n+7)/8)
		var set []int32
		for i := range flags {
			flags[i] = random.IntN(2) == 0
			if flags[i] {
				set = append(set, int32(i))
			}
		}
		offset := random.IntN(n + 1)
		unpacked := make([]bool, n-offset)
		PackBits(bitmap, flags, n%2 == 0)
		UnpackBits(unpacked, bitmap, offset, n%2 == 0)
		if !slices.Equal(unpacked, flags[offset:]) || !slices.Equal(Where(nil, flags, true), set) || Count(flags) != len(set) {
			t.Fatalf("%d flags from %d", n, offset)
		}
	}
}
