package csv

import (
	"bytes"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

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
	// innerEnds has the line ends that lie inside records, and perhaps some others.
	innerEnds []int32
	// unclosed is set if text goes on after the records, with whole lines inside a quote that is never closed.
	unclosed bool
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
		if s.lines > s.records {
			t.innerEnds = append(t.innerEnds, s.innerEnds(a, bases)...)
		}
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

func (t *tokens) textOf(r record) []byte { return t.text[r.start:r.end()] }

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
	n, joined := 0, 0
	for i := 0; i < len(value); i, n = i+1, n+1 {
		if c := value[i]; i+1 < len(value) && (inQuotes && c == t.quote || c == t.escape && c != 0 && t.isSpecial(value[i+1])) {
			i++
			joined += oneIf(value[i] == '\n' && int(start)+n > 0 && t.text[int(start)+n-1] == '\r')
		}
		value[n] = value[i]
	}
	for i := n; i < len(value); i++ {
		value[i] = ' '
	}
	// Removing an escape may join a CR and an LF into one line end, so the padding gets another.
	// That must not join a neighbour too: the row's LF may follow a plain value, and the last CR
	// of a quoted one may come just before the padding.
	lineEnd := byte('\n')
	if inQuotes {
		lineEnd = '\r'
	}
	for i := len(value) - joined; i < len(value); i++ {
		value[i] = lineEnd
	}
	return start, start + int32(n)
}

func (x syntax) isSpecial(c byte) bool {
	return c == x.delimiter || c == x.quote || c == x.escape || c == '\n' || c == '\r'
}

// indexLineEnd returns the position of the first CR or LF in text, or -1.
func indexLineEnd(text []byte) int {
	// It looks a little at a time, as a file may have only one of the two.
	const step = 256
	for from := 0; from < len(text); from += step {
		part := text[from:min(from+step, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		} else if lf >= 0 {
			return from + lf
		}
	}
	return -1
}

// countLines is the number of line ends in text.
func countLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}
