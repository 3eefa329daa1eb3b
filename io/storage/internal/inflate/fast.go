package inflate

import "github.com/swivel-etl/swivel/kernels/base/mem"

// inputMargin is more than a turn of a fast loop loads, from the byte that it has reached.
const inputMargin = 24

// decodeFast decodes literals and matches until it comes to anything else, to a
// distance that is too great, to outputLimit, or close to the end of the input.
func (d *decoder) decodeFast() {
	switch {
	case d.buffered() <= inputMargin:
	case useAssembly:
		d.at, d.written = decodeAssembly(d.codes, d.in[:d.end-inputMargin], d.out, d.at, d.written)
	default:
		d.at, d.written = decodePortable(d.codes, d.in[:d.end-inputMargin], d.out, d.at, d.written)
	}
}

func decodePortable(c *codes, input, output []byte, at, written int) (newAt, newWritten int) {
	in, out := mem.RawOf(input), mem.RawOf(output)
	bits := in.Word(at>>3) >> (at & 7)
	for at>>3 < len(input) && written < outputLimit {
		// The bits left over are enough for this, so it need not wait for the load.
		p := c.packed[bits&(1<<packedBits-1)]
		bits = in.Word(at>>3) >> (at & 7)
		used, length, to := int(p&63), int(p>>8&0xff), written+int(p>>6&3)
		if p&unpacked != 0 {
			e := c.symbols.lookUp(bits, symbolBits)
			if e&special != 0 {
				break
			}
			used, length = e.bits(), e.value(bits)
			if e&literal != 0 {
				p, length, to = packed(e), 0, written+1
			}
		}
		out.SetWord(written, uint64(p>>16))
		bits >>= used & 63
		if length == 0 {
			at, written = at+used, to
			continue
		}
		e := c.distances.lookUp(bits, distanceBits)
		distance := e.value(bits)
		if e&special != 0 || distance > to {
			break
		}
		at, written = at+used+e.bits(), to+length
		bits >>= e.bits()
		if p&unpacked != 0 {
			bits = in.Word(at>>3) >> (at & 7)
		}
		from := to - distance
		// What repeats is doubled until a word of it can be copied at once.
		for ; to-from < 8 && to < written; to += to - from {
			out.SetWord(to, out.Word(from))
		}
		if to < written {
			out.SetWord(to, out.Word(from))
			out.SetWord(to+8, out.Word(from+8))
			for done := 16; to+done < written; done += 8 {
				out.SetWord(to+done, out.Word(from+done))
			}
		}
	}
	return at, written
}
