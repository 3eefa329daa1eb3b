package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A grid is records that all have the width of the table.
type grid struct {
	*tokens
	source *Source
	line   int64 // on which the text starts
	// starts has the start of each row, and ends the end of each of its fields.
	starts, ends []int32

	// skippedRows and keptRows are the lines of bare separators.
	skippedRows, keptRows []int64
	badRows               []BadRow
	// err is the fault at which the rows stop.
	err error
}

func (s *chunkScan) emitRows(w *flow.Worker, b *flow.Batch, t *tokens, line int64, emit flow.Emit) error {
	g := s.source.gridOf(b.Arena, t, line)
	err := g.emit(b, s.used, emit)
	if g.skippedRows == nil && g.keptRows == nil && g.badRows == nil {
		return cmp.Or(err, g.err)
	}
	if last, stopped := flow.StoppedAt(err); stopped {
		// The input is as if it ended there.
		later := func(line int64) bool { return line > last.Line }
		g.skippedRows, g.keptRows = slices.DeleteFunc(g.skippedRows, later), slices.DeleteFunc(g.keptRows, later)
		g.badRows = slices.DeleteFunc(g.badRows, func(row BadRow) bool { return later(row.Line) })
	}
	// The batch stays alive until then, or its scan could be closed first.
	return cmp.Or(w.InOrder(b.Arena, func() error { return s.account(g) }), err, g.err)
}

// account counts the odd rows of g, and hands over those set aside.
func (s *chunkScan) account(g *grid) error {
	s.skippedRows.Add(int64(len(g.skippedRows)))
	s.keptRows.Add(int64(len(g.keptRows)))
	s.badRows.Add(int64(len(g.badRows)))
	for _, row := range g.badRows {
		if err := s.source.options.BadRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) gridOf(a *mem.Arena, t *tokens, line int64) *grid {
	g := &grid{tokens: t, source: s, line: line}
	valid := t.ascii || fastutf8.Valid(t.text)
	if !valid || !g.isRegular(a) {
		g.sift(a, valid)
	}
	return g
}

// isRegular finds the rows of the usual text, in which every record is one.
func (g *grid) isRegular(a *mem.Arena) bool {
	if len(g.tokens.ends) != g.records*g.source.width || len(g.afterQuotes) > 0 {
		return false
	}
	g.starts, g.ends = mem.Make[int32](a, g.records), g.tokens.ends
	return findStarts(g.starts, g.ends, mem.RawOf(g.text), g.start, g.source.width, g.delimiter)
}

// findStarts reports whether every width fields end a line, and hold some text.
// Inlined, its loop would run out of registers.
//
//go:noinline
func findStarts(starts, ends []int32, text mem.Raw, start int32, width int, delimiter byte) bool {
	shortest := int32(width)
	if width == 1 {
		shortest = 0
	}
	for row, last := 0, width-1; row < len(starts); row, last = row+1, last+width {
		end := ends[last]
		next := uint16(text.Word(int(end)))
		if byte(next) == delimiter || end-start < shortest {
			return false
		}
		starts[row], start = start, end+1
		if next == '\r'|'\n'<<8 {
			start++
		}
	}
	return true
}

// sift finds the rows record by record, passing over, filling or refusing the odd ones.
func (g *grid) sift(a *mem.Arena, validText bool) {
	s := g.source
	most := g.records
	if !s.options.PadRows && s.emptyRows == skipAll {
		most = min(most, len(g.tokens.ends)/max(len(s.names), 1))
	}
	g.starts = mem.Make[int32](a, most)[:0]
	g.ends = mem.Make[int32](a, min(most*s.width, 2*len(g.tokens.ends)))[:0]
	lines := lineCounter{text: g.text, at: g.start, line: g.line}
	trailing := 0 // rows of bare separators with no data after them yet
	for r := range g.all {
		if !validText && !utf8.Valid(g.text[r.start:r.end()]) {
			g.err = s.notUTF8(g.text[r.start:r.end()], lines.upTo(r.start))
			return
		}
		bare := r.isBare() && s.width > 1
		switch {
		case s.width > 1 && len(r.ends) == 1 && len(bytes.Trim(g.text[r.start:r.end()], " \t")) == 0:
			continue // A blank line.
		case bare && s.emptyRows == skipAll:
			g.skippedRows = append(g.skippedRows, lines.upTo(r.start))
			continue
		case bare:
			g.keptRows = append(g.keptRows, lines.upTo(r.start))
			trailing++
		default:
			trailing = 0
			if reason, hint := s.flaw(r); reason != "" {
				g.setAside(r, lines.upTo(r.start), reason, hint)
				if g.err != nil {
					return
				}
				continue
			}
		}
		g.starts = append(g.starts, r.start)
		g.ends = append(g.ends, r.ends[:min(len(r.ends), s.width)]...)
		for range s.width - len(r.ends) {
			g.ends = append(g.ends, r.end())
		}
	}
	if g.atEnd && s.emptyRows == keepInner {
		g.starts = g.starts[:len(g.starts)-trailing]
		kept := len(g.keptRows) - trailing
		g.keptRows, g.skippedRows = g.keptRows[:kept], append(g.skippedRows, g.keptRows[kept:]...)
	}
}

// flaw says what is wrong with a record, if anything.
func (s *Source) flaw(r record) (reason, hint string) {
	const setAside = "set such rows aside with --bad-rows FILE"
	n := len(r.ends)
	switch {
	case r.strayText:
		return "text follows a closing quote", `write a quote inside quotes twice, read \" with --escape \, use --quote none, or ` + setAside
	case n > s.width:
		hint = fmt.Sprintf("quote text that holds %s, set the delimiter with -d, pass over lines above the header with --skip N, or %s", fault.Quote([]byte{s.delimiter}), setAside)
	case n < len(s.names) && !s.options.PadRows:
		hint = "fill short rows with --pad-rows, or " + setAside
	default:
		return "", ""
	}
	if s.options.Names != nil && s.options.Schema == nil {
		hint = "give --names a name for each field, " + hint
	}
	return fmt.Sprintf("the row has %s, and the table has %s", plural(n, "field"), plural(s.width, "column")), hint
}

func (g *grid) setAside(r record, line int64, reason, hint string) {
	text := g.text[r.start:r.end()]
	if g.source.options.BadRow == nil {
		g.err = fault.At(g.source.at(line), "", "%s: %s; %s", reason, fault.Quote(text), hint)
		return
	}
	g.badRows = append(g.badRows, BadRow{File: g.source.input.Name, Line: line, Reason: reason, Text: string(text)})
}

func (s *Source) notUTF8(text []byte, line int64) error {
	at := 0
	for r, size := utf8.DecodeRune(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[at:]) {
		at += size
	}
	around := text[max(at-20, 0):min(at+20, len(text))]
	return fault.At(s.at(line+countLines(text[:at])), "", "byte 0x%02X in %s is not UTF-8; name the file's encoding with --encoding, such as --encoding windows-1252",
		text[at], fault.Quote(around))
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

// emit passes the rows on in b, with a vector for each column that is used.
func (g *grid) emit(b *flow.Batch, used []bool, emit flow.Emit) error {
	b.Rows = len(g.starts)
	if b.Rows == 0 {
		return nil
	}
	for i := range b.Cols {
		if used == nil || used[i] {
			b.Cols[i] = g.column(b.Arena, i)
		}
	}
	b.Origin = func(row int) fault.Place {
		return g.source.at(g.line + countLines(g.text[g.start:g.starts[row]]))
	}
	return emit(b)
}

// column returns the cells of column i, as spans of the text.
func (g *grid) column(a *mem.Arena, i int) *vec.Vector {
	rows, width := len(g.starts), g.source.width
	starts, ends, null := mem.Make[int32](a, rows), mem.Make[int32](a, rows), mem.Make[bool](a, rows)
	if i > 0 {
		bulk.Spans(starts, ends, null, g.ends[i-1:], width)
	} else {
		// A row starts a byte after the end of the last, unless more lies between them.
		bulk.Spans(starts[1:], ends[1:], null[1:], g.ends[width-1:], width)
		starts[0], ends[0], null[0] = g.starts[0], g.ends[0], g.starts[0] == g.ends[0]
		if !bytes.Equal(mem.Cast[byte](starts), mem.Cast[byte](g.starts)) {
			for row, start := range g.starts {
				starts[row], null[row] = start, start == ends[row]
			}
		}
	}
	v := &vec.Vector{Type: arrow.BinaryTypes.String, Size: rows, Data: g.text, Starts: starts, Ends: ends}
	if vec.Any(null) {
		v.Null = null
	}
	if g.quoted || g.escape != 0 {
		g.unquoteAll(a, starts, ends)
	}
	if words := g.source.nullWords[i]; words != nil {
		markWords(a, v, words)
	}
	return v
}

func (g *grid) unquoteAll(a *mem.Arena, starts, ends []int32) {
	raw := mem.RawOf(g.text)
	switch {
	case g.escape != 0 || len(g.afterQuotes) > 0:
		for row, start := range starts {
			if start < ends[row] {
				starts[row], ends[row] = g.unquote(start, ends[row])
			}
		}
	case anyStartsWith(raw, starts, g.quote):
		stripQuotes(raw, starts, ends, g.quote)
		if !g.doubled {
			return
		}
		hasQuote, _ := scan.Contains(a, g.text, starts, ends, scan.Targets{g.quote, g.quote, g.quote, g.quote})
		for _, row := range vec.Where(a, hasQuote, true) {
			if start := starts[row]; start > 0 && g.text[start-1] == g.quote {
				starts[row], ends[row] = g.unquote(start-1, ends[row]+1)
			}
		}
	}
}

// stripQuotes has no branch, as a writer may quote only the cells that need it.
func stripQuotes(text mem.Raw, starts, ends []int32, quote byte) {
	ends = ends[:len(starts)]
	for row, start := range starts {
		isQuoted := int32((uint32(text.Byte(int(start))^quote) - 1) >> 31)
		starts[row], ends[row] = start+isQuoted, ends[row]-isQuoted
	}
}

func anyStartsWith(text mem.Raw, starts []int32, first byte) bool {
	for _, start := range starts {
		if text.Byte(int(start)) == first {
			return true
		}
	}
	return false
}

func markWords(a *mem.Arena, v *vec.Vector, words []string) {
	for row := range v.Size {
		cell := strings.Trim(mem.String(v.Text(row)), " ")
		for _, word := range words {
			if cell == word {
				if v.Null == nil {
					v.Null = mem.Zeroed[bool](a, v.Size)
				}
				v.Null[row], v.Ends[row] = true, v.Starts[row]
			}
		}
	}
}
