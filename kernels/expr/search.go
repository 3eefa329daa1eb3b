package expr

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// These helpers take spans of vectors, which have slack to read into.

const highBits = 0x8080808080808080

func countChars(text []byte) int {
	raw, n := mem.RawOf(text), len(text)
	for at := 0; at < len(text); at += 8 {
		word := raw.Word(at)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits & firstBytes(len(text)-at))
	}
	return n
}

// skipChars is the position in a span after n characters, or its end.
func skipChars(text []byte, n int64) int {
	if n >= int64(len(text)) {
		return len(text)
	}
	if n <= 8 && mem.RawOf(text).Word(0)&highBits&firstBytes(int(max(n, 0))) == 0 {
		return int(max(n, 0))
	}
	// Each byte is at most one character, so this never goes too far.
	at := 0
	for n > 0 && at < len(text) {
		end := min(at+int(n), len(text))
		n, at = n-int64(countChars(text[at:end])), end
	}
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}

// allASCII looks at all the text at once. It is false if the values are a small part of that.
func allASCII(text *vec.Vector) bool {
	from, _ := bulk.Extremes(text.Starts)
	_, to := bulk.Extremes(text.Ends)
	return int(to-from) <= 256*text.Size && ascii.Valid(text.Data[from:to])
}

// A ruler counts the characters in the rows of text.
type ruler struct {
	arena *mem.Arena
	text  *vec.Vector
	// tails marks, among the first maskBytes of each row, those that do not start a character. It is nil if none is such.
	tails []uint64
}

func newRuler(a *mem.Arena, text *vec.Vector) ruler {
	if allASCII(text) {
		return ruler{a, text, nil}
	}
	return ruler{a, text, arith.ByteMasks(a, text.Data, text.Starts, text.Ends, 0x80, 0xc0)}
}

// lengths returns the number of characters in each row.
func (r ruler) lengths() []int64 {
	starts := r.text.Starts
	lengths, ends := mem.Make[int64](r.arena, len(starts))[:len(starts)], r.text.Ends[:len(starts)]
	for row, start := range starts {
		lengths[row] = int64(ends[row] - start)
	}
	for row, tails := range r.tails {
		if lengths[row] <= maskBytes {
			lengths[row] -= int64(bits.OnesCount64(tails))
		} else {
			lengths[row] = int64(countChars(r.text.Text(row)))
		}
	}
	return lengths
}

// after returns the position in Data that follows the first counts[row] characters of each row, or all that it has.
func (r ruler) after(counts []int64) []int32 {
	starts := r.text.Starts[:len(counts)]
	positions, ends := mem.Make[int32](r.arena, len(counts))[:len(counts)], r.text.Ends[:len(counts)]
	for row, n := range counts {
		positions[row] = starts[row] + int32(min(max(n, 0), int64(ends[row]-starts[row])))
	}
	for row, tails := range r.tails {
		// Each tail up to a position moves it on by one. Most rows are settled in two such steps.
		n := int(positions[row] - starts[row])
		step := func(at int) int { return n + bits.OnesCount64(tails<<(^min(at, maskBytes-1)&63)) }
		at := step(step(n))
		for next := step(at); next != at; next = step(at) {
			at = next
		}
		if at >= maskBytes {
			at = skipChars(r.text.Text(row), int64(n))
		}
		positions[row] = min(starts[row]+int32(at), ends[row])
	}
	return positions
}

// between returns the text from starts to ends, which lie within its rows.
func between(text *vec.Vector, starts, ends []int32) *vec.Vector {
	return &vec.Vector{Type: textType, Size: text.Size, Null: text.Null, Data: text.Data, Starts: starts, Ends: ends}
}

// index is bytes.Index for a span of a vector. Most are too short for that to get going.
func index(text, part []byte) int {
	if len(part) == 0 || len(text) > 64 {
		return bytes.Index(text, part)
	}
	raw, last := mem.RawOf(text), len(part)-1
	for at, places := 0, len(text)-last; at < places; at += 8 {
		found := scan.Equal(raw.Word(at), part[0]) & scan.Equal(raw.Word(at+last), part[last]) & firstBytes(places-at)
		for ; found != 0; found &= found - 1 {
			if i := at + bits.TrailingZeros64(found)/8; last < 2 || bytes.Equal(text[i:i+len(part)], part) {
				return i
			}
		}
	}
	return -1
}

// maskBytes is how many bytes of a row arith.ByteMasks looks at.
const maskBytes = 64

// containing marks the rows of text that hold part. It compares only where the part's first and last bytes stand as they do in it.
func containing(a *mem.Arena, text *vec.Vector, part []byte) []bool {
	if len(part) == 0 {
		return mem.Filled(a, text.Size, true)
	}
	out, last := mem.Make[bool](a, text.Size), len(part)-1
	firsts := arith.ByteMasks(a, text.Data, text.Starts, text.Ends, part[0], 0xff)
	lasts := firsts
	if part[last] != part[0] {
		lasts = arith.ByteMasks(a, text.Data, text.Starts, text.Ends, part[last], 0xff)
	}
	starts, ends, lasts := text.Starts[:len(firsts)], text.Ends[:len(firsts)], lasts[:len(firsts)]
	shift, anyLong := uint(min(last, maskBytes-1)), uint64(0)
	for row := range out[:len(firsts)] {
		isLong := uint64(maskBytes-(ends[row]-starts[row])) >> 63
		firsts[row] &= lasts[row] >> (shift & 63)
		out[row], anyLong = firsts[row]|isLong != 0, anyLong|isLong
	}
	if last <= 1 && anyLong == 0 {
		return out
	}
	for _, row := range vec.Where(a, out, true) {
		found, whole := firsts[row], text.Text(int(row))
		for found != 0 && !bytes.HasPrefix(whole[bits.TrailingZeros64(found):], part) {
			found &= found - 1
		}
		out[row] = found != 0 || len(whole) > maskBytes && bytes.Contains(whole[max(maskBytes-last, 0):], part)
	}
	return out
}

// affixes marks the rows of text that start, or end, with those of parts.
func affixes(a *mem.Arena, text, parts *vec.Vector, atEnd bool) []bool {
	bounds, out := mem.Make[int32](a, text.Size), mem.Make[bool](a, text.Size)
	for row, start := range text.Starts {
		n := min(parts.Ends[row]-parts.Starts[row], text.Ends[row]-start)
		bounds[row] = start + n
		if atEnd {
			bounds[row] = text.Ends[row] - n
		}
	}
	affix := *text
	if atEnd {
		affix.Starts = bounds
	} else {
		affix.Ends = bounds
	}
	equalText(out, &affix, parts)
	return out
}
