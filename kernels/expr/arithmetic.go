package expr

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func arithmeticOperators() []Function {
	return []Function{
		{
			Name: "+", Usage: "x + y", bindNode: (*Scope).bindArithmetic,
			Doc: "The sum of numbers, a date and days, or a date or time and an interval.", Example: "date '2024-01-31' + interval 1 month",
		},
		{
			Name: "-", Usage: "x - y", bindNode: (*Scope).bindArithmetic,
			Doc: "The difference: days between dates, and a duration between timestamps.", Example: "date '2024-03-01' - date '2024-02-01'",
		},
		{
			Name: "negate", Usage: "-x", Takes: []Param{Any}, bindNode: (*Scope).bindNegation,
			Doc: "The negative.", Example: "-(1 + 2)",
		},
		{
			Name: "*", Usage: "x * y", bindNode: (*Scope).bindArithmetic,
			Doc: "The product of numbers, or of an interval and an integer.", Example: "19.99 * 3",
		},
		{
			Name: "/", Usage: "x / y", bindNode: (*Scope).bindArithmetic,
			Doc: "The quotient, as a float.", Example: "7 / 2",
		},
		{
			Name: "//", Usage: "x // y", bindNode: (*Scope).bindArithmetic,
			Doc: "The quotient of integers, rounded towards zero. Of other numbers it is x / y.", Example: "-7 // 2",
		},
		{
			Name: "%", Usage: "x % y", bindNode: (*Scope).bindArithmetic,
			Doc: "The remainder, with the sign of x.", Example: "-7 % 2",
		},
		{
			Name: "||", Usage: "x || y", bindNode: (*Scope).bindConcat,
			Doc: "Both as one text, or null if either is null.", Example: "'wk' || 7",
		},
	}
}

func isNumeric(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

// asNumber gives e a type that param allows.
func (s *Scope) asNumber(call *Node, e *Expr, param Param) (*Expr, error) {
	id := e.Type.ID()
	switch {
	case !isNumeric(e.Type) && !isNull(e):
		return nil, refuse(call, e, "a number")
	case param == Integer:
		return s.convert(e, intType)
	case arrow.IsFloating(id) || isNull(e) && param == Float:
		return s.convert(e, floatType)
	case param == Float:
		exact, err := s.asNumber(call, e, Number)
		if err != nil {
			return nil, err
		}
		return s.loop(e.node, floatType, nearestFloats, exact)
	case id == arrow.UINT64 || arrow.IsDecimal(id):
		scale := max(scaleOf(e.Type), 0)
		return s.convert(e, decimalType(wholeDigits(e)+scale, scale))
	}
	return s.convert(e, intType)
}

// vectors returns the values of the first argument, and room for the results.
func vectors[In, Out any](in *Input) ([]In, []Out) {
	x := vec.Values[In](in.Args[0])
	return x, mem.Make[Out](in.Arena, len(x))[:len(x)]
}

func (s *Scope) bindNegation(n *Node, _ form) (*Expr, error) {
	x, err := s.bind(n.Args[0], asNumber)
	if err != nil {
		return nil, err
	}
	return s.arithmetic(n, "*", x, s.constant(n, vec.Of(intType, []int64{-1}, nil)))
}

func (s *Scope) bindArithmetic(n *Node, _ form) (*Expr, error) {
	want := asNumber
	if n.IsCall("+") || n.IsCall("-") {
		want = asNumberOrTime
	}
	args, err := s.bindAll(n.Args, want)
	if err != nil {
		return nil, err
	}
	return s.arithmetic(n, n.Text, args[0], args[1])
}

func (s *Scope) arithmetic(n *Node, operator string, args ...*Expr) (*Expr, error) {
	if slices.ContainsFunc(args, func(e *Expr) bool { return isTemporal(e.Type) }) {
		return s.timeArithmetic(n, operator, args[0], args[1])
	}
	isFloat := func(e *Expr) bool { return arrow.IsFloating(e.Type.ID()) }
	isDecimal := func(e *Expr) bool { return arrow.IsDecimal(e.Type.ID()) || e.Type.ID() == arrow.UINT64 }
	param, decimals := Number, slices.ContainsFunc(args, isDecimal)
	if operator == "/" || slices.ContainsFunc(args, isFloat) || operator == "//" && slices.ContainsFunc(args, func(e *Expr) bool { return arrow.IsDecimal(e.Type.ID()) }) {
		param = Float
	}
	whole := [2]int{wholeDigits(args[0]), wholeDigits(args[1])}
	for i, e := range args {
		var err error
		args[i], err = s.asNumber(n, e, param)
		if err != nil {
			return nil, err
		}
	}
	return s.call(n, &Function{Bind: func(c *Call) error {
		switch {
		case param == Float:
			c.Returns, c.Loop = floatType, floatLoop(operator)
		case !decimals:
			c.Returns, c.Loop = intType, integerLoop(operator, intType)
		default:
			if err := c.bindDecimals(operator, whole); err != nil {
				return err
			}
		}
		if operator == "/" || operator == "//" || operator == "%" {
			c.guardDivisor()
		}
		return nil
	}}, args...)
}

// guardDivisor makes the rows that divide by zero null, and counts them for a note.
func (c *Call) guardDivisor() {
	t, loop := c.Args[1].Type, c.Loop
	zero, equal := &vec.Vector{Type: t, Size: 1, Data: make([]byte, vec.Width(t))}, equalLoop(t)
	if divisor := c.Args[1].constant; divisor != nil {
		isZero := []bool{false}
		equal(isZero, divisor, zero)
		if !isZero[0] {
			return
		}
	}
	c.scope.divisions = append(c.scope.divisions, c)
	c.Loop = func(in *Input) (*vec.Vector, error) {
		zeros := mem.Make[bool](in.Arena, in.Rows)
		equal(zeros, in.Args[1], repeated(in.Arena, zero, in.Rows))
		in.zeroDivisions = vec.Count(without(in.Arena, zeros, in.Null))
		if in.zeroDivisions > 0 {
			in.Null = either(in.Arena, in.Null, zeros)
		}
		return loop(in)
	}
}

func floatLoop(operator string) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[float64, float64](in)
		y := vec.Values[float64](in.Args[1])[:len(x)]
		switch operator {
		case "+":
			for i := range x {
				out[i] = x[i] + y[i]
			}
		case "-":
			for i := range x {
				out[i] = x[i] - y[i]
			}
		case "*":
			for i := range x {
				out[i] = x[i] * y[i]
			}
		case "%":
			for i := range x {
				out[i] = remainder(x[i], y[i])
			}
		default:
			for i := range x {
				out[i] = x[i] / y[i]
			}
		}
		return vec.Of(floatType, out, nil), nil
	}
}

// remainder is math.Mod, which is slow. A fused multiply-add is exact here, once
// the quotient is the right one.
func remainder(x, y float64) float64 {
	size, divisor := math.Abs(x), math.Abs(y)
	if quotient := math.Trunc(size / divisor); quotient < 1<<52 {
		if rest := math.FMA(-quotient, divisor, size); rest >= 0 && rest < divisor {
			return math.Copysign(rest, x)
		}
	}
	return math.Mod(x, y)
}

// integerLoop computes int64 counts of type t.
func integerLoop(operator string, t arrow.DataType) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[int64, int64](in)
		y := vec.Values[int64](in.Args[1])
		for row := 0; row < len(x); row++ {
			row += integers(operator, out[row:], x[row:], y[row:])
			if row < len(x) && !in.IsNull(row) {
				hint := "cast one of them to decimal(38,0), or to double"
				if t.ID() != arrow.INT64 {
					hint = "use a coarser unit of time"
				}
				return nil, fault.InRow(row, "%s %s %s overflows 64 bits; %s", format.Value(in.Args[0], row), operator, format.Value(in.Args[1], row), hint)
			}
		}
		return vec.Of(t, out, nil), nil
	}
}

// integers returns the number of rows that it did before one had no result.
func integers(operator string, out, x, y []int64) int {
	out, y = out[:len(x)], y[:len(x)]
	switch operator {
	case "+":
		for i := range x {
			sum := x[i] + y[i]
			if (sum^x[i])&(sum^y[i]) < 0 {
				return i
			}
			out[i] = sum
		}
	case "-":
		for i := range x {
			difference := x[i] - y[i]
			if (x[i]^y[i])&(x[i]^difference) < 0 {
				return i
			}
			out[i] = difference
		}
	case "*":
		for i := range x {
			high, low := multiply(x[i], y[i])
			if high != low>>63 {
				return i
			}
			out[i] = low
		}
	case "//":
		for i := range x {
			if y[i] == 0 || y[i] == -1 && x[i] == math.MinInt64 {
				return i
			}
			out[i] = x[i] / y[i]
		}
	default:
		for i := range x {
			if y[i] == 0 {
				return i
			}
			out[i] = x[i] % y[i]
		}
	}
	return len(x)
}

// multiply is the signed product in 128 bits.
func multiply(x, y int64) (high, low int64) {
	h, l := bits.Mul64(uint64(x), uint64(y))
	return int64(h) - x>>63&y - y>>63&x, int64(l)
}

// exactOperation is an operator on integers of any size.
func exactOperation(operator string) func(z, x, y *big.Int) *big.Int {
	switch operator {
	case "+":
		return (*big.Int).Add
	case "-":
		return (*big.Int).Sub
	case "*":
		return (*big.Int).Mul
	case "//":
		return (*big.Int).Quo
	}
	return (*big.Int).Rem
}

// A divisor divides by multiplying, which is several times faster.
type divisor struct {
	by     int64
	factor uint64
	shift  uint
}

// newDivisor takes a positive number.
func newDivisor(by int64) divisor {
	shift := uint(bits.Len64(uint64(by - 1)))
	factor, _ := bits.Div64(1<<shift>>1, 1<<63<<shift, uint64(by))
	return divisor{by, factor + 1, shift}
}

// floor is n divided, rounded down.
func (d divisor) floor(n int64) int64 {
	sign := n >> 63
	high, _ := bits.Mul64(uint64(n^sign)<<1, d.factor)
	return int64(high>>(d.shift&63)) ^ sign
}
