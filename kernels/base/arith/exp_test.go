package arith

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
)

func precise(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }

// preciseExp sums the series of a small part of x, and squares that.
func preciseExp(x *big.Float) *big.Float {
	const halvings = 30
	sum, term, part := precise(1), precise(1), precise(0).SetMantExp(x, -halvings)
	for n := 1.0; n < 10; n++ {
		sum.Add(sum, term.Quo(term.Mul(term, part), precise(n)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// preciseLog improves on math.Log with a step of Newton's method.
func preciseLog(x float64) *big.Float {
	log := precise(math.Log(x))
	ratio := precise(x)
	return log.Add(log, ratio.Sub(ratio.Quo(ratio, preciseExp(log)), precise(1)))
}

func TestExponentialsAndLogarithmsAreWithinAUnitInTheLastPlace(t *testing.T) {
	r, ln10 := rand.New(rand.NewPCG(5, 6)), preciseLog(10)
	const n = 3000
	x := drawn(r, n, func() float64 { return math.Exp(r.NormFloat64() * math.Pow10(r.IntN(8)-5)) }, 1+0x1p-52, 1-0x1p-53, 0x1p-1022, math.MaxFloat64/4)
	y := drawn(r, n, func() float64 { return (r.Float64() - 0.5) * math.Pow10(r.IntN(6)-2) }, 0, 699.9)
	for i := range n / 2 {
		y[i] /= 1000 // The assembly stops at a power out of range.
	}
	check := func(name string, compute func(out []float64), exact func(i int) *big.Float) {
		out := make([]float64, n)
		compute(out)
		portable := make([]float64, n)
		defer basetest.UseVectors(basetest.UseVectors(false))
		compute(portable)
		if !slices.Equal(out, portable) {
			t.Errorf("%s differs with no assembly", name)
		}
		for i, got := range out {
			if size := math.Abs(got); size > 1e300 || size < 1e-300 {
				continue
			}
			want := exact(i)
			off, _ := want.Sub(want, precise(got)).Float64()
			if unit := math.Nextafter(math.Abs(got), math.Inf(1)) - math.Abs(got); math.Abs(off) > 0.6*unit {
				t.Errorf("%s of %v and %v is %v, which is off by %.2f units", name, x[i], y[i], got, off/unit)
			}
		}
	}
	check("exp", func(out []float64) { Exp(out, y) }, func(i int) *big.Float { return preciseExp(precise(y[i])) })
	check("log", func(out []float64) { Log(out, x) }, func(i int) *big.Float { return preciseLog(x[i]) })
	check("log10", func(out []float64) { Log10(out, x) }, func(i int) *big.Float { return precise(0).Quo(preciseLog(x[i]), ln10) })
	check("pow", func(out []float64) { Pow(out, x, y) }, func(i int) *big.Float { return preciseExp(precise(0).Mul(preciseLog(x[i]), precise(y[i]))) })
}

func TestResultsThatAreFloatsAreExact(t *testing.T) {
	out := []float64{0}
	for n := -300; n <= 300; n++ {
		x := float64(n)
		for _, c := range [][3]float64{{2, x, math.Ldexp(1, n)}, {x, 2, x * x}, {x, 3, x * x * x}, {x * x, 0.5, math.Abs(x)}, {x, 1, x}, {x, 0, 1}, {10, float64(n * n % 23), math.Pow10(n * n % 23)}} {
			Pow(out, c[:1], c[1:2])
			if out[0] != c[2] {
				t.Errorf("pow(%v, %v) is %v", c[0], c[1], out[0])
			}
		}
		Log10(out, []float64{math.Pow10(n)})
		if out[0] != x {
			t.Errorf("log10(1e%d) is %v", n, out[0])
		}
	}
}

func TestArgumentsOutOfTheOrdinary(t *testing.T) {
	edges := []float64{0, -1, 1, -2.5, math.Inf(1), math.Inf(-1), math.NaN(), 709, -740, 1e308}
	same := func(got, want float64) bool {
		return got == want || isNaN(got) && isNaN(want) || math.Abs(got-want) < 1e-13*math.Abs(want)
	}
	exps, logs, powers := make([]float64, len(edges)), make([]float64, len(edges)), make([]float64, 1)
	Exp(exps, edges)
	Log(logs, edges)
	for i, x := range edges {
		if !same(exps[i], math.Exp(x)) || !same(logs[i], math.Log(x)) {
			t.Errorf("of %v, exp is %v and log is %v", x, exps[i], logs[i])
		}
		for j, y := range edges {
			Pow(powers, edges[i:i+1], edges[j:j+1])
			if !same(powers[0], math.Pow(x, y)) {
				t.Errorf("pow(%v, %v) is %v", x, y, powers[0])
			}
		}
	}
	Log(logs, []float64{0x1p-1074})
	if !same(logs[0], -1074*math.Ln2) {
		t.Errorf("the logarithm of the least float is %v", logs[0])
	}
}
