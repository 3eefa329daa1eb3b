package arith

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// eachLength runs check on every length around a few turns, with and without assembly.
func eachLength(t *testing.T, check func(t *testing.T, r *rand.Rand, n int)) {
	for _, name := range []string{"portable", "vector", "wide"} {
		t.Run(name, func(t *testing.T) {
			defer basetest.UseVectors(basetest.UseVectors(name != "portable"))
			defer basetest.UseWideVectors(basetest.UseWideVectors(name == "wide"))
			r := rand.New(rand.NewPCG(3, 4))
			for round := range 30 * 35 {
				check(t, r, round%35)
			}
		})
	}
}

// drawn returns usual values with a few of edges among them.
func drawn[T any](r *rand.Rand, n int, usual func() T, edges ...T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = usual()
		if len(edges) > 0 && r.IntN(6) == 0 {
			all[i] = edges[r.IntN(len(edges))]
		}
	}
	return all
}

func integers(r *rand.Rand, n int) []int64 {
	return drawn(r, n, func() int64 { return r.Int64N(9) - 4 }, math.MaxInt64, math.MinInt64, math.MaxInt64-2, math.MinInt64+2, 1<<32, -1<<31, 3037000500, -1<<62)
}

// aroundPowers returns numbers of both signs at and below a size where the assembly changes its method.
func aroundPowers(r *rand.Rand, n int) []int64 {
	size := int64(1) << []int{3, 20, 31, 49, 50, 51}[r.IntN(6)]
	all := drawn(r, n, func() int64 { return r.Int64N(2*size) - size }, size-1, -size, 1, -1)
	if n > 0 && r.IntN(3) == 0 {
		all[r.IntN(n)] = []int64{size, -size - 1, 0}[r.IntN(3)]
	}
	return all
}

func floats(r *rand.Rand, n int) []float64 {
	return drawn(r, n, func() float64 { return float64(r.IntN(25)-12) / 4 }, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), belowHalf, 1<<52+1, -1e300, 5e-324)
}

func TestIntegersStopAtTheFirstRowWithNoResult(t *testing.T) {
	exact := map[Op]func(z, x, y *big.Int) *big.Int{Add: (*big.Int).Add, Subtract: (*big.Int).Sub, Multiply: (*big.Int).Mul, Quotient: (*big.Int).Quo, Remainder: (*big.Int).Rem,
		Abs: func(z, x, _ *big.Int) *big.Int { return z.Abs(x) }}
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		x, y := integers(r, n), integers(r, n)
		if r.IntN(2) == 0 {
			x, y = aroundPowers(r, n), aroundPowers(r, n)
		}
		for op, compute := range exact {
			var want []int64
			for i := 0; i < n && (op < Quotient || op == Abs || y[i] != 0); i++ {
				z := compute(new(big.Int), big.NewInt(x[i]), big.NewInt(y[i]))
				if !z.IsInt64() {
					break
				}
				want = append(want, z.Int64())
			}
			out := make([]int64, n)
			if got := out[:Integers(op, out, x, y)]; !slices.Equal(got, want) {
				t.Fatalf("operation %d of %v and %v gives %v, not %v", op, x, y, got, want)
			}
		}
	})
}

func TestSignsAndNearestIntegers(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		xs, signs, nearest := floats(r, n), make([]int64, n), make([]int64, n)
		if r.IntN(2) == 0 {
			for i, whole := range aroundPowers(r, n) {
				xs[i] = float64(whole) + float64(r.IntN(4))/4
			}
		}
		Signs(signs, xs)
		done := Nearest(nearest, xs)
		for i, x := range xs {
			if !isNaN(x) && signs[i] != int64(cmp.Compare(x, 0)) || isNaN(x) && signs[i] != 0 {
				t.Fatalf("the sign of %v is not %d", x, signs[i])
			}
			if fits := math.Abs(x) < 1<<63; i < done && (!fits || float64(nearest[i]) != math.RoundToEven(x)) || i == done && fits {
				t.Fatalf("%v gives %d, in row %d of the %d done", x, nearest[i], i, done)
			}
		}
	})
}

func TestAndInvertsWhatItIsToldTo(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		flag := func() bool { return r.IntN(2) == 0 }
		x, y, invert := drawn(r, 3*n, flag), drawn(r, 3*n, flag), inverted{flag(), flag(), flag()}
		for i, got := range and(nil, x, y, invert) {
			if want := x[i] != invert.x && y[i] != invert.y; got != (want != invert.result) {
				t.Fatalf("%v and %v, with %+v, gives %v", x[i], y[i], invert, got)
			}
		}
	})
}

func TestFloatsAgreeWithPackageMath(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		xs, ys, out := floats(r, n), floats(r, n), make([]float64, n)
		for op := range Abs + 1 {
			Floats(op, out, xs, ys)
			for i, x := range xs {
				y := ys[i]
				want := []float64{x + y, x - y, x * y, x / y, x / y, math.Mod(x, y), math.Floor(x), math.Ceil(x), math.Round(x), math.Sqrt(x), math.Abs(x)}[op]
				if math.Float64bits(out[i]) != math.Float64bits(want) && (!isNaN(want) || !isNaN(out[i])) {
					t.Fatalf("operation %d of %v and %v gives %v, not %v", op, x, y, out[i], want)
				}
			}
		}
	})
}

func TestRemaindersOfFloatsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for range 100_000 {
		x, y := math.Ldexp(float64(int64(r.Uint64())>>r.IntN(64)), r.IntN(40)-30), float64(r.IntN(1000)+1)/10
		if got := remainder(x, y); got != math.Mod(x, y) {
			t.Fatalf("%v %% %v is %v", x, y, got)
		}
	}
}

func checkOrder[T Number](t *testing.T, x, y []T) {
	t.Helper()
	less, equal := make([]bool, len(x)), make([]bool, len(x))
	Less(less, x, y)
	Equal(equal, x, y)
	for i := range x {
		order := cmp.Compare(x[i], y[i])
		if isNaN(x[i]) || isNaN(y[i]) {
			order = -order // Package cmp puts NaN first.
		}
		if less[i] != (order < 0) || equal[i] != (order == 0) {
			t.Fatalf("%v and %v: less is %v, and equal %v", x[i], y[i], less[i], equal[i])
		}
	}
}

func TestComparisons(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		small := func() int32 { return r.Int32N(5) - 2 }
		checkOrder(t, drawn(r, n, small, math.MinInt32, math.MaxInt32), drawn(r, n, small, math.MinInt32))
		checkOrder(t, drawn(r, n, r.Uint64, 0), drawn(r, n, r.Uint64, 0))
		checkOrder(t, integers(r, n), integers(r, n))
		checkOrder(t, floats(r, n), floats(r, n))
	})
}

func TestBlendAndCompress(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		flags, want := drawn(r, n, func() bool { return r.IntN(2) == 0 }), r.IntN(2) == 0
		x, y, values, blended := drawn(r, n, r.Uint64), drawn(r, n, r.Uint64), drawn(r, n, r.Int32), make([]uint64, n)
		Blend(blended, flags, x, y)
		var positions, kept []int32
		for i, flag := range flags {
			if flag {
				y[i] = x[i]
			}
			if flag == want {
				positions, kept = append(positions, int32(i)), append(kept, values[i])
			}
		}
		if !slices.Equal(blended, y) || !slices.Equal(Compress(nil, nil, flags, want), positions) || !slices.Equal(Compress(nil, values, flags, want), kept) {
			t.Fatalf("wrong for the flags %v", flags)
		}
	})
}

func TestNarrowUndoesWiden(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		x := integers(r, n+1)
		wide := Widen(nil, x)
		if back, fits := Narrow(nil, wide); !fits || !slices.Equal(back, x) {
			t.Fatalf("%v comes back as %v", x, back)
		}
		wide[r.IntN(n+1)][r.IntN(2)] ^= math.MinInt64
		if _, fits := Narrow(nil, wide); fits {
			t.Fatalf("%v is said to fit", wide)
		}
	})
}

func TestSums(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		x, values := integers(r, n), drawn(r, n, r.NormFloat64)
		sum, width := SumIntegers(x)
		widest := 0
		for _, value := range x {
			sum, widest = sum-value, max(widest, big.NewInt(max(value, ^value)).BitLen())
		}
		if sum != 0 || width != widest {
			t.Fatalf("the sum of %v is off by %d, and its width is %d", x, sum, width)
		}
		got, plain := SumFloats(values), 0.0
		for _, value := range values {
			plain += value
		}
		defer basetest.UseVectors(basetest.UseVectors(false))
		if got != SumFloats(values) || math.Abs(got-plain) > 1e-12 {
			t.Fatalf("the sum of %v is %v", values, got)
		}
	})
}

func checkGather[T comparable](t *testing.T, from []T, index []int32) {
	t.Helper()
	to := make([]T, len(index))
	Gather(to, append(make([]T, 1), from...), index, 1)
	for row, i := range index {
		if to[row] != from[i] {
			t.Fatalf("%v at %v is %v", from, index, to)
		}
	}
}

func TestGatherAndSumByCell(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		const count = 3
		index, cells := drawn(r, n, func() int32 { return r.Int32N(int32(n)) }), drawn(r, n, func() int32 { return r.Int32N(count) })
		x, halves := integers(r, n), drawn(r, n, func() float64 { return float64(r.IntN(99)) / 2 })
		checkGather(t, x, index)
		checkGather(t, cells, index)
		checkGather(t, Widen(nil, x), index)
		checkGather(t, drawn(r, n, func() bool { return r.IntN(2) == 0 }), index)
		direct, indexed, floats := make([]int64, count), make([]int64, count), make([]float64, count)
		for row, cell := range cells {
			direct[cell], indexed[cell], floats[cell] = direct[cell]+x[row], indexed[cell]+x[index[row]], floats[cell]+halves[row]
		}
		if !slices.Equal(SumByCell(nil, cells, count, x, nil), direct) || !slices.Equal(SumByCell(nil, cells, count, x, index), indexed) ||
			!slices.Equal(SumByCell(nil, cells, count, halves, nil), floats) {
			t.Fatalf("wrong sums for the cells %v", cells)
		}
	})
}

func TestGatherFromTablesOfEverySize(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		size := 1 + r.IntN(1+r.IntN(300))
		index := drawn(r, 2*n, func() int32 { return r.Int32N(int32(size)) }, int32(size-1))
		checkGather(t, drawn(r, size, r.Int64), index)
		checkGather(t, drawn(r, size, r.Int32), index)
		checkGather(t, drawn(r, size, func() byte { return byte(r.Int32()) }), index)
	})
}

func TestAPositionOutOfRangePanics(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		values, index := make([]int64, n+1), make([]int32, n+1)
		index[r.IntN(n+1)] = []int32{-1, int32(n + 1)}[r.IntN(2)]
		for _, use := range []func(){
			func() { Gather(make([]int64, n+1), values, index, 0) },
			func() { SumByCell(nil, index, n+1, values, nil) },
			func() { SumByCell(nil, make([]int32, n+1), 1, values, index) },
		} {
			func() {
				defer func() { _ = recover() }()
				use()
				t.Errorf("%v is taken", index)
			}()
		}
	})
}

func TestByteMasks(t *testing.T) {
	eachLength(t, func(t *testing.T, r *rand.Rand, n int) {
		text := mem.Clone(nil, drawn(r, 400, func() byte { return byte(r.IntN(3)) }, 0x81))
		starts, ends := drawn(r, n, func() int32 { return r.Int32N(401) }), make([]int32, n)
		for row, start := range starts {
			ends[row] = min(start+r.Int32N(80)<<r.IntN(3), 400)
		}
		bits := []byte{0xff, 0x7f}[r.IntN(2)]
		for row, mask := range ByteMasks(nil, text, starts, ends, 1, bits) {
			for at, b := range text[starts[row]:ends[row]] {
				if b&bits == 1 {
					mask ^= 1 << at
				}
			}
			if mask != 0 {
				t.Fatalf("the bits %b are wrong for %v", mask, text[starts[row]:ends[row]])
			}
		}
	})
}
