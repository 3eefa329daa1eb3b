package csv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A grid is records that all have the width of the table.
type grid struct {
	*tokens
	source *Source
	line   int64 // on which the text starts
	// starts has the start of each row, and ends the end of each of its fields.
	starts, ends []int32

	// odd has the lines of each oddity.
	odd     [oddities][]int64
	badRows []BadRow
	// rejoined is set if some rows come from lines that were tokenized on their own.
	rejoined bool
	// nullMarks is set if some cell may be nullMark.
	nullMarks bool
	// isTotal is set if the one row looks like a total.
	isTotal bool
	// err is the fault at which the rows stop.
	err error
}

// nullMark is how databases write a null. In quotes it is text.
const nullMark = `\N`

func hasNullMark(text []byte) bool {
	return bytes.Contains(text[skipToByte(text, nullMark[0]):], []byte(nullMark))
}

// gridOf finds the rows of t, and counts them.
func (s *chunkScan) gridOf(a *mem.Arena, t *tokens, line int64) *grid {
	g := s.source.gridOf(a, t, line)
	s.rows.Add(int64(len(g.starts)))
	if s.labels != nil {
		s.labels.add(g)
	}
	return g
}

func (s *chunkScan) emitRows(w *flow.Worker, b *flow.Batch, g *grid, emit flow.Emit) error {
	var err error
	if g.atEnd && g.err == nil && s.source.seeksTotal() {
		err = s.emitLast(g, b, emit)
	} else {
		err = g.emit(b, s.used, emit)
	}
	if g.badRows == nil && all(g.odd[:], func(lines []int64) bool { return lines == nil }) {
		return cmp.Or(err, g.err)
	}
	if last, stopped := flow.StoppedAt(err); stopped {
		// The input is as if it ended there.
		later := func(line int64) bool { return line > last.Line }
		for o := range g.odd {
			g.odd[o] = slices.DeleteFunc(g.odd[o], later)
		}
		g.badRows = slices.DeleteFunc(g.badRows, func(row BadRow) bool { return later(row.Line) })
	}
	return cmp.Or(w.InOrder(b.Arena, func() error { return s.account(g) }), err, g.err)
}

// account counts the odd rows of g, and hands over those set aside. Its calls go in order.
func (s *chunkScan) account(g *grid) error {
	for o, lines := range g.odd {
		s.odd[o] += len(lines)
	}
	for _, row := range g.badRows {
		if s.badRows == 0 {
			s.firstBadRow = row
		}
		s.badRows++
		if err := s.source.options.BadRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) gridOf(a *mem.Arena, t *tokens, line int64) *grid {
	g := &grid{tokens: t, source: s, line: line, nullMarks: hasNullMark(t.text)}
	valid := t.ascii || fastutf8.Valid(t.text)
	if !valid || !g.isRegular(a) {
		g.sift(a, valid)
	}
	if g.rejoined { // They may have outgrown the arena's memory, and its slack.
		g.starts, g.ends = mem.Clone(a, g.starts), mem.Clone(a, g.ends)
	}
	return g
}

// isRegular finds the rows of the usual text, in which every record is one.
func (g *grid) isRegular(a *mem.Arena) bool {
	s := g.source
	if len(g.tokens.ends) != g.records*s.width || len(g.afterQuotes) > 0 || g.unclosed {
		return false
	}
	g.starts, g.ends = mem.Make[int32](a, g.records), g.tokens.ends
	text := mem.RawOf(g.text)
	return findStarts(g.starts, g.ends, text, g.start, s.width, g.delimiter) &&
		!g.hidesOddRows(s.header != nil && s.headerStart.startsAny(g.text, g.starts))
}

// A prefix is the first bytes of a line, as a word under a mask.
type prefix struct{ word, mask uint64 }

func newPrefix(text string) prefix {
	var padded [8]byte
	n := copy(padded[:], text)
	return prefix{binary.LittleEndian.Uint64(padded[:]), 1<<(8*n) - 1}
}

func (p prefix) isAt(text mem.Raw, start int32) bool { return text.Word(int(start))&p.mask == p.word }

// A headerStart is how a line that repeats the header begins, with quotes or without.
type headerStart struct{ plain, quoted prefix }

// newHeaderStart takes the header's line as it is written.
func newHeaderStart(line string, x syntax) headerStart {
	name, _, delimited := strings.Cut(line, string(rune(x.delimiter)))
	quote := string(rune(x.quote))
	if rest, isQuoted := strings.CutPrefix(line, quote); isQuoted {
		name, _, _ = strings.Cut(rest, quote)
	}
	h := headerStart{plain: newPrefix(name), quoted: newPrefix(quote + name)}
	if delimited {
		h.plain = newPrefix(name + string(rune(x.delimiter)))
	}
	return h
}

// startsAny reports whether a row that starts at one of starts begins as the header does.
func (h headerStart) startsAny(text []byte, starts []int32) bool {
	raw := mem.RawOf(text)
	for _, start := range starts[h.skipUnlike(text, starts):] {
		if h.plain.isAt(raw, start) || h.quoted.isAt(raw, start) {
			return true
		}
	}
	return false
}

func (h headerStart) starts(line []byte) bool {
	text := mem.RawOf(line)
	return h.plain.isAt(text, 0) || h.quoted.isAt(text, 0)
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

func (g *grid) record(row int) record {
	return record{start: g.starts[row], ends: g.ends[row*g.source.width:][:g.source.width]}
}

func (g *grid) place(row int) fault.Place {
	return fault.Place{File: g.source.input.Name, Line: g.line + countLines(g.text[g.start:g.starts[row]]), Total: g.isTotal}
}
