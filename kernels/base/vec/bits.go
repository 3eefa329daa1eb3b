package vec

import (
	"bytes"
	"encoding/binary"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const lowBits = 0x0101010101010101

// Any reports whether any flag is set.
func Any(flags []bool) bool { return bytes.IndexByte(mem.Cast[byte](flags), 1) >= 0 }

// Count is the number of flags that are set.
func Count(flags []bool) int { return bytes.Count(mem.Cast[byte](flags), []byte{1}) }

// Where returns the positions of the flags that equal want.
func Where(a *mem.Arena, flags []bool, want bool) []int32 {
	positions := mem.Make[int32](a, len(flags)+1)
	flip, n := flipFor(!want), 0
	for i, flag := range mem.Cast[byte](flags) {
		positions[n] = int32(i)
		n += int((flag ^ flip) & 1)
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
		bitmap[i] = byte(binary.LittleEndian.Uint64(source[8*i:])&lowBits*0x0102040810204080>>56) ^ flip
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
	for i := 0; i < len(target); {
		bit := offset + i
		eight := bitmap[bit/8] ^ flip
		if bit%8 != 0 || len(target)-i < 8 {
			target[i] = eight >> (bit % 8) & 1
			i++
			continue
		}
		spread := uint64(eight) * lowBits & 0x8040201008040201
		binary.LittleEndian.PutUint64(target[i:], (spread+0x7f7f7f7f7f7f7f7f)>>7&lowBits)
		i += 8
	}
}
