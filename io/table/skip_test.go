package table_test

import (
	"context"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
)

// filter checks the rows that pass, and the number that were read to find them.
func (d *desk) filter(from string, read reading, where, want string, rowsRead int64) {
	d.Helper()
	step, err := kernels.FilterOptions{Where: []string{where}}.Step()
	d.must(err)
	var out strings.Builder
	output, err := table.Output(context.Background(), "-", writing{Stdout: &out})
	d.must(err)
	d.must(d.run(from, read, step, output))
	d.equal(out.String(), want)
	if got := d.Stats.RowsRead.Load(); got != rowsRead {
		d.Errorf("%s: %d rows were read, not %d", where, got, rowsRead)
	}
}

func TestHiveKeysRuleOutFiles(t *testing.T) {
	d := newDesk(t, files{"in.csv": "v,year,city\n1,2023,Oslo\n2,2024,Rome\n3,,Oslo\n4,2025,\n"})
	d.must(d.copy("in.csv", reading{}, "lake", writing{PartitionBy: []string{"year", "city"}}))
	d.filter("lake", reading{}, "year = 2024", "v,year,city\n2,2024,Rome\n", 1)
	d.filter("lake", reading{}, "year > 2023 and city is null", "v,year,city\n4,2025,\n", 1)
	d.filter("lake", reading{}, "year is null", "v,year,city\n3,,Oslo\n", 1)
	d.filter("lake", reading{}, "city in ('Bern', 'Lima')", "v,year,city\n", 0)
	d.filter("lake", reading{}, "year = 2023 or v = 2", "v,year,city\n1,2023,Oslo\n2,2024,Rome\n", 4)
}

func TestConditionsFollowTheColumnsOfEachFile(t *testing.T) {
	d := newDesk(t, files{"a.csv": "x,y\n1,5\n", "b.csv": "y,x\n1,5\n", "c.csv": "x,y\n5.5,2\n", "d.csv": "z\n9\n"})
	for _, name := range []string{"a", "b", "c", "d"} {
		d.convert(name+".csv", name+".parquet")
	}
	d.filter("a.parquet b.parquet", reading{}, "x = 5", "x,y\n5,1\n", 1)
	d.filter("a.parquet b.parquet d.parquet", reading{Union: true}, "y < 3", "x,y,z\n5,1,\n", 1)
	d.filter("a.parquet d.parquet", reading{Union: true}, "y is null", "x,y,z\n,,9\n", 1)
	// The integers of x are cast, so their statistics are not used.
	d.filter("a.parquet c.parquet", reading{}, "x > 5", "x,y\n5.5,2\n", 2)
}
