package json

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A badRow is a row that was set aside.
type badRow struct {
	place        fault.Place
	reason, text string
	// rowsBefore counts the good rows of the batch before it.
	rowsBefore int
}

// A rowReader parses a chunk, a batch at a time.
type rowReader struct {
	*parser
	chunk *chunk
	progress
	bad []badRow
	// brackets is nil until a bad row needs it.
	brackets *brackets
}

// progress is how far a chunk has been read.
type progress struct {
	// spans start with what is left of the current one.
	span  span
	spans []span
	// rows counts those before it, good and bad.
	rows int32
	// invalid is the position of the next byte that is not UTF-8.
	invalid int
	// counted is at the last bad row, so that lines are counted once.
	counted cursor
}

func (p *parser) open(c *chunk) *rowReader {
	if len(c.spans) > 0 {
		p.lexer = newLexer(c.arena, c.text)
	}
	r := &rowReader{parser: p, chunk: c, progress: progress{spans: c.spans, invalid: math.MaxInt, counted: c.cursor}}
	if !fastutf8.Valid(c.text) {
		r.findInvalid(0)
	}
	return r
}

func (r *rowReader) findInvalid(at int) {
	for r.invalid = math.MaxInt; at < len(r.text); {
		c, size := utf8.DecodeRune(r.text[at:])
		if c == utf8.RuneError && size == 1 {
			r.invalid = at
			return
		}
		at += size
	}
}

// more moves to the next row or the comma before it, and reports whether there is one.
func (r *rowReader) more() bool {
	for {
		if r.span.from < r.span.to {
			r.span.from = r.skipSpace(r.span.from)
		}
		if r.span.from < r.span.to || len(r.spans) == 0 {
			return r.span.from < r.span.to
		}
		r.span, r.spans = r.spans[0], r.spans[1:]
	}
}

// read gives the nodes the values of up to most rows that start before an offset
// in the file. An error comes after those rows.
func (r *rowReader) read(most int, before int64) error {
	start := r.progress
	r.bad = nil
	for len(r.root.values) < most && len(r.bad) < flow.BatchRows && r.more() && r.chunk.offset+int64(r.span.from) < before {
		at := r.span.from
		if r.span.continued {
			if r.raw.Byte(at) != ',' {
				r.expected(at, "a comma or ]")
				return r.chunk.errorAt(r.flaw, "mend it")
			}
			at = r.skipSpace(at + 1)
		}
		r.tried, r.crowded, r.fatal = r.tried+1, nil, false
		end := failed
		// Bad rows come in runs, and one that is checked first adds no nodes to take back.
		followsBad := len(r.bad) > 0 && r.bad[len(r.bad)-1].rowsBefore == len(r.root.values)
		parsed := r.raw.Byte(at) == '{' && (!followsBad || r.checkRow(at))
		if parsed {
			r.items = 0
			end = r.container(r.root, r.rows, at, 0)
		}
		if end < 0 || end > r.invalid || !r.chunk.inArrays && !r.endsRow(end) {
			if !r.fatal && r.checkRow(at) {
				// The row is good, and only showed that some objects are maps.
				r.makeMap(r.crowded)
				r.clear()
				r.progress, r.bad = start, nil
				continue
			}
			if parsed {
				r.forget(at)
			}
			var err error
			if end, err = r.setAside(at); err != nil {
				return err
			}
		}
		r.span.from, r.span.continued, r.rows = end, r.chunk.inArrays, r.rows+1
	}
	return nil
}

// endsRow reports whether the rest of a line is blank or starts another row.
func (r *rowReader) endsRow(at int) bool {
	for ; isSpace(r.raw.Byte(at)); at++ {
		if r.raw.Byte(at) == '\n' {
			return true
		}
	}
	return at == len(r.text) || r.raw.Byte(at) == '{'
}

// checkRow reports whether a row is good, and otherwise sets the flaw.
func (r *rowReader) checkRow(at int) bool {
	switch c, end := r.raw.Byte(at), r.check(at); {
	case end < 0 && r.flaw.at <= r.invalid && c == '{':
	case c != '{':
		r.expected(at, "a row, which is an object,")
	case end < 0 || end > r.invalid:
		r.fail(r.invalid, "the text is not UTF-8")
	case !r.chunk.inArrays && !r.endsRow(end):
		r.expected(r.skipSpace(end), "the end of the line")
	default:
		return true
	}
	return false
}

// setAside returns the end of the bad row at start, or the error that it is.
func (r *rowReader) setAside(start int) (end int, err error) {
	r.counted = r.counted.after(r.text[r.counted.offset-r.chunk.offset : start])
	at := r.counted.after(r.text[start:r.flaw.at])
	place, reason := at.place(), at.describe(r.flaw.problem)
	if cutShort := r.flaw.at == len(r.text) || !r.chunk.inArrays && at.offset == at.lineStart && !bytes.ContainsAny(r.text[r.flaw.at:][:1], `"}]`); cutShort && at.line > r.counted.line {
		place, reason = r.counted.place(), "the object that starts here is not closed"
	}
	if r.fatal {
		return 0, fault.At(place, "", "%s; raise --memory-limit, or if the rows are an array inside it, name that with --json-path", reason)
	}
	end = r.endOfBadRow(start)
	switch {
	case r.flaw.at == len(r.text) && end < 0:
		return 0, fault.At(place, "", "%s; check that the file is complete", reason)
	case end < 0:
		return 0, fault.At(place, "", "%s; mend it", reason)
	case r.options.BadRow == nil:
		return 0, fault.At(place, "", "%s; mend it, or set such rows aside with --bad-rows FILE", reason)
	case place.Line != r.counted.line:
		reason = fmt.Sprintf("line %d: %s", place.Line, reason)
	}
	r.bad = append(r.bad, badRow{r.counted.place(), reason, string(bytes.TrimRight(r.text[start:end], whiteSpace)), len(r.root.values)})
	if end > r.invalid {
		r.findInvalid(end)
	}
	return end, nil
}

// endOfBadRow returns failed if the next row cannot be found.
func (r *rowReader) endOfBadRow(start int) int {
	if r.chunk.inArrays {
		if c := r.raw.Byte(start); c != '{' && c != '[' {
			return r.beforeComma(r.scalar(start))
		}
		return r.beforeComma(r.balancedEnd(start, r.span.to))
	}
	line, rest, _ := bytes.Cut(r.text[start:], []byte{'\n'})
	end := start + len(line)
	// An object on several lines lasts until a line opens one at its own depth.
	if line[0] == '{' && bytes.HasPrefix(bytes.TrimLeft(rest, whiteSpace), []byte{'"'}) {
		indent := bytes.Repeat([]byte{' '}, int(min(r.counted.offset-r.counted.lineStart, longestGap)))
		indented := append(indent, '{')
		for line := range bytes.Lines(rest) {
			if line[0] == '{' || bytes.HasPrefix(line, indented) {
				break
			}
			end += len(line)
		}
		end = min(end+1, len(r.text))
	}
	if sooner := r.balancedEnd(start, end); sooner > 0 && sooner < end && startsObject(r.text[sooner:end]) {
		return sooner
	}
	return end
}

func (r *rowReader) balancedEnd(start, limit int) int {
	if r.brackets == nil {
		r.brackets = findBrackets(r.chunk.arena, r.text)
	}
	if count, end, _ := r.brackets.skip(start, limit, 1); count == 1 {
		return end
	}
	return failed
}

// beforeComma returns end if an item of the array can end there.
func (r *rowReader) beforeComma(end int) int {
	if end < 0 || end > r.span.to || r.skipSpace(end) < r.span.to && r.raw.Byte(r.skipSpace(end)) != ',' {
		return failed
	}
	return end
}

// clear drops the values of a batch, and the memory that only an unusual one needed.
func (t *tree) clear() {
	const small = 256
	t.forgot = false
	empty := func(n *node) {
		if cap(n.values) > small && cap(n.values) > 16*len(n.values) {
			n.values = nil
		}
		n.values, n.batchKinds, n.observed = n.values[:0], 0, false
	}
	t.root.walk(func(n *node) {
		empty(n)
		if n.keys != nil {
			empty(n.keys)
		}
	})
}
