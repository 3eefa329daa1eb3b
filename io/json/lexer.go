package json

import (
	"bytes"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// failed is the position that a function returns when it has set lexer.flaw.
const failed = -1

// A flaw is what is wrong with the text at a position.
type flaw struct {
	at      int
	problem string
}

// A lexer reads the tokens of some text. Its methods take the position of a token,
// and return the one after it, or failed.
type lexer struct {
	// text is followed by a zero byte, at which every loop ends, and by mem.Slack.
	text  []byte
	raw   mem.Raw
	stops mem.Raw
	flaw  flaw
}

func newLexer(a *mem.Arena, text []byte) lexer {
	return lexer{text: text, raw: mem.RawOf(text), stops: mem.RawOf(mem.Cast[byte](scan.JSONMasks(a, text)))}
}

func (l *lexer) fail(at int, format string, args ...any) int {
	l.flaw = flaw{at, fmt.Sprintf(format, args...)}
	return failed
}

func (l *lexer) expected(at int, what string) int {
	const shown = 20
	if at >= len(l.text) {
		return l.fail(at, "expected %s and found the end of the text", what)
	}
	found, _, _ := bytes.Cut(l.text[at:min(at+shown, len(l.text))], []byte("\n"))
	if len(bytes.TrimSpace(found)) == 0 {
		return l.fail(at, "expected %s and found white space", what)
	}
	return l.fail(at, "expected %s and found %s", what, fault.Quote(bytes.TrimSpace(found)))
}

func (l *lexer) tooDeep(at int) int {
	return l.fail(at, "objects and arrays nest deeper than the limit of %d", flow.MaxDepth)
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func (l *lexer) skipSpace(at int) int {
	for isSpace(l.raw.Byte(at)) {
		at++
	}
	return at
}

// nextStop returns the position of the first quote, backslash or control character from at.
func (l *lexer) nextStop(at int) int {
	for {
		if mask := l.stops.Word(at>>3) >> (at & 7); mask != 0 {
			return at + bits.TrailingZeros64(mask)
		}
		at += 56
	}
}

// restOfString reads a string from any position inside it that is not within an escape.
func (l *lexer) restOfString(at int) int {
	for {
		at = l.nextStop(at)
		switch c := l.raw.Byte(at); {
		case c == '"':
			return at + 1
		case c == '\n' || c == '\r' || at == len(l.text):
			return l.fail(at, "a string is not closed")
		case c != '\\':
			return l.fail(at, "a string has the control character %q, which must be escaped", c)
		case escapes[l.raw.Byte(at+1)] != 0:
			at += 2
			continue
		}
		r, size := unicodeEscape(l.text[at:])
		if size == 0 {
			return l.expected(at, `an escape such as \n or \u00e9`)
		}
		if utf16.IsSurrogate(r) {
			return l.fail(at, "the escape %s is half of a surrogate pair, and no character", l.text[at:at+size])
		}
		at += size
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unicodeEscape reads \uXXXX, or a surrogate pair of them. The size is 0 if text starts with neither.
func unicodeEscape(text []byte) (r rune, size int) {
	const escapeBytes = len(`\uXXXX`)
	unit := func(text []byte) (rune, bool) {
		if len(text) < escapeBytes || text[0] != '\\' || text[1] != 'u' {
			return 0, false
		}
		value, err := strconv.ParseUint(mem.String(text[2:escapeBytes]), 16, 16)
		return rune(value), err == nil
	}
	r, ok := unit(text)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := unit(text[escapeBytes:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * escapeBytes
		}
	}
	return r, escapeBytes
}

// appendUnescaped appends the inside of a valid string, in no more bytes than it has.
func appendUnescaped(to, inside []byte) []byte {
	for at := bytes.IndexByte(inside, '\\'); at >= 0; at = bytes.IndexByte(inside, '\\') {
		r, size := rune(escapes[inside[at+1]]), 2
		if r == 0 {
			r, size = unicodeEscape(inside[at:])
		}
		to, inside = utf8.AppendRune(append(to, inside[:at]...), r), inside[at+size:]
	}
	return append(to, inside...)
}

// digits returns the position after any digits.
func (l *lexer) digits(at int) int {
	const eachByte = 0x0101010101010101
	for {
		word := l.raw.Word(at) ^ '0'*eachByte
		if others := (word + 0x76*eachByte | word) & (0x80 * eachByte); others != 0 {
			return at + bits.TrailingZeros64(others)>>3
		}
		at += 8
	}
}

func (l *lexer) number(start int) int {
	at := start
	if l.raw.Byte(at) == '-' {
		at++
	}
	end := l.digits(at)
	if l.raw.Byte(at) == '0' && end > at+1 {
		return l.fail(start, "the number %s has a leading zero", fault.Quote(l.text[start:end]))
	}
	if end > at && l.raw.Byte(end) == '.' {
		at = end + 1
		end = l.digits(at)
	}
	if end > at && l.raw.Byte(end)|0x20 == 'e' {
		at = end + 1
		if sign := l.raw.Byte(at); sign == '+' || sign == '-' {
			at++
		}
		end = l.digits(at)
	}
	if end == at {
		return l.expected(at, "a digit")
	}
	return end
}

// literal reads true, false or null.
func (l *lexer) literal(at int) (end int, k kind) {
	const (
		trueWord  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		falseWord = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
		nullWord  = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	)
	switch word := l.raw.Word(at); {
	case uint32(word) == nullWord:
		return at + len("null"), nullKind
	case uint32(word) == trueWord:
		return at + len("true"), boolKind
	case word&(1<<40-1) == falseWord:
		return at + len("false"), boolKind
	}
	return l.expected(at, "a value"), nullKind
}

func startsNumber(c byte) bool { return c-'0' <= 9 || c == '-' }

// scalar reads any value but an object or an array.
func (l *lexer) scalar(at int) int {
	switch c := l.raw.Byte(at); {
	case c == '"':
		return l.restOfString(at + 1)
	case startsNumber(c):
		return l.number(at)
	}
	end, _ := l.literal(at)
	return end
}
