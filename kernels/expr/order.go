package expr

import (
	"bytes"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/order"
)

// A test compares two vectors of one type, with no Index, row by row. All the
// comparisons are made of two, equal and less, which agree with package order.
type test func(out []bool, x, y *vec.Vector)

// equalLoop serves any type that is not nested.
func equalLoop(t arrow.DataType) test {
	switch {
	case vec.LayoutOf(t) == vec.Text:
		return equalText
	case t.ID() == arrow.FLOAT64:
		return equal[float64]
	case t.ID() == arrow.FLOAT32:
		return equal[float32]
	}
	switch vec.Width(t) {
	case 1:
		return equal[uint8]
	case 2:
		return equal[uint16]
	case 4:
		return equal[int32]
	case 8:
		return equal[int64]
	case 16:
		return equalWide
	}
	return func(out []bool, x, y *vec.Vector) {
		for i := range out {
			out[i] = bytes.Equal(x.Bytes(i), y.Bytes(i))
		}
	}
}

// lessLoop returns nil if t has no order.
func lessLoop(t arrow.DataType) test {
	switch t.ID() {
	case arrow.INT8:
		return less[int8]
	case arrow.INT16:
		return less[int16]
	case arrow.UINT8:
		return less[uint8]
	case arrow.UINT16:
		return less[uint16]
	case arrow.UINT32:
		return less[uint32]
	case arrow.UINT64:
		return less[uint64]
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		return less[int32]
	case arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		return less[int64]
	case arrow.FLOAT32:
		return less[float32]
	case arrow.FLOAT64:
		return less[float64]
	case arrow.DECIMAL128:
		return lessDecimals
	}
	switch {
	case !order.Has(t):
		return nil
	case vec.LayoutOf(t) == vec.Text:
		return lessText
	case order.HasRanks(t):
		return func(out []bool, x, y *vec.Vector) {
			less[int64](out, vec.Of(intType, order.Ranks(nil, x), nil), vec.Of(intType, order.Ranks(nil, y), nil))
		}
	}
	compare := order.Compare(t)
	return func(out []bool, x, y *vec.Vector) {
		for i := range out {
			out[i] = compare(x.Bytes(i), y.Bytes(i)) < 0
		}
	}
}

func equal[T arith.Number](out []bool, x, y *vec.Vector) {
	arith.Equal(out, vec.Values[T](x)[:len(out)], vec.Values[T](y))
}

func equalWide(out []bool, x, y *vec.Vector) {
	left, right := vec.Values[int128](x)[:len(out)], vec.Values[int128](y)[:len(out)]
	for i := range out {
		out[i] = left[i] == right[i]
	}
}

func less[T arith.Number](out []bool, x, y *vec.Vector) {
	arith.Less(out, vec.Values[T](x)[:len(out)], vec.Values[T](y))
}

func lessDecimals(out []bool, x, y *vec.Vector) {
	left, right := vec.Values[int128](x)[:len(out)], vec.Values[int128](y)[:len(out)]
	for i := range out {
		const sign = 1 << 63
		_, borrow := bits.Sub64(left[i].low, right[i].low, 0)
		_, borrow = bits.Sub64(uint64(left[i].high)^sign, uint64(right[i].high)^sign, borrow)
		out[i] = borrow != 0
	}
}

// equalText has no branch for values of up to eight bytes.
func equalText(out []bool, x, y *vec.Vector) {
	if len(out) > 1 && isUniform(y.Starts[:len(out)]) && isUniform(y.Ends[:len(out)]) {
		equalToConstant(out, x, y.Text(0))
		return
	}
	left, right := mem.RawOf(x.Data), mem.RawOf(y.Data)
	xStarts, xEnds, yStarts, yEnds := x.Starts[:len(out)], x.Ends[:len(out)], y.Starts[:len(out)], y.Ends[:len(out)]
	for i := range out {
		n := yEnds[i] - yStarts[i]
		differ := (left.Word(int(xStarts[i]))^right.Word(int(yStarts[i])))&firstBytes(int(n)) | uint64((xEnds[i]-xStarts[i])^n)
		out[i] = differ == 0
		if n > 8 && differ == 0 {
			out[i] = bytes.Equal(x.Text(i), y.Text(i))
		}
	}
}

// isUniform reports whether positions are all the same, as those of a repeated constant are.
func isUniform(positions []int32) bool {
	all := mem.Cast[byte](positions)
	return bytes.Equal(all[4:], all[:len(all)-4])
}

// equalToConstant takes a span of a vector. It compares lengths and first words, and the rest only where those agree.
func equalToConstant(out []bool, x *vec.Vector, value []byte) {
	text, starts, ends := mem.RawOf(x.Data), x.Starts[:len(out)], x.Ends[:len(out)]
	size, mask := int32(len(value)), firstBytes(len(value))
	first := mem.RawOf(value).Word(0)
	for i, start := range starts {
		out[i] = (text.Word(int(start))^first)&mask|uint64(ends[i]-start^size) == 0
	}
	for i := 0; size > 8 && i < len(out); i++ {
		out[i] = out[i] && bytes.Equal(x.Text(i), value)
	}
}

// lessText looks further only if the first eight bytes do not decide.
func lessText(out []bool, x, y *vec.Vector) {
	prefix := func(v *vec.Vector, i int) uint64 {
		return bits.ReverseBytes64(mem.RawOf(v.Data).Word(int(v.Starts[i])) & firstBytes(int(v.Ends[i]-v.Starts[i])))
	}
	for i := range out {
		left, right := prefix(x, i), prefix(y, i)
		out[i] = left < right
		if left == right {
			out[i] = bytes.Compare(x.Text(i), y.Text(i)) < 0
		}
	}
}

// firstBytes is a mask for the first n bytes of a word, or all of them.
func firstBytes(n int) uint64 { return uint64(1)<<(8*uint(n)) - 1 }
