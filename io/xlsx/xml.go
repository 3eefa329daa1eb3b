package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

type tokenKind uint8

const (
	startTag tokenKind = iota
	endTag
	characters
	cdata
	// ignored is a comment or a processing instruction.
	ignored
)

// A scanner cuts XML into tokens without allocating. It knows elements and attributes
// by their local names, and so reads both the strict and the transitional namespaces.
// After an error it gives no more tokens.
type scanner struct {
	// text[at:] has not been scanned yet.
	text []byte
	at   int
	// source, unless it is nil, has more text, of which one token may take up limit bytes.
	source io.Reader
	limit  int
	err    error

	// The last token, valid until the next. Content is the attributes of a start tag, or characters.
	kind          tokenKind
	name, content []byte
	// isEmpty is set after a tag such as <c/>, whose end tag is the next token.
	isEmpty bool
	// open has a hash of the name of each element that has not ended.
	open []uint64
}

var (
	errCutShort = errors.New("its XML is cut short")
	errNotUTF8  = errors.New("its text is not UTF-8")
)

// A limitError is input that may be valid, but is past a stated limit.
type limitError struct{ error }

func tooLong(what string, limit int) error {
	return limitError{fmt.Errorf("%s is longer than the limit of %s (32 MiB, or an eighth of --memory-limit)", what, humanize.IBytes(uint64(limit)))}
}

func (s *scanner) fail(err error) bool {
	s.err = cmp.Or(s.err, err)
	return false
}

// refill reads at least as much again as is left to scan, and reports whether there was any.
func (s *scanner) refill() bool {
	const leastRead = 16 << 10
	left := len(s.text) - s.at
	if s.source == nil {
		return false
	} else if left > s.limit {
		return s.fail(tooLong("a piece of its XML", s.limit))
	}
	room := min(max(left, leastRead), s.limit+1-left)
	s.text, s.at = slices.Grow(append(s.text[:0], s.text[s.at:]...), room), 0
	s.text = s.read(s.text, room)
	return len(s.text) > left
}

// read appends up to n bytes of the source to buffer, which has room for them.
func (s *scanner) read(buffer []byte, n int) []byte {
	if s.source == nil {
		return buffer
	}
	more, err := blocks.Fill(s.source, buffer[len(buffer):len(buffer)+n])
	if err != nil || len(more) < n {
		s.source, s.err = nil, cmp.Or(s.err, err)
	}
	return buffer[:len(buffer)+len(more)]
}

// next moves to the next token, and reports whether there is one.
func (s *scanner) next() bool {
	if s.isEmpty {
		s.kind, s.isEmpty, s.open = endTag, false, s.open[:len(s.open)-1]
		return s.err == nil
	}
	for s.err == nil {
		size := s.token(s.text[s.at:])
		s.at += size
		switch {
		case size > 0 && s.kind != ignored:
			return s.err == nil
		case size > 0, s.err != nil, s.refill():
		case len(s.open) > 0 || len(bytes.TrimSpace(s.text[s.at:])) > 0:
			return s.fail(errCutShort)
		default:
			return false
		}
	}
	return false
}

// token takes the token that starts text, and returns its size, or 0 if it is not whole.
func (s *scanner) token(text []byte) int {
	between := func(kind tokenKind, start, end string) int {
		n := bytes.Index(text[len(start):], []byte(end))
		if n < 0 {
			return 0
		}
		s.kind, s.content = kind, text[len(start):][:n]
		return len(start) + n + len(end)
	}
	switch {
	case len(text) < 2:
		return 0
	case text[0] != '<':
		n := max(bytes.IndexByte(text, '<'), 0)
		s.kind, s.content = characters, text[:n]
		return n
	case text[1] == '?':
		return between(ignored, "<?", "?>")
	case text[1] != '!':
		return s.tag(text)
	case hasPrefix(text, "<!--"):
		return between(ignored, "<!--", "-->")
	case hasPrefix(text, "<![CDATA["):
		return between(cdata, "<![CDATA[", "]]>")
	case len(text) >= len("<![CDATA["):
		s.fail(errors.New("its XML declares a document type, which a workbook may not"))
	}
	return 0
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (s *scanner) tag(text []byte) int {
	start := 1
	if text[1] == '/' {
		start = 2
	}
	nameEnd, local := start, start
	for ; nameEnd < len(text) && !isSpace(text[nameEnd]) && text[nameEnd] != '>' && text[nameEnd] != '/'; nameEnd++ {
		if text[nameEnd] == ':' {
			local = nameEnd + 1
		}
	}
	end, quote := nameEnd, byte(0)
	for ; end < len(text) && (text[end] != '>' || quote != 0); end++ {
		if c := text[end]; c == quote {
			quote = 0
		} else if quote == 0 && (c == '"' || c == '\'') {
			quote = c
		}
	}
	if end == len(text) {
		return 0
	}
	s.name, s.content = text[local:nameEnd], text[nameEnd:end]
	hash, depth := xxh3.Hash(text[start:nameEnd]), len(s.open)
	switch {
	case start == 1 && depth == flow.MaxDepth:
		s.fail(limitError{fmt.Errorf("its XML nests deeper than the limit of %d", flow.MaxDepth)})
	case start == 1:
		s.kind, s.open, s.isEmpty = startTag, append(s.open, hash), text[end-1] == '/'
	case depth == 0 || s.open[depth-1] != hash:
		s.fail(fmt.Errorf("its XML has %s where no such element is open", fault.Quote(text[:end+1])))
	default:
		s.kind, s.open = endTag, s.open[:depth-1]
	}
	return end + 1
}

// child moves to the next element inside the one that is open at depth, passing over
// the rest of the last. It reports false when that one has ended.
func (s *scanner) child(depth int) bool {
	for len(s.open) >= depth && s.next() {
		if s.kind == startTag && len(s.open) == depth+1 {
			return true
		}
	}
	return false
}

// children yields the name of each element inside the one that has just started.
func (s *scanner) children(yield func(name string) bool) {
	for depth := len(s.open); s.child(depth) && yield(mem.String(s.name)); {
	}
}

// attributes yields the names and values, still escaped, of the last start tag.
func (s *scanner) attributes(yield func(name string, value []byte) bool) {
	for rest := s.content; ; {
		name, after, found := bytes.Cut(rest, []byte{'='})
		if !found {
			return
		}
		name, after = bytes.TrimSpace(name), bytes.TrimSpace(after)
		if len(after) == 0 || after[0] != '"' && after[0] != '\'' {
			s.fail(fmt.Errorf("its XML has no quotes around the value of %s", fault.Quote(name)))
			return
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if !hasPrefix(name, "xmlns") && !yield(mem.String(name), value) {
			return
		}
	}
}

// attribute returns the value of the attribute with a local name, or "".
func (s *scanner) attribute(local string) string {
	for name, value := range s.attributes {
		if before := len(name) - len(local); before >= 0 && name[before:] == local && (before == 0 || name[before-1] == ':') {
			return string(s.appendUnescaped(nil, value, true))
		}
	}
	return ""
}

// appendText appends the text of the element that has just started. The text may
// be appended to an earlier part of the scanner's own buffer, as it never grows.
func (s *scanner) appendText(out []byte) []byte {
	start := len(out)
	for depth := len(s.open); len(s.open) >= depth && s.next(); {
		if len(s.open) == depth && (s.kind == characters || s.kind == cdata) {
			out = s.appendUnescaped(out, s.content, s.kind == characters)
		}
		s.checkSize(len(out) - start)
	}
	return out[:start+len(decodeEscapes(out[start:]))]
}

func (s *scanner) checkSize(text int) {
	if s.limit > 0 && text > s.limit {
		s.fail(tooLong("a text", s.limit))
	}
}

// appendRichText is appendText for a string that may be in runs. It leaves out phonetic guides.
func (s *scanner) appendRichText(out []byte) []byte {
	start := len(out)
	for name := range s.children {
		switch name {
		case "t":
			out = s.appendText(out)
		case "r":
			out = s.appendRichText(out)
		}
		s.checkSize(len(out) - start)
	}
	return out
}

// appendUnescaped makes every line end LF, as XML does, and may replace references.
func (s *scanner) appendUnescaped(out, text []byte, references bool) []byte {
	from := 0
	for at := 0; at < len(text); at++ {
		c, size := rune(text[at]), 1
		switch {
		case c == '&' && references:
			c, size = s.reference(text[at:])
		case c != '\r':
			continue
		case hasPrefix(text[at:], "\r\n"):
			c, size = '\n', 2
		default:
			c = '\n'
		}
		out, from = utf8.AppendRune(append(out, text[from:at]...), c), at+size
		at = from - 1
	}
	return append(out, text[from:]...)
}

// reference reads the like of &amp; or &#10; at the start of text.
func (s *scanner) reference(text []byte) (c rune, size int) {
	const longest = 32
	name, _, ended := bytes.Cut(text[1:min(len(text), longest)], []byte{';'})
	size = len(name) + len("&;")
	if at := slices.Index([]string{"amp", "lt", "gt", "quot", "apos"}, mem.String(name)); at >= 0 && ended {
		return rune(`&<>"'`[at]), size
	}
	digits, isNumber := bytes.CutPrefix(name, []byte{'#'})
	base := 10
	if hasPrefix(digits, "x") {
		digits, base = digits[1:], 16
	}
	code, err := strconv.ParseUint(mem.String(digits), base, 21)
	if err != nil || !ended || !isNumber || !utf8.ValidRune(rune(code)) {
		s.fail(fmt.Errorf("its XML has the unknown reference %s", fault.Quote(text[:min(size, len(text))])))
		return '&', 1
	}
	return rune(code), size
}

// escapeSize is that of _xHHHH_, in which a workbook writes a UTF-16 unit that XML cannot hold.
const escapeSize = len("_x0000_")

func escapeAt(text []byte) (unit rune, ok bool) {
	if len(text) < escapeSize || !hasPrefix(text, "_x") || text[escapeSize-1] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(mem.String(text[2:escapeSize-1]), 16, 16)
	return rune(code), err == nil
}

// decodeEscapes works in place. Half of a surrogate pair stays as it is written.
func decodeEscapes(text []byte) []byte {
	first := bytes.Index(text, []byte("_x"))
	if first < 0 {
		return text
	}
	out := text[:first]
	for rest := text[first:]; len(rest) > 0; {
		c, ok := escapeAt(rest)
		size := escapeSize
		if ok && utf16.IsSurrogate(c) {
			low, _ := escapeAt(rest[escapeSize:])
			c, size = utf16.DecodeRune(c, low), 2*escapeSize
			ok = c != utf8.RuneError
		}
		if ok {
			out, rest = utf8.AppendRune(out, c), rest[size:]
		} else {
			out, rest = append(out, rest[0]), rest[1:]
		}
	}
	return out
}
