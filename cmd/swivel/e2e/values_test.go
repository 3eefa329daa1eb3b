package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestNoValueChangesThroughParquet(t *testing.T) {
	t.Parallel()
	ones := "v\n" + strings.Repeat("1\n", 30_000)
	farOnes := "v\n" + strings.Repeat("1\n", 400_000)
	for _, c := range []struct{ name, input, types, back, note string }{
		{name: "late fraction", input: ones + "1.5\n", types: "float64"},
		{name: "late code", input: ones + "007\n", types: "text", note: "007"},
		{name: "code between samples", input: farOnes + "007\n" + farOnes[2:200_002], types: "text", note: "007"},
		{name: "long integers", input: "id\n12345678901234567890\n12345678901234567891\n", types: "decimal(38,0)"},
		{name: "long fractions", input: "p\n1234567890123456.78\n0.12345\n", types: "decimal(38,5)", back: "p\n1234567890123456.78000\n0.12345\n"},
		{name: "proven dates", input: "d\n04/05/2021\n23/05/2021\n", types: "date", back: "d\n2021-05-04\n2021-05-23\n"},
		{name: "unproven date", input: "d\n04/05/2021\n", types: "text", note: "--date-format"},
		{name: "empty and null", input: "k,s\n1,\"\"\n2,\n", types: "int64 text"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFolder(t)
			if c.back == "" {
				c.back = c.input
			}
			f.write("t.csv", c.input)
			f.swivel(words("convert t.csv -o t.parquet")...).exits(0, c.note)
			f.equal(f.types("convert", "t.parquet"), c.types)
			f.equal(f.output("convert", "t.parquet"), c.back)
			f.equal(f.output("convert", "t.csv"), c.input)
			piped := f.swivel(words("convert --format parquet")...).from(strings.NewReader(c.input)).exits(0, c.note)
			f.equal(piped.stdout.String(), f.read("t.parquet"))
			if passes := f.stats(words("convert t.csv -o t.parquet")...).Passes; passes > 2 {
				t.Errorf("%d passes", passes)
			}
		})
	}
}

func TestFilesShareOneType(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("a.csv", "k,v\n1,5\n")
	f.write("b.csv", "k,v\n2,\n")
	f.output(words("convert a.csv b.csv -o t.parquet")...)
	f.equal(f.types("convert", "t.parquet"), "int64 int64")
	f.equal(f.output("convert", "t.parquet"), "k,v\n1,5\n2,\n")
}

func TestTypesComeFromDroppedRowsToo(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("t.csv", "k,country,day\na,DE,31/01/2024\na,NA,01/02/2024\nb,1,02/02/2024\n")
	f.output(words("split t.csv --key k --to t.parquet=country,day --on-conflict last")...)
	f.equal(f.output("convert", "t.parquet"), "k,country,day\na,NA,2024-02-01\nb,1,2024-02-02\n")
}

func TestNaNsOfOtherWritersAreAlike(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.program(filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb"), "-c", "COPY (SELECT unnest(['NaN', '1']::DOUBLE[]) AS x) TO 't.parquet'").exits(0)
	f.equal(f.output("filter", "t.parquet", "--where", "x < NaN"), "x\n1\n")
	f.equal(f.output("filter", "t.parquet", "--where", "x >= NaN"), "x\nNaN\n")
}

// Which keys share a partition depends on the threads, so it must not show.
func TestMeanIgnoresOtherKeys(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	const rows = "k,x\na,0.5510788049352763\nb,0.1\nb,0.1\nb,0.1\n"
	for _, other := range words("1 0.00000000000000001 0.000000000000000001 0.0000000000000000000001") {
		f.write("t.csv", rows+"c,"+other+"\n")
		f.equal(f.output(words("group t.csv --by k --agg mean(x) --threads 1 then head -n 2")...), "k,mean_x\na,0.5510788049352763\nb,0.1\n")
	}
}

func TestItemsFollowTheDecimalMark(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("t.csv", "k;v\na;1.234|1.250\nb;0,125|2\n")
	f.equal(f.output(words("explode t.csv -c v --sep | --decimal-mark , then group --by k --agg sum(v)")...), "k,sum_v\na,2484.000\nb,2.125\n")
}
