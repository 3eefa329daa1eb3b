package xlsx

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// ReadOptions say how a workbook is read.
type ReadOptions struct {
	// Sheet is a sheet's name, or its position from 1; by default, the first with data.
	Sheet string
	// Range is the cells to read, such as B4:H90; by default, all. Either end may
	// leave out its row or its column, as in B4:H, B:H or 4:90.
	Range string
}

// The size of a sheet, in Excel since 2007.
const maxRows, maxColumns = 1 << 20, 1 << 14

// An area is a rectangle of cells, its edges included. Rows count from 1 and columns from 0.
type area struct{ top, bottom, left, right int32 }

var wholeSheet = area{1, maxRows, 0, maxColumns - 1}

func (a area) width() int { return int(max(a.right-a.left+1, 0)) }

func (a area) size() int64 { return int64(a.width()) * int64(max(a.bottom-a.top+1, 0)) }

func (a area) within(other area) area {
	return area{max(a.top, other.top), min(a.bottom, other.bottom), max(a.left, other.left), min(a.right, other.right)}
}

func (a area) String() string { return cellName(a.top, a.left) + ":" + cellName(a.bottom, a.right) }

func (o ReadOptions) area() (area, error) {
	if o.Range == "" {
		return wholeSheet, nil
	}
	a, ok := parseArea(strings.ToUpper(strings.NewReplacer("$", "", " ", "").Replace(o.Range)))
	if !ok {
		return a, fault.Usagef("--range takes two corners within %s, as in B4:H90, B4:H or B:H, and not %s; name the sheet with --sheet", wholeSheet, fault.Quote(o.Range))
	}
	return a, nil
}

func parseArea(text string) (area, bool) {
	from, to, hasEnd := strings.Cut(text, ":")
	top, left, fromOK := parseReference(from)
	bottom, right, toOK := parseReference(to)
	if right < 0 {
		right = wholeSheet.right
	}
	top, left, bottom = max(top, 1), max(left, 0), cmp.Or(bottom, maxRows)
	return area{min(top, bottom), max(top, bottom), min(left, right), max(left, right)}, hasEnd && fromOK && toOK
}

// parseReference reads the like of B4. A row that is left out is 0, and a column -1.
func parseReference[T string | []byte](text T) (row, column int32, ok bool) {
	at := 0
	for ; at < len(text) && text[at]-'A' < 26 && column <= maxColumns; at++ {
		column = column*26 + int32(text[at]-'A') + 1
	}
	letters := at
	for ; at < len(text) && text[at]-'0' < 10 && row <= maxRows; at++ {
		row = row*10 + int32(text[at]-'0')
	}
	return row, column - 1, at > 0 && at == len(text) && column <= maxColumns && row <= maxRows && (row > 0 || at == letters)
}

func columnName(column int32) string {
	letter := string('A' + column%26)
	if column < 26 {
		return letter
	}
	return columnName(column/26-1) + letter
}

func cellName(row, column int32) string { return columnName(column) + strconv.Itoa(int(row)) }
