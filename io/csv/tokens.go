package csv

import (
	"bytes"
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
			hidden, c.afterEscape = escaped(s.escapes[i][0], c.afterEscape, last)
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

// escaped marks the bytes of a block that follow an escape.
func escaped(escapes, afterEscape uint64, last uint) (hidden, carryOut uint64) {
	hidden = afterEscape
	for escapes &^= hidden; escapes != 0; escapes &^= hidden {
		escape := escapes & -escapes
		hidden, escapes, carryOut = hidden|escape<<1, escapes^escape, escape>>last&1
	}
	return hidden, carryOut
}

// walkQuotes marks the bytes of block i that are inside quotes.
func (s *stretch) walkQuotes(i int, quotes, bounds uint64, last uint, c carry) (inside, afterClosing uint64) {
	for {
		inside = quotes ^ quotes<<1
		inside ^= inside << 2
		inside ^= inside << 4
		inside ^= inside << 8
		inside ^= inside << 16
		inside ^= inside<<32 ^ -c.inQuotes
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

// firstEndFrom returns the first record end at or after position from, or -1.
func (s *stretch) firstEndFrom(from int) int {
	for i := from / scan.BlockBytes; i < len(s.recordEnds); i++ {
		if ends := s.recordEnds[i] &^ (1<<max(from-i*scan.BlockBytes, 0) - 1); ends != 0 {
			return i*scan.BlockBytes + bits.TrailingZeros64(ends)
		}
	}
	return -1
}

// lastEnd returns the last record end, or -1.
func (s *stretch) lastEnd() int {
	for i := len(s.recordEnds) - 1; i >= 0; i-- {
		if ends := s.recordEnds[i]; ends != 0 {
			return i*scan.BlockBytes + bits.Len64(ends) - 1
		}
	}
	return -1
}

// tokens are whole records of text, cut into fields.
type tokens struct {
	syntax
	// text ends with the first byte of a line end, and has mem.Slack.
	text []byte
	// start is where the first record begins; ends has the end of every field.
	start                  int32
	ends                   []int32
	records                int
	afterQuotes            []int32
	ascii, quoted, doubled bool
	// atEnd is set if no record follows in the file.
	atEnd bool
}

// tokensOf returns the records of text, which is walked stretches end to end,
// cut after a record end in the last.
func (x syntax) tokensOf(a *mem.Arena, text []byte, stretches ...*stretch) *tokens {
	t := &tokens{syntax: x, text: text, ascii: true}
	fields := 0
	for _, s := range stretches {
		fields += s.fields
	}
	t.ends = mem.Make[int32](a, fields)[:0]
	base := 0
	for _, s := range stretches {
		bases := mem.Make[int32](a, len(s.separators))
		for i := range bases {
			bases[i] = int32(base + i*scan.BlockBytes)
		}
		t.ends = scan.Positions(t.ends, s.separators, bases)
		for _, at := range s.afterQuotes {
			t.afterQuotes = append(t.afterQuotes, at+int32(base))
		}
		t.records, base = t.records+s.records, base+len(s.text)
		t.ascii, t.quoted, t.doubled = t.ascii && s.ascii, t.quoted || s.quoted, t.doubled || s.doubled
	}
	for ; len(t.ends) > 0 && int(t.ends[len(t.ends)-1]) >= len(text); t.ends = t.ends[:len(t.ends)-1] {
		if text[:base][t.ends[len(t.ends)-1]] != x.delimiter {
			t.records--
		}
	}
	for len(t.afterQuotes) > 0 && int(t.afterQuotes[len(t.afterQuotes)-1]) >= len(text) {
		t.afterQuotes = t.afterQuotes[:len(t.afterQuotes)-1]
	}
	return t
}

// tokenize returns the whole records of text, which starts with one and has mem.Slack.
func (x syntax) tokenize(a *mem.Arena, text []byte) *tokens {
	s := x.find(a, text)
	s.walk(carry{})
	return x.tokensOf(a, text[:s.lastEnd()+1], s)
}

// after returns where the record that follows a record end begins.
func after(text []byte, end int32) int32 {
	if text[end] == '\r' && int(end)+1 < len(text) && text[end+1] == '\n' {
		return end + 2
	}
	return end + 1
}

// A record is the fields from start to each of ends.
type record struct {
	start int32
	ends  []int32
	// strayText is set if anything but spaces follows a closing quote.
	strayText bool
}

func (r record) end() int32 { return r.ends[len(r.ends)-1] }

// isBare reports whether the record is separators and nothing else.
func (r record) isBare() bool { return int(r.end()-r.start) == len(r.ends)-1 }

func (t *tokens) all(yield func(record) bool) {
	start, first, afterQuotes := t.start, 0, t.afterQuotes
	for i, end := range t.ends {
		if t.text[end] == t.delimiter {
			continue
		}
		r := record{start: start, ends: t.ends[first : i+1]}
		for ; len(afterQuotes) > 0 && afterQuotes[0] < end; afterQuotes = afterQuotes[1:] {
			next := bytes.TrimLeft(t.text[afterQuotes[0]:end], " ")
			r.strayText = r.strayText || len(next) > 0 && next[0] != t.delimiter
		}
		if !yield(r) {
			return
		}
		start, first = after(t.text, end), i+1
	}
}

// unquote returns the value of a field that is not empty. It removes doubled
// quotes and escapes in place, leaving as many line ends in the text as before.
func (t *tokens) unquote(start, end int32) (from, to int32) {
	inQuotes := t.quote != 0 && t.text[start] == t.quote
	if inQuotes {
		for end--; end > start+1 && t.text[end] == ' '; {
			end--
		}
		start++
	}
	value := t.text[start:max(start, end)]
	if (!inQuotes || !t.doubled || bytes.IndexByte(value, t.quote) < 0) && (t.escape == 0 || bytes.IndexByte(value, t.escape) < 0) {
		return start, start + int32(len(value))
	}
	n := 0
	for i := 0; i < len(value); i, n = i+1, n+1 {
		if c := value[i]; i+1 < len(value) && (inQuotes && c == t.quote || c == t.escape && c != 0 && t.isSpecial(value[i+1])) {
			i++
		}
		value[n] = value[i]
	}
	for i := n; i < len(value); i++ {
		value[i] = ' '
	}
	return start, start + int32(n)
}

func (x syntax) isSpecial(c byte) bool {
	return c == x.delimiter || c == x.quote || c == x.escape || c == '\n' || c == '\r'
}

// countLines is the number of line ends in text.
func countLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}
