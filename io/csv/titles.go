package csv

import (
	"slices"
	"strings"
	"unicode"
)

// skipTitles moves the header down past lines that are clearly not one.
func (l *layout) skipTitles() {
	for at := l.header + 1; at < len(l.rows); at++ {
		header := l.rows[at]
		underComments := !slices.ContainsFunc(l.rows[l.header:at], func(r row) bool { return r.filled > 0 && !isComment(r) })
		if header.filled < 2 || isComment(header) || !header.isWords() && (!underComments || l.rows[l.header].filled > 1) {
			continue
		}
		below := l.rows[at+1:]
		if next := slices.IndexFunc(below, row.isFilled); next >= 0 && len(below[next].cells) > len(header.cells) {
			continue
		}
		if l.areTitles(l.rows[l.header:at], header, below) {
			l.header = at
			return
		}
	}
}

// dropComments leaves the comments among the rows out of the layout. With
// aboveToo, it passes over those above the table that skipTitles has left.
func (l *layout) dropComments(aboveToo bool) {
	isNoRow := func(r row) bool { return r.filled == 0 || isComment(r) }
	if at := slices.IndexFunc(l.rows, func(r row) bool { return !isNoRow(r) }); aboveToo && at > l.header {
		// In one column, "# of items" is the name unless another follows.
		isName := len(l.rows[at].cells) == 1 && kindOf(l.rows[at].cells[0]) == word && at+1 < len(l.rows) && isValue(l.rows[at+1].cells[0])
		if isName || !l.headed && len(l.rows[at].cells) != l.width() {
			l.header = at
		}
	}
	below := slices.DeleteFunc(l.rows[l.header+1:], func(r row) bool {
		return isComment(r) && l.hasTitles() || strings.HasPrefix(r.cells[0], "#") && len(r.cells) != l.width()
	})
	l.rows = l.rows[:l.header+1+len(below)]
}

// areTitles reports whether the lines above header are clearly no part of the
// table. In doubt they are part of it: an error is better than a lost row.
func (l *layout) areTitles(titles []row, header row, below []row) bool {
	first, gap := titles[0], titles[len(titles)-1].filled == 0
	overNumbers := slices.ContainsFunc(below, func(r row) bool { return slices.ContainsFunc(r.cells, isNumeric) })
	single, fuller := 0, 0
	for _, r := range below {
		single, fuller = single+oneIf(r.filled == 1), fuller+oneIf(r.filled > 1)
	}
	for _, title := range titles {
		var isTitle bool
		switch otherWidth := len(title.cells) != len(header.cells); {
		case title.filled == 0, title.filled == 1 && (gap || isComment(title)):
			isTitle = true
		case title.filled == 1:
			// Several such lines may be a column, and one above a;b may name a column of lists.
			mayBeLists := otherWidth && (l.delimiter == ';' || l.delimiter == '|')
			isProse := len(below) > 0 && strings.Contains(first.cells[0], " ")
			isTitle = (len(titles) == 1 || fuller > single) &&
				(!mayBeLists || overNumbers || isProse || len(titles) > 1 && fuller >= len(titles))
		case isComment(title):
			isTitle = otherWidth || overNumbers || 2*title.filled <= header.filled
		default:
			isTitle = gap && 2*title.filled < header.filled || otherWidth && overNumbers && len(below[0].cells) == len(header.cells) &&
				len(titles) <= 4 && !slices.ContainsFunc(header.cells, isNumeric) && (gap || !first.couldName(header))
		}
		if !isTitle {
			return false
		}
	}
	return true
}

// couldName reports whether r could be the header of a row that is short, or
// has one delimiter too many.
func (r row) couldName(other row) bool {
	hasNoLetter := func(cell string) bool { return cell != "" && !strings.ContainsFunc(cell, unicode.IsLetter) }
	return r.filled+1 >= other.filled && (!r.spaced || other.spaced) && !isComment(r) && !slices.ContainsFunc(r.cells, hasNoLetter)
}

// isComment tells "# made today" from a column named "#" or "#id".
func isComment(r row) bool {
	return r.filled == 1 && r.cells[0] == "#" || strings.HasPrefix(r.cells[0], "# ") || strings.HasPrefix(r.cells[0], "##")
}

// isWords reports whether a row could be a header, which may name years.
func (r row) isWords() bool {
	first := r.cells[slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })]
	return (strings.ContainsFunc(first, unicode.IsLetter) || r.cells[0] == "" && isYear(first)) &&
		!slices.ContainsFunc(r.cells, func(cell string) bool { return isNumeric(cell) && !isYear(cell) })
}
