package hashagg_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Keys are few, then many enough to spill, and then the first few again.
func TestHotKeysBesideColdOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	var in columns
	var want [][4]int64
	groups, seen := map[int64]int{}, map[[3]int64]bool{}
	for row := range 120_000 {
		key, x, y := r.Int64N(20), r.Int64N(50_000), r.Int64N(9)
		if row/30_000 == 1 || row/30_000 == 2 && row%2 == 0 {
			key = r.Int64N(60_000)
		}
		in = columns{append(in[0], key), append(in[1], x), append(in[2], y)}
		if _, ok := groups[key]; !ok {
			groups[key], want = len(want), append(want, [4]int64{key})
		}
		for i, value := range []int64{x, y} {
			if pair := [3]int64{key, int64(i), value}; !seen[pair] {
				seen[pair] = true
				want[groups[key]][1+i]++
			}
		}
		want[groups[key]][3] += x
	}
	measures := []hashagg.Measure{
		{Input: input(1), Aggregate: accum.CountDistinct()}, {Input: input(2), Aggregate: accum.CountDistinct()}, {Input: input(1), Aggregate: accum.Sum(int64Type, false)},
	}
	for _, c := range []struct {
		threads, measures int
		limit             int64
	}{{1, 2, 1 << 20}, {3, 2, 1 << 20}, {1, 3, 1 << 20}, {3, 3, 1 << 20}, {3, 3, 1 << 30}} {
		env, scan := newEnv(t, c.threads, c.limit), in
		table := hashagg.WithHotKeys(hashagg.New(env, hashagg.Config{By: []hashagg.Input{input(0)}, Measures: measures[:c.measures]}))
		check := func(err error) {
			if err != nil {
				t.Fatal(c, err)
			}
		}
		check(flow.Run(env, &scan, []flow.Sink{table}, flow.Feed(table, 0)))
		check(table.Close())
		var layout hashagg.Layout
		for i := range c.measures {
			layout.Measures, layout.Cells = append(layout.Measures, hashagg.MeasureLayout{Type: int64Type}), append(layout.Cells, hashagg.Cell{Measure: i})
		}
		results, err := table.Result(layout).Scan(env, plan.Request{Used: slices.Repeat([]bool{true}, 1+c.measures)})
		check(err)
		var got [][4]int64
		sink := flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error {
				got = append(got, make([][4]int64, b.Rows)...)
				for i, col := range b.Cols {
					for row, value := range vec.Values[int64](col) {
						got[len(got)-b.Rows+row][i] = value
					}
				}
				return nil
			}, nil
		}, func() error { return nil })
		check(flow.Run(env, results, []flow.Sink{sink}, flow.Feed(sink, 0)))
		if !slices.EqualFunc(got, want, func(x, y [4]int64) bool { return slices.Equal(x[:1+c.measures], y[:1+c.measures]) }) {
			t.Errorf("%+v: the %d groups are not the %d expected", c, len(got), len(want))
		}
	}
}
