package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// A windowTerm is an expression as swivel has it, and a column of DuckDB's table with the same values.
type windowTerm struct{ ours, column string }

// windowScript adds the columns to DuckDB's table one at a time, as SQL cannot nest windows.
type windowScript struct {
	r         *rand.Rand
	partition string
	steps     []string
	// numbers are the columns that a later expression may add up.
	numbers []windowTerm
}

func (s *windowScript) add(ours, sql string, args ...any) windowTerm {
	column := fmt.Sprint("c", len(s.steps))
	sql = strings.NewReplacer("GROUP", "OVER ("+s.partition+")", "ORDERED", "OVER ("+s.partition+" ORDER BY id").Replace(fmt.Sprintf(sql, args...))
	s.steps = append(s.steps, fmt.Sprintf("CREATE OR REPLACE TABLE t AS SELECT *, %s AS %s FROM t;\n", sql, column))
	return windowTerm{ours, column}
}

// moved applies a function that takes values of any type.
func (s *windowScript) moved(x windowTerm) windowTerm {
	const all = "ORDERED ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
	switch n := oneOf(s.r, 0, 1, 2, 3, 40); s.r.IntN(5) {
	case 0, 1:
		f := oneOf(s.r, "lag", "lead")
		return s.add(fmt.Sprintf("%s(%s, %d)", f, x.ours, n), "%s(%s, %d) ORDERED)", f, x.column, n)
	case 2:
		return s.add("fill_down("+x.ours+")", "last_value(%s IGNORE NULLS) ORDERED)", x.column)
	case 3:
		f := oneOf(s.r, "min", "max")
		return s.add(f+"("+x.ours+")", "%s(%s) GROUP", f, x.column)
	}
	f := oneOf(s.r, "first", "last")
	return s.add(f+"("+x.ours+")", "%s_value(%s IGNORE NULLS) %s", f, x.column, all)
}

func (s *windowScript) rolling(f string, x windowTerm) windowTerm {
	n := oneOf(s.r, 1, 2, 3, 10)
	return s.add(fmt.Sprintf("rolling_%s(%s, %d)", f, x.ours, n),
		"CASE WHEN row_number() ORDERED) >= %d THEN %s(%s) ORDERED ROWS %d PRECEDING) END", n, f, x.column, n-1)
}

// number returns a term whose values are exact.
func (s *windowScript) number(depth int) windowTerm {
	if depth == 0 {
		return oneOf(s.r, s.numbers...)
	}
	switch x := s.number(s.r.IntN(depth)); s.r.IntN(8) {
	case 0:
		return s.add("(row_number() + "+x.ours+")", "row_number() ORDERED) + %s", x.column)
	case 1:
		return s.add("cumsum("+x.ours+")", "sum(%s) ORDERED ROWS UNBOUNDED PRECEDING)", x.column)
	case 2:
		return s.rolling("sum", x)
	case 3:
		f := oneOf(s.r, "sum", "count")
		return s.add(f+"("+x.ours+")", "%s(%s) GROUP", f, x.column)
	case 4:
		y := s.number(depth - 1)
		return s.add("("+x.ours+" - "+y.ours+")", "%s - %s", x.column, y.column)
	default:
		return s.moved(x)
	}
}

func TestWindowsAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f := newFolder(t)
		ask := func(script string) string {
			return f.program(duckdb, "-bail", "-list", "-noheader", "t.db").from(strings.NewReader("SET threads=1;\n" + script)).exits(0).stdout.String()
		}
		f.write("in.csv", operands(r, oneOf(r, 5, 300, 300)))
		ask(`CREATE TABLE t(id BIGINT, i BIGINT, j BIGINT, k BIGINT, p DECIMAL(20,2), q DECIMAL(4,1), x DOUBLE, s TEXT, u TEXT, c TEXT, b BOOL, d DATE, t TIMESTAMP);
			COPY t FROM 'in.csv' (` + strictCSV + `); COPY t TO 'in.parquet';`)
		input, by := oneOf(r, "in.csv", "in.parquet"), oneOf(r, "", "c", "k", "c,b", "j,s")
		derive, s := []string{"derive", input, "-o", "out.parquet"}, &windowScript{r: r}
		if by != "" {
			derive, s.partition = append(derive, "--by", by), "PARTITION BY "+by
		}
		if sometimes(r) {
			derive = append(derive, "--memory-limit", "1MiB")
		}
		for _, name := range words("i k p q x") {
			s.numbers = append(s.numbers, windowTerm{name, name})
		}
		var terms []windowTerm
		checks := ""
		for n := range 20 {
			var term windowTerm
			name, differs := fmt.Sprint("e", n), "got IS DISTINCT FROM want AND coalesce(abs(got::DOUBLE - want::DOUBLE) > 1e-9 + 1e-12 * abs(want), true)"
			switch r.IntN(6) {
			case 0:
				column := oneOf(r, "s", "u", "b", "d", "t")
				term, differs = s.moved(s.moved(windowTerm{column, column})), "got IS DISTINCT FROM want"
			case 1:
				term = s.rolling("mean", s.number(1))
			case 2:
				x, function := s.number(1), oneOf(r, "avg", "median", "stddev")
				term = s.add(function+"("+x.ours+")", "%s(%s::DOUBLE) GROUP", function, x.column)
			default:
				term = s.number(2)
				if n < 5 {
					s.numbers = append(s.numbers, windowTerm{name, term.column})
				}
			}
			terms, derive = append(terms, term), append(derive, "-e", name+" = "+term.ours)
			checks += fmt.Sprintf("SELECT %d, * FROM (SELECT file_row_number AS id, %s AS got FROM got) FULL JOIN (SELECT id, %s AS want FROM t) USING (id) WHERE %s LIMIT 1;\n", n, name, term.column, differs)
		}
		f.output(derive...)
		for line := range strings.Lines(ask(strings.Join(s.steps, "") + "CREATE TABLE got AS FROM read_parquet('out.parquet', file_row_number=true);\n" + checks)) {
			var n int
			_, err := fmt.Sscanf(line, "%d|", &n)
			f.check(err)
			t.Errorf("%s by %q on %s\nexpression|row|got|want: %s", terms[n].ours, by, input, line)
		}
	})
}

func TestWindowsSpillToTheSameBytes(t *testing.T) {
	t.Parallel()
	slow(t)
	f := newFolder(t)
	f.output(words("gen trips --rows 300000 then select -c id,token,zone,fare,note -o t.parquet")...)
	for _, call := range []string{"lag(note)", "rolling_mean(fare,2)", "lead(zone)", "fare/sum(fare)"} {
		run := func(out, flags string) stats {
			return f.stats(words("derive t.parquet --by token -e x=" + call + " --row-group-size 5000 -o " + out + " " + flags)...)
		}
		run("want.parquet", "--threads 1 --memory-limit 8GB")
		if run("got.parquet", "--threads 2 --memory-limit 24MB").BytesSpilled == 0 {
			t.Errorf("%s did not spill", call)
		}
		if f.read("got.parquet") != f.read("want.parquet") {
			t.Errorf("%s gives other bytes when it spills", call)
		}
	}
}
