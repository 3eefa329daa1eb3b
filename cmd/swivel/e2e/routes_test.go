package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// surprising returns rows in which a few cells, which samples are likely to
// miss, change the type of their column, and a few rows are too short.
func surprising(r *rand.Rand, count int) []string {
	rows := make([][]string, count)
	for i := range rows {
		rows[i] = words(fmt.Sprintf("%d %d %d %d.5 0%d/0%d/2024 %d;%d", r.IntN(40), r.IntN(4), r.IntN(1000), r.IntN(90), 1+r.IntN(9), 1+r.IntN(9), r.IntN(9), r.IntN(9)))
	}
	numbers := []string{"1.5", "1.10", "007", "NA", "", `""`, "9007199254740993", "12345678901234567890", "0.1234567890123456789", "1e300", `"1,234.5"`, " 7 ", "NaN"}
	for range 1 + r.IntN(5) {
		row, i := oneOf(r, rows...), r.IntN(5)
		row[i] = oneOf(r, numbers...)
		if i == 4 {
			row[i] = oneOf(r, "31/01/2024", "01/31/2024", "NA")
		}
	}
	rows[1+r.IntN(count-1)] = words("too short")
	return each(rows, func(row []string) string { return strings.Join(row, ",") + "\n" })
}

// A wrong guess of a type is undone in other ways for a file, a pipe, several
// files and output that cannot be taken back. None of that may show.
func TestRoutesChangeNoResult(t *testing.T) {
	t.Parallel()
	slow(t)
	jobs := []string{
		"convert", "unpivot -c v,x --drop-nulls", "explode -c tags --sep ; then group --by tags,k --agg sum(v) --agg min(x)",
		"group --by k --agg max(v) --agg last(x) --agg distinct(v) --agg median(x)", "group --by d,o --agg list(v) --agg count(x)",
		"pivot --by k --on o --agg sum(v) --agg first(d) --fill 0", "pivot --by o --on d --agg mean(x) --totals",
		"filter --where v>500 then select --cast x=text", "head -n 45000", "select -c k,v then head -n 40000 then group --by k --agg sum(v)",
		"unpivot --keep k -c o:x then pivot --on name --agg max(value)", "distinct -c v,x --by d",
	}
	eachSeed(t, 2, func(t *testing.T, r *rand.Rand) {
		const header = "k,o,v,x,d,tags\n"
		f, rows := newFolder(t), surprising(r, 60_000)
		whole, cut := header+strings.Join(rows, ""), r.IntN(len(rows))
		f.write("t.csv", whole)
		f.write("part1.csv", header+strings.Join(rows[:cut], ""))
		f.write("part2.csv", header+strings.Join(rows[cut:], ""))
		for _, i := range r.Perm(len(jobs))[:3] {
			run := func(input, output string) string {
				p := f.swivel(append(slices.Insert(words(jobs[i]), 1, input, "--bad-rows", "bad.csv"), "--format", "parquet", "-o", output)...)
				if input == "-" {
					p.from(strings.NewReader(whole))
				}
				if p.Run() != nil {
					if p.ProcessState.ExitCode() != 1 || !strings.Contains(p.stderr.String(), "column") {
						t.Errorf("%q: %v\n%s", p.Args[1:], p.ProcessState, &p.stderr)
					}
					return "refused"
				}
				if output == "-" {
					f.write("out", p.stdout.String())
				}
				return fmt.Sprintf("%s\n%d bad rows\n%s", f.types("convert", "out"), len(f.cells("bad.csv"))-1, f.output("convert", "out"))
			}
			want := run("t.csv", "out")
			for _, route := range [][2]string{{"t.csv", "-"}, {"-", "out"}, {"part*.csv", oneOf(r, "out", "-")}} {
				f.sameRows(fmt.Sprint(jobs[i], " by ", route), run(route[0], route[1]), want)
			}
		}
	})
}
