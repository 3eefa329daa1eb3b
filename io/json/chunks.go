package json

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// blockBytes and what is made of it stay in a core's own cache.
const blockBytes = 256 << 10

// A chunk is some whole rows of a file, in its arena.
type chunk struct {
	arena *mem.Arena
	// text is followed by a zero byte.
	text []byte
	cursor
	// spans are where the rows are: one for each array, or one for all the text.
	spans    []span
	inArrays bool
	// err comes after the rows.
	err error
}

type span struct {
	from, to int
	// continued is set if the array had rows before, so that a comma comes first.
	continued bool
}

// A cursor is a position in a file.
type cursor struct {
	file *Source
	// offset and lineStart count bytes. Rows are counted only in arrays.
	offset, line, lineStart, rows int64
}

// after returns the cursor at the end of text, which starts at c.
func (c cursor) after(text []byte) cursor {
	if lines := bytes.Count(text, []byte{'\n'}); lines > 0 {
		c.line, c.lineStart = c.line+int64(lines), c.offset+int64(bytes.LastIndexByte(text, '\n'))+1
	}
	c.offset += int64(len(text))
	return c
}

func (c cursor) place() fault.Place { return fault.Place{File: c.file.input.Name, Line: c.line} }

func (c cursor) describe(problem string) string {
	return fmt.Sprintf("%s, at byte %d of the line", problem, c.offset-c.lineStart+1)
}

func (c *chunk) errorAt(f flaw, hint string) error {
	at := c.after(c.text[:f.at])
	return fault.At(at.place(), "", "%s; %s", at.describe(f.problem), hint)
}

// A chunker makes chunks of the blocks of a file. It is the one part of reading that
// goes in order, so it does little: the rows are checked later.
type chunker struct {
	limits limits
	// tail has been read and not given out. It starts at cursor.
	tail []byte
	cursor
	// nextTry is the size at which a tail with no whole row is searched again. It doubles, to keep the time linear.
	nextTry        int
	ended, hasRows bool
	// envelope is nil if the rows are objects, one after another.
	envelope *envelope
}

// take returns the rows that end in b, which may be none, in its arena.
func (k *chunker) take(b blocks.Block) *chunk {
	c, size := &chunk{arena: b.Arena, cursor: k.cursor, err: b.Err}, len(k.tail)+len(b.Bytes)
	switch {
	case k.ended:
		return c // An earlier chunk has an error.
	case size < k.nextTry && !b.Last:
		k.tail = append(slices.Grow(k.tail, k.nextTry-len(k.tail)), b.Bytes...)
		return c
	}
	c.text, k.ended = append(b.Behind(k.tail), 0)[:size], b.Last
	if k.offset == 0 && bytes.HasPrefix(c.text, []byte(byteOrderMark)) {
		copy(c.text, "   ")
	}
	used := k.cut(c)
	k.nextTry = 0
	if used == 0 && !k.ended {
		k.nextTry, k.ended = min(2*size, k.limits.rowBytes), k.cannotGoOn(c)
		if k.ended {
			return c
		}
	}
	if cap(k.tail) > 4*blockBytes && used > 0 {
		k.tail = nil
	}
	k.tail = append(k.tail[:0], c.text[used:]...)
	c.text = append(c.text[:used], 0)[:used]
	k.cursor = k.after(c.text)
	return c
}

// cut finds the spans of c, and returns how much of its text it keeps.
func (k *chunker) cut(c *chunk) int {
	start := len(c.text) - len(bytes.TrimLeft(c.text, whiteSpace))
	if k.envelope == nil && !k.hasRows && start < len(c.text) && c.text[start] == '[' {
		k.envelope = new(envelope)
	}
	atEnd := k.ended && c.err == nil
	if k.envelope != nil {
		used := k.envelope.cut(c, atEnd, &k.rows)
		k.ended = k.ended || c.err != nil
		return used
	}
	k.hasRows = k.hasRows || start < len(c.text)
	used := len(c.text)
	if !atEnd && start < used {
		used = lastBoundary(c)
	}
	c.spans = []span{{to: used}}
	return used
}

// lastBoundary returns the start of the last row that is known to follow another, or 0.
// Only rows have a } and a { with no comma between them, and no string holds a line
// end. So a line is judged by itself, and a broken one misleads about no other.
func lastBoundary(c *chunk) (boundary int) {
	likely := 0
	for at := bytes.LastIndexByte(c.text, '{'); at > 0; at = bytes.LastIndexByte(c.text[:at], '{') {
		before := bytes.TrimRight(c.text[:at], whiteSpace)
		if !bytes.HasSuffix(before, []byte{'}'}) {
			continue
		}
		if bytes.IndexByte(c.text[len(before):at], '\n') >= 0 {
			return at
		}
		likely = max(likely, at)
	}
	b := findBrackets(c.arena, c.text[:likely])
	for at := bytes.LastIndexByte(c.text[:likely], '\n') + 1; ; {
		count, end, closer := b.skip(at, likely, 1)
		if count == 0 && closer < 0 {
			return boundary
		}
		at = max(end, closer+1)
		if c.text[at-1] == '}' && startsObject(c.text[at:]) {
			boundary = at
		}
	}
}

func startsObject(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, whiteSpace), []byte{'{'})
}

// cannotGoOn reports whether c, in which no row has ended, should be the last
// chunk: because its row is too long, or has a flaw that the parser will report.
func (k *chunker) cannotGoOn(c *chunk) bool {
	p := parser{lexer: newLexer(c.arena, c.text), limits: k.limits}
	start := p.skipSpace(0)
	if k.envelope == nil || k.envelope.inRows {
		s := span{to: len(c.text), continued: k.envelope != nil && k.envelope.continued}
		if s.continued && p.raw.Byte(start) == ',' {
			start = p.skipSpace(start + 1)
		}
		isObject := start+longestToken > len(c.text) || c.text[start] == '{'
		if k.file.table.options.BadRow == nil && (!isObject || p.check(start) < 0 && p.flaw.at+longestToken < len(c.text)) {
			c.spans = []span{s}
			c.err = c.errorAt(flaw{start, "the row is broken"}, "mend it")
			return true
		}
	}
	c.spans = nil
	if len(c.text) < k.limits.rowBytes {
		return false
	}
	c.err = fault.At(c.after(c.text[:start]).place(), "", "the row is longer than the limit of %s (256 MiB, or an eighth of --memory-limit); "+
		"if the rows are an array inside it, name that with --json-path, or else raise --memory-limit", humanize.IBytes(uint64(k.limits.rowBytes)))
	return true
}

// longestToken bounds how far before the end of a text a flaw can be that is only due to its being cut.
const longestToken = len(`\ud83d\ude00`)
