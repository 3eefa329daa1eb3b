package codec

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/huff0"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// This file writes a matcher's matches as a Zstandard frame (RFC 8878).

const (
	zstdMagic = 0xfd2fb528
	// The frame states its size in four bytes, and has a window of blockBytes.
	frameDescriptor, windowDescriptor = 2 << 6, (17 - 10) << 3
	blockBytes                        = 128 << 10

	// These are the types of a block, of its literals, and of the tables of its sequences.
	rawType, compressedType = 0, 2
	// leastCodedLiterals repay a Huffman table.
	leastCodedLiterals = 256
)

// A sequence is a literal and a match. It has a code for each of their lengths and
// for the offset, and extraBits of extra that tell what the codes leave open.
type sequence struct {
	extra                             uint32
	extraBits, literal, match, offset uint8
}

// A zstdWriter collects the sequences of one block at a time.
type zstdWriter struct {
	matcher
	literals                              []byte
	sequences                             []sequence
	literalCodes, matchCodes, offsetCodes fseTable
	// lastOffset is that of the block's last match, or 0.
	lastOffset int32
	huffman    huff0.Scratch
	block      []byte
}

var zstdWriters = sync.Pool{New: func() any {
	const mostSequences = blockBytes / shortestCopy
	return &zstdWriter{
		literals:  mem.Make[byte](nil, blockBytes)[:0],
		sequences: make([]sequence, 0, mostSequences),
		block:     mem.Make[byte](nil, blockBytes+8*mostSequences)[:0],
		huffman:   huff0.Scratch{Reuse: huff0.ReusePolicyNone},
	}
}}

// zstd returns a page compressed, in room.
func (s Search) zstd(room, src []byte, first int) []byte {
	w := zstdWriters.Get().(*zstdWriter)
	defer zstdWriters.Put(w)
	clear(w.seen[:])
	w.done = 0
	out := append(binary.LittleEndian.AppendUint32(room[:0], zstdMagic), frameDescriptor, windowDescriptor)
	out = binary.LittleEndian.AppendUint32(out, uint32(len(src)))
	start := 0
	for end, n := range w.stretches(s, src, first) {
		w.add(src, n)
		if end = max(end, int(w.done)); end-start > blockBytes-2*stretchBytes {
			out, start = w.appendBlock(out, src, start, end), end
		}
	}
	return w.appendBlock(out, src, start, len(src))
}

// A lengthCode stands for the lengths that differ only in their low extraBits.
type lengthCode struct{ code, extraBits uint8 }

// shortLiteralCodes are those of the lengths under 64. From there on, each power of two has one.
var shortLiteralCodes = func() (codes [64]lengthCode) {
	length := 0
	for code, extraBits := range [...]uint8{16: 1, 1, 1, 1, 2, 2, 3, 3, 4} {
		for range 1 << extraBits {
			codes[length], length = lengthCode{uint8(code), extraBits}, length+1
		}
	}
	return codes
}()

// add makes sequences of the matcher's n matches.
func (w *zstdWriter) add(src []byte, n int) {
	const leastMatch, longLiteralCode = 3, 19
	from, to, filled := mem.RawOf(src), mem.RawOf(w.literals), len(w.literals)
	done, lastOffset := w.done, w.lastOffset
	added := w.sequences[len(w.sequences):][:n]
	for i := range added {
		start, offset := max(w.starts[i], done), w.offsets[i]
		size := uint32(start - done)
		to.Copy(filled, from, int(done), int(size))
		literal := shortLiteralCodes[size%64]
		if size >= 64 {
			literal.extraBits = uint8(bits.Len32(size) - 1)
			literal.code = literal.extraBits + longLiteralCode
		}
		// After a literal, 1 stands for the last offset. Others count from 4.
		value := uint32(offset) + 3
		if uint32(offset^lastOffset)|(size-1)>>31 == 0 {
			value = 1
		}
		offsetCode := uint8(bits.Len32(value) - 1)
		s := &added[i] // A whole sequence would be put together in memory and then loaded, which stalls.
		s.extra = size&(1<<(literal.extraBits&31)-1) | (value^1<<(offsetCode&31))<<(literal.extraBits&31)
		s.extraBits, s.literal, s.match, s.offset = literal.extraBits+offsetCode, literal.code, uint8(w.ends[i]-start-leastMatch), offsetCode
		filled, done, lastOffset = filled+int(size), w.ends[i], offset
	}
	w.literals, w.sequences = w.literals[:filled], w.sequences[:len(w.sequences)+n]
	w.done, w.lastOffset = done, lastOffset
}

// appendBlock appends src[start:end], of which the sequences so far are the front.
func (w *zstdWriter) appendBlock(out, src []byte, start, end int) []byte {
	w.literals = append(w.literals, src[w.done:end]...)
	body, kind := w.appendSequences(w.appendLiterals(w.block)), compressedType
	if len(body) >= end-start {
		body, kind = src[start:end], rawType
	}
	header := len(body)<<3 | kind<<1
	if end == len(src) {
		header |= 1
	}
	w.literals, w.sequences, w.done, w.lastOffset = w.literals[:0], w.sequences[:0], int32(end), 0
	return append(appendNumber(out, uint64(header), 3), body...)
}

func appendNumber(out []byte, number uint64, size int) []byte {
	var all [8]byte
	binary.LittleEndian.PutUint64(all[:], number)
	return append(out, all[:size]...)
}

// appendLiterals uses the longest form of each header.
func (w *zstdWriter) appendLiterals(out []byte) []byte {
	header := uint64(len(w.literals))<<4 | 3<<2
	if len(w.literals) >= leastCodedLiterals {
		// An error says that they do not compress, or are all alike.
		if coded, _, err := huff0.Compress4X(w.literals, &w.huffman); err == nil {
			return append(appendNumber(out, uint64(len(coded))<<22|header|compressedType, 5), coded...)
		}
	}
	return append(appendNumber(out, header|rawType, 3), w.literals...)
}

func (w *zstdWriter) appendSequences(out []byte) []byte {
	const twoBytes, threeBytes = 128, 0x7f00
	switch n := len(w.sequences); {
	case n == 0:
		return append(out, 0)
	case n < twoBytes:
		out = append(out, byte(n))
	case n < threeBytes:
		out = append(out, byte(n>>8)+twoBytes, byte(n))
	default:
		out = appendNumber(append(out, 0xff), uint64(n-threeBytes), 2)
	}
	var literals, matches, offsets [fseSymbols]int32
	for _, s := range w.sequences {
		literals[s.literal%fseSymbols]++
		matches[s.match%fseSymbols]++
		offsets[s.offset%fseSymbols]++
	}
	out = append(out, compressedType<<6|compressedType<<4|compressedType<<2)
	out = w.literalCodes.build(out, &literals)
	out = w.offsetCodes.build(out, &offsets)
	out = w.matchCodes.build(out, &matches)
	return w.appendCodes(out)
}

// appendCodes goes from the last sequence to the first, as a reader takes the bits from their end.
func (w *zstdWriter) appendCodes(out []byte) []byte {
	last := w.sequences[len(w.sequences)-1]
	literal, match, offset := w.literalCodes.first(last.literal), w.matchCodes.first(last.match), w.offsetCodes.first(last.offset)
	to, at := mem.RawOf(out), len(out)
	pending := bitBuffer{}.with(uint64(last.extra), last.extraBits)
	for i := len(w.sequences) - 2; i >= 0; i-- {
		at, pending = pending.flush(to, at)
		s := &w.sequences[i]
		pending, offset = w.offsetCodes.next(pending, offset, s.offset)
		pending, match = w.matchCodes.next(pending, match, s.match)
		pending, literal = w.literalCodes.next(pending, literal, s.literal)
		pending = pending.with(uint64(s.extra), s.extraBits)
	}
	at, pending = pending.flush(to, at)
	// The states that a reader starts from come last, before a set bit that marks the end.
	for _, state := range []uint32{match, offset, literal} {
		pending = pending.with(uint64(state-fseStates), fseBits)
	}
	return pending.with(1, 1).appendTo(out[:at])
}
