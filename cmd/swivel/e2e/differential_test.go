package e2e_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A question is a command line and the query over table t that has the same rows
// in the same order. In args, OUT stands for the output; by default it comes last.
type question struct {
	args  []string
	query string
	// inexact allows floats to differ in their last digits.
	inexact bool
	// refusal is a word of the error that is expected in place of rows.
	refusal string
}

func TestAgreesWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 16, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f, s := newFolder(t), newSample(r, oneOf(r, 1, 2, 9, 70, 70, 600, 600, 5000), r.IntN(2) == 0)
		ask := func(script string) {
			f.program(duckdb, "-bail", "t.db").from(strings.NewReader("SET TimeZone='UTC'; SET threads=1;\n" + script)).exits(0)
		}
		input := s.save(f, ask)
		var script strings.Builder
		questions := map[int]question{}
		for i, pose := range posers {
			q, out := pose(s), fmt.Sprint(i, ".parquet")
			if sometimes(r) && !hasOpaque(q.query) {
				out = fmt.Sprint(i, ".csv")
			}
			if !strings.Contains(strings.Join(q.args, " "), "OUT") {
				q.args = append(q.args, "-o", "OUT")
			}
			q.args = each(slices.Insert(q.args, 1, input), func(arg string) string { return strings.Replace(arg, "OUT", out, 1) })
			if q.refusal != "" {
				f.swivel(q.args...).exits(1, q.refusal)
				continue
			}
			f.output(q.args...)
			questions[i] = q
			script.WriteString(dumpBoth(i, q.query, out))
		}
		ask(script.String())
		for i, q := range questions {
			if difference := differ(f.cells(fmt.Sprint(i, ".got")), f.cells(fmt.Sprint(i, ".want")), q.inexact); difference != "" {
				t.Errorf("%q on %d rows\n%.600s\n%s", q.args, s.rows(), q.query, difference)
			}
		}
	})
}

const strictCSV = `HEADER, AUTO_DETECT false, DELIMITER ',', QUOTE '"', ESCAPE '"', ALLOW_QUOTED_NULLS false`

// save makes table t and the same rows as a file for swivel, whose name it returns.
func (s *sample) save(f folder, ask func(script string)) string {
	f.write("plain.csv", s.csv(",", "\n", false))
	fields := each(s.columns, func(c column) string { return `"` + c.name + `" ` + c.sqlType })
	script := fmt.Sprintf("CREATE TABLE t(%s); COPY t FROM 'plain.csv' (%s);", strings.Join(fields, ", "), strictCSV)
	if s.typed {
		ask(script + fmt.Sprintf("COPY t TO 'in.parquet' (COMPRESSION %s, PARQUET_VERSION %s, ROW_GROUP_SIZE %d);",
			oneOf(s.Rand, "snappy", "zstd", "uncompressed"), oneOf(s.Rand, "v1", "v2"), oneOf(s.Rand, 2048, 100_000)))
		return "in.parquet"
	}
	ask(script)
	f.write("in.csv", s.csv(oneOf(s.Rand, ",", ",", ";", "\t", "|"), oneOf(s.Rand, "\n", "\r\n", "\r"), sometimes(s.Rand)))
	return "in.csv"
}

func hasOpaque(query string) bool {
	return strings.Contains(query, "list(") || slices.ContainsFunc(kinds, func(k kind) bool { return k.traits&opaque != 0 && strings.Contains(query, k.name) })
}

// dumpBoth has DuckDB print the answer and swivel's output alike, each cell as TYPE:VALUE.
func dumpBoth(i int, query, out string) string {
	got := fmt.Sprintf("CREATE OR REPLACE TEMP TABLE got AS FROM '%s';", out)
	if strings.HasSuffix(out, ".csv") {
		got = fmt.Sprintf("CREATE OR REPLACE TEMP TABLE got AS FROM want LIMIT 0; COPY got FROM '%s' (%s);", out, strictCSV)
	}
	const dump = "COPY (SELECT coalesce(typeof(COLUMNS(*)) || ':' || COLUMNS(*)::VARCHAR, 'null') AS '\\0' FROM %[1]s) TO '%[2]d.%[1]s' (FORMAT csv);\n"
	return fmt.Sprintf("CREATE OR REPLACE TEMP TABLE want AS %s;\n%s\n", query, got) + fmt.Sprintf(dump, "want", i) + fmt.Sprintf(dump, "got", i)
}

func (f folder) cells(name string) [][]string {
	f.Helper()
	return f.parse(f.read(name))
}

func (f folder) parse(text string) [][]string {
	f.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	f.check(err)
	return rows
}

func differ(got, want [][]string, inexact bool) string {
	if len(got) != len(want) || !slices.Equal(got[0], want[0]) {
		return fmt.Sprintf("got %d rows of %q, want %d of %q", len(got)-1, got[0], len(want)-1, want[0])
	}
	for row := range want {
		for i, cell := range want[row] {
			if got[row][i] != cell && !sameNumbers(got[row][i], cell, inexact) {
				return fmt.Sprintf("row %d, column %q: got %.200q, want %.200q", row, want[0][i], got[row][i], cell)
			}
		}
	}
	return ""
}

var numberCell = regexp.MustCompile(`^(?:[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))(?:\[\])?:\[?(.*?)\]?$`)

// sameNumbers compares numbers, or lists of them, by value: the two tools choose different types.
func sameNumbers(got, want string, inexact bool) bool {
	x, y := numberCell.FindStringSubmatch(got), numberCell.FindStringSubmatch(want)
	if x == nil || y == nil {
		return false
	}
	inexact = inexact && strings.HasPrefix(want, "DOUBLE:")
	return slices.EqualFunc(strings.Split(x[1], ", "), strings.Split(y[1], ", "), func(x, y string) bool {
		a, isA := new(big.Rat).SetString(x)
		b, isB := new(big.Rat).SetString(y)
		return x == y || isA && isB && (a.Cmp(b) == 0 || inexact && near(x, y))
	})
}

func near(x, y string) bool {
	a, errA := strconv.ParseFloat(x, 64)
	b, errB := strconv.ParseFloat(y, 64)
	return errA == nil && errB == nil && math.Abs(a-b) <= 1e-9*max(math.Abs(a), math.Abs(b), 1e-12)
}
