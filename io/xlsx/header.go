package xlsx

import (
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
)

// A heading is the header of a table. If it has no rows, it lies just above top.
type heading struct {
	csv.Heading
	rows        []keptRow
	top, bottom int32
}

// findHeading shows package csv the head of a sheet, which is not empty.
func (v *survey) findHeading(options csv.ReadOptions, top int32) heading {
	used := area{left: maxColumns, right: -1}
	for _, r := range v.head {
		used.left, used.right = min(used.left, int32(r.values[0].column)), max(used.right, int32(r.values[len(r.values)-1].column))
	}
	var kept []keptRow
	for i, r := range v.head {
		if i > 0 && r.number > v.head[i-1].number+1 {
			kept = append(kept, keptRow{number: v.head[i-1].number + 1})
		}
		kept = append(kept, r)
	}
	rows := make([]csv.SheetRow, len(kept))
	for i, r := range kept {
		rows[i] = csv.SheetRow{Number: int64(r.number), Cells: v.texts(r, used), TextOverValues: isTextOverValues(r, kept[i+1:])}
		for _, m := range v.mergesFrom(r.number) {
			rows[i].MergedTo = max(rows[i].MergedTo, int64(m.bottom))
		}
	}
	h := heading{Heading: options.FindHeading(rows, int64(top))}
	h.rows, h.top = kept[h.First:][:h.Rows], kept[h.First].number
	h.bottom = h.top - 1
	if h.Rows > 0 {
		h.bottom = h.rows[h.Rows-1].number
	}
	return h
}

// isTextOverValues reports whether r is all text, and some of it is over a cell that is not. A first
// row such as 1, 2, 3 is then a header, however much it looks like data.
func isTextOverValues(r keptRow, below []keptRow) bool {
	if len(below) == 0 || slices.ContainsFunc(r.values, func(c value) bool { return !c.isText() }) {
		return false
	}
	next := below[0].values
	return slices.ContainsFunc(r.values, func(c value) bool {
		at, found := slices.BinarySearchFunc(next, c.column, func(n value, column uint16) int { return int(n.column) - int(column) })
		return found && !next[at].isText() && !csv.IsMissing(string(c.stored))
	})
}

// mergesFrom returns the merged ranges that begin in a row.
func (v *survey) mergesFrom(number int32) []area {
	position := func(top int32) int {
		at, _ := slices.BinarySearchFunc(v.merges, top, func(m area, top int32) int { return int(m.top - top) })
		return at
	}
	return v.merges[position(number):position(number+1)]
}

// readNames returns a name for each column from A on. A merged range gives its name to
// each column below it, and gives it only once to a column in which it spans several rows.
func (s *Source) readNames(v *survey, h heading) ([]string, error) {
	columns, merged := area{right: int32(len(v.columns)) - 1}, false
	for _, r := range h.rows {
		for _, c := range r.values {
			if err := s.checkResult(c.cell); err != nil {
				return nil, s.cellError(r.number, c.cell, err)
			}
		}
		for _, m := range v.mergesFrom(r.number) {
			merged = merged || m.width() > 1
		}
	}
	var header [][]string
	for _, r := range h.rows {
		texts, size := v.texts(r, columns), 0
		for _, m := range v.mergesFrom(r.number) {
			for column := m.left + 1; column <= min(m.right, columns.right); column++ {
				texts[column], size = texts[m.left], size+len(texts[m.left])+1
			}
			if size > s.rowLimit {
				return nil, s.rowTooLong(r.number)
			}
		}
		header = append(header, texts)
	}
	return csv.JoinNames(header, merged), nil
}
