package vec

import (
	"bytes"
	"encoding/binary"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	lowBits = 0x0101010101010101
	// packLowBits, as a factor, brings the low bits of all bytes together in the top one.
	packLowBits = 0x0102040810204080
)

// Any reports whether any flag is set.
func Any(flags []bool) bool { return bytes.IndexByte(mem.Cast[byte](flags), 1) >= 0 }

// Count is the number of flags that are set.
func Count(flags []bool) int { return bytes.Count(mem.Cast[byte](flags), []byte{1}) }

// Where returns the positions of the flags that equal want.
func Where(a *mem.Arena, flags []bool, want bool) []int32 { return arith.Compress(a, nil, flags, want) }

func flipFor(invert bool) byte {
	if invert {
		return 0xff
	}
	return 0
}

// PackBits writes flags to bitmap, lowest bit first, inverted if asked: null
// flags invert to a validity bitmap. Spare bits of the last byte are zero.
func PackBits(bitmap []byte, flags []bool, invert bool) {
	source, flip := mem.Cast[byte](flags), flipFor(invert)
	whole := len(source) / 8
	for i := range whole {
		bitmap[i] = byte(binary.LittleEndian.Uint64(source[8*i:])&lowBits*packLowBits>>56) ^ flip
	}
	if rest := source[8*whole:]; len(rest) > 0 {
		bitmap[whole] = 0
		for bit, flag := range rest {
			bitmap[whole] |= (flag ^ flip) & 1 << bit
		}
	}
}

// flagsOfBits has a byte for each bit of its position.
var flagsOfBits = func() (table [256]uint64) {
	for bits := range table {
		spread := uint64(bits) * lowBits & 0x8040201008040201
		table[bits] = (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & lowBits
	}
	return table
}()

// UnpackBits fills flags from bitmap, starting at bit offset; see PackBits.
func UnpackBits(flags []bool, bitmap []byte, offset int, invert bool) {
	target, flip := mem.Cast[byte](flags), flipFor(invert)
	one := func(i int) { target[i] = (bitmap[(offset+i)/8] ^ flip) >> ((offset + i) % 8) & 1 }
	front := min(-offset&7, len(target))
	whole, out := (len(target)-front)/8, mem.RawOf(target[front:])
	for i := range front {
		one(i)
	}
	table := &flagsOfBits
	for i, eight := range bitmap[(offset+front)/8:][:whole] {
		out.SetWord(8*i, table[eight^flip])
	}
	for i := front + 8*whole; i < len(target); i++ {
		one(i)
	}
}
