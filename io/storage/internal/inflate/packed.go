package inflate

const packedBits = 11

// A packed entry holds all of the next literals, up to two, and the length of a match
// after them, that fit in packedBits:
//
//	bits 0-4    the bits that they take
//	bit 5       unpacked
//	bits 6-7    the number of literals
//	bits 8-15   the length, or zero
//	bits 16-31  the literals
type packed uint32

// unpacked sends the decoder to the table of symbols.
const unpacked packed = 1 << 5

// A sequence is the bits of some symbols, and their entry.
type sequence struct {
	bits  uint32
	entry packed
}

// A packer holds sequences by their length in bits, while a packed table is made.
type packer struct {
	literals, pairs, lengths [packedBits + 1][]sequence
	// literalShare is the chance of a literal that the code implies, out of 1<<maxCodeBits.
	literalShare int
}

func (p *packer) take(symbols []code) {
	for n := range p.literals {
		p.literals[n], p.pairs[n], p.lengths[n] = p.literals[n][:0], p.pairs[n][:0], p.lengths[n][:0]
	}
	p.literalShare = 0
	for _, c := range symbols {
		switch n, base := c.entry.bits(), c.entry.base(); {
		case n > packedBits || c.entry&special != 0:
		case c.entry&literal != 0:
			p.literals[n] = append(p.literals[n], sequence{c.bits, packed(base<<16 | 1<<6 | n)})
			p.literalShare += 1 << (maxCodeBits - n)
		default:
			for extra := 0; extra < 1<<(n-c.length()) && base+extra <= 255; extra++ {
				p.lengths[n] = append(p.lengths[n], sequence{c.bits | uint32(extra)<<c.length(), packed((base+extra)<<8 | n)})
			}
		}
	}
}

// fill doubles the table bit by bit, so a longer sequence replaces its own start.
// The fields of entries are such that to join two is to add them.
func (p *packer) fill(c *codes) {
	const mask = 1<<packedBits - 1
	t := &c.packed
	t[0] = unpacked
	for n := 1; n <= packedBits; n++ {
		copy(t[1<<(n-1):], t[:1<<(n-1)])
		for first := 1; first < n; first++ {
			for _, b := range p.literals[n-first] {
				bits, second := b.bits<<first, b.entry&0xff|b.entry>>16<<24
				for _, a := range p.literals[first] {
					p.pairs[n] = append(p.pairs[n], sequence{a.bits | bits, a.entry + second})
				}
			}
			for _, b := range p.lengths[n-first] {
				bits := b.bits << first
				for _, a := range p.literals[first] {
					t[(a.bits|bits)&mask] = a.entry + b.entry
				}
				for _, a := range p.pairs[first] {
					t[(a.bits|bits)&mask] = a.entry + b.entry
				}
			}
		}
		for _, sequences := range [...][]sequence{p.literals[n], p.pairs[n], p.lengths[n]} {
			for _, s := range sequences {
				t[s.bits&mask] = s.entry
			}
		}
	}
	c.mostlyLiterals = p.literalShare > 1<<maxCodeBits*7/8
}
