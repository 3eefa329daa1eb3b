package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// events is a table with many keys, of which one may own most rows.
func events(r *rand.Rand, rows int) string {
	text, skewed, values := []byte("k,n,kind,v,x,who,tags\n"), r.IntN(2) == 0, oneOf(r, 50, rows)
	orNull := func(cell string) string { return oneOf(r, cell, cell, cell, cell, "") }
	for range rows {
		k := r.IntN(rows)
		if skewed && r.IntN(10) < 6 {
			k = 7
		}
		text = fmt.Appendf(text, "key-%d,%d,%s,%s,%g,%s,t%d;t%d\n", k, k, orNull(fmt.Sprint("wk", r.IntN(5))), orNull(fmt.Sprintf("%d.%d5", r.IntN(900), r.IntN(10))),
			r.Float64(), orNull(fmt.Sprint("user", r.IntN(values))), r.IntN(9), r.IntN(300))
	}
	return string(text)
}

// A plan makes the steps of a job, given its output.
type replay struct {
	name  string
	steps func(output plan.Step) ([]plan.Step, error)
}

func chain(options ...kernels.Options) replay {
	return replay{fmt.Sprintf("%+v", options), func(output plan.Step) (steps []plan.Step, err error) {
		for _, o := range options {
			step, err := o.Step()
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
		return append(steps, output), nil
	}}
}

func randomPlans(r *rand.Rand) []replay {
	by := oneOf(r, words("k"), words("n"), words("n k"))
	aggregates := func(count int) []string {
		all := words("count() sum(v) sum(x) mean(x) stddev(v) min(who) max(v) first(who) last(v) distinct(who) distinct(x) median(v) median(x) list(kind) join(kind,'')")
		return each(r.Perm(len(all))[:count], func(i int) string { return all[i] })
	}
	split := kernels.SplitOptions{Key: by, Tables: [][]string{words("who x kind")}, OnConflict: oneOf(r, "first", "last", "all")}
	return []replay{
		chain(kernels.GroupOptions{By: by, Aggregates: aggregates(6)}),
		chain(kernels.PivotOptions{By: by, On: words("kind"), Aggregates: aggregates(2), Totals: r.IntN(3) > 0, Fill: oneOf(r, nil, new("0"), new("none"))}),
		chain(kernels.ExplodeOptions{Columns: words("tags"), Separator: ";"}, kernels.DistinctOptions{Columns: oneOf(r, words("x"), words("who x")), By: oneOf(r, by, words("tags"), nil)}),
		{fmt.Sprintf("%+v", split), func(output plan.Step) ([]plan.Step, error) {
			step, err := split.StepTo(output)
			return []plan.Step{step}, err
		}},
		chain(kernels.UnpivotOptions{Columns: words("v x"), Keep: by, RowNumber: "row"}, kernels.PivotOptions{On: words("name"), Values: words("value")}),
	}
}

// An outcome is the rows as CSV and as Parquet.
type outcome struct {
	text, parquet string
	spilled       int64
}

func (f folder) play(input string, p replay, settings flow.Settings) outcome {
	f.Helper()
	settings.Stats, settings.TempDir = new(flow.Stats), f.dir
	ctx := flow.WithSettings(context.Background(), settings)
	in, err := table.NewInput(ctx, []string{f.path(input)}, table.ReadOptions{})
	f.check(err)
	defer in.Close()
	var text bytes.Buffer
	asText, err := table.Output(context.Background(), "-", table.WriteOptions{Stdout: &text})
	f.check(err)
	asParquet, err := table.Output(context.Background(), f.path("out.parquet"), table.WriteOptions{})
	f.check(err)
	steps, err := p.steps(plan.Sequence(asText, asParquet))
	f.check(err)
	if err := plan.Run(ctx, in, steps...); err != nil {
		f.Fatalf("%s with %+v: %v", p.name, settings, err)
	}
	return outcome{text.String(), f.read("out.parquet"), settings.Stats.BytesSpilled.Load()}
}

// sameRows allows the last digits of fractions to differ.
func (f folder) sameRows(what, got, want string) {
	f.Helper()
	if got == want {
		return
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if x, y := gotLines[i], wantLines[i]; x != y && !slices.EqualFunc(strings.Split(x, ","), strings.Split(y, ","), func(x, y string) bool {
			return x == y || strings.Contains(x+y, ".") && near(x, y)
		}) {
			f.Fatalf("%s: line %d is %.300q, want %.300q", what, i+1, x, y)
		}
	}
	if len(gotLines) != len(wantLines) {
		f.Fatalf("%s: %d lines, want %d", what, len(gotLines), len(wantLines))
	}
}

func (f folder) saveEvents(r *rand.Rand, rows int) string {
	f.write("t.csv", events(r, rows))
	f.output(words("convert t.csv -o t.parquet")...)
	return oneOf(r, "t.csv", "t.parquet")
}

func TestSettingsChangeNoResult(t *testing.T) {
	t.Parallel()
	eachSeed(t, 2, func(t *testing.T, r *rand.Rand) {
		f := newFolder(t)
		input := f.saveEvents(r, 20_000)
		for _, p := range randomPlans(r) {
			want := f.play(input, p, flow.Settings{Threads: 1})
			for _, settings := range []flow.Settings{{MorselSize: 1 << (10 + r.IntN(8))}, {MemoryLimit: 2 << 20, MorselSize: oneOf(r, 0, 20_000)}} {
				what := fmt.Sprintf("%s on %s with %+v", p.name, input, settings)
				settings.Threads = 1
				one := f.play(input, p, settings)
				f.sameRows(what, one.text, want.text)
				if settings.MemoryLimit > 0 && one.spilled == 0 || want.spilled > 0 {
					t.Errorf("%s: spilled %d bytes, and %d without a limit", what, one.spilled, want.spilled)
				}
				// A low memory limit has room for two workers, however many are asked for.
				for _, settings.Threads = range []int{oneOf(r, 2, 3, 8), 64} {
					many := f.play(input, p, settings)
					f.equal(many.text, one.text)
					if many.parquet != one.parquet {
						t.Errorf("%s: %d threads change the bytes of Parquet", what, settings.Threads)
					}
				}
			}
		}
	})
}

func TestConstantHashChangesNoResult(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, r *rand.Rand) {
		f := newFolder(t)
		input := f.saveEvents(r, 1500)
		for _, p := range randomPlans(r) {
			settings := flow.Settings{Threads: 3, MorselSize: 8000, MemoryLimit: oneOf[int64](r, 0, 1<<20)}
			want := f.play(input, p, settings)
			func() {
				defer basetest.Collide()()
				f.sameRows(p.name, f.play(input, p, settings).text, want.text)
			}()
		}
	})
}

func TestThreadsChangeNoByte(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen trips --rows 20000 -o t.csv")...)
	var first string
	for _, threads := range words("1 2 7 64") {
		f.output(words("convert t.csv -o a.parquet then convert -o b.arrow then convert -o c.csv.gz then convert -o d.tsv.zst then unpivot --keep 1 -o e.parquet --compression zstd --threads " + threads)...)
		all := strings.Join(each(words("a.parquet b.arrow c.csv.gz d.tsv.zst e.parquet"), f.read), "")
		if first == "" {
			first = all
		}
		f.equal(all, first)
	}
}

// Spilling a partition again shows as bytes beyond those of spilling everything once.
func TestSpillsRecursively(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen trips --rows 500000 then select -c 1,10,5 -o t.parquet")...)
	const job = "group t.parquet --by 2 --agg list(1) --agg median(3) --agg distinct(1) --threads 1 -o "
	f.output(words(job + "want.csv")...)
	once, again := f.stats(words(job+"once.csv --memory-limit 100MB")...), f.stats(words(job+"again.csv --memory-limit 1MiB")...)
	f.equal(f.read("once.csv"), f.read("want.csv"))
	f.equal(f.read("again.csv"), f.read("want.csv"))
	if once.BytesSpilled == 0 || again.BytesSpilled < once.BytesSpilled*5/4 {
		t.Errorf("spilled %d bytes, and %d under the lower limit", once.BytesSpilled, again.BytesSpilled)
	}
}
