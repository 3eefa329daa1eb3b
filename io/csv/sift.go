package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// An oddity is a kind of line that is not an error, but gets a note.
type oddity uint8

const (
	skippedBare oddity = iota
	keptBare
	commentLine
	repeatedHeader
	oddities
)

// A sifter finds the rows of a grid record by record, and passes over, fills or
// refuses the odd ones.
type sifter struct {
	*grid
	validText bool
	lines     lineCounter
	// trailing counts the rows of bare separators with no data after them yet.
	trailing int
}

func (g *grid) sift(a *mem.Arena, validText bool) {
	s := g.source
	most := g.records
	if !s.options.PadRows && s.emptyRows == skipAll {
		most = min(most, len(g.tokens.ends)/max(len(s.names), 1))
	}
	g.starts = mem.Make[int32](a, most)[:0]
	g.ends = mem.Make[int32](a, min(most*s.width, 2*len(g.tokens.ends)))[:0]
	f := sifter{grid: g, validText: validText, lines: lineCounter{text: g.text, at: g.start, line: g.line}}
	next := g.start
	for r := range g.all {
		f.take(r)
		if g.err != nil {
			return
		}
		next = after(g.text, r.end())
	}
	if g.unclosed {
		f.takeLines(next, int32(len(g.text)))
	}
	if g.atEnd && s.emptyRows == keepInner {
		g.starts = g.starts[:len(g.starts)-f.trailing]
		kept := g.odd[keptBare]
		n := len(kept) - f.trailing
		g.odd[keptBare], g.odd[skippedBare] = kept[:n], append(g.odd[skippedBare], kept[n:]...)
	}
}

func (f *sifter) take(r record) {
	s, text := f.source, f.textOf(r)
	count := func(o oddity) { f.odd[o] = append(f.odd[o], f.lines.upTo(r.start)) }
	bare := r.isBare() && s.width > 1
	switch {
	case !f.validText && !utf8.Valid(text):
		f.err = s.notUTF8(text, f.lines.upTo(r.start))
		return
	case s.width > 1 && len(r.ends) == 1 && len(bytes.Trim(text, " \t")) == 0:
		return // A blank line.
	case bare && s.emptyRows == skipAll:
		count(skippedBare)
		return
	case bare:
		count(keptBare)
		f.trailing++
	case s.isComment(text, len(r.ends)):
		count(commentLine)
		return
	case s.repeatsHeader(text, r):
		count(repeatedHeader)
		return
	default:
		f.trailing = 0
		swallows := f.swallowsRows(r)
		if s.options.BadRow != nil && (swallows || r.strayText && indexLineEnd(text) >= 0) {
			f.takeLines(r.start, r.end()+1)
			return
		}
		if reason, hint := f.flaw(r, swallows); reason != "" {
			f.setAside(r.start, r.end(), reason, hint)
			return
		}
	}
	f.starts = append(f.starts, r.start)
	f.ends = append(f.ends, r.ends[:min(len(r.ends), s.width)]...)
	for range s.width - len(r.ends) {
		f.ends = append(f.ends, r.end())
	}
}

// takeLines takes each line of a stretch as a record, since a quote that was left
// open has joined them. Only the lines with such a quote are set aside.
func (f *sifter) takeLines(from, to int32) {
	f.quoted, f.doubled, f.rejoined = true, true, true
	for from < to && f.err == nil {
		end := from + int32(indexLineEnd(f.text[from:to]))
		line := f.tokenize(nil, f.text[from:end+1])
		if line.records == 0 {
			f.setAside(from, end, "a quote is not closed", "")
		}
		for r := range line.all {
			r.start, r.ends = from, slices.Clone(r.ends)
			for i := range r.ends {
				r.ends[i] += from
			}
			f.take(r)
		}
		from = after(f.text, end)
	}
}

// hidesOddRows reports whether a record of the table's width is not a plain row.
// Most chunks need no look at their rows for that.
func (g *grid) hidesOddRows(likeHeader bool) bool {
	s := g.source
	likeHeader = likeHeader || len(s.header) > 1 || s.header != nil && !g.ascii && bytes.Contains(g.text, []byte(utf8Mark))
	comments := s.commented && bytes.IndexByte(g.text, s.commentChar()) >= 0
	last := -1
	for _, at := range g.innerEnds {
		row, _ := slices.BinarySearch(g.starts, at)
		if row > 0 && row != last && g.swallowsRows(g.record(row-1)) {
			return true
		}
		last = row
	}
	if !likeHeader && !comments && !s.trailingDelimiter {
		return false
	}
	for row := range g.starts {
		r := g.record(row)
		if likeHeader && s.repeatsHeader(g.textOf(r), r) || comments && s.isComment(g.textOf(r), s.width) ||
			s.fieldsOf(r) > s.namedWidth() {
			return true
		}
	}
	return false
}

// hasCommentMark tells "# made today" from "#id" or "#ff0000".
func hasCommentMark(text string) bool {
	return text == "#" || strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "## ") || strings.HasPrefix(text, "#\t")
}

func (s *Source) commentChar() byte { return cmp.Or(s.options.Comment, '#') }

// isComment reports whether a record is a comment. Unless the
// user has said so, it must not fit the table, or the file must open with comments.
func (s *Source) isComment(text []byte, fields int) bool {
	o := &s.options
	switch {
	case len(text) == 0 || text[0] != s.commentChar() || o.NoComments:
		return false
	case o.Comment != 0:
		return true
	case indexLineEnd(text) >= 0:
		return false
	case fields == 1 && s.width > 1 && !o.PadRows:
		return true
	}
	return hasCommentMark(mem.String(text)) && (s.commented || fields > s.width || fields < len(s.names))
}

// repeatsHeader reports whether a record is a row of the header, as in files that were joined.
func (s *Source) repeatsHeader(text []byte, r record) bool {
	if len(s.header) == 1 && !s.headerStart.starts(bytes.TrimPrefix(text, []byte(utf8Mark))) {
		return false // As on the fast path, so that both agree.
	}
	return slices.ContainsFunc(s.header, func(names []string) bool {
		if len(r.ends) != len(names) {
			return false
		}
		start := r.start
		for i, end := range r.ends {
			cell := strings.TrimPrefix(mem.String(text[start-r.start:end-r.start]), utf8Mark)
			if n := len(cell); n > 1 && cell[0] == s.quote && cell[n-1] == s.quote {
				cell = strings.ReplaceAll(cell[1:n-1], cell[:1]+cell[:1], cell[:1])
			}
			if strings.TrimSpace(cell) != names[i] {
				return false
			}
			start = end + 1
		}
		return true
	})
}

// doubtsQuotes reports whether quotes are only assumed to have their meaning.
func (s *Source) doubtsQuotes() bool { return s.options.Quote == 0 && s.quote != 0 && s.width > 1 }

// swallowsRows reports whether a record of several lines is rather several rows
// with stray quotes: each line has the table's width, and numbers where the first has.
func (g *grid) swallowsRows(r record) bool {
	s, text := g.source, mem.String(g.textOf(r))
	if g.innerEnds == nil || !s.doubtsQuotes() || s.escape != 0 {
		return false
	}
	count := 0
	for rest := g.text[r.start : r.end()+1]; len(rest) > 0; {
		end := indexLineEnd(rest)
		if end > 0 && bytes.Count(rest[:end], []byte{s.delimiter}) != s.width-1 {
			return false
		}
		count, rest = count+oneIf(end > 0), rest[end+1:]
	}
	if count < 2 {
		return false
	}
	delimiter := string(rune(s.delimiter))
	var first []string
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		cells := strings.Split(line, delimiter)
		if first == nil {
			first = cells
		}
		for i, cell := range cells {
			if isValue(first[i]) && kindOf(cell) == word {
				return false
			}
		}
	}
	// Lines of prose can have the right number of commas by chance.
	return slices.ContainsFunc(first, isValue) || s.delimiter == '\t' || count > 2 && !strings.Contains(text, delimiter+" ")
}

// namedWidth is the number of fields that a row may fill.
func (s *Source) namedWidth() int { return s.width - oneIf(s.trailingDelimiter) }

// fieldsOf counts the fields of a record, without the empty one after a delimiter that ends every row.
func (s *Source) fieldsOf(r record) int {
	n := len(r.ends)
	return n - oneIf(s.trailingDelimiter && n == s.width && r.ends[n-1] == r.ends[n-2]+1)
}

// flaw says what is wrong with a record, if anything.
func (g *grid) flaw(r record, swallows bool) (reason, hint string) {
	const setAside = "set such rows aside with --bad-rows FILE"
	s, n := g.source, g.source.fieldsOf(r)
	switch {
	case swallows:
		return "a quoted field runs over lines that each look like a row", `use --quote none if quotes are plain text, or --quote '"' if it is one field`
	case r.strayText:
		return "text follows a closing quote", `write a quote inside quotes twice, read \" with --escape \, use --quote none, or ` + setAside
	case n > s.namedWidth():
		hint = fmt.Sprintf("quote text that holds %s, set the delimiter with -d, pass over lines above the header with --skip N, or %s", fault.Quote(s.delimiterName()), setAside)
	case n < len(s.names) && !s.options.PadRows:
		hint = "fill short rows with --pad-rows, drop last rows with --footer N, or " + setAside
	default:
		return "", ""
	}
	switch {
	case s.fitsSingleQuotes(g.text[r.start : r.end()+1]):
		hint = `it would fit if single quotes were quotes; use --quote "'"`
	case s.widthHint != "":
		hint = s.widthHint
	case s.options.Names != nil && s.options.Schema == nil:
		hint = "give --names a name for each field, " + hint
	}
	return fmt.Sprintf("the row has %s, and the table has %s", Plural(n, "field"), Plural(s.namedWidth(), "column")), hint
}

func (s *Source) fitsSingleQuotes(line []byte) bool {
	if s.options.BadRow != nil || bytes.IndexByte(line, '\'') < 0 {
		return false
	}
	t := syntax{s.delimiter, '\'', s.escape}.tokenize(nil, line)
	return t.records == 1 && len(t.ends) == s.width && len(t.afterQuotes) == 0
}

func (f *sifter) setAside(start, end int32, reason, hint string) {
	s, line := f.source, f.lines.upTo(start)
	text := s.asWritten(f.text[start:end])
	if s.options.BadRow == nil {
		f.err = fault.At(s.at(line), "", "%s: %s; %s", reason, fault.Quote(text), hint)
		return
	}
	f.badRows = append(f.badRows, BadRow{File: s.input.Name, Line: line, Reason: reason, Text: text})
}

// asWritten puts a long delimiter back into text.
func (s *Source) asWritten(text []byte) string {
	long := strings.Replace(s.options.LongDelimiter, Whitespace, " ", 1)
	return strings.ReplaceAll(string(text), string(rune(standIn)), cmp.Or(long, string(rune(standIn))))
}

func (s *Source) notUTF8(text []byte, line int64) error {
	at := 0
	for r, size := utf8.DecodeRune(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[at:]) {
		at += size
	}
	place, around := s.at(line+countLines(text[:at])), text[max(at-20, 0):min(at+20, len(text))]
	if s.decodedFrom != "" {
		return fault.At(place, "", "%s has bytes that are not %s; name the file's encoding with --encoding",
			fault.Quote(bytes.ToValidUTF8(around, []byte(replacementChar))), s.decodedFrom)
	}
	return fault.At(place, "", "byte 0x%02X in %s is not UTF-8; name the file's encoding with --encoding, such as --encoding windows-1252", text[at], fault.Quote(around))
}

// A lineCounter gives the lines of positions that come in order.
type lineCounter struct {
	text []byte
	at   int32
	line int64
}

func (c *lineCounter) upTo(at int32) int64 {
	c.line, c.at = c.line+countLines(c.text[c.at:at]), at
	return c.line
}
