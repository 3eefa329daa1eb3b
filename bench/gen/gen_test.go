package gen

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const testRows = 20_000

// cells returns a table's text by column, with "" for a null.
func cells(t *testing.T, table string, seed uint64, threads int) map[string][]string {
	t.Helper()
	source, err := Source(table, testRows, seed)
	if err != nil {
		t.Fatal(err)
	}
	reader := plan.NewReader(flow.WithSettings(t.Context(), flow.Settings{Threads: threads}), source, nil)
	defer reader.Release()
	columns := map[string][]string{}
	for reader.Next() {
		for i, arr := range reader.RecordBatch().Columns() {
			name, text := reader.RecordBatch().ColumnName(i), format.Text(nil, vec.FromArrow(nil, arr))
			for row := range text.Size {
				columns[name] = append(columns[name], string(text.Text(row)))
			}
		}
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	return columns
}

func TestOnlyTheSeedMatters(t *testing.T) {
	for _, table := range Tables() {
		first := cells(t, table, 1, 1)
		if !maps.EqualFunc(first, cells(t, table, 1, 3), slices.Equal) {
			t.Errorf("%s depends on threads", table)
		}
		if maps.EqualFunc(first, cells(t, table, 2, 1), slices.Equal) {
			t.Errorf("%s ignores its seed", table)
		}
	}
}

func TestShapes(t *testing.T) {
	different := func(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }
	visits, sales, wide, trips := cells(t, "visits", 0, 2), cells(t, "sales", 0, 2), cells(t, "wide", 0, 2), cells(t, "trips", 0, 2)
	pages := strings.Split(strings.Join(visits["page"], ";"), ";")
	for name, c := range map[string]struct{ got, least, most int }{
		"emails":    {different(visits["email"]), 7000, 8000},
		"pages":     {different(pages), 200, 200},
		"items":     {len(pages), 3.9 * testRows, 4.1 * testRows},
		"years":     {different(sales["year"]), 25, 25},
		"stores":    {different(sales["store"]), 200, 200},
		"customers": {different(sales["customer"]), 1990, 2000},
		"columns":   {len(wide), 26, 26},
		"values":    {len(slices.DeleteFunc(wide["m24"], func(s string) bool { return s == "" })), 0.94 * testRows, 0.96 * testRows},
		"ids":       {different(trips["id"]), testRows, testRows},
		"tokens":    {different(trips["token"]), testRows, testRows},
	} {
		if c.got < c.least || c.got > c.most {
			t.Errorf("%d %s, want %d to %d", c.got, name, c.least, c.most)
		}
	}
	for row := range testRows {
		if month, _ := strconv.Atoi(sales["month"][row]); sales["quarter"][row] != "Q"+strconv.Itoa((month+2)/3) {
			t.Fatalf("month %d in %s", month, sales["quarter"][row])
		}
		if !strings.HasPrefix(trips["started"][row], trips["day"][row]) {
			t.Fatalf("%s on %s", trips["started"][row], trips["day"][row])
		}
	}
}

func TestBadRequests(t *testing.T) {
	for table, rows := range map[string]int64{"orders": 1, "sales": -1} {
		_, err := Source(table, rows, 0)
		if _, ok := errors.AsType[*fault.Usage](err); !ok {
			t.Errorf("%d rows of %s: got %v, want a usage error", rows, table, err)
		}
	}
}
