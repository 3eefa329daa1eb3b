package meaning_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	integer    = arrow.PrimitiveTypes.Int64
	text       = arrow.BinaryTypes.String
	dictionary = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: text, Ordered: true}
)

func metadata(pairs ...string) arrow.Metadata {
	var keys, values []string
	for i := 0; i < len(pairs); i += 2 {
		keys, values = append(keys, pairs[i]), append(values, pairs[i+1])
	}
	return arrow.NewMetadata(keys, values)
}

func field(name string, t arrow.DataType, pairs ...string) arrow.Field {
	return arrow.Field{Name: name, Type: t, Metadata: metadata(pairs...)}
}

func expect(t *testing.T, what string, schema *arrow.Schema, key string, has, lacks []string) {
	t.Helper()
	got, _ := schema.Metadata().GetValue(key)
	for _, part := range has {
		if !strings.Contains(got, part) {
			t.Errorf("%s: %s is missing from %s", what, part, got)
		}
	}
	for _, part := range lacks {
		if strings.Contains(got, part) {
			t.Errorf("%s: %s is left in %s", what, part, got)
		}
	}
	if strings.Contains(schema.String(), "swivel:") {
		t.Errorf("%s: a key of our own is left in %s", what, schema)
	}
}

func TestPandasIsDescribedAnew(t *testing.T) {
	fields := []arrow.Field{field("big", integer), field("n", integer), field("__index_level_0__", integer)}
	rest, named := meaning.Spread(fields, metadata("pandas", `{"index_columns": ["__index_level_0__"], "attributes": {"unit": "kg"}, "columns": [
		{"name": "big", "field_name": "big", "pandas_type": "int64", "numpy_type": "Int64"},
		{"name": "n", "field_name": "n", "pandas_type": "int64", "numpy_type": "int64"},
		{"name": null, "field_name": "__index_level_0__", "pandas_type": "int64", "numpy_type": "int64"}]}`))
	if named != nil || !meaning.IsRowLabel(fields[2]) || meaning.IsRowLabel(fields[1]) {
		t.Fatalf("got %v and %v", named, fields)
	}
	expect(t, "the same columns", meaning.Gather(fields, rest, true), "pandas", []string{`"kg"`, `"name":"n"`, `"index_columns":["__index_level_0__"]`}, nil)
	fields[0].Name = "renamed"
	expect(t, "others", meaning.Gather(fields[:2], arrow.Metadata{}, false), "pandas", []string{`"name":"renamed","numpy_type":"Int64"`, `"index_columns":[]`}, []string{`"name":"n"`, "big"})
	fields[0].Type = text
	expect(t, "another type", meaning.Gather(fields[:2], arrow.Metadata{}, false), "pandas", nil, []string{"Int64"})
}

func TestOnlyANamedRangeIsAColumn(t *testing.T) {
	for name, want := range map[string]string{`"id"`: "&{id 10 1 -4} 3", `null`: "", `"n"`: ""} {
		fields := []arrow.Field{field("n", integer)}
		rest, index := meaning.Spread(fields, metadata("pandas", `{"index_columns": [{"kind": "range", "name": `+name+`, "start": 10, "stop": 1, "step": -4}], "columns": [{"name": "n", "numpy_type": "Int64"}]}`))
		got := ""
		if index != nil {
			got = fmt.Sprint(index, index.Len())
		}
		if got != want {
			t.Errorf("%s gave %q", name, got)
		}
		expect(t, name, meaning.Gather(fields, rest, false), "pandas", []string{"Int64"}, []string{"range"})
	}
}

func geometry(entry string) arrow.Field {
	fields := []arrow.Field{field("g", arrow.BinaryTypes.Binary)}
	meaning.Spread(fields, metadata("geo", `{"version": "1.1.0", "primary_column": "g", "columns": {"g": {"encoding": "WKB"`+entry+`}}}`))
	return fields[0]
}

func TestGeoFollowsItsColumn(t *testing.T) {
	g := geometry(`, "bbox": [0, 0, 1, 1], "geometry_types": ["Point", "Polygon"], "covering": {"bbox": {"xmin": ["box", "xmin"]}}`)
	box := field("box", arrow.StructOf(field("xmin", integer)))
	expect(t, "a copy", meaning.Gather([]arrow.Field{g, box}, arrow.Metadata{}, true), "geo", []string{"[0,0,1,1]", "Polygon", "covering"}, nil)
	g.Name = "place"
	expect(t, "some rows", meaning.Gather([]arrow.Field{g}, arrow.Metadata{}, false), "geo", []string{`"primary_column":"place"`, `"geometry_types":[]`}, []string{"bbox", "covering"})
	expect(t, "no geometry", meaning.Gather([]arrow.Field{box}, arrow.Metadata{}, false), "geo", nil, []string{"version"})
}

func TestMerge(t *testing.T) {
	period := func(unit string) arrow.Field {
		return field("p", integer, "ARROW:extension:name", "pandas.period", "ARROW:extension:metadata", unit)
	}
	enum := func(list string) arrow.Field { return field("e", dictionary, "_PL_ENUM_VALUES2", list) }
	list := func(f arrow.Field) arrow.Field { return field("l", arrow.ListOfField(f)) }
	for name, c := range map[string]struct {
		a, b arrow.Field
		want string
	}{
		"equal periods":     {period("M"), period("M"), `int64 [ARROW:extension:name ARROW:extension:metadata] []`},
		"other periods":     {period("M"), period("D"), "clash"},
		"nested periods":    {list(period("M")), list(period("D")), "clash"},
		"a period and not":  {field("p", integer), period("D"), "clash"},
		"other systems":     {geometry(""), geometry(`, "crs": {"id": {"authority": "EPSG", "code": 3857}}`), "clash"},
		"one system":        {geometry(""), geometry(`, "crs": {"id": {"authority": "EPSG", "code": 4326}}`), "binary [] []"},
		"an unknown system": {geometry(""), geometry(`, "crs": null`), "clash"},
		"JSON and text":     {field("j", text, "PARQUET:logical_type", "json"), field("j", text), "utf8 [] []"},
		"other remarks":     {field("n", integer, "unit", "kg", "by", "x"), field("n", integer, "unit", "lb", "by", "x"), "int64 [by] []"},
		"a longer enum":     {enum("1;a1;c"), enum("1;a1;b1;c"), "utf8 [] [a b c]"},
		"a reversed enum":   {enum("1;a1;b"), enum("1;b1;a"), "utf8 [] []"},
	} {
		merged, err := meaning.Merge(c.a, c.b)
		out := meaning.Gather([]arrow.Field{merged}, arrow.Metadata{}, false).Field(0)
		got := fmt.Sprint(out.Type, out.Metadata.Keys(), meaning.Categories(merged))
		if errors.As(err, new(*meaning.Clash)) {
			got = "clash"
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAnUnknownOrderIsRefused(t *testing.T) {
	ranks, err := meaning.Ranker([]string{"low", "high"})(nil, vec.Strings("high", "low"))
	if err != nil || fmt.Sprint(vec.Values[int32](ranks)) != "[1 0]" {
		t.Fatal(ranks, err)
	}
	unknown := meaning.Categories(meaning.WithCategories(field("e", dictionary), nil))
	if _, err := meaning.Ranker(unknown)(nil, vec.Strings("low")); unknown == nil || err == nil {
		t.Fatal(unknown, err)
	}
}

func TestFillsAndDerivedColumns(t *testing.T) {
	jsonType, _ := extensions.NewJSONType(text)
	for _, f := range []arrow.Field{field("j", jsonType), field("j", text, "PARQUET:logical_type", "json")} {
		if !meaning.Filled(f, "{}").Equal(f) || !meaning.Filled(f, "-").Equal(field("j", text)) {
			t.Errorf("%v gave %v and %v", f, meaning.Filled(f, "{}"), meaning.Filled(f, "-"))
		}
	}
	if derived := meaning.Derived(field("n", integer, "PARQUET:field_id", "7", "unit", "kg")); !derived.Equal(field("n", integer, "unit", "kg")) {
		t.Error(derived)
	}
}
