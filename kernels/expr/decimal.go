package expr

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Decimals have one complete path, through big.Int, and two faster ones. Narrow loops
// take a batch whose digits all fit 64 bits, and pass their results on in that form.
// Loops over 128 bits stop at the first row that is too hard for them.

// mostScale128 leaves a decimal128 twelve digits before the point. A result with a larger scale is a decimal256.
const mostScale128 = 26

// An int128 is the digits of a decimal128.
type int128 struct {
	low  uint64
	high int64
}

func (n int128) isShort() bool { return n.high == int64(n.low)>>63 }

// surelyFits is true of all but the very largest numbers of 38 digits.
func (n int128) surelyFits() bool {
	const highOfLimit = 1e38 >> 64 // the high word of 10^38
	return uint64(n.high+highOfLimit-1) < 2*highOfLimit-1
}

func isWideDecimal(e *Expr) bool { return e.Type.ID() == arrow.DECIMAL256 }

// narrowType stands for the decimal type t in vectors whose digits are any int64.
func narrowType(t arrow.DataType) arrow.DataType {
	return &arrow.Decimal64Type{Precision: cast.Digits64, Scale: int32(cast.Scale(t))}
}

// narrowed returns the rows of exact numbers with no Index and with a narrowType, or nil if they do not fit that.
func narrowed(a *mem.Arena, v *vec.Vector) *vec.Vector {
	if v.Size > 2*v.Rows() {
		v = v.Flat(a)
	}
	digits, fits := cast.Unscaled(a, v)
	if !fits {
		return nil
	}
	narrow := vec.Of(narrowType(v.Type), digits, v.Null)
	narrow.Index, narrow.Gaps = v.Index, v.Gaps
	return narrow.Flat(a)
}

// Widened returns the result of Scope.EvalNarrow for an expression of type t with just that type.
func Widened(a *mem.Arena, v *vec.Vector, t arrow.DataType) *vec.Vector {
	if t.ID() != arrow.DECIMAL128 || v.Type.ID() != arrow.DECIMAL64 {
		return v
	}
	wide := v.WithType(t)
	wide.Data = mem.Cast[byte](arith.Widen(a, vec.Values[int64](v)))
	return wide
}

// narrowResult applies op to the digits of the first argument and y. It returns nil if a row overflows.
func narrowResult(in *Input, t arrow.DataType, op arith.Op, y []int64) *vec.Vector {
	out, bad := integers(in, op, vec.Values[int64](in.Args[0]), y)
	if bad >= 0 {
		return nil
	}
	return vec.Of(t, out, nil)
}

// rescaling returns the narrow loop that converts e to the type t, or nil unless that is a multiplication which loses nothing.
func rescaling(e *Expr, t arrow.DataType) Loop {
	decimal, isDecimal := t.(*arrow.Decimal128Type)
	zeros := cast.Scale(t) - cast.Scale(e.Type)
	if !isDecimal || !isNumeric(e.Type) || arrow.IsFloating(e.Type.ID()) || zeros < 0 || zeros > cast.Digits64 ||
		decimal.Precision <= cast.Digits64 && int(decimal.Precision-decimal.Scale) < wholeDigits(e) {
		return nil
	}
	narrow, factor := narrowType(t), int64(math.Pow10(zeros))
	return func(in *Input) (*vec.Vector, error) {
		if zeros == 0 {
			return in.Args[0], nil
		}
		return narrowResult(in, narrow, arith.Multiply, mem.Filled(in.Arena, in.Rows, factor)), nil
	}
}

// wholeDigits is the most digits before the point in an integer or a decimal.
func wholeDigits(e *Expr) int {
	if decimal, ok := e.Type.(arrow.DecimalType); ok {
		return int(decimal.GetPrecision() - decimal.GetScale())
	}
	if e.constant != nil && arrow.IsInteger(e.Type.ID()) {
		return len(strings.TrimPrefix(format.Value(e.constant, 0), "-"))
	}
	return (5*vec.Width(e.Type) + 1) / 2
}

// bindDecimals completes a call of an operator on exact numbers with some whole digits each.
func (c *Call) bindDecimals(operator string, whole [2]int) error {
	scales := [2]int{cast.Scale(c.Args[0].Type), cast.Scale(c.Args[1].Type)}
	scale := max(scales[0], scales[1])
	digits := max(whole[0], whole[1]) + scale
	switch operator {
	case "*":
		scale = scales[0] + scales[1]
		digits = whole[0] + whole[1] + scale
	case "+", "-":
		digits++
		fallthrough
	default:
		scales = [2]int{scale, scale}
	}
	if scale >= cast.Digits256 {
		return c.node.Errorf("the exact result would have %d digits after the point; round a part, or multiply the first number by 1e0 to work in floats", scale)
	}
	limit := cast.Digits128
	if digits > cast.Digits128 && scale > mostScale128 || slices.ContainsFunc(c.Args, isWideDecimal) {
		limit, digits = cast.Digits256, max(digits, cast.Digits128+1)
	}
	t := cast.Decimal(min(digits, limit), scale)
	for i, arg := range c.Args {
		if arg.Type.ID() != t.ID() || cast.Scale(arg.Type) != scales[i] {
			c.Convert(i, cast.Decimal(limit, scales[i]))
		}
	}
	op, narrow := operations[operator], narrowType(t)
	c.narrow = func(in *Input) (*vec.Vector, error) {
		return narrowResult(in, narrow, op, vec.Values[int64](in.Args[1])), nil
	}
	c.Returns, c.Loop = t, func(in *Input) (*vec.Vector, error) {
		var y big.Int
		return decimalResults(in, t, func(out []int128, from int) int {
			return decimals(operator, out, vec.Values[int128](in.Args[0])[from:], vec.Values[int128](in.Args[1])[from:])
		}, func(x *big.Int, row int) { bigOperations[op](x, x, loadBig(&y, in.Args[1], row)) })
	}
	return nil
}

// decimalResults makes decimals of type t from the first argument. Fast, which may be
// nil and serves decimal128, does rows from some on and returns how many. Exact changes
// the digits of any other row.
func decimalResults(in *Input, t arrow.DataType, fast func(out []int128, from int) int, exact func(x *big.Int, row int)) (*vec.Vector, error) {
	v := &vec.Vector{Type: t, Size: in.Rows, Data: mem.Make[byte](in.Arena, in.Rows*vec.Width(t))}
	isFast := fast != nil && t.ID() == arrow.DECIMAL128
	var x big.Int
	var limit *big.Int
	for row := 0; row < in.Rows; row++ {
		if isFast {
			row += fast(vec.Values[int128](v)[row:], row)
		}
		if row == in.Rows || in.IsNull(row) {
			continue
		}
		if limit == nil {
			limit = powerOfTen(wholeDigits(&Expr{Type: t}) + cast.Scale(t))
		}
		exact(loadBig(&x, in.Args[0], row), row)
		if x.CmpAbs(limit) >= 0 {
			return nil, fault.InRow(row, "the result for %s overflows %s; round a part, or multiply the first number by 1e0 to work in floats", format.Value(in.Args[0], row), cast.TypeName(t))
		}
		storeBig(v.Bytes(row), &x)
	}
	return v, nil
}

func decimals(operator string, out, x, y []int128) int {
	out, y = out[:len(x)], y[:len(x)]
	switch operator {
	case "+":
		for i := range x {
			low, carry := bits.Add64(x[i].low, y[i].low, 0)
			out[i] = int128{low, x[i].high + y[i].high + int64(carry)}
			if !out[i].surelyFits() {
				return i
			}
		}
	case "-":
		for i := range x {
			low, borrow := bits.Sub64(x[i].low, y[i].low, 0)
			out[i] = int128{low, x[i].high - y[i].high - int64(borrow)}
			if !out[i].surelyFits() {
				return i
			}
		}
	case "*":
		for i := range x {
			if x[i].isShort() && y[i].isShort() {
				high, low := arith.Product(int64(x[i].low), int64(y[i].low))
				out[i] = int128{uint64(low), high}
			} else if !longProduct(&out[i], x[i], y[i]) {
				return i
			}
		}
	default:
		return 0
	}
	return len(x)
}

// longProduct multiplies, if floats show that the low 128 bits are all of the product.
func longProduct(product *int128, x, y int128) bool {
	bound := func(n int128) float64 {
		sign := n.high >> 63
		return float64(n.high^sign)*0x1p64 + float64(n.low^uint64(sign)) + 1
	}
	high, low := bits.Mul64(x.low, y.low)
	*product = int128{low, int64(high) + x.high*int64(y.low) + y.high*int64(x.low)}
	return bound(x)*bound(y) < 0.99e38
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// loadBig sets z to the digits of a decimal.
func loadBig(z *big.Int, v *vec.Vector, row int) *big.Int {
	words := append(z.Bits()[:0], mem.Cast[big.Word](v.Bytes(row))...)
	if int(words[len(words)-1]) >= 0 {
		return z.SetBits(words)
	}
	negateWords(words)
	return z.Neg(z.SetBits(words))
}

func storeBig(value []byte, z *big.Int) {
	words := mem.Cast[big.Word](value)
	clear(words[copy(words, z.Bits()):])
	if z.Sign() < 0 {
		negateWords(words)
	}
}

func negateWords(words []big.Word) {
	var borrow uint
	for i, word := range words {
		var negated uint
		negated, borrow = bits.Sub(0, uint(word), borrow)
		words[i] = big.Word(negated)
	}
}

// bindNearestFloats rounds an int64 or a decimal to float64.
func bindNearestFloats(c *Call) error {
	c.Loop = func(in *Input) (*vec.Vector, error) {
		return vec.Of(floatType, cast.Floats(in.Arena, in.Args[0]), nil), nil
	}
	if arrow.IsDecimal(c.Args[0].Type.ID()) {
		c.narrow = c.Loop
	}
	return nil
}
