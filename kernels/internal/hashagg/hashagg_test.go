package hashagg_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var int64Type = arrow.PrimitiveTypes.Int64

// columns is a scan of a key, a heading and a value.
type columns [3][]int64

func (*columns) Close() error { return nil }

func (c *columns) Next() (flow.Morsel, error) {
	all, rows := *c, min(len(c[0]), 1000)
	if rows == 0 {
		return nil, nil
	}
	for i := range c {
		c[i] = c[i][rows:]
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(all))
		defer b.Release()
		b.Rows, b.Last = rows, true
		for i, values := range all {
			b.Cols[i] = vec.Of(int64Type, mem.Clone(b.Arena, values[:rows]), nil)
		}
		return emit(b)
	}, nil
}

func input(i int) hashagg.Input {
	return hashagg.Input{Name: fmt.Sprint(i), Type: int64Type, Of: func(b *flow.Batch) (*vec.Vector, error) { return b.Cols[i], nil }}
}

func pick(choice accum.Choice) hashagg.Measure {
	return hashagg.Measure{Input: input(2), Aggregate: accum.Pick(choice, plan.NewColumn("", int64Type))}
}

func newEnv(t *testing.T, threads int, limit int64) *flow.Env {
	t.Helper()
	env := flow.NewEnv(t.Context(), flow.SettingsOf(flow.WithSettings(t.Context(), flow.Settings{Threads: threads, MemoryLimit: limit, TempDir: t.TempDir()})))
	t.Cleanup(env.Budget.Close)
	t.Cleanup(env.AbortAll)
	return env
}

func fill(env *flow.Env, table *hashagg.Table, in columns) error {
	if err := flow.Run(env, &in, []flow.Sink{table}, flow.Feed(table, 0)); err != nil {
		return err
	}
	return table.Close()
}

// result lists each cell that has rows as its key, heading and measures, by group and then by column.
func result(env *flow.Env, table *hashagg.Table) (cells [][4]int64, err error) {
	headings := vec.Values[int64](table.OnValues()[0])
	layout := hashagg.Layout{Measures: []hashagg.MeasureLayout{{Type: int64Type}, {Type: int64Type}}}
	for column := range headings {
		layout.Cells = append(layout.Cells, hashagg.Cell{Measure: 0, Column: column}, hashagg.Cell{Measure: 1, Column: column})
	}
	scan, err := table.Result(layout).Scan(env, plan.Request{Used: slices.Repeat([]bool{true}, 1+len(layout.Cells))})
	if err != nil {
		return nil, err
	}
	sink := flow.Ordered(func(b *flow.Batch) (func() error, error) {
		return func() error {
			for row, key := range vec.Values[int64](b.Cols[0]) {
				for i, heading := range headings {
					if first, last := b.Cols[1+2*i], b.Cols[2+2*i]; first.At(row) >= 0 {
						cells = append(cells, [4]int64{key, heading, vec.Values[int64](first)[row], vec.Values[int64](last)[row]})
					}
				}
			}
			return nil
		}, nil
	}, nil)
	err = flow.Run(env, scan, []flow.Sink{sink}, flow.Feed(sink, 0))
	return cells, err
}

func firstSeen(values []int64) (order []int64) {
	seen := map[int64]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value], order = true, append(order, value)
		}
	}
	return order
}

func TestCellsAreInFirstSeenOrderHoweverTheyAreHeld(t *testing.T) {
	for name, shape := range map[string]struct{ keys, headings int64 }{"reduced": {5, 3}, "worked out": {20_000, 4}, "dense": {800, 50}, "sparse": {8000, 150}} {
		r, ends := rand.New(rand.NewPCG(1, 2)), map[[2]int64][2]int64{}
		var in columns
		for row := range int64(30_000) {
			cell := [2]int64{r.Int64N(shape.keys), r.Int64N(shape.headings)}
			in = columns{append(in[0], cell[0]), append(in[1], cell[1]), append(in[2], row)}
			if _, seen := ends[cell]; !seen {
				ends[cell] = [2]int64{row}
			}
			ends[cell] = [2]int64{ends[cell][0], row}
		}
		var want [][4]int64
		headings := firstSeen(in[1])
		for _, key := range firstSeen(in[0]) {
			for _, heading := range headings {
				if rows, ok := ends[[2]int64{key, heading}]; ok {
					want = append(want, [4]int64{key, heading, rows[0], rows[1]})
				}
			}
		}
		for threads, limit := range map[int]int64{1: 8 << 30, 64: 8 << 30, 2: 1 << 20} {
			env := newEnv(t, threads, limit)
			table := hashagg.New(env, hashagg.Config{
				By: []hashagg.Input{input(0)}, On: []hashagg.Input{input(1)}, CheckColumns: func(int) error { return nil },
				Measures: []hashagg.Measure{pick(accum.First), pick(accum.Last)},
			})
			if err := fill(env, table, in); err != nil {
				t.Fatal(err)
			}
			if got, err := result(env, table); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, %d threads: %d cells differ from the %d wanted (%v)", name, threads, len(got), len(want), err)
			}
			if spilled := env.Stats.BytesSpilled.Load(); spilled > 0 != (threads == 2 && name != "reduced") {
				t.Errorf("%s, %d threads: spilled %d bytes", name, threads, spilled)
			}
		}
	}
}

func TestTooManyMeasuresAreRefusedWithALimitThatDoes(t *testing.T) {
	for _, c := range []struct {
		measures, rows int
		limit          int64
	}{{20_000, 1, 128 << 20}, {1100, 200, 1 << 20}} {
		numbers := make([]int64, c.rows)
		for i := range numbers {
			numbers[i] = int64(i)
		}
		try := func(limit int64) error {
			env := newEnv(t, 2, limit)
			config := hashagg.Config{By: []hashagg.Input{input(0)}, Measures: slices.Repeat([]hashagg.Measure{pick(accum.Last)}, c.measures)}
			return fill(env, hashagg.New(env, config), columns{slices.Repeat(numbers, 6), slices.Repeat(numbers, 6), slices.Repeat(numbers, 6)})
		}
		_, advice, _ := strings.Cut(fmt.Sprint(try(c.limit)), "--memory-limit ")
		var megabytes int64
		if _, err := fmt.Sscanf(advice, "%dMB", &megabytes); err != nil {
			t.Fatalf("%d measures were not refused with advice: %v", c.measures, err)
		}
		if err := try(megabytes * 1e6); err != nil {
			t.Errorf("%d measures: %v", c.measures, err)
		}
	}
}
