package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// measuresTable has keys of every way to a group's id: narrow and wide ranges,
// one that drifts, runs, dictionaries and nulls. Its arguments are the seed and the rows.
const measuresTable = `CREATE MACRO dice(i, k, n) AS (hash(hash(i) // 2 + k * 1000 + %d) %% n)::BIGINT;
CREATE TABLE t AS SELECT i AS id, dice(i, 1, 4)::TINYINT AS few, nullif(dice(i, 2, 60), 7)::SMALLINT - 30 AS band, 'k' || nullif(dice(i, 3, 50), 9) AS word,
	date '1969-01-01' + dice(i, 4, 2500)::INT AS day, dice(i, 5, 9000) + if(i %% 9973 = 9972, 1e15::BIGINT, 0) AS outliers, dice(i, 6, 2000) + i // 20000 * 400000 AS drift,
	i // 3 * 1000 AS runs, i // 700 %% 5 * 100000 AS waves, nullif(dice(i, 7, 200) - 50, 3) AS units, (dice(i, 8, 1000000) / 100)::DECIMAL(15,2) AS "unit price",
	(nullif(dice(i, 9, 12), 11) / 100)::DECIMAL(4,2) AS discount, dice(i, 10, 1000003) / 7 AS ratio FROM range(%d) r(i);`

func someNumber(r *rand.Rand) string {
	return oneOf(r, "units", "ratio", "discount", `"unit price"`, `"unit price" * (1 - discount)`, `"unit price" * (1 - discount) * (units + 1)`,
		"units * units", "ratio / 3 + units", "coalesce(discount, 0.5)", "abs(round(ratio, 1))", "case when units > 0 then discount end", "length(word)")
}

// someMeasure returns an aggregate as swivel and as DuckDB spell it, up to its filter.
func someMeasure(r *rand.Rand) (flag, sql string) {
	x, p := someNumber(r), oneOf(r, "0", "0.01", "0.29", "0.5", "0.75", "0.999", "1")
	switch function := oneOf(r, "sum", "sum", "mean", "count", "min", "max", "var", "quantile", "corr", "distinct", "distinct"); function {
	case "var":
		return "var(" + x + ")", "var_samp(" + x + ")"
	case "quantile":
		return "quantile(" + x + ", " + p + ")", "quantile_cont((" + x + ")::DOUBLE, " + p + ")"
	case "corr":
		x = "corr(" + oneOf(r, "ratio", "abs(round(ratio, 1))", "ratio / 3 + units") + ", " + oneOf(r, `"unit price"`, `"unit price" * (1 - discount)`) + ")"
		return x, x
	case "distinct":
		x = oneOf(r, "units", "word", "day", "units % 7", "upper(word)")
		return "distinct(" + x + ")", "count(DISTINCT " + x + ")"
	default:
		return function + "(" + x + ")", function + "(" + x + ")"
	}
}

func poseMeasures(r *rand.Rand) question {
	by := oneOf(r, "few", "band", "word", "day", "outliers", "drift", "runs", "waves", "word,band", "band,word,few", "few,day", "few,waves")
	q, filters := question{args: words("group --by " + by)}, [][2]string{{"", "true"}}
	if sometimes(r) && !strings.Contains(by, "few") {
		q.args = words("pivot --on few --name {on}_{agg} --by " + by)
		filters = each(words("0 1 2 3"), func(n string) [2]string { return [2]string{n + "_", "few = " + n} })
	}
	var flags, calls, fields []string
	for i := range 1 + r.IntN(4) {
		flag, sql := someMeasure(r)
		flags, calls = append(flags, fmt.Sprint("a", i, "=", flag)), append(calls, sql)
	}
	for _, filter := range filters {
		for i, call := range calls {
			fields = append(fields, fmt.Sprintf(`%s FILTER (%s) AS "%sa%d"`, call, filter[1], filter[0], i))
		}
	}
	q.args = append(q.args, "--agg", strings.Join(flags, ","))
	q.query = fmt.Sprintf("SELECT %s, %s FROM t GROUP BY ALL ORDER BY min(id)", by, commas(fields))
	return q
}

func TestMeasuresAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 4, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f := newFolder(t)
		ask := func(script string) {
			f.program(duckdb, "-bail", "t.db").from(strings.NewReader("SET threads=1;\n" + script)).exits(0)
		}
		ask(fmt.Sprintf(measuresTable, r.IntN(1000), oneOf(r, 500, 60_000, 60_000)) + "COPY t TO 't.parquet' (ROW_GROUP_SIZE 20000); COPY t TO 't.csv';")
		questions, script := make([]question, 8), ""
		for i := range questions {
			q, out := poseMeasures(r), fmt.Sprint(i, ".parquet")
			q.args = append(q.args, oneOf(r, "t.parquet", "t.parquet", "t.parquet", "t.csv"))
			f.output(append(q.args, "--threads", "1", "-o", out)...)
			f.output(append(q.args, "--threads", oneOf(r, "2", "7"), "--memory-limit", oneOf(r, "1GB", "1MiB"), "-o", "again"+out)...)
			if f.read(out) != f.read("again"+out) {
				t.Errorf("%q depends on the threads or the memory", q.args)
			}
			questions[i], script = q, script+dumpBoth(i, q.query, out)
		}
		ask(script)
		for i, q := range questions {
			if difference := differ(f.cells(fmt.Sprint(i, ".got")), f.cells(fmt.Sprint(i, ".want")), true); difference != "" {
				t.Errorf("%q\n%s", q.args, difference)
			}
		}
	})
}
