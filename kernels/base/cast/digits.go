package cast

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// byDigits is the complete path between numbers that are not both floats. It
// prints each value and reads the digits as the other type.
func byDigits(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	source := v
	if v.Type.ID() == arrow.BOOL {
		source = v.WithType(arrow.PrimitiveTypes.Uint8)
	}
	text, width, from := format.Text(a, source), vec.Width(to), vec.Width(v.Type)
	data := mem.Zeroed[byte](a, v.Size*width)
	fromFloat, toFloat := arrow.IsFloating(v.Type.ID()), arrow.IsFloating(to.ID())
	// A large float prints as its shortest digits and zeros, which may be another integer.
	wholeBits := fromFloat && !arrow.IsDecimal(to.ID()) || toFloat && !arrow.IsDecimal(v.Type.ID())
	var n, check numeral
	for i := range v.Size {
		if v.At(i) < 0 {
			continue
		}
		var x float64
		fits := n.read(text.Text(i))
		if toFloat {
			bitSize := max(8*width, 32)
			x, _ = strconv.ParseFloat(mem.String(text.Text(i)), bitSize)
			fits = storeFloat(data, i, width, x) == x && check.readFloat(x, 'e', -1, bitSize) && check.equal(&n)
		} else {
			fits = fits && n.store(data[i*width:][:width], to)
		}
		if fromFloat {
			x = loadFloat(v.Data, i, from)
		}
		if !fits || wholeBits && math.Abs(x) > 1<<24 && (!check.readFloat(x, 'f', 0, 64) || !check.equal(&n)) {
			return nil, misfit(v, i, to)
		}
	}
	return &vec.Vector{Type: to, Size: v.Size, Null: v.Null, Data: data}, nil
}

// A numeral is digits times a power of ten. The digits neither start nor end
// with a zero, so a number has one numeral; zero has no digits.
type numeral struct {
	negative bool
	digits   []byte
	exponent int
}

// read takes a number as package format or strconv prints it, but not NaN or Inf.
func (n *numeral) read(text []byte) bool {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if text[0] < '0' || text[0] > '9' {
		return false
	}
	exponent := 0
	if e := bytes.IndexByte(text, 'e'); e >= 0 {
		exponent, _ = strconv.Atoi(mem.String(text[e+1:]))
		text = text[:e]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	all := append(append(n.digits[:0], whole...), fraction...)
	trimmed := bytes.TrimRight(all, "0")
	*n = numeral{negative, append(all[:0], bytes.TrimLeft(trimmed, "0")...), exponent - len(fraction) + len(all) - len(trimmed)}
	if len(n.digits) == 0 {
		n.negative, n.exponent = false, 0
	}
	return true
}

func (n *numeral) readFloat(x float64, style byte, precision, bitSize int) bool {
	var buffer [32]byte
	return n.read(strconv.AppendFloat(buffer[:0], x, style, precision, bitSize))
}

func (n *numeral) equal(m *numeral) bool {
	return n.negative == m.negative && n.exponent == m.exponent && bytes.Equal(n.digits, m.digits)
}

// store writes n to zeroed bytes as a bool, an integer or a decimal, if it fits.
func (n *numeral) store(value []byte, t arrow.DataType) bool {
	if len(n.digits) == 0 {
		return true
	}
	padding := n.exponent + Scale(t)
	if padding < 0 || len(n.digits)+padding > min(wholeDigits(t)+Scale(t), Digits256) {
		return false
	}
	var words [4]uint64
	for i := range len(n.digits) + padding {
		var carry uint64
		if i < len(n.digits) {
			carry = uint64(n.digits[i] - '0')
		}
		for w, word := range words {
			high, low := bits.Mul64(word, 10)
			words[w], carry = bits.Add64(low, carry, 0)
			carry += high
		}
	}
	if !arrow.IsDecimal(t.ID()) {
		least, most := countRange(t)
		limit := uint64(most)
		if n.negative {
			limit = uint64(-least)
		} else if t.ID() == arrow.UINT64 {
			limit = math.MaxUint64
		}
		if words[1] != 0 || words[0] > limit {
			return false
		}
	}
	if n.negative {
		var borrow uint64
		for w, word := range words {
			words[w], borrow = bits.Sub64(0, word, borrow)
		}
	}
	copy(value, mem.Cast[byte](words[:]))
	return true
}
