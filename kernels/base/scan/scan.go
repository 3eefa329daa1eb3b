// Package scan finds bytes in text, 64 at a time.
//
// Each function has a portable loop, in this file, and a vector one that is
// chosen at run time: AVX2 or AVX-512 on amd64, NEON on arm64. The build tag purego
// leaves the assembly out, and the tag checked leaves it unused.
package scan

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/internal/variant"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// BlockBytes is the number of bytes that one mask covers, the first in its lowest bit.
const BlockBytes = 64

// Targets are the bytes to look for. They may repeat.
type Targets [4]byte

// A Block has a mask for each of the targets.
type Block [len(Targets{})]uint64

// Vectors reports whether the assembly is on, for the vector loops of other packages.
func Vectors() bool { return variant.Vectors }

// Masks marks where each target is in text, and reports whether it is all ASCII.
func Masks(a *mem.Arena, text []byte, targets Targets) (blocks []Block, ascii bool) {
	blocks = mem.Make[Block](a, (len(text)+BlockBytes-1)/BlockBytes)
	whole := len(text) / BlockBytes
	ascii = masks(blocks[:whole], text, targets)
	if rest := text[whole*BlockBytes:]; len(rest) > 0 {
		var last [BlockBytes]byte
		copy(last[:], rest)
		ascii = masks(blocks[whole:], last[:], targets) && ascii
		for i := range targets {
			blocks[whole][i] &= 1<<len(rest) - 1
		}
	}
	return blocks, ascii
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Equal sets the high bit of each byte of word that is target.
func Equal(word uint64, target byte) uint64 {
	differs := word ^ uint64(target)*lowBits
	return ^(differs&^highBits + ^uint64(highBits) | differs) & highBits
}

func masksPortable(blocks []Block, text []byte, targets Targets) bool {
	raw, all := mem.RawOf(text), uint64(0)
	for i := range blocks {
		var block Block
		for at := 0; at < BlockBytes; at += 8 {
			word := raw.Word(i*BlockBytes + at)
			all |= word
			for t, target := range targets {
				block[t] |= Equal(word, target) >> 7 * 0x0102040810204080 >> 56 << at
			}
		}
		blocks[i] = block
	}
	return all&highBits == 0
}

// Escaped marks the bytes of a block that follow an escape. AfterEscape is 1 if the first does,
// and carryOut is that for the byte after the one at last.
func Escaped(escapes, afterEscape uint64, last uint) (hidden, carryOut uint64) {
	hidden = afterEscape
	for escapes &^= hidden; escapes != 0; escapes &^= hidden {
		escape := escapes & -escapes
		hidden, escapes, carryOut = hidden|escape<<1, escapes^escape, escape>>last&1
	}
	return hidden, carryOut
}

// Inside marks the bytes of a block from each opening quote up to its closing one.
func Inside(quotes uint64) uint64 {
	quotes ^= quotes << 1
	quotes ^= quotes << 2
	quotes ^= quotes << 4
	quotes ^= quotes << 8
	quotes ^= quotes << 16
	return quotes ^ quotes<<32
}

// Positions appends, for each set bit of each mask, its position plus the mask's
// base to list, which has room for them and mem.Slack.
func Positions(list []int32, masks []uint64, bases []int32) []int32 {
	return list[:len(list)+positions(list[len(list):cap(list)], masks, bases[:len(masks)])]
}

// SetBits lists the positions of the set bits of each byte, as int32 values, two in a word.
var SetBits = func() (table [256][4]uint64) {
	for i := range table {
		for n, rest := 0, uint8(i); rest != 0; n, rest = n+1, rest&(rest-1) {
			table[i][n/2] |= uint64(bits.TrailingZeros8(rest)) << (n % 2 * 32)
		}
	}
	return table
}()

func positionsPortable(list []int32, masks []uint64, bases []int32) int {
	n := 0
	for i, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			list[n] = bases[i] + int32(bits.TrailingZeros64(mask))
			n++
		}
	}
	return n
}

// Contains reports for each span of text, which has mem.Slack, whether it holds
// a target, and also whether any span is empty.
func Contains(a *mem.Arena, text []byte, starts, ends []int32, targets Targets) (found []bool, anyEmpty bool) {
	found = mem.Make[bool](a, len(starts))
	return found, contains(found, text, starts, ends[:len(starts)], targets)
}

func containsPortable(found []bool, text []byte, starts, ends []int32, targets Targets) (anyEmpty bool) {
	raw := mem.RawOf(text)
	for i, start := range starts {
		hits := uint64(0)
		for at := int(start); at < int(ends[i]); at += 8 {
			word := raw.Word(at)
			inSpan := uint64(1)<<(8*min(int(ends[i])-at, 8)) - 1
			hits |= (Equal(word, targets[0]) | Equal(word, targets[1]) | Equal(word, targets[2]) | Equal(word, targets[3])) & inSpan
		}
		found[i], anyEmpty = hits != 0, anyEmpty || start == ends[i]
	}
	return anyEmpty
}

// MostRadius is the greatest radius that Minima takes.
const MostRadius = 3

// Minima marks the bytes, from text[from] on, that are less than the radius bytes after
// them and no greater than the radius before. All of those must lie in text.
func Minima(masks []uint64, text []byte, from, radius int) {
	if len(masks) > 0 {
		minima(masks, text[from-radius:from+len(masks)*BlockBytes+radius], radius)
	}
}

// minimaPortable starts at text[radius].
func minimaPortable(masks []uint64, text []byte, radius int) {
	raw, middle := mem.RawOf(text), min(2, radius)
	for i := range masks {
		var mask uint64
		for bit := range BlockBytes {
			at := radius + i*BlockBytes + bit
			before := min(uint64(raw.Byte(at-1)), uint64(raw.Byte(at-middle)), uint64(raw.Byte(at-radius)))
			after := min(uint64(raw.Byte(at+1)), uint64(raw.Byte(at+middle)), uint64(raw.Byte(at+radius)))
			mask |= (uint64(raw.Byte(at)) - min(before+1, after)) >> 63 << bit
		}
		masks[i] = mask
	}
}
