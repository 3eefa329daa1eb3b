package vec

import (
	"bytes"
	"encoding/binary"
	"math"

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

// Ranks numbers the flags that are set from 0, and gives the others -1.
func Ranks(a *mem.Arena, flags []bool) []int32 {
	ranks := mem.Make[int32](a, len(flags))
	source, out := mem.Cast[byte](flags), mem.RawOf(mem.Cast[byte](ranks))
	n, whole := uint64(0), len(flags)&^3
	for at := 0; at < whole; at += 4 {
		four := &fourRanks[binary.LittleEndian.Uint32(source[at:])*0x01020408>>24%16]
		out.SetWord(4*at, (four.ranks[0]+n)|four.gaps[0])
		out.SetWord(4*at+8, (four.ranks[1]+n)|four.gaps[1])
		n += four.count
	}
	for at := whole; at < len(flags); at++ {
		if ranks[at] = -1; flags[at] {
			ranks[at], n = int32(n), n+1
		}
	}
	return ranks
}

// fourRanks has what Ranks needs for each four flags, as int32 values, two in a word.
var fourRanks = func() (table [16]struct {
	ranks, gaps [2]uint64
	count       uint64
}) {
	for flags := range table {
		for i := range 4 {
			if entry, half := &table[flags], i%2*32; flags>>i&1 == 1 {
				entry.ranks[i/2] |= entry.count & math.MaxUint32 << half
				entry.count += 1<<32 + 1
			} else {
				entry.gaps[i/2] |= math.MaxUint32 << half
			}
		}
	}
	return table
}()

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
