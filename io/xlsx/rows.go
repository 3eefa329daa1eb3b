package xlsx

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"

	fastutf8 "github.com/segmentio/asm/utf8"
	"github.com/zeebo/xxh3"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// A cellKind is how a cell's value is stored.
type cellKind uint8

const (
	sharedCell cellKind = iota
	// textCell is an inline string, a formula's text or an error such as #N/A.
	textCell
	numberCell
	boolCell
	// isoCell is a date or time in ISO 8601, as strict workbooks have them.
	isoCell
	// noResultCell is a formula that was never worked out.
	noResultCell
)

// A cell is one that has a value.
type cell struct {
	// The value is at text[start:end] of its block. For a sharedCell, start is the string's number.
	start, end int32
	column     uint16
	format     numberFormat
	kind       cellKind
	isFormula  bool
}

func (c cell) isText() bool { return c.kind <= textCell }

// A row has the cells of its block from first up to end.
type row struct {
	// number is 0 until numberRows, unless the sheet gives it.
	number     int32
	first, end int32
}

// A block is the rows in one chunk of a sheet's XML.
type block struct {
	text    []byte
	strings *sharedStrings
	rows    []row
	cells   []cell
	// It stands for the rows from top to bottom, with those that the sheet leaves out.
	top, bottom int32
	// err is a fault in the last of rows, in errColumn if that is not -1.
	err       error
	errColumn int32
}

func (b *block) cellsOf(r row) []cell { return b.cells[r.first:r.end] }

// stored returns a cell's value as the sheet has it.
func (b *block) stored(c cell) []byte {
	if c.kind == sharedCell {
		return b.strings.at(c.start)
	}
	return b.text[c.start:c.end]
}

// A rowParser makes a block. The usual cell is matched as a whole, a word at a time,
// and any other goes through the scanner. Escapes are undone in place.
type rowParser struct {
	scanner
	*block
	styles *styles
	// column is that of the last cell of the row, or -1.
	column int32
	// rowDigits is how a reference to the row ends, with its quote, under rowMask.
	rowDigits, rowMask uint64
}

// parseRows takes over text, which is whole rows and has mem.Slack.
func parseRows(a *mem.Arena, text []byte, strings *sharedStrings, styles *styles) *block {
	const leastRow, leastCell = len("<row/>"), len("<c><f/></c>")
	clear(text[len(text) : len(text)+mem.Slack]) // No match runs past the end.
	b := &block{text: text, strings: strings, rows: mem.Make[row](a, len(text)/leastRow+1)[:0], cells: mem.Make[cell](a, len(text)/leastCell+1)[:0]}
	p := &rowParser{scanner: scanner{text: text}, block: b, styles: styles, column: -1}
	isValid := fastutf8.Valid(text)
	for p.usualRowTag() || p.anyRowTag() {
		p.parseCells()
		for i := b.rows[len(b.rows)-1].first; !isValid && int(i) < len(b.cells) && p.scanner.err == nil; i++ {
			if !fastutf8.Valid(b.stored(b.cells[i])) {
				p.column = int32(b.cells[i].column)
				p.fail(errNotUTF8)
			}
		}
	}
	b.err, b.errColumn = p.scanner.err, p.column
	return b
}

func (p *rowParser) startRow() {
	p.rows = append(p.rows, row{first: int32(len(p.cells)), end: int32(len(p.cells))})
	p.column, p.rowDigits, p.rowMask = -1, 1, 0
}

// usualRowTag takes the start tag of a row that has cells, if its number comes first.
func (p *rowParser) usualRowTag() bool {
	const start = `<row r="`
	rest := p.block.text[p.at:]
	if p.scanner.err != nil || !hasPrefix(rest, start) {
		return false
	}
	number, end := parseDigits(mem.RawOf(rest), len(start))
	tag := rest[:bytes.IndexByte(rest, '>')+1]
	if number < 1 || number > maxRows || len(tag) < end+len(`">`) || tag[end] != '"' || tag[len(tag)-2] != '"' ||
		len(tag) > end+len(`">`) && (bytes.Count(tag, []byte{'"'})%2 != 0 || bytes.IndexByte(tag, '\'') >= 0) {
		return false
	}
	p.startRow()
	p.setNumber(int32(number))
	p.at, p.open = p.at+len(tag), append(p.open, xxh3.HashString("row"))
	return true
}

func (p *rowParser) anyRowTag() bool {
	if !p.child(0) {
		return false
	}
	p.startRow()
	if string(p.name) != "row" {
		p.fail(fmt.Errorf("it has the element %s among its rows", fault.Quote(p.name)))
	}
	for name, value := range p.attributes {
		if name == "r" {
			number, column, ok := parseReference(value)
			if !ok || column >= 0 {
				p.fail(fmt.Errorf("%s is not a row from 1 to %d", fault.Quote(value), maxRows))
			}
			p.setNumber(number)
			break
		}
	}
	return true
}

func (p *rowParser) parseCells() {
	for {
		if !p.isEmpty && len(p.open) == 1 {
			p.usualCells()
		}
		if !p.child(1) {
			break
		}
		if string(p.name) == "c" {
			p.anyCell()
		}
	}
	p.rows[len(p.rows)-1].end = int32(len(p.cells))
	if p.scanner.err == nil {
		p.column = -1
	}
}

func (p *rowParser) setNumber(number int32) {
	if p.scanner.err != nil {
		return
	}
	var digits [8]byte
	size := len(append(strconv.AppendInt(digits[:0], int64(number), 10), '"'))
	p.rows[len(p.rows)-1].number, p.rowDigits, p.rowMask = number, binary.LittleEndian.Uint64(digits[:]), 1<<(8*size)-1
}

// usualCells takes cells while they have the form <c r="B7" s="1" t="s"><v>3</v></c>, with
// or without s and t, or are empty or plain inline strings. It leaves all errors to anyCell.
func (p *rowParser) usualCells() {
	text := p.block.text
	padded, raw := text[:len(text)+mem.Slack], mem.RawOf(text)
	digitsSize := bits.Len64(p.rowMask) / 8
	for at := p.at; hasPrefix(padded[at:], `<c r="`); p.at = at {
		at += len(`<c r="`)
		column := int32(0)
		for ; raw.Byte(at)-'A' < 26 && column <= maxColumns; at++ {
			column = column*26 + int32(raw.Byte(at)-'A') + 1
		}
		column--
		if column <= p.column || column >= maxColumns || raw.Word(at)&p.rowMask != p.rowDigits {
			return
		}
		at += digitsSize
		c, style := cell{column: uint16(column), kind: numberCell}, 0
		if hasPrefix(padded[at:], ` s="`) {
			style, at = parseDigits(raw, at+len(` s="`))
			if raw.Byte(at) != '"' {
				return
			}
			at++
		}
		switch rest := padded[at:]; {
		case rest[0] != ' ':
		case hasPrefix(rest, ` t="s"`):
			c.kind, at = sharedCell, at+len(` t="s"`)
		case hasPrefix(rest, ` t="n"`):
			at += len(` t="n"`)
		case hasPrefix(rest, ` t="b"`):
			c.kind, at = boolCell, at+len(` t="b"`)
		case hasPrefix(rest, ` t="inlineStr"><is>`):
			from := afterTextTag(padded, at+len(` t="inlineStr"><is>`))
			if from == 0 {
				return
			}
			at = plainEnd(text, from)
			if !hasPrefix(padded[at:], "</t></is></c>") {
				return
			}
			c.kind, c.start, c.end = textCell, int32(from), int32(at)
			p.cells, p.column, at = append(p.cells, c), column, at+len("</t></is></c>")
			continue
		}
		if hasPrefix(padded[at:], "/>") {
			p.column, at = column, at+len("/>")
			continue
		}
		if !hasPrefix(padded[at:], "><v>") {
			return
		}
		from := at + len("><v>")
		if c.kind == sharedCell {
			var number int
			number, at = parseDigits(raw, from)
			if number >= p.strings.count() {
				return
			}
			c.start = int32(number)
		} else {
			at = plainEnd(text, from)
			c.start, c.end, c.format = int32(from), int32(at), p.styles.formatOf(style)
		}
		if raw.Byte(from) <= ' ' || at == from || !hasPrefix(padded[at:], "</v></c>") {
			return
		}
		p.cells, p.column, at = append(p.cells, c), column, at+len("</v></c>")
	}
}

// parseDigits reads up to nine digits.
func parseDigits(text mem.Raw, at int) (n, end int) {
	for end = at; text.Byte(end)-'0' < 10 && end < at+9; end++ {
		n = n*10 + int(text.Byte(end)-'0')
	}
	return n, end
}

// afterTextTag returns where the text begins if a t element starts at position at, and otherwise 0.
func afterTextTag(text []byte, at int) int {
	const plain, spaced = "<t>", `<t xml:space="preserve">`
	switch {
	case hasPrefix(text[at:], plain):
		return at + len(plain)
	case hasPrefix(text[at:], spaced):
		return at + len(spaced)
	}
	return 0
}

// plainEnd returns how far the text from position at needs no unescaping and has no tag.
// Near the end of text it may stop short.
func plainEnd(text []byte, at int) int {
	for ; at+8 < len(text); at += 8 {
		w := binary.LittleEndian.Uint64(text[at:])
		mayEscape := scan.Equal(w, '_') & scan.Equal(binary.LittleEndian.Uint64(text[at+1:]), 'x')
		if found := scan.Equal(w, '<') | scan.Equal(w, '&') | scan.Equal(w, '\r') | mayEscape; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

// anyCell reads the cell whose start tag the scanner is at.
func (p *rowParser) anyCell() {
	c := p.cellAttributes()
	// The value is gathered where the cell's content begins.
	start := p.at
	value, hasValue, isInline := p.block.text[start:start], false, false
	for name := range p.children {
		switch {
		case name == "f":
			c.isFormula = true
		case name == "is":
			value, hasValue, isInline = p.appendRichText(value[:0]), true, true
		case name == "v" && !isInline:
			value, hasValue = p.appendText(value[:0]), true
		}
	}
	if isInline {
		c.kind = textCell
	} else if c.kind != textCell {
		value = append(value[:0], bytes.TrimSpace(value)...)
		hasValue = len(value) > 0
	}
	c.start, c.end = int32(start), int32(start+len(value))
	switch {
	case p.scanner.err != nil, !hasValue && !c.isFormula:
		return
	case !hasValue:
		c.kind = noResultCell
	case c.kind == sharedCell:
		number, err := strconv.ParseUint(mem.String(value), 10, 31)
		if err != nil || int(number) >= p.strings.count() {
			p.fail(fmt.Errorf("it refers to the shared string %s, and there are %d", fault.Quote(value), p.strings.count()))
			return
		}
		c.start = int32(number)
	}
	p.cells = append(p.cells, c)
}

var errCellOrder = errors.New("its cells are out of order")

func (p *rowParser) cellAttributes() cell {
	c, column, style := cell{kind: numberCell}, p.column+1, uint64(0)
	var problem error
	for name, value := range p.attributes {
		if bytes.IndexByte(value, '&') >= 0 {
			value = p.appendUnescaped(nil, value, true)
		}
		switch name {
		case "r":
			number, given, ok := parseReference(value)
			switch known := p.rows[len(p.rows)-1].number; {
			case !ok || given < 0 || number == 0:
				problem = fmt.Errorf("%s is not a cell within %s", fault.Quote(value), wholeSheet)
				continue
			case known == 0:
				p.setNumber(number)
			case known != number:
				problem = fmt.Errorf("the cell %s is in another row", value)
			}
			column = given
		case "s":
			style, _ = strconv.ParseUint(mem.String(value), 10, 31) // Excel too gives the default for a style that it lacks.
		case "t":
			var known bool
			c.kind, known = kindOfType(value)
			if !known {
				problem = fmt.Errorf("it has the unknown type %s", fault.Quote(value))
			}
		}
	}
	if column <= p.column {
		problem = errCellOrder
	} else if column >= maxColumns {
		column, problem = -1, limitError{fmt.Errorf("it has more cells than the limit of %d", maxColumns)}
	}
	if problem != nil {
		p.fail(problem)
	}
	p.column, c.column, c.format = column, uint16(column), p.styles.formatOf(int(style))
	return c
}

func kindOfType(t []byte) (kind cellKind, known bool) {
	switch string(t) {
	case "s":
		return sharedCell, true
	case "inlineStr", "str", "e":
		return textCell, true
	case "b":
		return boolCell, true
	case "d":
		return isoCell, true
	}
	return numberCell, string(t) == "n" || len(t) == 0
}
