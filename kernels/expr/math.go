package expr

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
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
		{Name: "sqrt", Usage: "sqrt(x)", Takes: float, Returns: floatType, Loop: within(0, "square root", floatLoop(arith.Sqrt)), Doc: "The square root. A negative x is an error.", Example: "sqrt(2.25)"},
		{Name: "pow", Aliases: []string{"power"}, Usage: "pow(x, y)", Takes: []Param{Float, Float}, Returns: floatType, Loop: pow, Doc: "x to the power y, as a float.", Example: "pow(2, 10)"},
		{Name: "exp", Usage: "exp(x)", Takes: float, Returns: floatType, Loop: ofFloats(arith.Exp), Doc: "e to the power x.", Example: "exp(0)"},
		{Name: "ln", Usage: "ln(x)", Takes: float, Returns: floatType, Loop: logarithm(arith.Log), Doc: "The natural logarithm. Zero or less is an error.", Example: "ln(1)"},
		{Name: "log10", Usage: "log10(x)", Takes: float, Returns: floatType, Loop: logarithm(arith.Log10), Doc: "The logarithm to base 10. Zero or less is an error.", Example: "log10(1000)"},
	}
}

func bindAbs(c *Call) error {
	t := c.Args[0].Type
	c.Returns = t
	switch t.ID() {
	case arrow.FLOAT64:
		c.Loop = floatLoop(arith.Abs)
	case arrow.INT64:
		c.Loop = func(in *Input) (*vec.Vector, error) {
			x := vec.Values[int64](in.Args[0])
			out, bad := integers(in, arith.Abs, x, x)
			if bad >= 0 {
				return nil, integerOverflow(bad, x[bad])
			}
			return vec.Of(t, out, nil), nil
		}
	default:
		c.narrow = func(in *Input) (*vec.Vector, error) {
			return narrowResult(in, in.Args[0].Type, arith.Abs, vec.Values[int64](in.Args[0])), nil
		}
		c.Loop = func(in *Input) (*vec.Vector, error) {
			return decimalResults(in, t, nil, func(x *big.Int, _ int) { x.Abs(x) })
		}
	}
	return nil
}

func integerOverflow(row int, n int64) error {
	return fault.InRow(row, "the result for %d overflows 64 bits; cast it to decimal(38,0) first", n)
}

func sign(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, int64](in)
	arith.Signs(out, x)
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
		c.Returns, c.Loop = t, floatLoop([...]arith.Op{nearest: arith.Round, down: arith.Floor, up: arith.Ceil}[r])
		if len(c.Args) > 1 {
			c.Loop = roundToDigits
		}
		return nil
	}
	digits := 0
	if len(c.Args) > 1 {
		v := c.Constant(1)
		if v == nil {
			return c.Args[1].node.Errorf("the digits of an exact number must be one number for every row; multiply it by 1e0 to round a float")
		}
		digits = int(min(max(vec.Values[int64](v)[0], -cast.Digits256-1), cast.Digits256))
	}
	dropped := cast.Scale(t) - digits
	switch {
	case dropped <= 0:
		c.Returns, c.Loop = t, func(in *Input) (*vec.Vector, error) { return in.Args[0], nil }
	case t.ID() == arrow.INT64:
		c.Returns, c.Loop, c.narrow = t, roundedIntegers(dropped), r.narrow(t, dropped, dropped)
	default:
		scale := max(digits, 0)
		precision := wholeDigits(c.Args[0]) + 1 + scale
		if t.ID() == arrow.DECIMAL128 {
			precision = min(precision, cast.Digits128)
		}
		result, exact := cast.Decimal(precision, scale), r.exact(dropped, scale-digits)
		c.Returns, c.narrow = result, r.narrow(narrowType(result), dropped, scale-digits)
		c.Loop = func(in *Input) (*vec.Vector, error) { return decimalResults(in, result, nil, exact) }
	}
	return nil
}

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

// narrow returns the narrow loop that drops digits and then adds zeros, or nil if they are too many.
func (r rounding) narrow(t arrow.DataType, dropped, zeros int) Loop {
	if dropped > cast.Digits64 {
		return nil
	}
	d, factor := newDivisor(int64(math.Pow10(dropped))), int64(math.Pow10(zeros))
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		if _, width := arith.SumIntegers(x); width > 62 {
			return nil, nil
		}
		for i, n := range x {
			out[i] = r.quotient(n, d) * factor
		}
		return vec.Of(t, out, nil), nil
	}
}

// roundedIntegers is the complete path, for a batch that has very large ones.
func roundedIntegers(zeros int) Loop {
	exact := nearest.exact(zeros, zeros)
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		var z big.Int
		for i, n := range x {
			exact(z.SetInt64(n), i)
			if !z.IsInt64() && !in.IsNull(i) {
				return nil, integerOverflow(i, n)
			}
			out[i] = z.Int64()
		}
		return vec.Of(intType, out, nil), nil
	}
}

// roundToDigits rounds floats. A result past their range leaves x, or 0, as in DuckDB.
func roundToDigits(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	allDigits := vec.Values[int64](in.Args[1])[:len(x)]
	unitFor := func(digits int64) float64 { return math.Pow10(int(min(uint64(max(digits, -digits)), 400))) }
	if least, most := bulk.Extremes(allDigits); least == most && least >= 0 {
		units := mem.Filled(in.Arena, len(x), unitFor(least))
		arith.Floats(arith.Multiply, out, x, units)
		arith.Floats(arith.Round, out, out, out)
		arith.Floats(arith.Divide, out, out, units)
		if sum := arith.SumFloats(out); sum-sum == 0 {
			return vec.Of(floatType, out, nil), nil
		}
	}
	for i, digits := range allDigits {
		unit := unitFor(digits)
		rounded, otherwise := math.Round(x[i]*unit)/unit, x[i]
		if digits < 0 {
			rounded, otherwise = math.Round(x[i]/unit)*unit, 0
		}
		if rounded-rounded != 0 {
			rounded = otherwise
		}
		out[i] = rounded
	}
	return vec.Of(floatType, out, nil), nil
}

// within returns loop, after a check that no argument is below least.
func within(least float64, result string, loop Loop) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x := vec.Values[float64](in.Args[0])
		if lowest, _ := bulk.Extremes(x); lowest >= least {
			return loop(in)
		}
		for i := range x {
			if x[i] < least && !in.IsNull(i) {
				return nil, fault.InRow(i, "%s has no %s; leave such rows out, as with if(x > 0, ..., null)", format.Value(in.Args[0], i), result)
			}
		}
		return loop(in)
	}
}

func logarithm(log func(out, x []float64)) Loop {
	return within(math.SmallestNonzeroFloat64, "logarithm", ofFloats(log))
}

func ofFloats(function func(out, x []float64)) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[float64, float64](in)
		function(out, x)
		return vec.Of(floatType, out, nil), nil
	}
}

func pow(in *Input) (*vec.Vector, error) {
	x, out := vectors[float64, float64](in)
	arith.Pow(out, x, vec.Values[float64](in.Args[1]))
	return vec.Of(floatType, out, nil), nil
}
