package vec

import (
	"bytes"
	"encoding/binary"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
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
func Where(a *mem.Arena, flags []bool, want bool) []int32 {
	positions := mem.Make[int32](a, len(flags))
	source, out := mem.RawOf(mem.Cast[byte](flags)), mem.RawOf(mem.Cast[byte](positions))
	flip, n, whole := uint64(flipFor(!want))&1*lowBits, 0, len(flags)&^7
	for at, base := 0, uint64(0); at < whole; at, base = at+8, base+8*(1<<32+1) {
		eight := source.Word(at)&lowBits ^ flip
		pairs := &scan.SetBits[eight*packLowBits>>56]
		out.SetWord(4*n, pairs[0]+base)
		out.SetWord(4*n+8, pairs[1]+base)
		out.SetWord(4*n+16, pairs[2]+base)
		out.SetWord(4*n+24, pairs[3]+base)
		n += int(eight * lowBits >> 56)
	}
	for at := whole; at < len(flags); at++ {
		if flags[at] == want {
			positions[n], n = int32(at), n+1
		}
	}
	return positions[:n]
}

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

// UnpackBits fills flags from bitmap, starting at bit offset; see PackBits.
func UnpackBits(flags []bool, bitmap []byte, offset int, invert bool) {
	target, flip := mem.Cast[byte](flags), flipFor(invert)
	one := func(i int) { target[i] = (bitmap[(offset+i)/8] ^ flip) >> ((offset + i) % 8) & 1 }
	front := min(-offset&7, len(target))
	whole, out := (len(target)-front)/8, mem.RawOf(target[front:])
	for i := range front {
		one(i)
	}
	for i, eight := range bitmap[(offset+front)/8:][:whole] {
		spread := uint64(eight^flip) * lowBits & 0x8040201008040201
		out.SetWord(8*i, (spread+0x7f7f7f7f7f7f7f7f)>>7&lowBits)
	}
	for i := front + 8*whole; i < len(target); i++ {
		one(i)
	}
}
