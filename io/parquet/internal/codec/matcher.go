package codec

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// A general compressor looks for a match where the last one ended, so each step waits
// for the one before, and mispredicts. Here matches are sought only at anchors: places
// that follow from the bytes around them, so that a text that comes again has the same.
// No lookup then depends on another, and text is compressed several times as fast.

const (
	// A match lies in a window of windowBytes, which starts behind bytes before its
	// anchor. Text with much longer ones is left to the library, which is quick on it.
	windowBytes, behind = 32, 8
	shortestCopy        = 4
	farthestCopy        = 1<<16 - 1

	// stretchBytes are searched at a time. At most every second one is an anchor.
	stretchBytes = 4 << 10
	mostAnchors  = stretchBytes/2 + mem.Slack
	anchorBits   = 14
	// anchorHash takes in the first five bytes of a word.
	anchorHash = 0x9e3779b97f << 24
)

// A matcher finds and writes the matches of one page, a stretch at a time.
type matcher struct {
	// seen has the last window for each hash of an anchor.
	seen [1 << anchorBits]int32
	// Match i says that the bytes from starts[i] to ends[i] are also found offsets[i]
	// earlier. It may start inside the one before, which for the first ends at done.
	// Until the matches are found, starts has the windows.
	starts, offsets [mostAnchors]int32
	done            int32
	ends            [mostAnchors]int32
}

// stretches finds the matches of a page whose plain values start at first. For each
// stretch it yields where that ends, and the number of matches; the caller moves done on.
func (m *matcher) stretches(s Search, src []byte, first int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		// No anchor is so near an end that its window, or the copy of a literal, could pass it.
		end := len(src) - 2*windowBytes
		for from := windowBytes; s.anchors != nowhere && from < end; from += stretchBytes {
			windows, to := m.starts[:0], min(from+stretchBytes, end)
			switch s.anchors {
			case atMinima:
				windows = appendMinima(windows, src, from, to, s.distance)
			case atEnds:
				windows, first = appendEnds(windows, src, first, to, s.distance)
			default:
				for at := from + (first+s.distance)%8; at < to; at += 8 {
					windows = append(windows, int32(at-behind))
				}
			}
			if !yield(to, m.find(src, len(windows))) {
				return
			}
		}
	}
}

// snappy returns a page compressed, in room.
func (s Search) snappy(room, src []byte, first int) []byte {
	var m matcher
	out := binary.AppendUvarint(room[:0:Bound(len(src))], uint64(len(src)))
	for _, n := range m.stretches(s, src, first) {
		if n > 0 {
			out = out[:m.write(out, src, n)]
			m.done = m.ends[n-1]
		}
	}
	return appendLiteral(out, src[m.done:])
}

// appendMinima appends a window for each of those in the whole blocks of src[from:to].
func appendMinima(windows []int32, src []byte, from, to, radius int) []int32 {
	var masks [stretchBytes / scan.BlockBytes]uint64
	var bases [len(masks)]int32
	for i := range bases {
		bases[i] = int32(from + i*scan.BlockBytes - behind)
	}
	blocks := masks[:(to-from)/scan.BlockBytes]
	scan.Minima(blocks, src, from, radius)
	return scan.Positions(windows, blocks, bases[:])
}

// appendEnds appends a window for each value whose length lies in src[at:to], and
// returns where the next one does.
func appendEnds(windows []int32, src []byte, at, to, distance int) ([]int32, int) {
	for text := mem.RawOf(src); at < to; at += 4 + int(uint32(text.Word(at))) {
		if at >= windowBytes {
			windows = append(windows, int32(at+distance-behind))
		}
	}
	return windows, at
}

// findPortable turns some windows into matches, and returns their number. It keeps
// those that reach far enough past all before them to make a copy.
func (m *matcher) findPortable(src []byte, windows int) (n int) {
	text, reach := mem.RawOf(src), int(m.done)
	for _, window := range m.starts[:windows] {
		at := int(window)
		word := text.Word(at + behind)
		slot := &m.seen[word*anchorHash>>(64-anchorBits)]
		earlier := int(*slot)
		*slot = window

		start := at + behind - bits.LeadingZeros64(text.Word(at)^text.Word(earlier))>>3
		length := bits.TrailingZeros64(word^text.Word(earlier+8)) >> 3
		length += bits.TrailingZeros64(text.Word(at+16)^text.Word(earlier+16)) >> 3 & -(length >> 3)
		if length == 16 {
			length += bits.TrailingZeros64(text.Word(at+24)^text.Word(earlier+24)) >> 3
		}
		end := at + behind + length
		m.starts[n], m.ends[n], m.offsets[n] = int32(start), int32(end), int32(at-earlier)
		// Whether it is kept is too random for a branch.
		end &^= negative((end - start - shortestCopy) | (farthestCopy - at + earlier))
		n, reach = n+1+negative(end-reach-shortestCopy), max(reach, end)
	}
	return n
}

// negative is all ones if n is, and otherwise 0.
func negative(n int) int { return n >> (bits.UintSize - 1) }

// writePortable writes n matches as Snappy, and the literals before them, in the spare
// capacity of dst. It returns where they end.
func (m *matcher) writePortable(dst, src []byte, n int) int {
	from, to, d, done := mem.RawOf(src), mem.RawOf(dst), len(dst), int(m.done)
	for i, end := range m.ends[:n] {
		start := max(int(m.starts[i]), done)
		if size := start - done; size > shortLiteral {
			d = len(appendLiteral(dst[:d], src[done:start]))
		} else {
			to.SetByte(d, byte(size-1)<<2)
			to.Copy(d+1, from, done, size)
			d += size - negative(-size)
		}
		offset, length := int(m.offsets[i]), int(end)-start
		near := negative((offset - nearOffset) & (length - nearLength))
		to.SetWord(d, uint64(offset<<8+length<<2+farCode+(offset>>3&0xe0+nearCode-farCode)&near))
		d, done = d+3+near, int(end)
	}
	return d
}

// The tag of a copy is four times its length, and one of these.
const (
	farCode  = copyTag - 1<<2
	nearCode = nearCopyTag - shortestCopy<<2
)
