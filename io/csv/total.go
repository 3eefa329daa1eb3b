package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

var totalLabels = []string{
	"total", "totals", "grand total", "grand totals", "subtotal", "sub total", "sub-total", "overall total", "sum",
	"summe", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt", "total général", "total general", "total geral",
	"totale", "totales", "totaal", "totalt", "summa", "suma", "razem", "итого", "всего", "合计", "总计", "合計", "総計", "합계",
}

// labelPadding may stand around a label. None of it comes after "=" in ASCII.
const labelPadding = " :*=-."

// longestTotal bounds the line of a total, which a chunk has to hold back.
const longestTotal = 64 << 10

// TotalLabel returns the position of the label if the cells look like a row of
// totals, and otherwise -1. Such a row has a number, and no word but its label.
func TotalLabel(cells []string) int {
	at := slices.IndexFunc(cells, isWord)
	if at < 0 || !isLabel(cells[at], slices.Contains(cells, "")) || slices.ContainsFunc(cells[at+1:], isWord) || !slices.ContainsFunc(cells, isValue) {
		return -1
	}
	return at
}

// isLabel reports whether a cell names a total. A longer label could be a name,
// such as Total Recall, so it counts only beside a blank key.
func isLabel(cell string, besideBlank bool) bool {
	label, _, _ := strings.Cut(strings.ToLower(cell), " (")
	label = strings.Trim(label, labelPadding)
	return slices.Contains(totalLabels, label) || besideBlank && (strings.HasPrefix(label, "total ") || strings.HasSuffix(label, " total"))
}

// seeksTotal reports whether the user has left open what the last row is.
func (s *Source) seeksTotal() bool { return s.options.Footer == nil && len(s.names) > 1 }

// totalIn returns the cells of a line, and the position of its label if it looks like a total.
func (s *Source) totalIn(line []byte) (cells []string, label int) {
	if len(line) > longestTotal {
		return nil, -1
	}
	t := s.tokenize(nil, append(append(mem.Make[byte](nil, len(line)+1)[:0], line...), '\n'))
	for r := range t.all {
		cells = t.rowOf(r).cells
	}
	cells = cells[:min(len(cells), len(s.names))]
	return cells, TotalLabel(cells)
}

// holdTotal moves the cut of a chunk back from end if the last row before it
// looks like a total, so that the last row of the file is always in the tail.
func (s *Source) holdTotal(tail []byte, body *stretch, end int) int {
	blank := "\r\n \t" + string(rune(s.delimiter))
	data := len(bytes.TrimRight(body.text[:end], blank))
	from := body.lastEndBefore(data)
	line := body.text[from+1 : body.firstEndFrom(data)]
	if from < 0 {
		line = slices.Concat(tail[max(len(tail)-2*longestTotal, 0):], line[:min(len(line), 2*longestTotal)])
		line = line[bytes.LastIndexAny(bytes.TrimRight(line, blank), "\r\n")+1:]
	}
	line = bytes.TrimLeft(line, "\r\n")
	if at := indexLineEnd(line); at >= 0 {
		line = line[:at]
	}
	if _, label := s.totalIn(line); label < 0 {
		return end
	}
	return body.lastEndBefore(from) // The row before it stays too, to be compared.
}

// lastRow returns the last row of g that is not bare, and what totalIn gives for it.
func (g *grid) lastRow() (row int, cells []string, label int) {
	row = len(g.starts) - 1
	for row >= 0 && g.record(row).isBare() {
		row--
	}
	if row < 0 || indexLineEnd(g.textOf(g.record(row))) >= 0 {
		return row, nil, -1
	}
	cells, label = g.source.totalIn(g.textOf(g.record(row)))
	return row, cells, label
}

// findTotal returns the row of g, which ends the file, that is a total, and the
// error of an aggregate that meets it. The error is nil if there is none.
func (s *chunkScan) findTotal(g *grid) (int, error) {
	source := s.source
	row, cells, at := g.lastRow()
	if at < 0 {
		return 0, nil
	}
	label, place := cells[at], g.place(row)
	if line, seen := source.labelLines[label]; seen && line < place.Line {
		return 0, nil
	}
	if row > 0 {
		if before, _ := source.totalIn(g.textOf(g.record(row - 1))); slices.Contains(before, label) {
			return 0, nil
		}
	}
	if s.labels.count(at, label) > 1 {
		return 0, nil
	}
	rows, labels := 0, 0
	err := source.probe(s.env.Context, at, at+1, func(b *flow.Batch) func() bool {
		found := countCells(b.Cols[0], label)
		return func() bool {
			rows, labels = rows+b.Rows, labels+found
			return labels > 1
		}
	})
	// Only a pipe that was not kept cannot be read again. The checks above then have to do.
	if labels > 1 || err == nil && rows == 1 {
		return 0, nil
	}
	return row, TotalError(place, label)
}

// TotalError is the error of an aggregate that meets a row of totals, and the note elsewhere.
func TotalError(place fault.Place, label string) error {
	return fault.At(place, "", "the last row, %s, looks like a total of the others; --footer 1 drops it, and --footer 0 keeps it as data", fault.Quote(label))
}

func countCells(v *vec.Vector, cell string) (n int) {
	for row := range v.Size {
		n += oneIf(strings.EqualFold(strings.TrimSpace(mem.String(v.Text(row))), cell))
	}
	return n
}

// emitLast passes on the last rows of the file, with a total in a batch of its own.
func (s *chunkScan) emitLast(g *grid, b *flow.Batch, emit flow.Emit) error {
	row, total := s.findTotal(g)
	if total == nil {
		return g.emit(b, s.used, emit)
	}
	part := func(from, to int, notData error) error {
		rows, piece := *g, b.Piece(to == len(g.starts))
		defer piece.Release()
		rows.starts, rows.ends = g.starts[from:to], g.ends[from*s.source.width:to*s.source.width]
		piece.Cols, piece.NotData = make([]*vec.Vector, len(b.Cols)), notData
		rows.isTotal = notData != nil
		return rows.emit(piece, s.used, emit)
	}
	if err := part(0, row, nil); err != nil {
		return err
	}
	err := part(row, row+1, total)
	if err == nil || errors.Is(err, flow.ErrEnough) {
		s.total = total
	}
	if err != nil {
		return err
	}
	return part(row+1, len(g.starts), nil)
}
