package json_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/basetest"
)

func writeColumns(t *testing.T, names []string, columns ...arrow.Array) (string, error) {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: names[i], Type: column.DataType(), Nullable: true}
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
	in, err := array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
	must(t, err)
	var out strings.Builder
	err = table.WriteTo(t.Context(), in, &out, table.WriteOptions{Format: "jsonl"})
	return out.String(), err
}

func TestEveryTypeIsWritten(t *testing.T) {
	defer basetest.UseVectors(basetest.UseVectors(true))
	text, small := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int8
	jsonText, err := extensions.NewJSONType(text)
	must(t, err)
	members := []arrow.Field{{Name: "n", Type: small, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	for i, c := range []struct {
		arrow.DataType
		// in has values as arrow-go reads them, and want as they are written, if that differs.
		in, want string
	}{
		{arrow.Null, `null | null`, ""},
		{arrow.FixedWidthTypes.Boolean, `true | null | false`, ""},
		{small, `-128 | null`, ""},
		{arrow.PrimitiveTypes.Uint64, `"18446744073709551615"`, `18446744073709551615`},
		{arrow.FixedWidthTypes.Float16, `0.5`, ""},
		{arrow.PrimitiveTypes.Float64, `1e+21 | "NaN" | null | "-Inf" | 0.1`, ""},
		{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `"-12.50"`, `-12.50`},
		{text, `"" | null | "é\"\\\n\u0001" | "` + strings.Repeat("long", 30) + `"`, ""},
		{arrow.BinaryTypes.StringView, `"longer than a view" | null`, ""},
		{arrow.BinaryTypes.LargeBinary, `"/wA=" | "YQ=="`, `"\\xff00" | "a"`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `"Ig==" | null`, `"\"" | null`},
		{arrow.FixedWidthTypes.Date32, `"2024-01-31" | null`, ""},
		{arrow.FixedWidthTypes.Time64us, `"09:30:00.25"`, ""},
		{&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "+01:00"}, `"2024-01-31T09:30:00.000000001+01:00"`, ""},
		{arrow.FixedWidthTypes.Duration_s, `5400`, `"PT1H30M"`},
		{arrow.FixedWidthTypes.MonthInterval, `{"months":1}`, `"P1M"`},
		{extensions.NewUUIDType(), `"00112233-4455-6677-8899-aabbccddeeff"`, ""},
		{jsonText, `"{\"a\":\n[1]}" | "not JSON" | null`, `{"a":[1]} | "not JSON" | null`},
		{&arrow.DictionaryType{IndexType: small, ValueType: text}, `"a\t" | null | "a\t" | "a\t"`, ""},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text), `"a" | "a" | "b"`, ""},
		{arrow.LargeListOf(text), `["a",null] | [] | null`, ""},
		{arrow.ListViewOf(arrow.ListOf(small)), `[[1],[],null] | null`, ""},
		{arrow.FixedSizeListOf(2, small), `null | [1,2]`, ""},
		{arrow.StructOf(members...), `{"n":1,"s":null} | null`, ""},
		{arrow.StructOf(), `{} | null`, ""},
		{arrow.MapOf(small, text), `[{"key":1,"value":"a"},{"key":2,"value":null}] | []`, `{"1":"a","2":null} | {}`},
		{arrow.DenseUnionOf(members, []arrow.UnionTypeCode{0, 1}), `[0,1] | [1,"1"] | [1,null]`, `1 | "1" | null`},
		{arrow.SparseUnionOf(members, []arrow.UnionTypeCode{0, 1}), `[1,"a"] | [0,2]`, `"a" | 2`},
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, c.DataType, strings.NewReader("["+strings.ReplaceAll(c.in, "|", ",")+"]"))
		must(t, err)
		wrapped, err := array.NewStructArray([]arrow.Array{column}, []string{`"`})
		must(t, err)
		want := ""
		if c.want == "" {
			c.want = c.in
		}
		for value := range strings.SplitSeq(c.want, " | ") {
			want += `{"v":` + value + `,"in":{"\"":` + value + "}}\n"
		}
		for _, vectors := range []bool{false, true} {
			basetest.UseVectors(vectors)
			if got, err := writeColumns(t, []string{"v", "in"}, column, wrapped); got != want {
				t.Errorf("case %d, %s: got %v and\n%swant\n%s", i, c.DataType, err, got, want)
			}
		}
	}
}

func TestARepeatedNameIsRefused(t *testing.T) {
	if _, err := writeColumns(t, []string{"a", "a"}, array.NewNull(1), array.NewNull(1)); err == nil || !strings.Contains(err.Error(), `two columns have the name "a"`) {
		t.Errorf("got the error %v", err)
	}
}
