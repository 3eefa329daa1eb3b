package fault_test

import (
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

func TestFoldNotes(t *testing.T) {
	got := fault.FoldNotes([]string{
		"a.csv: skipped 1 line above the header; give --skip 0",
		`a.csv, line 4: the last row, "Total 1", is a total`,
		"b.csv: skipped 40 lines above the header; give --skip 0",
		`b.csv, line 9: the last row, "Total 1", is a total`,
		"3 rows have no match",
		"c.csv: skipped 2 lines above the header; give --skip 0",
		`c.csv, line 5: the last row, "Total 1", is a total`,
		"d.csv: skipped 2 lines above the header; give --skip 0",
		`d.csv, line 5: the last row, "Total 2", is a total`,
	})
	want := []string{
		"in each of 4 files (a.csv, b.csv, c.csv and 1 more): skipped 1 to 40 lines above the header; give --skip 0",
		`in each of 3 files (a.csv, b.csv, c.csv): the last row, "Total 1", is a total`,
		"3 rows have no match",
		`d.csv, line 5: the last row, "Total 2", is a total`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNotesThatAreNotFolded(t *testing.T) {
	for _, notes := range [][]string{
		{"a.csv: kept 1 row", "b.csv: kept 1 row", "c.csv: dropped 1 row"},
		{"a.csv, line 1: kept 1 row", "a.csv, line 2: kept 1 row", "a.csv, line 3: kept 1 row"},
		{`column "a" stays text: it is long`, `column "b" stays text: it is long`, `column "c" stays text: it is long`},
		{"a.csv: give --skip 1", "b.csv: give --skip 2", "c.csv: give --skip 3"},
	} {
		if got := fault.FoldNotes(notes); !slices.Equal(got, notes) {
			t.Errorf("got %q", got)
		}
	}
}
