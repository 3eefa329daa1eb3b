package parquet

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// boundBytes is the most of a byte array that goes into statistics.
const boundBytes = 64

// A minMax is the least and greatest of some values, in plain form. Byte
// arrays are cut just past boundBytes.
type minMax struct {
	least, greatest []byte
	seen            bool
	// unordered is set if there is a value that bounds would hide, such as NaN.
	unordered bool
}

// A sortOrder is the one that Parquet defines for a type.
type sortOrder struct {
	// find returns the least and greatest of one or more plain values, in place.
	find    func(plain []byte, width int) minMax
	compare func(a, b []byte) int
}

func sortOrderOf(l *leaf) sortOrder {
	unsigned := l.logical.SortOrder() == schema.SortUNSIGNED
	switch {
	case !l.logical.IsNone() && l.logical.SortOrder() == schema.SortUNKNOWN, isLogical[schema.Float16LogicalType](l.logical), l.width() > boundBytes:
		return sortOrder{find: func([]byte, int) minMax { return minMax{unordered: true} }}
	case l.physical == pq.Types.Boolean:
		return numberOrder[uint8]()
	case l.physical == pq.Types.Int32 && unsigned:
		return numberOrder[uint32]()
	case l.physical == pq.Types.Int32:
		return numberOrder[int32]()
	case l.physical == pq.Types.Int64 && unsigned:
		return numberOrder[uint64]()
	case l.physical == pq.Types.Int64:
		return numberOrder[int64]()
	case l.physical == pq.Types.Float:
		return numberOrder[float32]()
	case l.physical == pq.Types.Double:
		return numberOrder[float64]()
	case l.physical == pq.Types.ByteArray:
		return sortOrder{textMinMax, bytes.Compare}
	case isLogical[schema.DecimalLogicalType](l.logical):
		return fixedOrder(func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) })
	}
	return fixedOrder(bytes.Compare)
}

func (o sortOrder) minMax(plain []byte, width int) minMax {
	found := o.find(plain, width)
	clip := func(value []byte) []byte { return bytes.Clone(value[:min(len(value), boundBytes+1)]) }
	found.least, found.greatest = clip(found.least), clip(found.greatest)
	return found
}

func (e *minMax) merge(other minMax, o sortOrder) {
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

func numberOrder[T bulk.Number]() sortOrder {
	return sortOrder{
		find: func(plain []byte, _ int) minMax {
			least, greatest := bulk.Extremes(mem.Cast[T](plain))
			// A bound of zero must admit both zeros of floats.
			var zero T
			if least == 0 {
				least = -zero
			}
			if greatest == 0 {
				greatest = zero
			}
			return minMax{mem.Cast[byte]([]T{least}), mem.Cast[byte]([]T{greatest}), true, math.IsNaN(float64(least))}
		},
		compare: func(a, b []byte) int { return cmp.Compare(mem.Cast[T](a)[0], mem.Cast[T](b)[0]) },
	}
}

func fixedOrder(compare func(a, b []byte) int) sortOrder {
	return sortOrder{compare: compare, find: func(plain []byte, width int) minMax {
		e := minMax{least: plain[:width], greatest: plain[:width], seen: true}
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

// textMinMax settles most comparisons on the first eight bytes.
func textMinMax(plain []byte, _ int) minMax {
	var e minMax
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

// statistics returns the bounds that the footer may give, if any.
func (e minMax) statistics(l *leaf) (stats meta.Statistics) {
	// A part of a document is not a document, and a reader may parse it.
	document := isLogical[schema.JSONLogicalType](l.logical) || isLogical[schema.BSONLogicalType](l.logical)
	if !e.seen || e.unordered || document && max(len(e.least), len(e.greatest)) > boundBytes {
		return stats
	}
	isText := isLogical[schema.StringLogicalType](l.logical) || isLogical[schema.EnumLogicalType](l.logical)
	least, greatest := e.least, e.greatest
	if len(least) > boundBytes {
		end := boundBytes
		for isText && end > 0 && !utf8.RuneStart(least[end]) {
			end--
		}
		least = least[:end]
	}
	if len(greatest) > boundBytes {
		greatest = []byte(successor(greatest[:boundBytes], isText))
		if len(greatest) == 0 {
			return stats
		}
	}
	stats.SetMin(least).SetMax(greatest)
	// The dictionary of a dictionary type may hold values that no row uses.
	stats.MinExact = l.dictionaryType() == nil && len(e.least) <= boundBytes
	stats.MaxExact = l.dictionaryType() == nil && len(e.greatest) <= boundBytes
	return stats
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
