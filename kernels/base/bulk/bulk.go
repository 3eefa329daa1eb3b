// Package bulk has the loops over flat numbers that profiles name. Go compiles
// such a loop to one element a turn; these take several, in a word where that is
// enough and otherwise with AVX2 or NEON, beside a portable loop.
package bulk

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// turn is the number of int32 values in one turn of a loop.
	turn = 8
	// both, times a number, has it in both halves of a word.
	both = 1<<32 + 1
)

func raw(values []int32) mem.Raw { return mem.RawOf(mem.Cast[byte](values)) }

// Fill sets every element of to, and may overwrite up to eight that follow it in its capacity.
func Fill(to []int32, value int32) {
	pair, out := uint64(uint32(value))*both, raw(to[:len(to)+turn])
	for at := 0; at < 4*len(to); at += 4 * turn {
		out.SetWord(at, pair)
		out.SetWord(at+8, pair)
		out.SetWord(at+16, pair)
		out.SetWord(at+24, pair)
	}
}

// Add sets to[i] to from[i] + n. No value and no sum may be negative.
func Add(to, from []int32, n int32) {
	whole := len(from) &^ (turn - 1)
	pair, in, out := uint64(int64(n)*both), raw(from), raw(to[:len(from)])
	for at := 0; at < 4*whole; at += 4 * turn {
		out.SetWord(at, in.Word(at)+pair)
		out.SetWord(at+8, in.Word(at+8)+pair)
		out.SetWord(at+16, in.Word(at+16)+pair)
		out.SetWord(at+24, in.Word(at+24)+pair)
	}
	for i := whole; i < len(from); i++ {
		to[i] = from[i] + n
	}
}

// Subtract sets to[i] to x[i] - y[i]. No value and no difference may be negative.
func Subtract(to, x, y []int32) {
	whole := len(to) &^ (turn - 1)
	first, second, out := raw(x[:len(to)]), raw(y[:len(to)]), raw(to)
	for at := 0; at < 4*whole; at += 4 * turn {
		out.SetWord(at, first.Word(at)-second.Word(at))
		out.SetWord(at+8, first.Word(at+8)-second.Word(at+8))
		out.SetWord(at+16, first.Word(at+16)-second.Word(at+16))
		out.SetWord(at+24, first.Word(at+24)-second.Word(at+24))
	}
	for i := whole; i < len(to); i++ {
		to[i] = x[i] - y[i]
	}
}

// Cross returns major[i]*width + minor[i]. No value and no result may be negative.
func Cross(a *mem.Arena, major []int32, width int, minor []int32) []int32 {
	to, whole := mem.Make[int32](a, len(major)), len(major)&^(turn-1)
	x, y, out, times := raw(major), raw(minor[:len(major)]), raw(to), uint64(width)
	for at := 0; at < 4*whole; at += 4 * turn {
		out.SetWord(at, x.Word(at)*times+y.Word(at))
		out.SetWord(at+8, x.Word(at+8)*times+y.Word(at+8))
		out.SetWord(at+16, x.Word(at+16)*times+y.Word(at+16))
		out.SetWord(at+24, x.Word(at+24)*times+y.Word(at+24))
	}
	for i := whole; i < len(major); i++ {
		to[i] = major[i]*int32(width) + minor[i]
	}
	return to
}

// Climbs reports whether values go from 0 to last in steps of 0 and 1, as 0 0 1 2 2 does.
func Climbs(values []int32, last int) bool {
	if len(values) == 0 || values[0] != 0 || int(values[len(values)-1]) != last {
		return false
	}
	whole, in := (len(values)-1)&^(turn-1), raw(values)
	for at := 0; at < 4*whole; at += 4 * turn {
		steps := (in.Word(at+4) - in.Word(at)) | (in.Word(at+12) - in.Word(at+8)) | (in.Word(at+20) - in.Word(at+16)) | (in.Word(at+28) - in.Word(at+24))
		if steps&^both != 0 {
			return false
		}
	}
	for i := whole + 1; i < len(values); i++ {
		if uint32(values[i]-values[i-1]) > 1 {
			return false
		}
	}
	return true
}

// Below reports whether all values are at least 0 and less than limit.
func Below(values []int32, limit int) bool {
	if len(values) == 0 {
		return true
	}
	least, greatest := Extremes(values)
	return least >= 0 && int(greatest) < limit
}

// A Number is a type that Extremes takes.
type Number interface {
	uint8 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// Extremes returns the least and the greatest of one or more values. If any is
// NaN, so are both; a zero may have either sign.
func Extremes[T Number](values []T) (least, greatest T) {
	least, greatest, done := extremesFast(values)
	for _, value := range values[done:] {
		least, greatest = min(least, value), max(greatest, value)
	}
	return least, greatest
}

// Lengths returns the sum and the greatest of ends[i] - starts[i], of which none is negative.
func Lengths(starts, ends []int32) (sum int, longest int32) {
	ends = ends[:len(starts)]
	sum, longest, done := lengthsFast(starts, ends)
	for i := done; i < len(starts); i++ {
		sum, longest = sum+int(ends[i]-starts[i]), max(longest, ends[i]-starts[i])
	}
	return sum, longest
}

// Spans sets starts[i] to bounds[i*stride] + 1, and ends[i] to bounds[i*stride+1].
// Of a span that has no length it sets empty[i], and moves the start to the end.
func Spans(starts, ends []int32, empty []bool, bounds []int32, stride int) {
	if len(starts) == 0 {
		return
	}
	ends, empty, bounds = ends[:len(starts)], empty[:len(starts)], bounds[:(len(starts)-1)*stride+2]
	for i := spansFast(starts, ends, empty, bounds, stride); i < len(starts); i++ {
		end, start := bounds[i*stride+1], bounds[i*stride]+1
		starts[i], ends[i], empty[i] = min(start, end), end, start >= end
	}
}

// Ranks numbers the flags that are set from 0, and gives the others -1.
func Ranks(a *mem.Arena, flags []bool) []int32 {
	ranks := mem.Make[int32](a, len(flags))
	next, done := ranksFast(ranks, flags)
	for i, flag := range mem.Cast[uint8](flags[done:]) {
		ranks[done+i], next = next|(int32(flag)-1), next+int32(flag)
	}
	return ranks
}
