package parquet

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// boundBytes is the most of a byte array that goes into statistics.
const boundBytes = 64

// extremes are the least and greatest of some values, in plain form. Byte
// arrays are cut just past boundBytes.
type extremes struct {
	least, greatest []byte
	seen            bool
	// unordered is set if there is a value that bounds would hide, such as NaN.
	unordered bool
}

// An order is the one that Parquet defines for a type.
type order struct {
	// find returns the extremes of one or more plain values, in place.
	find    func(plain []byte, width int) extremes
	compare func(a, b []byte) int
}

func orderOf(l *leaf) order {
	unsigned := l.Logical.Meaning == meta.Integer && !l.Logical.Signed
	switch {
	case slices.Contains([]meta.Meaning{meta.Float16, meta.Interval, meta.Geometry, meta.Geography}, l.Logical.Meaning), l.width() > boundBytes:
		return order{find: func([]byte, int) extremes { return extremes{unordered: true} }}
	case l.Physical == meta.Boolean:
		return numberOrder[uint8]()
	case l.Physical == meta.Int32 && unsigned:
		return numberOrder[uint32]()
	case l.Physical == meta.Int32:
		return numberOrder[int32]()
	case l.Physical == meta.Int64 && unsigned:
		return numberOrder[uint64]()
	case l.Physical == meta.Int64:
		return numberOrder[int64]()
	case l.Physical == meta.Float:
		return numberOrder[float32]()
	case l.Physical == meta.Double:
		return numberOrder[float64]()
	case l.Physical == meta.ByteArray:
		return order{textExtremes, bytes.Compare}
	case l.Logical.Meaning == meta.Decimal:
		return fixedOrder(func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) })
	}
	return fixedOrder(bytes.Compare)
}

func (o order) extremes(plain []byte, width int) extremes {
	found := o.find(plain, width)
	clip := func(value []byte) []byte { return bytes.Clone(value[:min(len(value), boundBytes+1)]) }
	found.least, found.greatest = clip(found.least), clip(found.greatest)
	return found
}

func (e *extremes) merge(other extremes, o order) {
	e.unordered = e.unordered || other.unordered
	if e.unordered || !other.seen {
		return
	}
	if !e.seen || o.compare(other.least, e.least) < 0 {
		e.least = other.least
	}
	if !e.seen || o.compare(other.greatest, e.greatest) > 0 {
		e.greatest = other.greatest
	}
	e.seen = true
}

func numberOrder[T bulk.Number]() order {
	return order{
		find: func(plain []byte, _ int) extremes {
			least, greatest := bulk.Extremes(mem.Cast[T](plain))
			// A bound of zero must admit both zeros of floats.
			var zero T
			if least == 0 {
				least = -zero
			}
			if greatest == 0 {
				greatest = zero
			}
			return extremes{mem.Cast[byte]([]T{least}), mem.Cast[byte]([]T{greatest}), true, math.IsNaN(float64(least))}
		},
		compare: func(a, b []byte) int { return cmp.Compare(mem.Cast[T](a)[0], mem.Cast[T](b)[0]) },
	}
}

func fixedOrder(compare func(a, b []byte) int) order {
	return order{compare: compare, find: func(plain []byte, width int) extremes {
		e := extremes{least: plain[:width], greatest: plain[:width], seen: true}
		for value := range slices.Chunk(plain, width) {
			if compare(value, e.least) < 0 {
				e.least = value
			} else if compare(value, e.greatest) > 0 {
				e.greatest = value
			}
		}
		return e
	}}
}

// textExtremes settles most comparisons on the first eight bytes.
func textExtremes(plain []byte, _ int) extremes {
	var e extremes
	from := mem.RawOf(plain)
	low, high := uint64(math.MaxUint64), uint64(0)
	for at := 0; at < len(plain); {
		n := int(uint32(from.Word(at)))
		at += encoding.LengthBytes + n
		head := bits.ReverseBytes64(from.Word(at-n)) &^ (math.MaxUint64 >> (8 * uint(min(n, 8))))
		if head > low && head < high {
			continue
		}
		value := plain[at-n : at]
		if !e.seen || head <= low && string(value) < string(e.least) {
			e.least, low = value, head
		}
		if !e.seen || head >= high && string(value) > string(e.greatest) {
			e.greatest, high = value, head
		}
		e.seen = true
	}
	return e
}

// bounds returns what the footer may say, or nil.
func (e extremes) bounds(l *leaf) *meta.Bounds {
	if !e.seen || e.unordered {
		return nil
	}
	// The dictionary of a dictionary type may hold values that no row uses.
	exact := l.categories() == nil
	b := &meta.Bounds{Min: string(e.least), Max: string(e.greatest), MinExact: exact, MaxExact: exact}
	isText := plainMeaning(l.Logical).Meaning == meta.String
	if len(b.Min) > boundBytes {
		end := boundBytes
		for isText && end > 0 && !utf8.RuneStart(b.Min[end]) {
			end--
		}
		b.Min, b.MinExact = b.Min[:end], false
	}
	if len(b.Max) > boundBytes {
		b.Max, b.MaxExact = successor(e.greatest[:boundBytes], isText), false
	}
	// A part of a document is not a document, and a reader may parse it.
	document := l.Logical.Meaning == meta.JSON || l.Logical.Meaning == meta.BSON
	if len(e.greatest) > 0 && b.Max == "" || document && max(len(e.least), len(e.greatest)) > boundBytes {
		return nil
	}
	return b
}

// successor returns something greater than all that starts with prefix, or "".
func successor(prefix []byte, isText bool) string {
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		if !isText {
			last, size = rune(prefix[len(prefix)-1]), 1
		}
		switch prefix = prefix[:len(prefix)-size]; {
		case !isText && last < math.MaxUint8:
			return string(prefix) + string([]byte{byte(last + 1)})
		case isText && last != utf8.RuneError && utf8.ValidRune(last+1):
			return string(prefix) + string(last+1)
		}
	}
	return ""
}
