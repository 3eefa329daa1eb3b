package arith

import (
	"math"
	"math/big"
	"sync"
)

// Exponentials and logarithms go by tables, so that a short series is left. They are
// several times faster than those of package math, and within about half a unit in the last
// place, so a result that is a float, such as log10(1000) or pow(9, 0.5), is exact. Package
// math has the arguments that are out of the ordinary.

const (
	tableBits = 7
	tableSize = 1 << tableBits
	// Logarithms take x as 2^k * z, where z is in one of the steps of the table that start at leastZ.
	// One is in the middle of a step, so that the logarithms near it lose no digits.
	stepBits = 52 - tableBits
	leastZ   = 0x3fe6a00000000000 + 1<<(stepBits-1)
	// The high parts have so few bits that their multiples are exact.
	ln2High    = 0x1.62e42fefp-1
	ln2Low     = math.Ln2 - ln2High
	log10EHigh = 0x1.bcb7bp-2
	log10ELow  = math.Log10E - log10EHigh
	// Below mostExponent in size, e to a power is a normal float.
	mostExponent = 700
)

// A pair is a number as the sum of a float and a much smaller one.
type pair struct{ high, low float64 }

type tables struct {
	// powers has 2^(i/tableSize).
	powers [tableSize]pair
	// steps has a short number near the inverse of each step's middle, and the negative of its logarithm.
	steps [tableSize]struct {
		inverse float64
		log     pair
		_       float64 // The assembly finds a step by a shift.
	}
	// constants has those of the assembly, each in four lanes.
	constants [len(constants)][4]float64
}

// rounder, when it is added to a float, leaves the nearest integer in the low bits.
const rounder = 0x1.8p52

// constants are in the order in which exp_amd64.s names them.
var constants = [...]float64{
	mostExponent, tableSize / math.Ln2, rounder, ln2High / tableSize, -ln2Low / tableSize, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5,
	0x1p-1022, math.MaxFloat64, 0x1p52 + 1024, 1, -1.0 / 8, 1.0 / 7, -1.0 / 6, 1.0 / 5, -1.0 / 4, 1.0 / 3, ln2High, ln2Low, -0.5,
	math.Log10E, log10EHigh, log10ELow,
}

var theTables = sync.OnceValue(func() *tables {
	const precision = 96
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(precision) }
	// The high part of a split is a multiple of unit.
	split := func(x *big.Float, unit float64) pair {
		high, _ := x.Float64()
		high = math.Round(high/unit) * unit
		low, _ := number(0).Sub(x, number(high)).Float64()
		return pair{high, low}
	}
	t, power, root := new(tables), number(1), number(2)
	for range tableBits {
		root.Sqrt(root)
	}
	for i := range tableSize {
		t.powers[i] = split(power, 0x1p-52)
		power.Mul(power, root)
		inverse := math.Round(0x1p10/math.Float64frombits(leastZ+uint64(2*i+1)<<(stepBits-1))) / 0x1p10
		// The logarithm of 1/x is twice the sum of the odd powers of (1-x)/(1+x), each over its exponent.
		term := number(0).Quo(number(1-inverse), number(1+inverse))
		sum, square := number(0), number(0).Mul(term, term)
		for n := 1.0; n < 30; n += 2 {
			sum.Add(sum, number(0).Quo(term, number(n/2)))
			term.Mul(term, square)
		}
		t.steps[i].inverse, t.steps[i].log = inverse, split(sum, 0x1p-33)
	}
	for i, c := range constants {
		t.constants[i] = [4]float64{c, c, c, c}
	}
	return t
})

// halves cuts x into its first 26 bits and the rest. The products of such parts are exact.
func halves(x float64) (high, low float64) {
	high = math.Float64frombits(math.Float64bits(x) &^ (1<<27 - 1))
	return high, x - high
}

// Every product below that may round is converted, so that no compiler fuses it and all machines give the same bits.
func multiplyAdd(x, y, z float64) float64 { return float64(x*y) + z }

// exps replaces each x with e to the power of x plus its rest, where that is a normal float. It reports whether all are.
func (t *tables) exps(xs, rests []float64) (all bool) {
	all, rests = true, rests[:len(xs)]
	for i := expsVector(wholeTurns(len(xs)), t, xs, rests); i < len(xs); i++ {
		x := xs[i]
		if inRange := math.Abs(x) < mostExponent; !inRange {
			xs[i], all = math.NaN(), false
			continue
		}
		rounded := multiplyAdd(x, tableSize/math.Ln2, rounder)
		k, steps := math.Float64bits(rounded), rounded-rounder
		r := x - steps*(ln2High/tableSize) + multiplyAdd(steps, -ln2Low/tableSize, rests[i])
		square := float64(r * r)
		series := multiplyAdd(square, multiplyAdd(square, multiplyAdd(r, 1.0/120, 1.0/24), multiplyAdd(r, 1.0/6, 0.5)), r)
		power := &t.powers[k%tableSize]
		xs[i] = math.Float64frombits(math.Float64bits(power.high+multiplyAdd(power.high, series, power.low)) + k>>tableBits<<52)
	}
	return all
}

// logs gives the logarithm of each x as a high and a low part, where x is normal and positive. It reports whether all are.
func (t *tables) logs(highs, lows, xs []float64) (all bool) {
	const leastNormal, infinity = 1 << 52, 0x7ff << 52
	all, highs, lows = true, highs[:len(xs)], lows[:len(xs)]
	for i := logsVector(wholeTurns(len(xs)), t, highs, lows, xs); i < len(xs); i++ {
		word := math.Float64bits(xs[i])
		if word-leastNormal >= infinity-leastNormal {
			highs[i], lows[i], all = math.NaN(), 0, false
			continue
		}
		k, step := int64(word-leastZ)>>52, &t.steps[(word-leastZ)>>stepBits%tableSize]
		// The logarithm of z is that of the table and that of 1 + r, where r is rHigh + rLow exactly.
		z := word - uint64(k)<<52
		zHigh := math.Float64frombits((z + 1<<29) &^ (1<<30 - 1))
		rHigh, rLow := zHigh*step.inverse-1, (math.Float64frombits(z)-zHigh)*step.inverse
		r := rHigh + rLow
		square := float64(r * r)
		series := multiplyAdd(square, multiplyAdd(square, multiplyAdd(r, -1.0/8, 1.0/7), multiplyAdd(r, -1.0/6, 1.0/5)), multiplyAdd(r, -1.0/4, 1.0/3))
		// The first sum is exact, as its terms are all multiples of 2^-33.
		exact := float64(k)*ln2High + step.log.high + rHigh
		halfSquare := -0.5 * rHigh * rHigh
		small := multiplyAdd(float64(square*r), series, multiplyAdd(-0.5*rLow, r+rHigh, multiplyAdd(float64(k), ln2Low, step.log.low)))
		first := exact + rLow
		second := first + halfSquare
		small += exact - first + rLow + (first - second + halfSquare)
		highs[i] = second + small
		lows[i] = second - highs[i] + small
	}
	return all
}

// times multiplies a pair by y, which is given in its halves too.
func times(high, low, y, yHigh, yLow float64) (float64, float64) {
	first, second := halves(high)
	return first * yHigh, multiplyAdd(first, yLow, float64((second+low)*y))
}

// stretch is the number of values whose parts are kept between two steps.
const stretch = 256

// inStretches calls step for the values from up to to, with room for their low parts, which is zero.
// Where step reports a value out of the ordinary, it has left NaN, and slow gives the result.
func inStretches(out []float64, step func(t *tables, from, to int, lows []float64) bool, slow func(i int) float64) {
	t, lows := theTables(), make([]float64, stretch)
	for from := 0; from < len(out); from += stretch {
		to := min(from+stretch, len(out))
		if step(t, from, to, lows[:to-from]) {
			continue
		}
		for i := from; i < to; i++ {
			if isNaN(out[i]) {
				out[i] = slow(i)
			}
		}
	}
}

// Exp sets out[i] to e to the power x[i].
func Exp(out, x []float64) {
	inStretches(out[:copy(out, x)], func(t *tables, from, to int, zeros []float64) bool { return t.exps(out[from:to], zeros) },
		func(i int) float64 { return math.Exp(x[i]) })
}

// Log sets out[i] to the natural logarithm of x[i].
func Log(out, x []float64) {
	inStretches(out[:len(x)], func(t *tables, from, to int, lows []float64) bool { return t.logs(out[from:to], lows, x[from:to]) },
		func(i int) float64 { return slowLog(x[i]) })
}

// slowLog makes x normal first, as math.Log on amd64 takes it to be.
func slowLog(x float64) float64 { return math.Log(x*0x1p60) - 60*math.Ln2 }

// Log10 sets out[i] to the logarithm of x[i] to base 10.
func Log10(out, x []float64) {
	inStretches(out[:len(x)], func(t *tables, from, to int, lows []float64) bool {
		highs := out[from:to][:len(lows)]
		all := t.logs(highs, lows, x[from:to])
		for i := log10sVector(wholeTurns(len(lows)), t, highs, lows); i < len(lows); i++ {
			high, low := times(highs[i], lows[i], math.Log10E, log10EHigh, log10ELow)
			highs[i] = high + low
		}
		return all
	}, func(i int) float64 { return slowLog(x[i]) * math.Log10E })
}

// Pow sets out[i] to x[i] to the power y[i].
func Pow(out, x, y []float64) {
	inStretches(out[:len(x)], func(t *tables, from, to int, lows []float64) bool {
		highs, exponents := out[from:to][:len(lows)], y[from:to][:len(lows)]
		t.logs(highs, lows, x[from:to])
		for i, y := range exponents {
			yHigh, yLow := halves(y)
			high, low := times(highs[i], lows[i], y, yHigh, yLow)
			highs[i] = high + low
			lows[i] = high - highs[i] + low
		}
		return t.exps(highs, lows)
	}, func(i int) float64 { return math.Pow(x[i], y[i]) })
}
