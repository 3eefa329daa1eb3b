package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A layout is what the start of a file looks like under one delimiter.
type layout struct {
	syntax
	headed bool
	rows   []row
	// header is the position among rows of the header, or of the first row.
	header int
	// agreement is the share of the rows from there on that have its width.
	agreement float64
	// rival is another delimiter that does as well.
	rival byte
	// openQuote is the position of a quote that is open at the end, or -1.
	openQuote int
}

type row struct {
	start, end int
	// cells are trimmed; those from position filled on are empty.
	cells     []string
	filled    int
	strayText bool
	// spaced is set if a space follows a delimiter, as in a sentence.
	spaced bool
}

func newLayout(x syntax, text []byte, o ReadOptions) *layout {
	headed := !o.lacksHeader()
	l := &layout{syntax: x, headed: headed, openQuote: -1}
	text = mem.Clone(nil, text) // Removing quotes changes it.
	s := x.find(nil, text)
	if s.walk(carry{}).inQuotes == 1 {
		l.openQuote = s.opened
	}
	t := x.tokensOf(nil, text[:s.lastEnd()+1], s)
	for r := range t.all {
		if o.Comment != 0 && text[r.start] == o.Comment {
			continue
		}
		// A run of blank rows counts as one.
		if next := t.rowOf(r); len(l.rows) == 0 || next.filled > 0 || l.rows[len(l.rows)-1].filled > 0 {
			l.rows = append(l.rows, next)
		}
		if len(l.rows) == sniffRecords {
			break
		}
	}
	l.header = slices.IndexFunc(l.rows, row.isFilled)
	if l.header < 0 {
		l.header = len(l.rows)
		if !headed {
			l.header = 0
		}
		return l
	}
	if headed && o.Skip == nil {
		l.skipTitles()
	}
	if !o.NoComments {
		l.dropComments(o.Skip == nil)
	}
	agreeing, all := 0, 0
	for _, r := range l.rows[l.header:] {
		all += oneIf(r.filled > 0)
		agreeing += oneIf(r.filled > 0 && len(r.cells) == l.width() && !r.strayText)
	}
	l.agreement = float64(agreeing) / float64(all)
	return l
}

// set is called for cells in order.
func (r *row) set(i int, cell string) {
	r.cells[i] = strings.TrimSpace(cell)
	if r.cells[i] != "" {
		r.filled = i + 1
	}
}

func (r row) isFilled() bool { return r.filled > 0 }

func (t *tokens) rowOf(r record) row {
	made := row{start: int(r.start), end: int(r.end()), strayText: r.strayText, cells: make([]string, len(r.ends))}
	made.spaced = bytes.Contains(t.text[r.start:r.end()], []byte{t.delimiter, ' '})
	start := r.start
	for i, end := range r.ends {
		if start < end {
			from, to := t.unquote(start, end)
			made.set(i, mem.String(t.text[from:to]))
		}
		start = end + 1
	}
	return made
}

func (l *layout) hasHeader() bool { return l.header < len(l.rows) }

func (l *layout) width() int {
	if !l.hasHeader() {
		return 0
	}
	return len(l.rows[l.header].cells)
}

func (l *layout) hasTitles() bool {
	return slices.ContainsFunc(l.rows[:l.header], row.isFilled)
}

// isPlausible reports whether the layout is better than one column. A header
// that holds the delimiter makes it so; otherwise the rows must bear it out.
func (l *layout) isPlausible() bool {
	switch {
	case l.width() < 2 || l.rows[l.header].strayText:
		return false
	case l.headed && !l.hasTitles():
		return true
	}
	return l.agreement >= 0.9 || l.delimiter == ','
}

// isNumeric reports whether a cell looks like a number in any spelling.
func isNumeric(cell string) bool {
	digits := strings.TrimLeft(cell, "+-")
	return strings.ContainsAny(digits, "0123456789") && strings.Trim(digits, "0123456789.,") == ""
}

func (l *layout) shareOfNumbers() float64 {
	numbers, all := 0, 1
	for _, r := range l.rows[l.header:] {
		for _, cell := range r.cells {
			numbers, all = numbers+oneIf(isNumeric(cell)), all+1
		}
	}
	return float64(numbers) / float64(all)
}
