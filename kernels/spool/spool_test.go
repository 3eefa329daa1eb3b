package spool_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

func newEnv(t *testing.T, limit int64) *flow.Env {
	t.Helper()
	env := flow.NewEnv(t.Context(), flow.SettingsOf(flow.WithSettings(t.Context(), flow.Settings{MemoryLimit: limit, TempDir: t.TempDir()})))
	t.Cleanup(env.Budget.Close)
	t.Cleanup(env.AbortAll)
	return env
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStreamsKeepOrderInMemoryAndOnDisk(t *testing.T) {
	const streams, chunks, rows = 5, 60, 3000
	for limit, spills := range map[int64]bool{1 << 30: false, 4 << 20: true} {
		env, r := newEnv(t, limit), rand.New(rand.NewPCG(1, 2))
		s, a := spool.NewStreams(env, streams), env.NewArena()
		want := make([][]string, streams)
		for chunk := range chunks {
			to, texts := make([]uint8, rows), make([]string, rows)
			for row := range to {
				// The last stream stays empty.
				to[row], texts[row] = uint8(r.IntN(streams-1)), fmt.Sprint("row ", chunk*rows+row)
				want[to[row]] = append(want[to[row]], fmt.Sprint(chunk/25, texts[row]))
			}
			check(t, s.Add(a, to, spool.Chunk{Entries: []*vec.Vector{vec.Strings(texts...)}, Tag: chunk / 25}))
		}
		check(t, s.Flush())
		if spilled := env.Stats.BytesSpilled.Load(); spilled > 0 != spills || env.Budget.State() == 0 {
			t.Errorf("under a limit of %d, %d bytes are on disk and %d in memory", limit, spilled, env.Budget.State())
		}
		for i := range streams {
			var got []string
			check(t, s.Replay(a, i, func(_ *mem.Arena, c spool.Chunk) error {
				for row := range c.Entries[0].Rows() {
					got = append(got, fmt.Sprint(c.Tag, string(c.Entries[0].Text(row))))
				}
				return nil
			}))
			if !slices.Equal(got, want[i]) {
				t.Errorf("under a limit of %d, stream %d has other rows than it was given", limit, i)
			}
		}
		s.Close()
		if left := env.Budget.State(); left != 0 {
			t.Errorf("closed streams still hold %d bytes", left)
		}
	}
}

func TestHashStreamsKeepAKeyAndItsRowsTogether(t *testing.T) {
	const different, rows = 1000, 4000
	env, r := newEnv(t, 1<<20), rand.New(rand.NewPCG(3, 4))
	s, a := spool.NewHashStreams(env, 1), env.NewArena()
	want, got, home := map[int32][]int32{}, map[int32][]int32{}, map[int32]int{}
	for chunk := range 30 {
		key := vec.Of(arrow.PrimitiveTypes.Int32, vec.Sequence(a, chunk, chunk+different), nil)
		of, numbers := make([]int32, rows), vec.Sequence(a, chunk*rows, (chunk+1)*rows)
		for row := range of {
			of[row] = r.Int32N(different)
			want[of[row]+int32(chunk)] = append(want[of[row]+int32(chunk)], numbers[row])
		}
		check(t, s.Add(a, keys.Encode(a, key), spool.Chunk{Entries: []*vec.Vector{key}, Of: of, Rows: []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int32, numbers, nil)}}))
	}
	check(t, s.Flush())
	for i := range s.Len() {
		check(t, s.Replay(a, i, func(_ *mem.Arena, c spool.Chunk) error {
			for row, entry := range c.Of {
				key := vec.Values[int32](c.Entries[0])[entry]
				if other, seen := home[key]; seen && other != i {
					t.Fatalf("the key %d is in streams %d and %d", key, other, i)
				}
				home[key], got[key] = i, append(got[key], vec.Values[int32](c.Rows[0])[row])
			}
			return nil
		}))
	}
	for key := range want {
		if !slices.Equal(got[key], want[key]) {
			t.Fatalf("the key %d has the rows %v, want %v", key, got[key], want[key])
		}
	}
}

func TestMergerRestoresTheOrderOfRowNumbers(t *testing.T) {
	const rows = 5000
	r := rand.New(rand.NewPCG(5, 6))
	for _, count := range []int{1, 2, 7, 300} {
		for _, gap := range []int64{2, 1000, 1 << 45} {
			// A block has the place that each of its rows should get. The last run stays empty.
			numbers, places, runs := make([][]int64, count+1), make([][]int, count+1), make([]spool.Run[[]int], count+1)
			var all []int64
			for place, number, run := 0, int64(0), 0; place < rows; place++ {
				if step := r.Int64N(gap); step > 0 {
					number, run = number+step, r.IntN(count)
				}
				numbers[run], places[run], all = append(numbers[run], number), append(places[run], place), append(all, number)
			}
			for i := range runs {
				done := 0
				runs[i] = func() ([]int, []int64, error) {
					from := done
					done = min(len(numbers[i]), done+1+r.IntN(1+rows/count/4))
					return places[i][from:done], numbers[i][from:done], nil
				}
			}
			merger, err := spool.NewMerger(runs)
			check(t, err)
			for next := 0; next < rows; {
				want := r.IntN(600)
				b, err := merger.Cut(want)
				check(t, err)
				if b.Rows != min(want, rows-next) || b.Rows > 0 && (b.First != all[next] || b.Last != all[next+b.Rows-1]) {
					t.Fatalf("%d runs: %d rows after %d are %d, from %d to %d", count, want, next, b.Rows, b.First, b.Last)
				}
				var got []int
				for _, p := range b.Pieces {
					got = append(got, p.Block[p.From:p.To]...)
				}
				for row, source := range b.Order(nil) {
					if got[source] != next+row {
						t.Fatalf("%d runs: row %d is row %d", count, next+row, got[source])
					}
				}
				next += b.Rows
			}
		}
	}
}
