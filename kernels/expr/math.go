package expr

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func mathFunctions() []Function {
	number, float := []Param{Number}, []Param{Float}
	return []Function{
		{Name: "abs", Usage: "abs(x)", Takes: number, Bind: bindAbs, Doc: "x without its sign.", Example: "abs(-1.50)"},
		{Name: "sign", Usage: "sign(x)", Takes: float, Returns: intType, Loop: sign, Doc: "-1, 0 or 1.", Example: "sign(-1.50)"},
		{
			Name: "round", Usage: "round(x, [digits])", Takes: []Param{Number, Integer}, Bind: nearest.bind,
			Doc: "The nearest number with so many digits after the point; halves go away from zero.", Example: "round(2.665, 2)",
		},
		{Name: "floor", Usage: "floor(x)", Takes: number, Bind: down.bind, Doc: "The whole number at or below x.", Example: "floor(-2.5)"},
		{Name: "ceil", Aliases: []string{"ceiling"}, Usage: "ceil(x)", Takes: number, Bind: up.bind, Doc: "The whole number at or above x.", Example: "ceil(-2.5)"},
		{Name: "sqrt", Usage: "sqrt(x)", Takes: float, Returns: floatType, Loop: sqrt, Doc: "The square root. A negative x is an error.", Example: "sqrt(2.25)"},
		{Name: "pow", Aliases: []string{"power"}, Usage: "pow(x, y)", Takes: []Param{Float, Float}, Returns: floatType, Loop: pow, Doc: "x to the power y, as a float.", Example: "pow(2, 10)"},
		{Name: "exp", Usage: "exp(x)", Takes: float, Returns: floatType, Loop: exp, Doc: "e to the power x.", Example: "exp(0)"},
		{Name: "ln", Usage: "ln(x)", Takes: float, Returns: floatType, Loop: logarithm(math.Log), Doc: "The natural logarithm. Zero or less is an error.", Example: "ln(1)"},
		{Name: "log10", Usage: "log10(x)", Takes: float, Returns: floatType, Loop: logarithm(log10), Doc: "The logarithm to base 10. Zero or less is an error.", Example: "log10(1000)"},
	}
}

func bindAbs(c *Call) error {
	t := c.Args[0].Type
	c.Returns, c.Loop = t, func(in *Input) (*vec.Vector, error) {
		switch t.ID() {
		case arrow.FLOAT64:
			x, out := vectors[float64, float64](in)
			for i := range x {
				out[i] = math.Abs(x[i])
			}
			return vec.Of(t, out, nil), nil
		case arrow.INT64:
			x, out := vectors[int64, int64](in)
			for i, n := range x {
				out[i] = max(n, -n)
				if n == math.MinInt64 && !in.IsNull(i) {
					return nil, integerOverflow(i, n)
				}
			}
			return vec.Of(t, out, nil), nil
		}
		return decimalResults(in, t, func(out []int128, from int) int {
			for i, n := range vec.Values[int128](in.Args[0])[from:] {
				sign := n.high >> 63
				out[i] = int128{(n.low ^ uint64(sign)) - uint64(sign), (n.high ^ sign) - sign*bit[int64](n.low == 0)}
			}
			return len(out)
		}, func(x *big.Int, _ int) { x.Abs(x) })
	}
	return nil
}

func integerOverflow(row int, n int64) error {
	return fault.InRow(row, "the result for %d overflows 64 bits; cast it to decimal(38,0) first", n)
}

func sign(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, int64](in)
	for i := range x {
		out[i] = bit[int64](x[i] > 0) - bit[int64](x[i] < 0)
	}
	return vec.Of(intType, out, nil), nil
}

// A rounding is a way to drop digits.
type rounding uint8

const (
	nearest rounding = iota
	down
	up
)

func (r rounding) bind(c *Call) error {
	t := c.Args[0].Type
	if t.ID() == arrow.FLOAT64 {
		c.Returns, c.Loop = t, r.floats
		return nil
	}
	digits := 0
	if len(c.Args) > 1 {
		v := c.Constant(1)
		if v == nil {
			return c.Args[1].node.Errorf("the digits of an exact number must be one number for every row; multiply it by 1e0 to round a float")
		}
		digits = int(min(max(vec.Values[int64](v)[0], -wideDigits-1), wideDigits))
	}
	dropped := scaleOf(t) - digits
	switch {
	case dropped <= 0:
		c.Returns, c.Loop = t, func(in *Input) (*vec.Vector, error) { return in.Args[0], nil }
	case t.ID() == arrow.INT64:
		c.Returns, c.Loop = t, roundedIntegers(dropped)
	default:
		scale := max(digits, 0)
		precision := wholeDigits(c.Args[0]) + 1 + scale
		if t.ID() == arrow.DECIMAL128 {
			precision = min(precision, narrowDigits)
		}
		c.Returns = decimalType(precision, scale)
		c.Loop = r.decimals(c.Returns, dropped, scale-digits)
	}
	return nil
}

// shortDigits is the number of digits that always fit an int64.
const shortDigits = 18

// quotient is n divided and rounded. Nothing overflows if n has 63 bits.
func (r rounding) quotient(n int64, d divisor) int64 {
	switch r {
	case down:
		return d.floor(n)
	case up:
		return -d.floor(-n)
	}
	return d.floor(n + d.by>>1 + n>>63)
}

// exact divides x by 10^dropped with rounding, and then multiplies it by 10^zeros.
func (r rounding) exact(dropped, zeros int) func(x *big.Int, _ int) {
	unit, factor, bias := powerOfTen(dropped), powerOfTen(zeros), new(big.Int)
	one := big.NewInt(1)
	switch r {
	case nearest:
		bias.Rsh(unit, 1)
	case up:
		bias.Sub(unit, one)
	}
	return func(x *big.Int, _ int) {
		if r == nearest && x.Sign() < 0 {
			x.Sub(x, one)
		}
		x.Mul(x.Div(x.Add(x, bias), unit), factor)
	}
}

func hasRoom(n int64) bool { return uint64(n+1<<62) < 1<<63 }

func (r rounding) decimals(t arrow.DataType, dropped, zeros int) Loop {
	exact := r.exact(dropped, zeros)
	d, factor := newDivisor(int64(math.Pow10(min(dropped, shortDigits)))), int64(math.Pow10(min(zeros, shortDigits)))
	return func(in *Input) (*vec.Vector, error) {
		return decimalResults(in, t, func(out []int128, from int) int {
			for i, n := range vec.Values[int128](in.Args[0])[from:] {
				if dropped > shortDigits || !n.isShort() || !hasRoom(int64(n.low)) {
					return i
				}
				out[i] = widened(r.quotient(int64(n.low), d) * factor)
			}
			return len(out)
		}, exact)
	}
}

func roundedIntegers(zeros int) Loop {
	exact, d := nearest.exact(zeros, zeros), newDivisor(int64(math.Pow10(min(zeros, shortDigits))))
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		for i, n := range x {
			out[i] = nearest.quotient(n, d) * d.by
			if (zeros > shortDigits || !hasRoom(n)) && !in.IsNull(i) {
				z := big.NewInt(n)
				exact(z, i)
				if !z.IsInt64() {
					return nil, integerOverflow(i, n)
				}
				out[i] = z.Int64()
			}
		}
		return vec.Of(intType, out, nil), nil
	}
}

func (r rounding) floats(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	switch {
	case r == down:
		for i := range x {
			out[i] = math.Floor(x[i])
		}
	case r == up:
		for i := range x {
			out[i] = math.Ceil(x[i])
		}
	case len(in.Args) == 1:
		for i := range x {
			out[i] = roundFloat(x[i])
		}
	default:
		last, unit := int64(0), 1.0
		for i, digits := range vec.Values[int64](in.Args[1])[:len(x)] {
			if digits != last {
				last, unit = digits, math.Pow10(int(min(uint64(max(digits, -digits)), 400)))
			}
			// A result past the range of floats leaves x, or 0, as in DuckDB.
			rounded, otherwise := roundFloat(x[i]*unit)/unit, x[i]
			if digits < 0 {
				rounded, otherwise = roundFloat(x[i]/unit)*unit, 0
			}
			if rounded-rounded != 0 {
				rounded = otherwise
			}
			out[i] = rounded
		}
	}
	return vec.Of(floatType, out, nil), nil
}

// roundFloat is math.Round with no branch: it adds the largest float below a half.
func roundFloat(x float64) float64 { return math.Trunc(x + math.Copysign(0.5-0x1p-54, x)) }

func outsideDomain(in *Input, row int, what string) error {
	return fault.InRow(row, "%s has no %s; leave such rows out, as with if(x > 0, ..., null)", format.Value(in.Args[0], row), what)
}

func sqrt(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	for i := range x {
		if x[i] < 0 && !in.IsNull(i) {
			return nil, outsideDomain(in, i, "square root")
		}
		out[i] = math.Sqrt(x[i])
	}
	return vec.Of(floatType, out, nil), nil
}

func logarithm(log func(float64) float64) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[float64, float64](in)
		for i := range x {
			if x[i] <= 0 && !in.IsNull(i) {
				return nil, outsideDomain(in, i, "logarithm")
			}
			out[i] = log(x[i])
		}
		return vec.Of(floatType, out, nil), nil
	}
}

// log10 is exact at powers of ten, where math.Log10(1000) is just below 3.
func log10(x float64) float64 {
	log := math.Log(x) * (1 / math.Ln10)
	if whole := math.RoundToEven(log); math.Abs(log-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func exp(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	for i := range x {
		out[i] = math.Exp(x[i])
	}
	return vec.Of(floatType, out, nil), nil
}

func pow(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	for i, y := range vec.Values[float64](in.Args[1])[:len(x)] {
		out[i] = power(x[i], y)
	}
	return vec.Of(floatType, out, nil), nil
}

// power is math.Pow, which spends most of its time guarding against results near the ends of the range.
func power(x, y float64) float64 {
	whole := math.RoundToEven(y)
	if usual := x > 1e-300 && x < 1e300 && whole >= 0 && whole <= 64; !usual {
		return math.Pow(x, y)
	}
	result := 1.0
	if fraction := y - whole; math.Abs(fraction) == 0.5 && y > 0 {
		result, whole = math.Sqrt(x), y-0.5
	} else if fraction != 0 {
		result = math.Exp(fraction * math.Log(x))
	}
	for n, square := int(whole), x; n > 0; n, square = n>>1, square*square {
		if n&1 != 0 {
			result *= square
		}
	}
	if result > 1e-150 && result < 1e150 {
		return result
	}
	return math.Pow(x, y)
}
