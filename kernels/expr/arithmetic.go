package expr

import (
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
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
func (s *Scope) asNumber(call *Node, e *Expr, param Param) *Expr {
	switch id := e.Type.ID(); {
	case !isNumeric(e.Type) && !isNull(e):
		return s.fail(refuse(call, e, "a number"))
	case param == Integer:
	case arrow.IsFloating(id) || isNull(e) && param == Float:
		return s.convert(e, floatType)
	case param == Float:
		return s.call(e.node, &Function{Returns: floatType, Bind: bindNearestFloats}, s.asNumber(call, e, Number))
	case id == arrow.UINT64 || arrow.IsDecimal(id):
		scale := max(cast.Scale(e.Type), 0)
		return s.convert(e, cast.Decimal(wholeDigits(e)+scale, scale))
	}
	return s.convert(e, intType)
}

// vectors returns the values of the first argument, and room for the results.
func vectors[In, Out any](in *Input) ([]In, []Out) {
	x := vec.Values[In](in.Args[0])
	return x, mem.Make[Out](in.Arena, len(x))[:len(x)]
}

func (s *Scope) bindNegation(n *Node, _ plan.Form) *Expr {
	return s.arithmetic(n, "*", s.bind(n.Args[0], plan.Exact), s.constant(n, vec.Of(intType, []int64{-1}, nil)))
}

func (s *Scope) bindArithmetic(n *Node, _ plan.Form) *Expr {
	want := plan.Exact
	if n.IsCall("+") || n.IsCall("-") {
		want = exactOrTime
	}
	return s.arithmetic(n, n.Text, s.bind(n.Args[0], want), s.bind(n.Args[1], want))
}

func (s *Scope) arithmetic(n *Node, operator string, x, y *Expr) *Expr {
	if isTemporal(x.Type) || isTemporal(y.Type) {
		return s.timeArithmetic(n, operator, x, y)
	}
	has := func(is func(arrow.Type) bool) bool { return is(x.Type.ID()) || is(y.Type.ID()) }
	op, param := operations[operator], Number
	if op == arith.Divide || has(arrow.IsFloating) || op == arith.Quotient && has(arrow.IsDecimal) {
		param = Float
	}
	return s.call(n, &Function{Bind: func(c *Call) (err error) {
		switch {
		case param == Float:
			c.Returns, c.Loop = floatType, floatLoop(op)
		case has(func(id arrow.Type) bool { return arrow.IsDecimal(id) || id == arrow.UINT64 }):
			err = c.bindDecimals(operator, [2]int{wholeDigits(x), wholeDigits(y)})
		default:
			c.Returns, c.Loop = intType, integerLoop(operator, intType)
			if by := c.Args[1].constant; by != nil && op >= arith.Quotient && vec.Values[int64](by)[0] > 0 {
				c.Loop = newDivisor(vec.Values[int64](by)[0]).loop(op)
			}
		}
		if err == nil && op >= arith.Divide {
			c.guardDivisor()
		}
		return err
	}}, s.asNumber(n, x, param), s.asNumber(n, y, param))
}

// guardDivisor makes the rows that divide by zero null, and counts them for a note.
func (c *Call) guardDivisor() {
	if divisor := c.Args[1].constant; divisor != nil && !zerosOf(nil, divisor)[0] {
		return
	}
	c.scope.divisions = append(c.scope.divisions, c)
	c.Loop = skippingZeros(c.Loop)
	if c.narrow != nil {
		c.narrow = skippingZeros(c.narrow)
	}
}

func zerosOf(a *mem.Arena, v *vec.Vector) []bool {
	zeros := mem.Make[bool](a, v.Size)
	equalLoop(v.Type)(zeros, v, &vec.Vector{Type: v.Type, Size: v.Size, Data: mem.Zeroed[byte](a, v.Size*vec.Width(v.Type))})
	return zeros
}

func skippingZeros(loop Loop) Loop {
	return func(in *Input) (*vec.Vector, error) {
		zeros := zerosOf(in.Arena, in.Args[1])
		in.zeroDivisions = vec.Count(arith.AndNot(in.Arena, zeros, in.Null))
		if in.zeroDivisions > 0 {
			in.Null = arith.Or(in.Arena, in.Null, zeros)
		}
		return loop(in)
	}
}

var operations = map[string]arith.Op{"+": arith.Add, "-": arith.Subtract, "*": arith.Multiply, "/": arith.Divide, "//": arith.Quotient, "%": arith.Remainder}

// floatLoop serves operations on one argument too.
func floatLoop(op arith.Op) Loop {
	return func(in *Input) (*vec.Vector, error) {
		x, out := vectors[float64, float64](in)
		arith.Floats(op, out, x, vec.Values[float64](in.Args[len(in.Args)-1]))
		return vec.Of(floatType, out, nil), nil
	}
}

// integers applies op to int64 arguments. If a row that is not null has no result, it returns the first, and otherwise -1.
func integers(in *Input, op arith.Op, x, y []int64) (out []int64, bad int) {
	out = mem.Make[int64](in.Arena, len(x))
	for row := 0; row < len(x); row++ {
		row += arith.Integers(op, out[row:], x[row:], y[row:])
		if row < len(x) && !in.IsNull(row) {
			return nil, row
		}
	}
	return out, -1
}

// integerLoop computes int64 counts of type t.
func integerLoop(operator string, t arrow.DataType) Loop {
	op, hint := operations[operator], "cast one of them to decimal(38,0), or to double"
	if t.ID() != arrow.INT64 {
		hint = "use a coarser unit of time"
	}
	return func(in *Input) (*vec.Vector, error) {
		out, bad := integers(in, op, vec.Values[int64](in.Args[0]), vec.Values[int64](in.Args[1]))
		if bad >= 0 {
			return nil, fault.InRow(bad, "%s %s %s overflows 64 bits; %s", format.Value(in.Args[0], bad), operator, format.Value(in.Args[1], bad), hint)
		}
		return vec.Of(t, out, nil), nil
	}
}

// bigOperations are those on integers of any size.
var bigOperations = [...]func(z, x, y *big.Int) *big.Int{
	arith.Add: (*big.Int).Add, arith.Subtract: (*big.Int).Sub, arith.Multiply: (*big.Int).Mul, arith.Quotient: (*big.Int).Quo, arith.Remainder: (*big.Int).Rem,
}
