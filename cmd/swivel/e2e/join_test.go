package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// poseJoin joins the sample, which is in table t and in the file left, with table r and the file right.
func poseJoin(s *sample, left, right string) question {
	on, how := s.choose(1, 2, key), oneOf(s.Rand, "left", "inner", "full", "semi", "anti")
	q := question{args: []string{"join", left, "--with", right, "--how", how, "--on", list(on)}}
	condition := strings.Join(each(on, func(c column) string { return fmt.Sprintf(`t."%[1]s" = r."%[1]s"`, c.name) }), " AND ")
	if how == "semi" || how == "anti" {
		q.query = fmt.Sprintf("SELECT t.* FROM t %s JOIN r ON %s ORDER BY t.id", how, condition)
		return q
	}
	added := s.choose(1, 4, 0)
	q.args = append(q.args, "--many", "--prefix", "r_", "-c", list(added))
	outputs := each(s.columns, func(c column) string {
		if how == "full" && slices.Contains(names(on), c.name) {
			return fmt.Sprintf(`coalesce(t."%[1]s", r."%[1]s") AS "%[1]s"`, c.name)
		}
		return fmt.Sprintf(`t."%s"`, c.name)
	})
	outputs = append(outputs, each(added, func(c column) string { return fmt.Sprintf(`r."%[1]s" AS "r_%[1]s"`, c.name) })...)
	q.query = fmt.Sprintf("SELECT %s FROM t %s JOIN r ON %s ORDER BY t.id NULLS LAST, r.id", strings.Join(outputs, ", "), how, condition)
	return q
}

func TestJoinAgreesWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f, whole := newFolder(t), newSample(r, oneOf(r, 2, 9, 70, 300), r.IntN(2) == 0)
		ask := func(script string) {
			f.program(duckdb, "-bail", "t.db").from(strings.NewReader("SET TimeZone='UTC'; SET threads=1;\n" + script)).exits(0)
		}
		// The right side has the same rows, but for the keys of some, and is typed or not by itself.
		other := &sample{r, slices.Clone(whole.columns), whole.typed || sometimes(r)}
		for i, c := range other.columns[1:] {
			c.cells = slices.Clone(c.cells)
			for row, cell := range c.cells {
				if cell != nil && *cell != "word" && sometimes(r) {
					c.cells[row] = new(c.value(r))
				}
			}
			other.columns[1+i] = c
		}
		right := other.save(f, ask)
		f.check(os.Rename(f.path(right), f.path("right-"+right)))
		ask("ALTER TABLE t RENAME TO r;")
		left, script := whole.save(f, ask), ""
		questions := make([]question, 5)
		for i := range questions {
			q, out := poseJoin(whole, left, "right-"+right), fmt.Sprint(i, ".parquet")
			f.output(append(q.args, "-o", out)...)
			questions[i], script = q, script+dumpBoth(i, q.query, out)
		}
		ask(script)
		for i, q := range questions {
			if difference := differ(f.cells(fmt.Sprint(i, ".got")), f.cells(fmt.Sprint(i, ".want")), false); difference != "" {
				t.Errorf("%q on %d rows\n%s", q.args, whole.rows(), difference)
			}
		}
	})
}

// Arrow output shows where batches end. Parquet's also depends on the indices of the vectors, but its
// row groups on the limit too, unless they are given.
func TestJoinGivesTheSameBytesWhenItSpills(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen sales --rows 60000 then select -c store,customer,units -o left.parquet")...)
	f.output(words("gen sales --rows 400000 --seed 2 then select -c store,customer,units then derive -e note=md5(customer::text) -o right.parquet")...)
	f.output(words("unique right.parquet --by customer,store -o unique.parquet")...)
	for _, job := range []string{
		"join left.parquet --with unique.parquet --on customer,store --prefix r_",
		"unpivot left.parquet -c units,store --as-text then join --with right.parquet --on customer --many --how inner --prefix r_",
		"sort left.parquet --by store,customer then join --with unique.parquet --on store,customer --how full --prefix r_",
		"join left.parquet --with right.parquet --on customer,store,units --how anti",
		"head left.parquet -n 1000 then join --with unique.parquet --on store --many --prefix r_ then head -n 100000",
	} {
		run := func(out, settings string) stats {
			return f.stats(words(fmt.Sprintf("%s then convert -o %s.arrow then convert -o %[2]s.parquet --row-group-size 9000 %s", job, out, settings))...)
		}
		if s := run("want", "--threads 3"); s.BytesSpilled > 0 {
			t.Errorf("%s spilled with room to spare", job)
		}
		if s := run("got", "--threads 2 --memory-limit 32MB"); s.BytesSpilled == 0 {
			t.Errorf("%s did not spill", job)
		}
		if f.read("got.arrow") != f.read("want.arrow") || f.read("got.parquet") != f.read("want.parquet") {
			t.Errorf("%s gives other bytes", job)
		}
	}
}
