package format

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func one[T any](t arrow.DataType, value T) *vec.Vector { return vec.Of(t, []T{value}, nil) }

func binary(value string) *vec.Vector { return vec.Strings(value).WithType(arrow.BinaryTypes.Binary) }

func TestValues(t *testing.T) {
	fixed, f64 := arrow.FixedWidthTypes, arrow.PrimitiveTypes.Float64
	zoned := func(zone string) arrow.DataType { return &arrow.TimestampType{Unit: arrow.Second, TimeZone: zone} }
	for want, v := range map[string]*vec.Vector{
		"true":    one(fixed.Boolean, true),
		"false":   one(extensions.NewBool8Type(), int8(0)),
		"null":    one(arrow.Null, byte(0)),
		"3":       one(f64, 3.0),
		"-0":      one(f64, math.Copysign(0, -1)),
		"NaN":     one(f64, -math.NaN()),
		"Inf":     one(f64, math.Inf(1)),
		"-Inf":    one(fixed.Float16, uint16(0xfc00)),
		"1e+21":   one(f64, 1e21),
		"-1.5":    one(fixed.Float16, uint16(0xbe00)),
		"-12e-80": one(&arrow.Decimal64Type{Precision: 5, Scale: 80}, int64(-12)),
		"12e80":   one(&arrow.Decimal64Type{Precision: 5, Scale: -80}, int64(12)),

		"5.9604645e-08":                 one(fixed.Float16, uint16(1)),
		"-0001-12-31":                   one(fixed.Date32, int32(-719529)),
		"+10000-01-01":                  one(fixed.Date32, int32(2932897)),
		"1969-12-31":                    one(fixed.Date64, int64(-86400000)),
		"1970-01-01T00:00:00.001":       one(fixed.Date64, int64(1)),
		"1970-01-01T00:00:00":           one(zoned(""), int64(0)),
		"1970-01-01T00:00:01Z":          one(zoned("No/Where"), int64(1)),
		"1969-12-31T20:30:00-03:30":     one(zoned("-03:30"), int64(0)),
		"+292277026596-12-04T15:30:07Z": one(zoned("+01:00"), int64(math.MaxInt64)),
		"-292277022657-01-27T08:29:52Z": one(zoned("UTC"), int64(math.MinInt64)),
		"23:59:59.999999999":            one(fixed.Time64ns, int64(86400e9-1)),
		"-100:00:00.5":                  one(fixed.Time32ms, int32(-360000500)),
		"PT0S":                          one(fixed.Duration_s, int64(0)),
		"PT25H1M":                       one(fixed.Duration_s, int64(25*3600+60)),
		"PT-0.001S":                     one(fixed.Duration_ms, int64(-1)),
		"PT-2562047788015215H-30M-8S":   one(fixed.Duration_s, int64(math.MinInt64)),
		"P14M":                          one(fixed.MonthInterval, int32(14)),
		"P-2DT1.5S":                     one(fixed.DayTimeInterval, arrow.DayTimeInterval{Days: -2, Milliseconds: 1500}),
		"P1M2DT0.000000003S":            one(fixed.MonthDayNanoInterval, arrow.MonthDayNanoInterval{Months: 1, Days: 2, Nanoseconds: 3}),
		"né":                            binary("né"),
		`\xff00`:                        binary("\xff\x00"),
		`\x5c78`:                        binary(`\x`),
		"ab":                            one(&arrow.FixedSizeBinaryType{ByteWidth: 2}, [2]byte{'a', 'b'}),

		"01ab0000-0000-0000-0000-0000000000ff": one(extensions.NewUUIDType(), [16]byte{1, 0xab, 15: 0xff}),
	} {
		if got := Value(v, 0); got != want {
			t.Errorf("%s: got %s, want %s", v.Type, got, want)
		}
	}
}

func lines(v *vec.Vector) string {
	text := Text(nil, v)
	var rows []string
	for row := range text.Rows() {
		rows = append(rows, Value(text, row))
	}
	return strings.Join(rows, " ")
}

func TestIndexAndNulls(t *testing.T) {
	v := vec.Of(arrow.PrimitiveTypes.Int8, []int8{1, 2, -3}, []bool{false, true, false})
	repeated := v.Take(nil, []int32{2, -1, 1, 2, 0}, true)
	if got := lines(repeated); got != "-3 null null -3 1" || Text(nil, repeated).Size != v.Size {
		t.Errorf("repeated: %s", got)
	}
	if got := lines(v.Take(nil, []int32{2}, false)); got != "-3" {
		t.Errorf("selected: %s", got)
	}
	if got := lines(vec.Nulls(nil, arrow.ListOf(v.Type), 2)); got != "null null" {
		t.Errorf("no values: %s", got)
	}
}

func TestNested(t *testing.T) {
	i64, text := arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String
	record := arrow.StructOf(
		arrow.Field{Name: `a"`, Type: arrow.ListOf(arrow.PrimitiveTypes.Float64), Nullable: true},
		arrow.Field{Name: "d", Type: arrow.FixedWidthTypes.Date32, Nullable: true})
	members := []arrow.Field{{Name: "i", Type: i64, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	// The first row of each is sliced off.
	for _, c := range []struct {
		t          arrow.DataType
		rows, want string
	}{
		{arrow.ListOf(i64), `[[7],["9007199254740993",null],null,[]]`, `[9007199254740993,null] null []`},
		{arrow.LargeListViewOf(text), `[["x"],["\"\\\n\u0001é",""]]`, `["\"\\\n\u0001é",""]`},
		{arrow.FixedSizeListOf(2, arrow.FixedWidthTypes.Boolean), `[[true,true],null,[true,false]]`, `null [true,false]`},
		{arrow.ListOf(&arrow.Decimal128Type{Precision: 38, Scale: 2}), `[[],["1234567890123456789012.70"]]`, `[1234567890123456789012.70]`},
		{arrow.ListOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}), `[["a"],["b",null,"a"]]`, `["b",null,"a"]`},
		{arrow.ListOf(arrow.Null), `[[],[null]]`, `[null]`},
		{record, `[null,{"a\"":[1,"NaN","-Inf"],"d":"2024-01-31"},{}]`, `{"a\"":[1,"NaN","-Inf"],"d":"2024-01-31"} {"a\"":null,"d":null}`},
		{arrow.MapOf(i64, text), `[[{"key":0,"value":"z"}],[{"key":1,"value":"a"},{"key":2,"value":null}],[]]`, `{"1":"a","2":null} {}`},
		{arrow.ListOf(arrow.DenseUnionOf(members, []int8{0, 1})), `[[[0,9]],[[1,"a"],[0,5]]]`, `["a",5]`},
		{arrow.ListOf(arrow.SparseUnionOf(members, []int8{0, 1})), `[[[0,9]],[[1,"a"],[0,5]]]`, `["a",5]`},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, i64), `[1,1,2,2,null]`, `1 2 2 null`},
	} {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, c.t, strings.NewReader(c.rows))
		if err != nil {
			t.Fatal(c.t, err)
		}
		got := lines(vec.FromArrow(nil, array.NewSlice(arr, 1, int64(arr.Len()))))
		if got != c.want || !json.Valid([]byte("["+strings.ReplaceAll(got, " ", ",")+"]")) {
			t.Errorf("%s: got %s, want %s", c.t, got, c.want)
		}
	}
}
