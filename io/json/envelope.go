package json

import (
	"cmp"
	"math"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An envelope is the JSON around the arrays of rows: any number of documents, each
// with one array at path. It is read a token at a time, so it may have any size.
type envelope struct {
	path string
	// open has the brackets that are open, but for that of the rows.
	open []level
	next token
	// rest is what is left of path for the next value, which is on the path if onPath is set.
	rest   string
	onPath bool
	// found is set once the document has had its rows. Until then, siblings
	// has some keys of the innermost object on the path.
	found    bool
	siblings []string

	// inRows is set inside the array of rows, and continued after its first.
	inRows, continued bool
}

type level struct {
	closer byte
	rest   string
	onPath bool
}

// A token is what may come next.
type token uint8

const (
	aDocument token = iota
	aValue
	aValueOrCloser
	aKey
	aKeyOrCloser
	aColon
	aCommaOrCloser
)

// cut is chunker.cut. It adds to rows, and may set the chunk's error.
func (e *envelope) cut(c *chunk, atEnd bool, rows *int64) (used int) {
	l, b := newLexer(c.arena, c.text), findBrackets(c.arena, c.text)
	c.inArrays = true
	for {
		if e.inRows {
			count, end, closer := b.skip(used, len(c.text), math.MaxInt)
			*rows += int64(count)
			if closer >= 0 {
				end = closer
			} else if atEnd {
				end = len(c.text)
			}
			c.spans = append(c.spans, span{used, end, e.continued})
			used, e.continued = end, e.continued || count > 0
			if closer < 0 && !atEnd {
				return used
			}
			e.inRows, e.next, e.open = false, aCommaOrCloser, append(e.open, level{closer: ']'})
		}
		used = l.skipSpace(used)
		if used == len(c.text) && (!atEnd || e.next == aDocument) {
			return used
		}
		end := e.read(&l, used, atEnd)
		if end < 0 && (atEnd || l.flaw.at+longestToken < len(c.text)) {
			hint := "mend it"
			if l.flaw.at == len(c.text) {
				hint = "check that the file is complete"
			} else if e.path != "" && !e.found {
				hint = "check --json-path, or else the file"
			}
			c.err = cmp.Or(c.err, c.errorAt(l.flaw, hint))
			return len(c.text)
		}
		if end < 0 {
			return used
		}
		used = end
	}
}

// read takes in one token. If it fails, it has changed nothing.
func (e *envelope) read(l *lexer, at int, atEnd bool) int {
	c := l.raw.Byte(at)
	if e.next == aDocument {
		e.rest, e.onPath, e.found = e.path, true, false
		return e.value(l, at, atEnd)
	}
	inner := e.open[len(e.open)-1]
	switch {
	case c == inner.closer && (e.next == aValueOrCloser || e.next == aKeyOrCloser || e.next == aCommaOrCloser):
		if inner.onPath && !e.found {
			return l.fail(at, "an object ends without the %s of --json-path (its keys: %s)", fault.Quote(inner.rest), cmp.Or(strings.Join(e.siblings, ", "), "none"))
		}
		e.open, e.next = e.open[:len(e.open)-1], aCommaOrCloser
		if len(e.open) == 0 {
			e.next = aDocument
		}
	case e.next == aCommaOrCloser && c != ',':
		return l.expected(at, "a comma or "+string(inner.closer))
	case e.next == aCommaOrCloser && inner.closer == '}':
		e.next = aKey
	case e.next == aCommaOrCloser:
		e.next, e.onPath = aValue, false
	case e.next == aColon && c != ':':
		return l.expected(at, "a colon")
	case e.next == aColon:
		e.next = aValue
	case e.next == aKey || e.next == aKeyOrCloser:
		return e.key(l, at, inner)
	default:
		return e.value(l, at, atEnd)
	}
	return at + 1
}

func (e *envelope) key(l *lexer, at int, inner level) int {
	const shown = 10
	if l.raw.Byte(at) != '"' {
		return l.expected(at, "a key in double quotes")
	}
	end := l.restOfString(at + 1)
	if end < 0 {
		return failed
	}
	rest, onPath := "", false
	if inner.onPath {
		// Matching whole keys lets one have dots.
		name := string(appendUnescaped(nil, l.text[at+1:end-1]))
		rest, onPath = strings.CutPrefix(inner.rest+".", name+".")
		if onPath && e.found {
			return l.fail(at, "the key %s of --json-path is repeated", fault.Quote(name))
		}
		if len(e.siblings) < shown {
			e.siblings = append(e.siblings, fault.Quote(name))
		}
	}
	e.next, e.rest, e.onPath = aColon, strings.TrimSuffix(rest, "."), onPath
	return end
}

func (e *envelope) value(l *lexer, at int, atEnd bool) int {
	switch c := l.raw.Byte(at); {
	case e.onPath && e.rest == "" && c == '[':
		e.inRows, e.continued, e.found = true, false, true
	case e.onPath && e.path == "":
		return l.expected(at, "another array or the end of the text")
	case e.onPath && e.rest == "":
		return l.expected(at, "an array of rows")
	case e.onPath && c != '{':
		return l.expected(at, "an object with "+fault.Quote(e.rest))
	case len(e.open) >= flow.MaxDepth:
		return l.tooDeep(at)
	case c == '{':
		e.open, e.next = append(e.open, level{'}', e.rest, e.onPath}), aKeyOrCloser
		if e.onPath {
			e.siblings = nil
		}
	case c == '[':
		e.open, e.next = append(e.open, level{closer: ']'}), aValueOrCloser
	default:
		end := l.scalar(at)
		if end == len(l.text) && !atEnd {
			return l.expected(end, "the rest of a number")
		} else if end >= 0 {
			e.next = aCommaOrCloser
		}
		return end
	}
	return at + 1
}
