package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func poseSort(s *sample) question {
	by := s.choose(1, 4, ordered)
	q := question{args: words("sort")}
	var descending []column
	terms := each(by, func(c column) string {
		if s.IntN(2) == 0 {
			return c.sql() + " NULLS LAST"
		}
		descending = append(descending, c)
		return c.sql() + " DESC NULLS LAST"
	})
	q.columns("--by", by)
	q.columns("--desc", descending)
	q.query = fmt.Sprintf("SELECT %s FROM t ORDER BY %s, id", commas(quoted(s.columns)), commas(terms))
	if rows := fmt.Sprint(s.IntN(oneOf(s.Rand, 10, s.rows()+3))); q.option(s, "then", "head", "-n", rows) {
		q.query += " LIMIT " + rows
	}
	return q
}

func poseUnique(s *sample) question {
	by, q, rows, direction := s.choose(1, 3, key), question{args: words("unique")}, 1, "ASC"
	if sometimes(s.Rand) {
		rows += s.IntN(4)
		q.args = words(fmt.Sprint("head -n ", rows))
	} else if q.option(s, "--keep", "last") {
		direction = "DESC"
	}
	q.columns("--by", by)
	q.query = fmt.Sprintf("SELECT %s FROM t QUALIFY row_number() OVER (PARTITION BY %s ORDER BY id %s) <= %d ORDER BY id", commas(quoted(s.columns)), commas(quoted(by)), direction, rows)
	return q
}

func TestSortAndUniqueAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f, s := newFolder(t), newSample(r, oneOf(r, 1, 9, 70, 600, 5000), r.IntN(2) == 0)
		ask := func(script string) {
			f.program(duckdb, "-bail", "t.db").from(strings.NewReader("SET TimeZone='UTC'; SET threads=1;\n" + script)).exits(0)
		}
		input, script := s.save(f, ask), ""
		questions := []question{poseSort(s), poseSort(s), poseSort(s), poseUnique(s), poseUnique(s)}
		for i, q := range questions {
			out := fmt.Sprint(i, ".parquet")
			f.output(append(append([]string{q.args[0], input}, q.args[1:]...), "-o", out)...)
			script += dumpBoth(i, q.query, out)
		}
		ask(script)
		for i, q := range questions {
			if difference := differ(f.cells(fmt.Sprint(i, ".got")), f.cells(fmt.Sprint(i, ".want")), false); difference != "" {
				t.Errorf("%q on %d rows\n%s", q.args, s.rows(), difference)
			}
		}
	})
}

// Arrow output shows where batches end, and Parquet's also which columns come as dictionaries.
func TestSortAndUniqueGiveTheSameBytesWhenTheySpill(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen sales --rows 400000 then select -c store,customer,units -o t.parquet")...)
	for _, job := range []string{"sort --by store,units --desc store", "sort --by customer then head -n 150000", "unique", "unique --keep last --by customer,store", "head -n 2 --by customer,units"} {
		name, flags, _ := strings.Cut(job, " ")
		run := func(out, settings string) stats {
			return f.stats(words(fmt.Sprintf("%s t.parquet %s -o %s %s", name, flags, out, settings))...)
		}
		if s := run("want.arrow", "--threads 1"); s.BytesSpilled > 0 {
			t.Errorf("%s spilled with room to spare", job)
		}
		if s := run("got.arrow", "--threads 2 --memory-limit 8MB"); s.BytesSpilled == 0 {
			t.Errorf("%s did not spill", job)
		}
		run("want.parquet", "--threads 1")
		run("got.parquet", "--threads 7")
		if f.read("got.arrow") != f.read("want.arrow") || f.read("got.parquet") != f.read("want.parquet") {
			t.Errorf("%s gives other bytes", job)
		}
	}
}
