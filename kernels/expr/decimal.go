package expr

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// Decimals have one complete path, through big.Int, and loops over 128 bits
// that stop at the first row that is too hard for them.

const (
	narrowDigits, wideDigits = 38, 76
	// mostNarrowScale leaves a decimal128 twelve digits before the point. A result
	// with a larger scale is a decimal256.
	mostNarrowScale = 26
)

// An int128 is the digits of a decimal128.
type int128 struct {
	low  uint64
	high int64
}

func widened(n int64) int128 { return int128{uint64(n), n >> 63} }

func (n int128) isShort() bool { return n.high == int64(n.low)>>63 }

// surelyFits is true of all but the very largest numbers of 38 digits.
func (n int128) surelyFits() bool {
	const highOfLimit = 1e38 >> 64 // the high word of 10^38
	return uint64(n.high+highOfLimit-1) < 2*highOfLimit-1
}

func decimalType(precision, scale int) arrow.DataType {
	if precision > narrowDigits {
		return &arrow.Decimal256Type{Precision: int32(min(precision, wideDigits)), Scale: int32(scale)}
	}
	return &arrow.Decimal128Type{Precision: int32(max(precision, 1)), Scale: int32(scale)}
}

func scaleOf(t arrow.DataType) int {
	if decimal, ok := t.(arrow.DecimalType); ok {
		return int(decimal.GetScale())
	}
	return 0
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
	scales := [2]int{scaleOf(c.Args[0].Type), scaleOf(c.Args[1].Type)}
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
	if scale >= wideDigits {
		return c.node.Errorf("the exact result would have %d digits after the point; round a part, or multiply the first number by 1e0 to work in floats", scale)
	}
	limit := narrowDigits
	if digits > narrowDigits && scale > mostNarrowScale || slices.ContainsFunc(c.Args, func(e *Expr) bool { return e.Type.ID() == arrow.DECIMAL256 }) {
		limit, digits = wideDigits, max(digits, narrowDigits+1)
	}
	t := decimalType(min(digits, limit), scale)
	for i, arg := range c.Args {
		if arg.Type.ID() != t.ID() || scaleOf(arg.Type) != scales[i] {
			if err := c.Convert(i, decimalType(limit, scales[i])); err != nil {
				return err
			}
		}
	}
	exact := exactOperation(operator)
	c.Returns, c.Loop = t, func(in *Input) (*vec.Vector, error) {
		var y big.Int
		return decimalResults(in, t, func(out []int128, from int) int {
			return decimals(operator, out, vec.Values[int128](in.Args[0])[from:], vec.Values[int128](in.Args[1])[from:])
		}, func(x *big.Int, row int) { exact(x, x, loadBig(&y, in.Args[1], row)) })
	}
	return nil
}

// decimalResults makes decimals of type t from the first argument. Fast, which
// serves decimal128, does rows from some on and returns how many. Exact changes
// the digits of any other row.
func decimalResults(in *Input, t arrow.DataType, fast func(out []int128, from int) int, exact func(x *big.Int, row int)) (*vec.Vector, error) {
	v := &vec.Vector{Type: t, Size: in.Rows, Data: mem.Make[byte](in.Arena, in.Rows*vec.Width(t))}
	narrow := t.ID() == arrow.DECIMAL128 && in.Args[0].Type.ID() == arrow.DECIMAL128
	var x big.Int
	var limit *big.Int
	for row := 0; row < in.Rows; row++ {
		if narrow {
			row += fast(vec.Values[int128](v)[row:], row)
		}
		if row == in.Rows || in.IsNull(row) {
			continue
		}
		if limit == nil {
			limit = powerOfTen(wholeDigits(&Expr{Type: t}) + scaleOf(t))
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
				high, low := multiply(int64(x[i].low), int64(y[i].low))
				out[i] = int128{uint64(low), high}
			} else if !longProduct(&out[i], x[i], y[i]) {
				return i
			}
		}
	case "%":
		for i := range x {
			if !x[i].isShort() || !y[i].isShort() || y[i].low == 0 {
				return i
			}
			out[i] = widened(int64(x[i].low) % int64(y[i].low))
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

// nearestFloats rounds an int64 or a decimal to float64.
func nearestFloats(in *Input) (*vec.Vector, error) {
	v, out := in.Args[0], mem.Make[float64](in.Arena, in.Rows)
	if v.Type.ID() == arrow.INT64 {
		for i, n := range vec.Values[int64](v) {
			out[i] = float64(n)
		}
		return vec.Of(floatType, out, nil), nil
	}
	// One division of two exact floats is correctly rounded. Other rows go by their text.
	const exactDigits, exactScale = 1 << 53, 22
	var hard []int32
	if scale := scaleOf(v.Type); v.Type.ID() == arrow.DECIMAL128 && scale <= exactScale {
		hard = mem.Make[int32](in.Arena, in.Rows)[:0]
		unit := math.Pow10(scale)
		for i, n := range vec.Values[int128](v) {
			out[i] = float64(int64(n.low)) / unit
			if !n.isShort() || n.low+exactDigits > 2*exactDigits {
				hard = append(hard, int32(i))
			}
		}
	} else {
		hard = vec.Sequence(in.Arena, 0, in.Rows)
	}
	if len(hard) > 0 {
		text := format.Text(in.Arena, v.Take(in.Arena, hard, false)).Flat(in.Arena)
		for i, row := range hard {
			out[row], _ = strconv.ParseFloat(mem.String(text.Text(i)), 64) // Only a null has no number.
		}
	}
	return vec.Of(floatType, out, nil), nil
}
