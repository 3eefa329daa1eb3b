package jsonplan

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

func TestReads(t *testing.T) {
	for step, want := range map[string]string{
		`{"command": "pivot", "on": "quarter", "by": ["year"], "agg": "sum(sales)"}`: `["year" "quarter" "sales"]`,
		`{"command": "unpivot", "columns": "units", "keep": 1}`:                      `["year" "units"]`,
		`{"command": "select", "columns": "month:store"}`:                            `["month" "store"]`,
		`{"command": "group", "agg": "count()"}`:                                     `[]`,
	} {
		p, err := Parse(`[{"command": "gen", "table": "sales"}, `+step+`, {"command": "reads"}]`, fault.JSON)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := p.Open(t.Context(), Host{})
		if err != nil || !rows.Next() {
			t.Fatal(step, err)
		}
		if got := fmt.Sprint(rows.RecordBatch().Column(0)); got != want {
			t.Errorf("%s reads %s, want %s", step, got, want)
		}
		rows.Release()
	}
}

func TestExplainRunsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, output := range []string{"null", `"out.csv"`} {
		p, err := Parse(`[{"command": "gen", "table": "sales"}, {"command": "select", "columns": "year", "output": `+output+`}, {"command": "explain"}]`, fault.JSON)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := p.Open(t.Context(), Host{})
		if err != nil || !rows.Next() {
			t.Fatal(err)
		}
		if got := rows.RecordBatch().Column(0).ValueStr(0); !strings.Contains(got, "reads year\n") {
			t.Errorf("the plan is\n%s", got)
		}
		rows.Release()
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("explain wrote %v", files)
	}
}

var badPlans = map[string]string{
	`[]`:                  "a plan is JSON",
	`[null]`:              `unknown command ""`,
	`{"command": "melt"}`: `unknown command "melt"; did you mean unpivot?`,
	`[{"command": "head", "input": "a"}, {"command": "head", "input": "b"}]`: "two steps",
	`{"command": "head", "n": 1}`:                                            `no option "n"; it has "rows"`,
	`{"command": "explode"}`:                                                 `explode: "columns": COLUMNS`,
	`{"command": "head", "temp-dir": "a"}`:                                   `did you mean "temp_dir"?`,
	`{"command": "head", "rows": -1}`:                                        "from 0 up",
	`{"command": "head", "rows": "1"}`:                                       "a whole number",
	`{"command": "head", "excel": true}`:                                     "no output path",
	`{"command": "head", "memory_limit": 5}`:                                 "512MB",
	`{"command": "group", "by": "\"a"}`:                                      "not closed",
	`{"command": "split", "key": "a", "to": "a.csv=b"}`:                      `"path"`,
	`[{"command": "schema"}, {"command": "head"}]`:                           "cannot follow",
	`[{"command": "head"}, {"command": "gen", "table": "wide"}]`:             "first step",
}

func TestBadPlans(t *testing.T) {
	for text, want := range badPlans {
		_, err := Parse(text, fault.JSON)
		if _, isUsage := errors.AsType[*fault.Usage](err); !isUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want a usage error with %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range badPlans {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Checking an output would touch the folder that it names.
		if lower := strings.ToLower(text); strings.Contains(lower, "output") || strings.Contains(lower, "path") {
			return
		}
		_, err := Parse(text, fault.JSON)
		if _, isUsage := errors.AsType[*fault.Usage](err); err != nil && !isUsage {
			t.Errorf("%q gives %v, which is not a usage error", text, err)
		}
	})
}
