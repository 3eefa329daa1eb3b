package bulk

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// eachLength runs check on every length around a few turns, with and without assembly.
func eachLength(t *testing.T, check func(t *testing.T, random *rand.Rand, n int)) {
	for name, vectors := range map[string]bool{"portable": false, "vector": true} {
		t.Run(name, func(t *testing.T) {
			defer basetest.UseVectors(basetest.UseVectors(vectors))
			random := rand.New(rand.NewPCG(1, 2))
			for round := range 20 * 40 {
				check(t, random, 1+round%40)
			}
		})
	}
}

func values[T any](n int, next func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = next()
	}
	return all
}

func checkExtremes[T Number](t *testing.T, all []T) {
	t.Helper()
	least, greatest := Extremes(all)
	if want := []T{slices.Min(all), slices.Max(all)}; slices.Compare([]T{least, greatest}, want) != 0 {
		t.Fatalf("the extremes of %v are %v and %v", all, least, greatest)
	}
}

func TestExtremes(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		checkExtremes(t, values(n, func() int32 { return int32(random.Uint32()) }))
		checkExtremes(t, values(n, func() int64 { return int64(random.Uint64()) }))
		checkExtremes(t, values(n, random.Uint64))
		floats := values(n, random.NormFloat64)
		checkExtremes(t, floats)
		floats[random.IntN(n)] = math.NaN()
		checkExtremes(t, floats)
	})
}

func TestArithmetic(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		next := func() int32 { return 7 + random.Int32N(1<<15) }
		x, y, less, filled := values(n, next), values(n, next), make([]int32, n), make([]int32, n, n+turn)
		Add(less, x, -7)
		sevens := make([]int32, n)
		Subtract(sevens, x, less)
		Fill(filled, -3)
		for i, crossed := range Cross(nil, x, 1<<15, y) {
			if crossed != x[i]<<15+y[i] || less[i] != x[i]-7 || filled[i] != -3 || sevens[i] != 7 {
				t.Fatalf("%d and %d give %d, %d and %d", x[i], y[i], crossed, less[i], filled[i])
			}
		}
		if greatest := int(slices.Max(x)); !Below(x, greatest+1) || Below(x, greatest) || Below(filled, greatest) {
			t.Fatalf("Below is wrong about %v", x)
		}
	})
}

func TestClimbs(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		stairs := make([]int32, n)
		for i := 1; i < n; i++ {
			stairs[i] = stairs[i-1] + random.Int32N(2)
		}
		last := int(stairs[n-1])
		stairs[random.IntN(n)] += random.Int32N(5) - 2
		want := stairs[0] == 0 && int(stairs[n-1]) == last && slices.IsSorted(stairs) && len(slices.Compact(slices.Clone(stairs))) == last+1
		if Climbs(stairs, last) != want {
			t.Fatalf("that %v climbs to %d is not %v", stairs, last, want)
		}
	})
}

func TestSpansAndLengths(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		stride := 1 + random.IntN(5)
		bounds := values((n-1)*stride+2, func() int32 { return random.Int32N(4)<<29 + random.Int32N(3) })
		starts, ends, empty := make([]int32, n), make([]int32, n), make([]bool, n)
		Spans(starts, ends, empty, bounds, stride)
		wantSum, wantLongest := 0, int32(0)
		for i := range n {
			length := max(0, bounds[i*stride+1]-bounds[i*stride]-1)
			if ends[i] != bounds[i*stride+1] || ends[i]-starts[i] != length || empty[i] != (length == 0) {
				t.Fatalf("span %d of %v is %d to %d", i, bounds, starts[i], ends[i])
			}
			wantSum, wantLongest = wantSum+int(length), max(wantLongest, length)
		}
		if sum, longest := Lengths(starts, ends); sum != wantSum || longest != wantLongest {
			t.Fatalf("the lengths are %d and %d, not %d and %d", sum, longest, wantSum, wantLongest)
		}
	})
}

func TestRanks(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		flags, next := values(n, func() bool { return random.IntN(3) > 0 }), int32(0)
		for i, rank := range Ranks(nil, flags) {
			want := int32(-1)
			if flags[i] {
				want, next = next, next+1
			}
			if rank != want {
				t.Fatalf("flag %d of %v has the rank %d", i, flags, rank)
			}
		}
	})
}

func TestTableAgreesWithSpans(t *testing.T) {
	eachLength(t, func(t *testing.T, random *rand.Rand, n int) {
		width, at := tableTurn+random.IntN(9), int32(0)
		// With the place before each row, every field has two bounds.
		bounds := values(n*(width+1), func() int32 { at += random.Int32N(4); return at })
		var firsts, all []int32
		for row := range slices.Chunk(bounds, width+1) {
			firsts, all = append(firsts, row[0]+1), append(all, row[1:]...)
		}
		table := NewTable(nil, firsts, all, width, width)
		if want := scan.Vectors() && n > turn; want != (table != nil) {
			t.Fatalf("that %d rows get a table is not %v", n, want)
		}
		for i := 0; table != nil && i < width; i++ {
			starts, ends, empty := make([]int32, n), make([]int32, n), make([]bool, n)
			Spans(starts, ends, empty, bounds[i:], width+1)
			if s, e, none := table.Column(i); !slices.Equal(s, starts) || !slices.Equal(e, ends) || !slices.Equal(none, empty) {
				t.Fatalf("column %d of %v is %v, %v, %v", i, bounds, s, e, none)
			}
		}
	})
}
