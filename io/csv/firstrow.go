package csv

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
)

// A kind is what a cell looks like. It is rougher than a type: it only has to
// tell names from values.
type kind uint8

const (
	missing kind = iota
	word
	number
	// figure is digits in some other pattern, such as a date, a time or a range.
	figure
	boolean
)

const dateWords = " t z am pm utc jan feb mar apr may jun jul aug sep oct nov dec " +
	"january february march april june july august september october november december "

func kindOf(cell string) kind {
	var comparer cells.Comparer
	isNumber, isMissing := comparer.IsNumber([]byte(cell))
	hasDigit := strings.ContainsAny(cell, "0123456789")
	isDotted := strings.Count(cell, ".") > 1 && len(cell)-strings.LastIndexByte(cell, '.') != len(".000")
	switch {
	case isMissing, isNumber && !hasDigit:
		return missing
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return boolean
	case !hasDigit:
		return word
	case isNumber, isNumeric(strings.Trim(cell, "$€£¥%()− ")) && !isDotted:
		return number
	}
	for letters := range strings.FieldsFuncSeq(cell, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(cell) < len("1 May") || !strings.Contains(dateWords, " "+strings.ToLower(letters)+" ") {
			return word
		}
	}
	return figure
}

// isWord leaves out the marks that people put in empty cells.
func isWord(cell string) bool { return kindOf(cell) == word && strings.Trim(cell, "-–.?") != "" }

func isValue(cell string) bool { return kindOf(cell) > word }

func isYear(cell string) bool {
	return len(cell) == 4 && cell >= "1800" && cell <= "2199" && strings.Trim(cell, "0123456789") == ""
}

// isDatum reports whether a cell is a value that seldom names a column.
func isDatum(cell string) bool { return kindOf(cell) == number && !isYear(cell) }

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// body returns the rows after position at that have its width, and do not repeat it.
func (l *layout) body(at int) []row {
	return slices.DeleteFunc(slices.Clone(l.rows[at+1:]), func(r row) bool {
		return r.filled == 0 || len(r.cells) < l.width() || r.filled > l.width() || slices.Equal(r.cells, l.rows[at].cells)
	})
}

// columnOf returns the cells of column i that are not missing.
func columnOf(rows []row, i int) (column []string) {
	for _, r := range rows {
		if kindOf(r.cells[i]) != missing {
			column = append(column, r.cells[i])
		}
	}
	return column
}

// A verdict is what the first row of a table is.
type verdict uint8

const (
	isHeader verdict = iota
	isUnclear
	isData
)

// placeHeader settles which row is the first of the table, and says what it is.
func (l *layout) placeHeader(o ReadOptions) verdict {
	if o.HeaderRows > 1 {
		// Upper rows of the header may have been taken for titles.
		for l.header > 0 && l.rows[l.header-1].filled > 0 &&
			slices.ContainsFunc(l.rows[min(l.header+o.HeaderRows, len(l.rows))-1].cells, isDatum) {
			l.header--
		}
		return isHeader
	}
	judged := l.judgeFirstRow()
	if judged == isData && l.header > 0 && l.width() > 1 {
		if above := l.rows[l.header-1]; above.filled == 0 && len(above.cells) == l.width() {
			l.header-- // A header of blank names.
			return isHeader
		}
	}
	if o.hasHeader() {
		return isHeader
	}
	return judged
}

// judgeFirstRow compares each cell of the first row with the column below it.
func (l *layout) judgeFirstRow() verdict {
	first, body := l.rows[l.header].cells, l.body(l.header)
	var values []int
	for i, cell := range first {
		if isValue(cell) {
			values = append(values, i)
		}
	}
	differs := func(i int) bool {
		k, column := kindOf(first[i]), columnOf(body, i)
		return k != missing && len(column) > 0 && !slices.ContainsFunc(column, func(cell string) bool { return kindOf(cell) == k })
	}
	anyDiffers := slices.ContainsFunc(columns.Others(len(first)), differs)
	switch {
	case len(values) == 0 && !anyDiffers && wordsRecur(first, body):
		return isUnclear
	case len(values) == 0:
		return isHeader
	case len(values) > 1 && len(body) > 0 && all(values, func(i int) bool { return kindOf(body[0].cells[i]) == word }):
		return isHeader // Columns are numbered above their names.
	case all(values, func(i int) bool { return isYear(first[i]) }):
		alike := func(test func(string) bool) bool {
			return len(body) > 0 && all(values, func(i int) bool { return slices.ContainsFunc(columnOf(body, i), test) })
		}
		switch {
		case anyDiffers, len(values) > 1 && !alike(isYear), !alike(func(cell string) bool { return len(cell) == 4 }):
			return isHeader
		case !alike(isYear):
			return isUnclear
		}
	case anyDiffers && values[0] == 0 && !differs(0):
		return isUnclear // A header seldom starts with a value.
	case anyDiffers, len(body) == 0 && len(values) > 1 && all(values, func(i int) bool { return kindOf(first[i]) == figure }):
		return isHeader
	}
	if first[0] == "" || isSeries(first, values, body) {
		return isUnclear
	}
	return isData
}

// wordsRecur reports whether a row of words is like the rows below: it has a cell
// that comes again in its column, or a code of the pattern that they all have.
func wordsRecur(first []string, body []row) bool {
	pattern := func(cell string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return '0'
			}
			return r
		}, cell)
	}
	for i, cell := range first {
		code := pattern(cell)
		recurs := len(first) > 1 && len(cell) > 1 && slices.ContainsFunc(body, func(r row) bool { return r.cells[i] == cell })
		if recurs || len(body) > 0 && strings.Contains(code, "0") && all(body, func(r row) bool { return pattern(r.cells[i]) == code }) {
			return true
		}
	}
	return false
}

// isSeries reports whether the values of a row could label the columns of a wide
// table: they end the row, rise, and are evenly spaced or unlike the cells below.
func isSeries(first []string, values []int, body []row) bool {
	if len(values) < 2 || values[0] != len(first)-len(values) {
		return false
	}
	var steps []float64
	unlike, last := len(body) > 0, 0.0
	for n, i := range values {
		x, err := strconv.ParseFloat(first[i], 64)
		if err != nil || n > 0 && x <= last {
			return false
		}
		if n > 0 {
			steps = append(steps, x-last)
		}
		last = x
		unlike = unlike && !slices.ContainsFunc(body, func(r row) bool { return len(r.cells[i]) == len(first[i]) })
	}
	even := (len(steps) > 1 || steps[0] == 1) && all(steps, func(step float64) bool { return math.Abs(step-steps[0]) < 1e-9 })
	if values[0] == 0 {
		// With no name before them they must be more: the 0,1,2 of pandas, or both signs.
		return even && (first[0] == "0" || isYear(first[0]) || unlike && len(body) > 2)
	}
	return even || unlike || len(values) > 4
}

// headerRows returns how many rows the header seems to have: those after the
// first have names or units, and no data, above columns of numbers.
func (l *layout) headerRows() int {
	first, rows := l.rows[l.header].cells, l.body(l.header)
	n := slices.IndexFunc(rows, func(r row) bool { return slices.ContainsFunc(r.cells, isDatum) })
	if n < 1 || n > 3 {
		return 1
	}
	// Merged cells leave blank or repeated names.
	merged := slices.Contains(first, "") || len(slices.Compact(slices.Clone(first))) < len(first)
	for at, r := range rows[:n] {
		labels := 0
		for i, cell := range r.cells[:len(first)] {
			k := kindOf(cell)
			if isWord(cell) || merged && k > word {
				column := columnOf(rows[n:], i)
				labels += oneIf(slices.ContainsFunc(column, isDatum) && !slices.ContainsFunc(column, isWord))
			}
		}
		if labels == 0 || labels == 1 && len(rows)-n == 1 && !merged && r.cells[0] != "" {
			return 1 + at
		}
	}
	return 1 + n
}

// canRepeat reports whether a line like the header would clearly be one. A name
// over one column of words may well be among them.
func (l *layout) canRepeat(header []row) bool {
	if l.width() == 1 {
		column := columnOf(l.body(l.header), 0)
		return kindOf(header[0].cells[0]) == word && len(column) > 0 && all(column, isValue)
	}
	return header[0].filled > 0 && (len(header) > 1 || !all(header[0].cells, isDatum))
}

// joinNames joins the rows of a header with underscores. With carry, a name in an upper
// row also stands over the blanks to its right, until a name begins in a row above.
func joinNames(rows []row, carry bool) []string {
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	names, carried := make([]string, width), make([]string, len(rows))
	for i := range names {
		carried[len(rows)-1] = ""
		if !carry {
			clear(carried)
		}
		named := false
		for level, r := range rows {
			if i < r.filled && r.cells[i] != "" {
				clear(carried[level:])
				carried[level], named = r.cells[i], true
			}
		}
		if named {
			names[i] = strings.Clone(strings.Join(slices.DeleteFunc(slices.Clone(carried), func(name string) bool { return name == "" }), "_"))
		}
	}
	return names
}
