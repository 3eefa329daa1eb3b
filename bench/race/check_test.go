package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// csvDigest takes lines that are separated by " / ".
func csvDigest(t *testing.T, lines string, l equivalence) *digest {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(lines, " / ", "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(digestOf(path, l))
}

func TestCheck(t *testing.T) {
	const rows = "k,a,b / x,0.3,7 / y,,1"
	exact, rounded := equivalence{}, equivalence{tolerance: 1e-9, keys: []string{"k"}}
	zeros := rounded
	zeros.polarsZeros = true
	for name, c := range map[string]struct {
		first, second string
		equivalence
		agree bool
	}{
		"other order and spelling": {rows, `b,k,a / 1.0,y, / 7,"x",0.30`, exact, true},
		"timestamps":               {"t / 2024-01-02T03:04:05.5", "t / 2024-01-02 03:04:05.500000", exact, true},
		"last digit, allowed":      {rows, "k,a,b / x,0.30000000000000004,7 / y,,1", rounded, true},
		"zero for null, allowed":   {rows, "k,a,b / x,0.3,7 / y,0,1", zeros, true},
		"last digit":               {rows, "k,a,b / x,0.30000000000000004,7 / y,,1", exact, false},
		"zero for null":            {rows, "k,a,b / x,0.3,7 / y,0,1", rounded, false},
		"one for null":             {rows, "k,a,b / x,0.3,7 / y,1,1", zeros, false},
		"null for a number":        {rows, "k,a,b / x,,7 / y,,1", zeros, false},
		"NaN for a number":         {rows, "k,a,b / x,NaN,7 / y,,1", rounded, false},
		"a cent off":               {"k,a / x,123456.78", "k,a / x,123456.79", rounded, false},
		"swapped between rows":     {rows, "k,a,b / x,0.3,1 / y,,7", exact, false},
		"sums swapped":             {rows, "k,a,b / x,0.3,1 / y,,7", rounded, false},
		"swapped between columns":  {rows, "k,b,a / x,0.3,7 / y,,1", exact, false},
		"a row missing":            {rows, "k,a,b / x,0.3,7", exact, false},
		"other rows doubled":       {"k / x / x", "k / y / y", exact, false},
		"a column renamed":         {rows, "k,a,c / x,0.3,7 / y,,1", exact, false},
		"a large integer rounded":  {"n / 9007199254740993", "n / 9007199254740992", exact, false},
		"a leading zero lost":      {"zip / 00501", "zip / 501", exact, false},
	} {
		err := csvDigest(t, c.first, c.equivalence).compare(csvDigest(t, c.second, c.equivalence), c.tolerance, c.polarsZeros)
		if (err == nil) != c.agree {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckReadsParquet(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "k", Type: arrow.BinaryTypes.String}, {Name: "n", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: "t", Type: arrow.FixedWidthTypes.Timestamp_ms}, {Name: "d", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}},
	}, nil)
	rows := must(array.TableFromJSON(memory.DefaultAllocator, schema, []string{`[{"k":"x","n":3,"t":1000,"d":"0.10"},{"k":"y","t":0,"d":"2"}]`}))
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := pqarrow.WriteTable(rows, must(os.Create(path)), 1, nil, pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	written := must(digestOf(path, equivalence{}))
	const same = "k,n,t,d / x,3,1970-01-01T00:00:01,0.1 / y,,1970-01-01T00:00:00,2"
	if err := written.compare(csvDigest(t, same, equivalence{}), 0, false); err != nil {
		t.Error(err)
	}
	if written.compare(csvDigest(t, strings.Replace(same, ":01,", ":02,", 1), equivalence{}), 0, false) == nil {
		t.Error("a changed timestamp passed")
	}
}
