package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// h2oTables have the shapes of those in H2O's db-benchmark. A tenth of the keys have no match.
const h2oTables = `
CREATE TABLE x AS SELECT 'a' || hash(i, 1) % 10 AS id1, 'b' || hash(i + 1) % 20 AS id2, 'c' || hash(i + 2) % 100 AS id3, (hash(i + 3) % 4)::INT AS id4,
	(hash(i + 4) % 20)::INT AS id5, (hash(i + 5) % 100)::INT AS id6, (hash(i + 6) % 5)::INT AS v1, (hash(i + 7) % 15)::INT AS v2, i * 7919 % 5003 / 8 AS v3 FROM range(5000) AS r(i);
CREATE TABLE small AS SELECT 'a' || (i + 1) AS id1, i AS id4, i / 4 AS v2 FROM range(10) AS r(i);
CREATE TABLE medium AS SELECT 'b' || (i + 2) AS id2, i + 2 AS id5, i / 4 AS v2 FROM range(20) AS r(i);
CREATE TABLE big AS SELECT 'c' || (i + 10) AS id3, i AS id6, i / 4 AS v2 FROM range(100) AS r(i);
COPY x TO 'x.csv'; COPY small TO 'small.csv'; COPY medium TO 'medium.csv'; COPY big TO 'big.csv';
`

var h2oQuestions = []string{
	"SELECT id1, sum(v1) FROM x GROUP BY ALL",
	"SELECT id1, id2, sum(v1) FROM x GROUP BY ALL",
	"SELECT id3, sum(v1), avg(v3) FROM x GROUP BY ALL",
	"SELECT id4, avg(v1), avg(v2), avg(v3) FROM x GROUP BY ALL",
	"SELECT id6, sum(v1), sum(v2), sum(v3) FROM x GROUP BY ALL",
	"SELECT id4, id5, median(v3), stddev(v3) FROM x GROUP BY ALL",
	"SELECT id3, max(v1) - min(v2) FROM x GROUP BY ALL",
	"SELECT id6, v3 FROM x QUALIFY row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) <= 2",
	"SELECT id2, id4, pow(corr(v1, v2), 2) FROM x GROUP BY ALL",
	"SELECT id1, id2, id3, id4, id5, id6, sum(v3), count(*) FROM x GROUP BY ALL",
	"SELECT x.*, r.id4, r.v2 FROM x JOIN small AS r USING (id1)",
	"SELECT x.*, r.id5, r.v2 FROM x JOIN medium AS r USING (id2)",
	"SELECT x.*, r.id5, r.v2 FROM x LEFT JOIN medium AS r USING (id2)",
	"SELECT x.*, r.id2, r.v2 FROM x JOIN medium AS r USING (id5)",
	"SELECT x.*, r.id6, r.v2 FROM x JOIN big AS r USING (id3)",
}

func TestH2ORecipesAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb, f := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb"), newFolder(t)
	page, err := os.ReadFile("../../../docs/recipes.md")
	f.check(err)
	recipes := regexp.MustCompile(`(?m)^swivel (\w+ x\.csv .*)$`).FindAllStringSubmatch(string(page), -1)
	if len(recipes) != len(h2oQuestions) {
		t.Fatalf("the page has %d recipes for %d questions", len(recipes), len(h2oQuestions))
	}
	script := h2oTables
	for i, query := range h2oQuestions {
		script += fmt.Sprintf("COPY (%s) TO '%d.csv';\n", query, i)
	}
	f.program(duckdb, "-bail").from(strings.NewReader(script)).exits(0)
	for i, recipe := range recipes {
		args := each(regexp.MustCompile(`'[^']*'|\S+`).FindAllString(recipe[1], -1), func(arg string) string { return strings.Trim(arg, "'") })
		got, want := f.parse(f.output(args...))[1:], f.cells(fmt.Sprint(i, ".csv"))[1:]
		for _, rows := range [][][]string{got, want} {
			slices.SortFunc(rows, func(a, b []string) int {
				return slices.CompareFunc(a, b, func(x, y string) int {
					return strings.Compare(strings.TrimSuffix(x, ".0"), strings.TrimSuffix(y, ".0"))
				})
			})
		}
		sameRow := func(a, b []string) bool {
			return slices.EqualFunc(a, b, func(x, y string) bool { return x == y || near(x, y) })
		}
		if len(want) == 0 || !slices.EqualFunc(got, want, sameRow) {
			t.Errorf("swivel %s gave %d rows from %.200q, and not %d from %.200q", recipe[1], len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
		}
	}
}
