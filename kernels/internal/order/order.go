// Package order compares values of the Arrow types that have an order.
package order

import (
	"bytes"
	"cmp"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/natural"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

type class uint8

const (
	unordered class = iota
	signed
	unsigned
	float
	lexical
)

func classOf(t arrow.DataType) class {
	switch t = vec.StorageType(t); {
	case vec.LayoutOf(t) == vec.Text || t.ID() == arrow.FIXED_SIZE_BINARY:
		return lexical
	case arrow.IsFloating(t.ID()):
		return float
	case arrow.IsUnsignedInteger(t.ID()) || t.ID() == arrow.BOOL || t.ID() == arrow.NULL:
		return unsigned
	case vec.LayoutOf(t) == vec.Nested || t.ID() == arrow.INTERVAL_DAY_TIME || t.ID() == arrow.INTERVAL_MONTH_DAY_NANO:
		return unordered
	}
	return signed
}

// Has reports whether values of type t have an order.
func Has(t arrow.DataType) bool { return classOf(t) != unordered }

// HasRanks reports whether Ranks serves t; the other ordered types have Compare.
func HasRanks(t arrow.DataType) bool { return Has(t) && classOf(t) != lexical && vec.Width(t) <= 8 }

// Ranks returns, for the values of v, integers in the same order. NaN is above
// every number, and minus zero is -1 where zero is 0.
func Ranks(a *mem.Arena, v *vec.Vector) []int64 {
	width, class := vec.Width(v.Type), classOf(v.Type)
	if class == signed && width == 8 {
		return vec.Values[int64](v)
	}
	ranks := mem.Make[int64](a, v.Size)
	switch width {
	case 1:
		widen(ranks, vec.Values[int8](v))
	case 2:
		widen(ranks, vec.Values[int16](v))
	case 4:
		widen(ranks, vec.Values[int32](v))
	default:
		copy(ranks, vec.Values[int64](v))
	}
	magnitude := int64(math.MaxInt64 >> (64 - 8*width))
	infinity := map[int]int64{2: 0x7c00, 4: 0x7f800000, 8: 0x7ff0000000000000}[width]
	for i := 0; class == float && i < len(ranks); i++ {
		if ranks[i]&magnitude > infinity {
			ranks[i] = infinity | infinity>>1
		}
	}
	flip(ranks, class, magnitude)
	return ranks
}

func widen[T int8 | int16 | int32](ranks []int64, values []T) {
	for i, value := range values {
		ranks[i] = int64(value)
	}
}

func narrow[T int8 | int16 | int32](values []T, ranks []int64) {
	for i, rank := range ranks {
		values[i] = T(rank)
	}
}

// flip turns bit patterns into ranks, and ranks back into bit patterns.
func flip(ranks []int64, class class, magnitude int64) {
	switch class {
	case unsigned:
		for i := range ranks {
			ranks[i] ^= ^magnitude
		}
	case float:
		for i, rank := range ranks {
			ranks[i] = rank ^ rank>>63&magnitude
		}
	}
}

// FromRanks returns the values of type t that have ranks, which it overwrites.
func FromRanks(t arrow.DataType, ranks []int64, null []bool) *vec.Vector {
	width := vec.Width(t)
	flip(ranks, classOf(t), math.MaxInt64>>(64-8*width))
	data := mem.Cast[byte](ranks)
	switch width {
	case 1:
		narrow(mem.Cast[int8](data), ranks)
	case 2:
		narrow(mem.Cast[int16](data), ranks)
	case 4:
		narrow(mem.Cast[int32](data), ranks)
	}
	return &vec.Vector{Type: t, Size: len(ranks), Data: data[:len(ranks)*width], Null: null}
}

// Compare returns the comparison of the bytes of two values of type t, which
// has an order and no ranks.
func Compare(t arrow.DataType) func(x, y []byte) int {
	if classOf(t) == lexical {
		return bytes.Compare
	}
	return compareDecimals
}

func compareDecimals(x, y []byte) int {
	left, right := mem.RawOf(x), mem.RawOf(y)
	at := len(x) - 8
	order := cmp.Compare(int64(left.Word(at)), int64(right.Word(at)))
	for at -= 8; order == 0 && at >= 0; at -= 8 {
		order = cmp.Compare(left.Word(at), right.Word(at))
	}
	return order
}

// Rows returns the comparison of two rows of v, which has no Index, with nulls
// last and text in natural order.
func Rows(v *vec.Vector) func(i, j int) int {
	var compare func(i, j int) int
	switch {
	case !Has(v.Type):
		compare = cmp.Compare[int]
	case HasRanks(v.Type):
		ranks := Ranks(nil, v)
		compare = func(i, j int) int { return cmp.Compare(ranks[i], ranks[j]) }
	case vec.IsString(v.Type):
		compare = func(i, j int) int { return natural.Compare(mem.String(v.Text(i)), mem.String(v.Text(j))) }
	default:
		byBytes := Compare(v.Type)
		compare = func(i, j int) int { return byBytes(v.Bytes(i), v.Bytes(j)) }
	}
	return func(i, j int) int {
		if x, y := v.At(i), v.At(j); x < 0 || y < 0 {
			return cmp.Compare(min(y, 0), min(x, 0))
		}
		return compare(i, j)
	}
}
