package sorter_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/internal/sorter"
)

type row struct {
	key  int64
	text string
}

// source gives its rows 500 at a time.
type source struct{ rows []row }

func (*source) Close() error { return nil }

func (s *source) Next() (flow.Morsel, error) {
	if len(s.rows) == 0 {
		return nil, nil
	}
	var keys []int64
	var texts []string
	for _, r := range s.rows[:min(500, len(s.rows))] {
		keys, texts = append(keys, r.key), append(texts, r.text)
	}
	s.rows = s.rows[len(keys):]
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(0)
		defer b.Release()
		b.Rows, b.Cols = len(keys), []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int64, keys, nil), vec.Strings(texts...)}
		return emit(b)
	}, nil
}

// sorted returns the rows, and the size of each batch and of its text's dictionary.
func sorted(t *testing.T, rows []row, limit int64, settings flow.Settings) (got []row, shapes [][2]int, spilled int64) {
	env := flow.NewEnv(t.Context(), flow.SettingsOf(flow.WithSettings(t.Context(), settings)))
	defer env.Budget.Close()
	defer env.AbortAll()
	s := sorter.New(env, sorter.Config{
		Types: []arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String}, Limit: limit,
		Keys: func(b *flow.Batch) (order.Keys, error) { return order.Keys{b.Cols[0]}, nil },
	})
	if err := cmp.Or(flow.Run(env, &source{rows}, []flow.Sink{s}, flow.Feed(s, 0)), s.Close()); err != nil {
		t.Fatal(err)
	}
	out := flow.Ordered(func(b *flow.Batch) (func() error, error) {
		return func() error {
			shapes = append(shapes, [2]int{b.Rows, b.Cols[1].Size})
			for i := range b.Rows {
				got = append(got, row{vec.Values[int64](b.Cols[0])[i], string(b.Cols[1].Text(b.Cols[1].At(i)))})
			}
			return nil
		}, nil
	}, nil)
	scan, err := s.Scan()
	if err == nil {
		err = flow.Run(env, scan, []flow.Sink{out}, flow.Feed(out, 0))
	}
	if err != nil {
		t.Fatal(err)
	}
	return got, shapes, env.Stats.BytesSpilled.Load()
}

func TestRowsAndBatchesDoNotDependOnSettings(t *testing.T) {
	const n = 30_000
	r := rand.New(rand.NewPCG(1, 2))
	for name, rowAt := range map[string]func(i int) row{
		"few texts":            func(i int) row { return row{r.Int64N(1000), fmt.Sprint(i % 7)} },
		"more and more texts":  func(i int) row { return row{r.Int64(), fmt.Sprint(i / 5)} },
		"ascending keys":       func(i int) row { return row{int64(i), fmt.Sprint(i)} },
		"descending keys":      func(i int) row { return row{int64(-i / 3), fmt.Sprint(i)} },
		"one key":              func(i int) row { return row{0, fmt.Sprint(i)} },
		"long texts that meet": func(i int) row { return row{int64(i % 100), fmt.Sprint(i, strings.Repeat("x", i%100/99*20_000))} },
	} {
		rows := make([]row, n)
		for i := range rows {
			rows[i] = rowAt(i)
		}
		want := slices.Clone(rows)
		slices.SortStableFunc(want, func(x, y row) int { return cmp.Compare(x.key, y.key) })
		for _, limit := range []int64{math.MaxInt64, 3000} {
			got, shapes, _ := sorted(t, rows, limit, flow.Settings{Threads: 1})
			tight, tightShapes, spilled := sorted(t, rows, limit, flow.Settings{Threads: 2, MemoryLimit: 64 << 10, MorselSize: 1000})
			if want := want[:min(limit, n)]; !slices.Equal(got, want) || !slices.Equal(tight, want) {
				t.Errorf("%s, limit %d: the rows are wrong", name, limit)
			}
			if !slices.Equal(shapes, tightShapes) || spilled == 0 {
				t.Errorf("%s, limit %d: batches of %v become %v, with %d bytes spilled", name, limit, shapes, tightShapes, spilled)
			}
		}
	}
}

func TestALimitDropsRowsAsTheyCome(t *testing.T) {
	rows := make([]row, 50_000)
	for i := range rows {
		rows[i] = row{int64(i), strings.Repeat("x", 200)}
	}
	settings := flow.Settings{Threads: 1, MemoryLimit: 64 << 10, MorselSize: 1000}
	if _, _, spilled := sorted(t, rows, 3000, settings); spilled > 200*10_000 {
		t.Errorf("keeping 3000 rows spilled %d bytes", spilled)
	}
}
