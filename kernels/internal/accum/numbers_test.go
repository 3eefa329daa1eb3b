package accum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQuotientIsTheNearestFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		dividend, divisor := int64(random.Uint64())>>random.IntN(64), max(random.Int64()>>random.IntN(64), 1)
		if want, _ := big.NewRat(dividend, divisor).Float64(); quotient(dividend, divisor) != want {
			t.Fatalf("%d / %d = %v, not %v", dividend, divisor, quotient(dividend, divisor), want)
		}
	}
}

func TestSelectPair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		values, spread := make([]int64, 1+random.IntN(200)), 1+random.Int64N(300)
		for i := range values {
			values[i] = math.MaxInt64 - random.Int64N(spread)
		}
		sorted := slices.Sorted(slices.Values(values))
		high := random.IntN(len(values))
		low := max(high-random.IntN(2), 0)
		if got, want := selectPair(values, low, high), [2]int64{sorted[low], sorted[high]}; got != want {
			t.Fatalf("%v has %v at %d and %d, not %v", sorted, want, low, high, got)
		}
	}
}

func TestEstimateHasItsStatedError(t *testing.T) {
	const trials = 40
	random := rand.New(rand.NewPCG(1, 3))
	for _, n := range []int{300, 5_000, 40_000, 300_000} {
		squares := 0.0
		for range trials {
			var all [registers]uint8
			for range n {
				note(&all, random.Uint64())
			}
			squares += math.Pow(float64(estimate(&all))/float64(n)-1, 2)
		}
		if standardError := math.Sqrt(squares / trials); standardError > 0.01 {
			t.Errorf("the standard error for %d values is %.4f", n, standardError)
		}
	}
}

func TestSelectPairAgreesWithSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 3000 {
		values, shift, shifts := make([]int64, 1+r.IntN(400)), r.IntN(64), 1+r.IntN(64)
		for i := range values {
			values[i] = int64(r.Uint64()) >> shift >> r.IntN(shifts)
		}
		sorted, low := slices.Sorted(slices.Values(values)), r.IntN(len(values))
		high := min(low+r.IntN(2), len(values)-1)
		if got := selectPair(values, low, high); got != [2]int64{sorted[low], sorted[high]} {
			t.Fatalf("places %d and %d of %v are %v", low, high, sorted, got)
		}
	}
}
