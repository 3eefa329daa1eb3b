package cast

import (
	"errors"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func named(name string) arrow.DataType {
	t, err := ParseType(name)
	if err != nil {
		panic(err)
	}
	return t
}

func record(fields ...string) arrow.DataType {
	var parsed []arrow.Field
	for _, field := range fields {
		name, typeName, _ := strings.Cut(field, " ")
		parsed = append(parsed, arrow.Field{Name: name, Type: named(typeName), Nullable: true})
	}
	return arrow.StructOf(parsed...)
}

// outcome shows the rows of a cast, with "!" in place of the one that it refuses and those after.
func outcome(t *testing.T, v *vec.Vector, to arrow.DataType) string {
	t.Helper()
	converted, err := Exact(nil, v, to)
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		return strings.TrimSpace(outcome(t, v.Slice(nil, 0, cell.Row), to) + " !")
	} else if err != nil {
		t.Fatal(err)
	}
	arr := vec.ToArrow(memory.DefaultAllocator, nil, to, converted)
	if err := array.ValidateFull(arr); err != nil || !arrow.TypeEqual(converted.Type, to) {
		t.Fatalf("%s to %s gave %s: %v", v.Type, to, converted.Type, err)
	}
	var rows []string
	for row := range converted.Rows() {
		rows = append(rows, format.Value(converted, row))
	}
	return strings.Join(rows, " ")
}

func TestExact(t *testing.T) {
	i8, i64, f64, text := named("int8"), named("int64"), named("float64"), named("text")
	for _, c := range []struct {
		from, to   arrow.DataType
		rows, want string
	}{
		{i64, f64, `[1,null,"9007199254740992","1000000000000000000","9007199254740993"]`, `1 null 9007199254740992 1000000000000000000 !`},
		{i64, f64, `["1152921504606846976"]`, `!`},
		{i64, named("bool"), `[0,1,2]`, `false true !`},
		{named("bool"), named("decimal(30,20)"), `[true]`, `1.00000000000000000000`},
		{f64, i64, `[3,-0.0,3.5]`, `3 0 !`},
		{f64, i64, `["NaN"]`, `!`},
		{f64, named("decimal(5,2)"), `[0.1,999.99,1000]`, `0.10 999.99 !`},
		{f64, named("float32"), `[0.5,"NaN","-Inf",0.1]`, `0.5 NaN -Inf !`},
		{f64, named("float16"), `[65504,5.9604644775390625e-08,"NaN","Inf",65536]`, `65504 5.9604645e-08 NaN Inf !`},
		{named("decimal(18,2)"), f64, `["0.10","1234567890123456.78"]`, `0.1 !`},
		{named("date"), named("timestamp[ns]"), `["2024-01-31","2300-01-01"]`, `2024-01-31T00:00:00 !`},
		{named("timestamp[ms]"), named("date"), `[-86400000,1]`, `1969-12-31 !`},
		{named("timestamp[ms]"), named("date64"), `[86400000,1]`, `1970-01-02 !`},
		{named("timestamp[ms,UTC]"), named("timestamp[s,Asia/Tokyo]"), `[0,1]`, `1970-01-01T09:00:00+09:00 !`},
		{named("timestamp[s]"), named("timestamp[s,UTC]"), `[0]`, `1970-01-01T00:00:00Z`},
		{named("timestamp[s]"), named("timestamp[s,Asia/Tokyo]"), `[null,0]`, `null !`},
		{named("time[us]"), named("time[s]"), `[1000000,1]`, `00:00:01 !`},
		{named("duration[s]"), named("duration[ns]"), `[1,10000000000]`, `PT1S !`},
		{named("binary"), text, `["YQ==",null,"/w=="]`, `a null !`},
		{text, named("binary(2)"), `["ab",null,"c"]`, `ab null !`},
		{named("binary(1)"), named("text_view"), `["YQ==",null]`, `a null`},
		{text, i64, `[null,"1"]`, `null !`},
		{arrow.Null, arrow.ListOf(i8), `[null]`, `null`},
		{i8, arrow.Null, `[null,1]`, `null !`},
		{arrow.ListOf(f64), named("large_text"), `[[1],null]`, `[1] null`},
		{extensions.NewUUIDType(), text, `["01ab0000-0000-0000-0000-0000000000ff"]`, `01ab0000-0000-0000-0000-0000000000ff`},
		{extensions.NewBool8Type(), named("bool"), `[true,false]`, `true false`},
		{arrow.ListOf(i64), arrow.LargeListViewOf(i8), `[[1,null],null,[],[2,300]]`, `[1,null] null [] !`},
		{arrow.ListViewOf(i8), arrow.FixedSizeListOfNonNullable(2, i64), `[[1,2],null,[3]]`, `[1,2] null !`},
		{arrow.FixedSizeListOf(1, i8), arrow.LargeListOfNonNullable(i8), `[[1],null,[null]]`, `[1] null !`},
		{arrow.MapOf(text, i64), arrow.MapOf(text, i8), `[[{"key":"a","value":1}],null,[{"key":"b","value":200}]]`, `{"a":1} null !`},
		{record("a int", "b text"), record("b large_text", "a int8"), `[{"a":1,"b":"x"},null,{"a":200}]`, `{"b":"x","a":1} null !`},
		{record("a int"), record("b int"), `[{"a":1}]`, `!`},
	} {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, c.from, strings.NewReader(c.rows))
		if err != nil {
			t.Fatal(c.from, err)
		}
		if got := outcome(t, vec.FromArrow(nil, arr), c.to); got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
}

func TestOnlyRowsCount(t *testing.T) {
	v := vec.Of(named("int64"), []int64{1, 1 << 60, 1 << 60}, []bool{false, true, false})
	if got := outcome(t, v.Take(nil, []int32{0, 1, -1, 0}, true), named("int8")); got != "1 null null 1" {
		t.Errorf("unused value and junk under a null: %s", got)
	}
	if got := outcome(t, v.Take(nil, []int32{0, 0, 0, 2}, false), named("int8")); got != "1 1 1 !" {
		t.Errorf("used value: %s", got)
	}
}

func TestCommon(t *testing.T) {
	for names, want := range map[string]string{
		"null":                                  "null",
		"null int8":                             "int8",
		"uint8 int8":                            "int16",
		"uint8 uint32":                          "uint32",
		"uint64 int8":                           "decimal(20,0)",
		"int16 float32":                         "float32",
		"int32 float32":                         "float64",
		"decimal(5,2) float32":                  "float64",
		"int64 decimal(5,2)":                    "decimal(21,2)",
		"decimal(38,0) decimal(5,2)":            "decimal(40,2)",
		"decimal(76,0) decimal(5,2)":            "",
		"bool int8":                             "",
		"text int8":                             "",
		"text_view large_text":                  "text",
		"text binary(2)":                        "binary",
		"date timestamp[ms] timestamp[s]":       "timestamp[ms]",
		"timestamp[s,+01:00] timestamp[us,UTC]": "timestamp[us,UTC]",
		"timestamp[s] timestamp[s,UTC]":         "",
		"time[ns] time[s]":                      "time[ns]",
		"time duration":                         "",
	} {
		var types []arrow.DataType
		for name := range strings.FieldsSeq(names) {
			types = append(types, named(name))
		}
		checkCommon(t, want, types...)
	}
	checkCommon(t, "list<int16>", arrow.LargeListOf(named("int8")), arrow.FixedSizeListOf(2, named("uint8")), arrow.ListOf(arrow.Null))
	checkCommon(t, "struct<a: int64, b: text>", record("a int8", "b text"), record("b text", "a int"))
	checkCommon(t, "map<text, int64>", arrow.MapOf(named("text"), named("int8")), arrow.MapOf(named("text"), named("int")))
	checkCommon(t, "", record("a int"), record("a int", "b int"))
}

func checkCommon(t *testing.T, want string, types ...arrow.DataType) {
	t.Helper()
	common, ok := Common(types...)
	if ok != (want != "") || ok && TypeName(common) != want {
		t.Fatalf("%s: got %v, want %q", types, common, want)
	}
	for _, from := range types {
		if ok && !Possible(from, common) {
			t.Errorf("no cast from %s to %s", from, common)
		}
	}
}

func TestParseType(t *testing.T) {
	for name, want := range map[string]string{
		" String": "text", "DOUBLE": "float64", "numeric(10)": "decimal(10,0)", "decimal128(9, 2)": "decimal(9,2)",
		"timestamp": "timestamp[us]", "timestamptz": "timestamp[us,UTC]", "timestamp(ms, tz=utc)": "timestamp[ms,UTC]",
	} {
		if got := TypeName(named(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{"", "int(3)", "decimal", "decimal(77,0)", "decimal(2,3)", "decimal32(10,0)", "time[us,UTC]", "timestamp[h]", "timestamp[s,No/Where]", "binary(0)"} {
		_, err := ParseType(name)
		if _, ok := errors.AsType[*fault.Usage](err); !ok {
			t.Errorf("%q: got %v, want a usage error", name, err)
		}
	}
}

func FuzzTypeNames(f *testing.F) {
	for _, plain := range plainTypes {
		f.Add(TypeName(plain.t))
	}
	for _, name := range []string{"decimal64(9,-2)", "decimal256(9,2)", "decimal(50,2)", "time[ms]", "duration[ns]", "timestamp[ns,+01:00]", "binary(16)"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if parsed, err := ParseType(name); err == nil && !arrow.TypeEqual(parsed, named(TypeName(parsed))) {
			t.Errorf("%q is %s, and its name %q is not", name, parsed, TypeName(parsed))
		}
	})
}
