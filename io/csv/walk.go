package csv

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// syntax is the bytes that give text its structure. A zero quote or escape is none.
type syntax struct{ delimiter, quote, escape byte }

// carry is what the bytes before a stretch of text mean for it. Each field is 0 or 1.
type carry struct {
	inQuotes     uint64
	midField     uint64 // the last byte is not a delimiter or a line end
	afterClosing uint64 // the last byte closed quotes
	afterCR      uint64
	afterEscape  uint64
}

// A stretch is text whose special bytes have been found. What they mean is
// known only after walk, as it depends on all that came before.
type stretch struct {
	text    []byte
	blocks  []scan.Block // delimiters, quotes, LFs and CRs
	escapes []scan.Block
	ascii   bool

	// separators marks the end of each field, and recordEnds those that are line
	// ends. Of a CRLF only the CR is marked.
	separators, recordEnds []uint64
	fields, records, lines int
	quoted, doubled        bool
	// afterQuotes lists the bytes that follow closing quotes and should not.
	afterQuotes []int32
	// opened is the position of the last quote that opened a field, or -1.
	opened int
}

func (x syntax) find(a *mem.Arena, text []byte) *stretch {
	s := &stretch{text: text}
	s.blocks, s.ascii = scan.Masks(a, text, scan.Targets{x.delimiter, x.quote, '\n', '\r'})
	if x.quote == 0 {
		for i := range s.blocks {
			s.blocks[i][1] = 0
		}
	}
	if x.escape != 0 {
		s.escapes, _ = scan.Masks(a, text, scan.Targets{x.escape})
	}
	s.separators, s.recordEnds = mem.Make[uint64](a, len(s.blocks)), mem.Make[uint64](a, len(s.blocks))
	return s
}

func (s *stretch) hasQuotes() bool {
	for i := range s.blocks {
		if s.blocks[i][1] != 0 {
			return true
		}
	}
	return false
}

// walk works out the separators, given the carry into the text, and returns the
// carry out of it. It can be called again with another carry.
func (s *stretch) walk(c carry) carry {
	s.fields, s.records, s.lines, s.opened = 0, 0, 0, -1
	s.quoted, s.doubled, s.afterQuotes = c.inQuotes|c.afterClosing != 0, false, nil
	separators, recordEnds := s.separators[:len(s.blocks)], s.recordEnds[:len(s.blocks)]
	for i := s.walkFast(0, &c); i < len(s.blocks); i = s.walkFast(i+1, &c) {
		delimiters, quotes, lf, cr := s.blocks[i][0], s.blocks[i][1], s.blocks[i][2], s.blocks[i][3]
		last := uint(min(len(s.text)-i*scan.BlockBytes, scan.BlockBytes)-1) & 63
		lineEnds, bounds := cr|lf&^(cr<<1|c.afterCR), delimiters|lf|cr
		hidden := uint64(0)
		if s.escapes != nil {
			hidden, c.afterEscape = scan.Escaped(s.escapes[i][0], c.afterEscape, last)
			quotes, bounds = quotes&^hidden, bounds&^hidden
		}
		if quotes|c.inQuotes|c.afterClosing != 0 {
			var inside uint64
			inside, c.afterClosing = s.walkQuotes(i, quotes, bounds, last, c)
			hidden, c.inQuotes = hidden|inside, inside>>last&1
		}
		separators[i], recordEnds[i] = (delimiters|lineEnds)&^hidden, lineEnds&^hidden
		s.fields += bits.OnesCount64(separators[i])
		s.records += bits.OnesCount64(recordEnds[i])
		s.lines += bits.OnesCount64(lineEnds)
		c.midField, c.afterCR = ^bounds>>last&1, cr>>last&1
	}
	return c
}

// walkQuotes marks the bytes of block i that are inside quotes.
func (s *stretch) walkQuotes(i int, quotes, bounds uint64, last uint, c carry) (inside, afterClosing uint64) {
	for {
		inside = scan.Inside(quotes) ^ -c.inQuotes
		opening, closing := quotes&inside, quotes&^inside
		followsClosing := closing<<1 | c.afterClosing
		// A quote in the middle of an unquoted field is text. Without it, those
		// that follow change their meaning, so they are taken one at a time.
		if stray := opening &^ (bounds<<1 | c.midField ^ 1 | followsClosing); stray != 0 {
			quotes ^= stray & -stray
			continue
		}
		s.quoted, s.doubled = s.quoted || opening != 0, s.doubled || opening&followsClosing != 0
		if first := opening &^ followsClosing; first != 0 {
			s.opened = i*scan.BlockBytes + bits.Len64(first) - 1
		}
		for junk := followsClosing &^ (bounds | quotes) & (2<<last - 1); junk != 0; junk &= junk - 1 {
			s.afterQuotes = append(s.afterQuotes, int32(i*scan.BlockBytes+bits.TrailingZeros64(junk)))
		}
		return inside, closing >> last & 1
	}
}

// innerEnds lists the line ends that end no record, from the base of each block.
// It may add the LF of a CRLF that lies across two blocks.
func (s *stretch) innerEnds(a *mem.Arena, bases []int32) []int32 {
	ends := mem.Make[int32](a, s.lines-s.records+len(s.blocks))[:0]
	for i, inner := nextInnerEnds(s.blocks, s.recordEnds, 0); inner != 0; i, inner = nextInnerEnds(s.blocks, s.recordEnds, i+1) {
		for ; inner != 0; inner &= inner - 1 {
			ends = append(ends, bases[i]+int32(bits.TrailingZeros64(inner)))
		}
	}
	return ends
}

// nextInnerEnds is a function of its own so that its loop stays in registers.
//
//go:noinline
func nextInnerEnds(blocks []scan.Block, recordEnds []uint64, from uint) (block uint, inner uint64) {
	recordEnds = recordEnds[:len(blocks)]
	for i := from; i < uint(len(blocks)); i++ {
		lf, cr := blocks[i][2], blocks[i][3]
		if inner := (cr | lf&^(cr<<1)) &^ recordEnds[i]; inner != 0 {
			return i, inner
		}
	}
	return 0, 0
}

// firstEndFrom returns the first record end at or after position from, or -1.
func (s *stretch) firstEndFrom(from int) int {
	for i := from / scan.BlockBytes; i < len(s.recordEnds); i++ {
		if ends := s.recordEnds[i] &^ (1<<max(from-i*scan.BlockBytes, 0) - 1); ends != 0 {
			return i*scan.BlockBytes + bits.TrailingZeros64(ends)
		}
	}
	return -1
}

// lastEndBefore returns the last record end before position to, or -1.
func (s *stretch) lastEndBefore(to int) int {
	for i := (to+scan.BlockBytes-1)/scan.BlockBytes - 1; i >= 0; i-- {
		if ends := s.recordEnds[i] & (1<<(to-i*scan.BlockBytes) - 1); ends != 0 {
			return i*scan.BlockBytes + bits.Len64(ends) - 1
		}
	}
	return -1
}

func (s *stretch) lastEnd() int { return s.lastEndBefore(len(s.text)) }
