package cells

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// decimalDigits is what a 128-bit decimal holds.
	decimalDigits = 38
	// wideDigits is what a 256-bit decimal holds.
	wideDigits = 76
	// floatDigits always come back from a float64 of ordinary size.
	floatDigits = 15
)

// A mark is a decimal mark; the other one then marks thousands.
type mark uint8

const (
	point mark = iota
	comma
)

func (m mark) char() byte { return ".,"[m] }

// A number is a number in any spelling: digits times ten to the exponent.
type number struct {
	negative bool
	// digits has no leading zero, so it is empty for zero.
	digits   []byte
	exponent int
	// special is NaN or an infinity; otherwise it is 0.
	special float64

	fraction bool // written with a decimal mark or an exponent
	grouped  bool // with points or commas as thousands marks
	spaced   bool // with plain spaces as thousands marks
	coded    bool // with a leading zero or plus, as codes and phone numbers are
	// scientific is set if it has an exponent, and bareExponent if it also has no decimal mark and no sign.
	scientific, bareExponent bool
	// quantity is set if only parseQuantity reads it. The unit is then part of its text, or nil.
	quantity bool
	unit     []byte
	scratch  []byte
}

// parse reads trimmed text, and reports whether it is a number under m.
func (n *number) parse(text []byte, m mark) bool {
	*n = number{digits: n.digits[:0], scratch: n.scratch}
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, n.coded, text = text[0] == '-', text[0] == '+', text[1:]
	}
	if len(text) > 0 && text[0] > '9' {
		return n.parseSpecial(text)
	}
	whole := n.takeDigits(text)
	leadingZero := whole > 0 && text[0] == '0'
	n.coded, text = n.coded || leadingZero && whole > 1, text[whole:]
	if separator := thousandsMark(text, m); separator != "" && whole >= 1 && whole <= 3 && !leadingZero {
		n.grouped, n.spaced = separator[0] == (1-m).char(), separator == " "
		for len(text) > len(separator) && string(text[:len(separator)]) == separator {
			text = text[len(separator):]
			if n.takeDigits(text) != 3 {
				return false
			}
			text = text[3:]
		}
	}
	if len(text) > 0 && text[0] == m.char() {
		scale := n.takeDigits(text[1:])
		n.fraction, n.exponent, whole, text = true, -scale, whole+scale, text[1+scale:]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(mem.String(text[1:]), 10, 16)
		n.bareExponent = !n.fraction && !n.negative && text[1] >= '0'
		n.fraction, n.scientific, n.exponent = true, true, n.exponent+int(exponent)
		return err == nil && whole > 0
	}
	return len(text) == 0 && whole > 0
}

func (n *number) parseSpecial(text []byte) bool {
	n.fraction, n.coded = true, false
	switch {
	case equalFold(text, "nan"):
		n.special = math.NaN()
	case equalFold(text, "inf") || equalFold(text, "infinity"):
		n.special = math.Inf(1)
	}
	return n.special != 0
}

func (n *number) takeDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
		if c != '0' || len(n.digits) > 0 {
			n.digits = append(n.digits, c)
		}
	}
	return len(text)
}

func thousandsMark(text []byte, m mark) string {
	if len(text) < 4 || text[0] == m.char() {
		return ""
	}
	for _, separator := range [...]string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"} {
		if string(text[:len(separator)]) == separator {
			return separator
		}
	}
	return ""
}

func (n *number) scale() int       { return max(-n.exponent, 0) }
func (n *number) wholeDigits() int { return max(len(n.digits)+n.exponent, 0) }

// float returns the nearest float64, and whether that gives the number back
// digit for digit, in its shortest form or at the digits written.
func (n *number) float() (f float64, exact bool) {
	f, exact = n.special, true
	if len(n.digits) > 0 {
		n.scratch = strconv.AppendInt(append(append(n.scratch[:0], n.digits...), 'e'), int64(n.exponent), 10)
		f, _ = strconv.ParseFloat(mem.String(n.scratch), 64) // Out of range gives an infinity.
		significant := bytes.TrimRight(n.digits, "0")
		const smallestNormal = 0x1p-1022
		exact = f != 0 && !math.IsInf(f, 0) && (len(significant) <= floatDigits && f >= smallestNormal ||
			n.printsAs(f, -1, significant) || n.printsAs(f, len(n.digits)-1, n.digits))
	}
	if n.negative {
		f = -f
	}
	return f, exact
}

// isFloat reports whether the number may become a float unasked. A float that only holds a long
// whole number, such as 2^63, would print other digits for it; after the point or before an
// exponent, as in 0.10000000000000001, those are the noise of printing a float in full.
func (n *number) isFloat() bool {
	f, exact := n.float()
	return exact && (n.scientific || n.wholeDigits() <= floatDigits || n.printsAs(math.Abs(f), -1, bytes.TrimRight(n.digits, "0")))
}

func (n *number) printsAs(f float64, precision int, digits []byte) bool {
	n.scratch = strconv.AppendFloat(n.scratch[:0], f, 'e', precision, 64)
	printed, _, _ := bytes.Cut(n.scratch, []byte("e"))
	return printed[0] == digits[0] && string(printed[min(2, len(printed)):]) == string(digits[1:])
}

// decimal returns the number times ten to the scale, if that is a whole number of up to 38 digits.
func (n *number) decimal(scale int) (d decimal128.Num, ok bool) {
	digits, zeros := n.digits, n.exponent+scale
	for zeros < 0 && len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits, zeros = digits[:len(digits)-1], zeros+1
	}
	if len(digits) == 0 {
		return d, n.special == 0
	}
	if zeros < 0 || len(digits)+zeros > decimalDigits {
		return d, false
	}
	for chunk := range slices.Chunk(digits, 18) {
		d = timesPowerOfTen(d, len(chunk)).Add(decimal128.FromI64(valueOf(chunk)))
	}
	d = timesPowerOfTen(d, zeros)
	if n.negative {
		d = d.Negate()
	}
	return d, true
}

// wideDecimal is decimal for a number that is known to fit in 76 digits at the scale.
func (n *number) wideDecimal(scale int) (d decimal256.Num) {
	if len(n.digits) == 0 {
		return d
	}
	for chunk := range slices.Chunk(n.digits, 18) {
		d = d.Mul(decimal256.FromI64(powersOfTen[len(chunk)])).Add(decimal256.FromI64(valueOf(chunk)))
	}
	d = d.Mul(decimal256.GetScaleMultiplier(n.exponent + scale))
	if n.negative {
		d = d.Negate()
	}
	return d
}

func valueOf(digits []byte) (value int64) {
	for _, c := range digits {
		value = value*10 + int64(c-'0')
	}
	return value
}

func timesPowerOfTen(d decimal128.Num, n int) decimal128.Num {
	return d.Mul(decimal128.GetScaleMultiplier(n))
}

func fitsInt64(d decimal128.Num) bool { return d.HighBits() == int64(d.LowBits())>>63 }

func (n *number) integer() (int64, bool) {
	d, ok := n.decimal(0)
	return int64(d.LowBits()), ok && fitsInt64(d)
}
