package expr

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"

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

// extent is the part of its Data that the values of text lie in.
func extent(text *vec.Vector) (from, to int32) {
	from, _ = bulk.Extremes(text.Starts)
	_, to = bulk.Extremes(text.Ends)
	return from, to
}

// A ruler counts characters. It is true if they are known to be bytes.
type ruler bool

// rulerFor looks at all the text at once, unless the values are a small part of it.
func rulerFor(text *vec.Vector) ruler {
	from, to := extent(text)
	return ruler(int(to-from) <= 256*text.Size && ascii.Valid(text.Data[from:to]))
}

func (isASCII ruler) count(text []byte) int64 {
	if isASCII {
		return int64(len(text))
	}
	return int64(countChars(text))
}

func (isASCII ruler) skip(text []byte, n int64) int {
	if isASCII {
		return int(min(max(n, 0), int64(len(text))))
	}
	return skipChars(text, n)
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

// containing marks the rows of text that hold part.
func containing(a *mem.Arena, text *vec.Vector, part []byte) []bool {
	out := mem.Zeroed[bool](a, text.Size)
	from, to := extent(text)
	if len(part) == 0 || len(part) > scan.BlockBytes || int(to-from) > 4*text.TextSize() || !ascends(text) {
		for row := range out {
			out[row] = index(text.Text(row), part) >= 0
		}
		return out
	}
	// One pass over all the text finds where three of the part's bytes stand as they do in it.
	middle, last := len(part)/2, len(part)-1
	blocks, _ := scan.Masks(a, text.Data[from:to], scan.Targets{part[0], part[middle], part[last], part[last]})
	row := 0
	for i, block := range blocks {
		var next scan.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		found := block[0] & (block[1]>>middle | next[1]<<(64-middle)) & (block[2]>>last | next[2]<<(64-last))
		for ; found != 0; found &= found - 1 {
			start := int(from) + i*scan.BlockBytes + bits.TrailingZeros64(found)
			for row < text.Size && int(text.Ends[row]) <= start+last {
				row++
			}
			if row < text.Size && !out[row] && int(text.Starts[row]) <= start {
				out[row] = bytes.Equal(text.Data[start:start+len(part)], part)
			}
		}
	}
	return out
}

// ascends reports whether each value starts where the one before has ended, or later.
func ascends(text *vec.Vector) bool {
	var gaps int32
	for row, start := range text.Starts[1:] {
		gaps |= start - text.Ends[row]
	}
	return gaps >= 0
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
