package columns

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var names = []string{"id", "ID", "Phone No", "2", "a,b", "t:1", "t:2", "wk1", "wk10"}

func resolved(list string) ([]int, error) {
	specs, err := Split(list)
	if err != nil {
		return nil, err
	}
	return Resolve(names, specs)
}

func TestResolve(t *testing.T) {
	for list, want := range map[string]string{
		"ID,id,id": "[1 0]", " phone no ": "[2]", "2,3": "[3 2]", `"a,b",1`: "[4 0]", "t:1": "[5]", "t:2:t:1": "[6 5]",
		"wk1:": "[7 8]", ":ID": "[0 1]", `/^wk\d{2,3}$/,1`: "[8 0]",
		"Id": "could be column 1", "Phone": `did you mean "Phone No"?`, "10": "from 1 to 9", "/x/": "no column matches", "/(/": "not a regular expression", `"a`: "not closed",
	} {
		got, err := resolved(list)
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s gave %v, %v; want %s", list, got, err, want)
		}
	}
}

// FuzzLists demands that a list with no regexp is read as encoding/csv reads it,
// and that whatever resolves is different columns.
func FuzzLists(f *testing.F) {
	for _, seed := range []string{`id,"a,b"`, `1:3,/k{1,2}/`, `"a""",`, ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		items, err := Split(list)
		if want, bad := csv.NewReader(strings.NewReader(list)).Read(); bad == nil && !strings.ContainsAny(list, "/\r\n") && (err != nil || !slices.Equal(items, want)) {
			t.Fatalf("%q gave %q, %v; want %q", list, items, err, want)
		}
		positions, _ := resolved(list)
		slices.Sort(positions)
		if len(slices.Compact(slices.Clone(positions))) != len(positions) || len(positions) > 0 && (positions[0] < 0 || slices.Max(positions) >= len(names)) {
			t.Fatalf("%q gave %v", list, positions)
		}
	})
}
