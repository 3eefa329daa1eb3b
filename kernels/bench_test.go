package kernels_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/bench/gen"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// discard asks for every column, and keeps none.
var discard = plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
	return flow.Ordered(func(*flow.Batch) (func() error, error) { return func() error { return nil }, nil }, func() error { return nil }), nil
}}

func BenchmarkKernels(b *testing.B) {
	const rows = 500_000
	for _, c := range []struct {
		name, table string
		step        func() (plan.Step, error)
	}{
		{"explode", "visits", kernels.ExplodeOptions{Columns: list("page"), Separator: ";"}.Step},
		{"unpivot", "wide", kernels.UnpivotOptions{Keep: list("id", "site"), DropNulls: true}.Step},
		{"pivot few keys", "sales", kernels.PivotOptions{On: list("quarter"), By: list("year"), Aggregates: list("sum(sales)")}.Step},
		{"pivot many keys", "sales", kernels.PivotOptions{On: list("month"), By: list("customer"), Aggregates: list("sum(sales)")}.Step},
		{"group", "sales", kernels.GroupOptions{By: list("store"), Aggregates: list("mean(sales)", "max(units)", "median(units)")}.Step},
		{"distinct", "sales", kernels.DistinctOptions{Columns: list("customer"), By: list("store")}.Step},
		{"filter", "sales", kernels.FilterOptions{Where: list("units > 50")}.Step},
		{"split", "sales", func() (plan.Step, error) {
			return kernels.SplitOptions{Key: list("customer"), Tables: [][]string{{"store"}}, OnConflict: "first"}.StepTo(discard)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			source, badTable := gen.Source(c.table, rows, 1)
			step, badStep := c.step()
			if err := errors.Join(badTable, badStep); err != nil {
				b.Fatal(err)
			}
			made := plan.NewReader(b.Context(), source, nil)
			defer made.Release()
			var records []arrow.RecordBatch
			for made.Next() {
				made.RecordBatch().Retain()
				records = append(records, made.RecordBatch())
			}
			for b.Loop() {
				in, err := array.NewRecordReader(made.Schema(), records)
				if err = errors.Join(err, plan.Drain(b.Context(), in, step, discard)); err != nil {
					b.Fatal(err)
				}
				in.Release()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

// FuzzExpressions demands that any aggregate or condition either runs or is
// refused as the user's mistake.
func FuzzExpressions(f *testing.F) {
	for _, seed := range []string{"n=sum(a)", "join(b,';')", "count()", `max("c")`, "a >= 1.5", "b in ('a',\"b\")", "c is not null", "b ~ ^a"} {
		f.Add(seed)
	}
	in := randomTable(rand.New(rand.NewPCG(1, 1)), "abc", integers, text, flatKinds[len(flatKinds)-2])
	in.rows = append(in.rows[:min(len(in.rows), 5)], list("1", `"a"`, null))
	f.Fuzz(func(t *testing.T, expression string) {
		for _, options := range []kernels.Options{kernels.GroupOptions{Aggregates: list(expression)}, kernels.FilterOptions{Where: list(expression)}} {
			_, err := trial{t, rand.New(rand.NewPCG(1, 1)), memory.NewCheckedAllocator(memory.DefaultAllocator)}.run(in, options)
			if err != nil && strings.Contains(err.Error(), "internal error") && !strings.Contains(expression, "internal error") {
				t.Fatal(err)
			}
		}
	})
}
