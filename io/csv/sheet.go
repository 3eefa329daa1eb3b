package csv

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A spreadsheet has its titles, header and totals found by the rules of CSV. This
// file applies them to rows that come already cut into cells.

// HeadRows is the number of first rows on which a header is judged.
const HeadRows = sniffRecords

// A SheetRow is one of the first rows of a sheet. They all have the same width,
// the first is not blank, and a run of blank rows counts as one.
type SheetRow struct {
	Number int64
	// Cells have the value of a merged range only in its first.
	Cells []string
	// MergedTo is the last row of the merged ranges that begin in this one, or 0.
	MergedTo int64
	// TextOverValues is set if the row holds only text, and some of it is over a
	// column that is stored as numbers or dates.
	TextOverValues bool
}

// A Heading is how the table in a sheet begins.
type Heading struct {
	// First is the position of its first row among those given. The header has Rows
	// rows from there, or none.
	First, Rows int
	// GuessedNoHeader is as for a Source.
	GuessedNoHeader bool
	// CanRepeat is set if a row like the header would clearly be one.
	CanRepeat bool
	Notes     []string
}

// FindHeading passes over titles and finds the header. Top is the number of the
// row from which Skip counts; the rows that it skips are not among those given.
func (o ReadOptions) FindHeading(rows []SheetRow, top int64) Heading {
	l, inRows := &layout{headed: !o.lacksHeader()}, numbering{"row", top}
	if !l.headed {
		return Heading{}
	}
	for _, r := range rows {
		l.rows = append(l.rows, rowOfCells(r.Cells))
	}
	if o.Skip == nil {
		aligned := layout{rows: alignTitles(l.rows)}
		aligned.skipTitles()
		l.header = aligned.header
	}
	judged := l.placeHeader(o)
	if rows[l.header].TextOverValues {
		judged = isHeader
	}
	h, first := Heading{First: l.header, GuessedNoHeader: judged == isData}, rows[l.header].Number
	if l.hasTitles() {
		h.Notes = append(h.Notes, inRows.titlesNote(first))
	}
	if judged != isData && o.HeaderRows == 0 {
		if n := l.mergedHeaderRows(rows[l.header:]); n > 1 {
			o.HeaderRows, judged = n, isHeader
			h.Notes = append(h.Notes, fmt.Sprintf("took %d rows from row %d as the header, as merged cells show; --header-rows %[1]d says so, and --header-rows 1 makes the others data", n, first))
		}
	}
	if judged != isData {
		h.Rows = min(max(o.HeaderRows, 1), len(rows)-l.header)
		h.CanRepeat = judged == isHeader && l.canRepeat(l.rows[l.header:][:h.Rows])
	}
	h.Notes = append(h.Notes, inRows.headerNotes(l, o, judged, first, first+1)...)
	return h
}

// alignTitles moves to the first column the lone cells that stand above a blank row at
// the top, since a sheet's title may be centred over its table.
func alignTitles(rows []row) []row {
	aligned, lone := slices.Clone(rows), 0
	for ; lone < len(rows) && all(rows[lone].cells[:max(rows[lone].filled-1, 0)], func(cell string) bool { return cell == "" }); lone++ {
		if rows[lone].filled > 0 {
			continue
		}
		for i, r := range rows[:lone] {
			if aligned[i].filled > 1 {
				aligned[i] = rowOfCells(slices.Concat(r.cells[r.filled-1:], r.cells[:r.filled-1]))
			}
		}
	}
	return aligned
}

func rowOfCells(cells []string) row {
	r := row{cells: make([]string, len(cells))}
	for i, cell := range cells {
		r.set(i, cell)
	}
	return r
}

// mergedHeaderRows returns how many rows the merged cells of a header show it to have.
func (l *layout) mergedHeaderRows(rows []SheetRow) int {
	const most = 4
	if rows[0].MergedTo == 0 {
		return 1
	}
	n := 1
	for n < len(rows) && rows[n].Number <= rows[0].MergedTo {
		n++
	}
	if n > most || slices.ContainsFunc(l.rows[l.header+1:][:n-1], func(r row) bool { return slices.ContainsFunc(r.cells, isDatum) }) {
		return 1 // It is a label beside rows of data.
	}
	return max(n, l.headerRows())
}

// JoinNames makes names of the rows of a header. Unless merged ranges have said how
// far each name reaches, one in an upper row stands over the blanks to its right.
func JoinNames(header [][]string, merged bool) []string {
	rows := make([]row, len(header))
	for i, cells := range header {
		rows[i] = rowOfCells(cells)
	}
	return joinNames(rows, !merged)
}

// KeepsEmptyRows reports whether rows with no value are read as nulls: those that
// data follows, and those at the end.
func (o ReadOptions) KeepsEmptyRows() (inner, last bool) {
	return o.emptyRows() != skipAll, o.emptyRows() == keepAll
}

// IsNumeral reports whether text looks like a number in any spelling.
func IsNumeral(text string) bool {
	return kindOf(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\'' || r == '’' { // These may mark thousands.
			return -1
		}
		return r
	}, text)) == number
}

// IsMissing reports whether text is blank, a null word, or a mark such as a dash that stands for nothing.
func IsMissing(text string) bool { return !isWord(text) && !isValue(text) }
