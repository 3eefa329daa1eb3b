package csv

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// emit passes the rows on in b, with a vector for each column that is used.
func (g *grid) emit(b *flow.Batch, used []bool, emit flow.Emit) error {
	b.Rows = len(g.starts)
	if b.Rows == 0 {
		return nil
	}
	count := len(b.Cols)
	if used != nil {
		count = vec.Count(used[:count])
	}
	table, quoted := bulk.NewTable(b.Arena, g.starts, g.ends, g.source.width, count), g.quotedColumns(b.Arena, count)
	for i := range b.Cols {
		if at := g.source.firstColumn + i; used == nil || used[i] {
			b.Cols[i] = g.column(b.Arena, table, at, quoted == nil || quoted[at])
		}
	}
	b.Origin = g.place
	return emit(b)
}

// quotedColumns marks those that have a quote in some cell. It returns nil if there are
// so many quotes that it is quicker to look at each cell of the used columns.
func (g *grid) quotedColumns(a *mem.Arena, used int) []bool {
	// Finding a quote costs as much as looking at cellsPerQuote cells.
	const cellsPerQuote, spareQuotes = 48, 8
	if g.escape != 0 || g.rejoined || g.quoted && used < 4 {
		return nil
	}
	quoted := mem.Zeroed[bool](a, g.source.width)
	for at, row, found := g.starts[0], 0, 0; g.quoted; found++ {
		next := bytes.IndexByte(g.text[at:], g.quote)
		if next < 0 {
			break
		}
		if found > spareQuotes+row*used/cellsPerQuote {
			return nil
		}
		at += int32(next)
		for row+1 < len(g.starts) && g.starts[row+1] <= at {
			row++
		}
		at++
		for i, end := range g.record(row).ends {
			if end >= at {
				quoted[i], at = true, end
				break
			}
		}
	}
	return quoted
}

// spans returns those of the fields of column i.
func (g *grid) spans(a *mem.Arena, table *bulk.Table, i int) (starts, ends []int32, empty []bool) {
	if table != nil {
		return table.Column(i)
	}
	rows, width := len(g.starts), g.source.width
	starts, ends, empty = mem.Make[int32](a, rows), mem.Make[int32](a, rows), mem.Make[bool](a, rows)
	if i > 0 {
		bulk.Spans(starts, ends, empty, g.ends[i-1:], width)
		return starts, ends, empty
	}
	// A row starts a byte after the end of the last, unless more lies between them.
	bulk.Spans(starts[1:], ends[1:], empty[1:], g.ends[width-1:], width)
	starts[0], ends[0], empty[0] = g.starts[0], g.ends[0], g.starts[0] == g.ends[0]
	if !bytes.Equal(mem.Cast[byte](starts), mem.Cast[byte](g.starts)) {
		for row, start := range g.starts {
			starts[row], empty[row] = start, start == ends[row]
		}
	}
	return starts, ends, empty
}

// column returns the cells of column i, as spans of the text. Table may be nil.
func (g *grid) column(a *mem.Arena, table *bulk.Table, i int, mayBeQuoted bool) *vec.Vector {
	starts, ends, null := g.spans(a, table, i)
	if g.nullMarks {
		for row, start := range starts {
			if string(g.text[start:max(start, ends[row])]) == nullMark {
				null[row], ends[row] = true, start
			}
		}
	}
	v := &vec.Vector{Type: arrow.BinaryTypes.String, Size: len(starts), Data: g.text, Starts: starts, Ends: ends}
	if vec.Any(null) {
		v.Null = null
	}
	if g.quoted && mayBeQuoted || g.escape != 0 {
		g.unquoteAll(a, starts, ends)
	}
	return cells.MarkWords(a, v, g.source.nullWords[i])
}

func (g *grid) unquoteAll(a *mem.Arena, starts, ends []int32) {
	raw := mem.RawOf(g.text)
	switch {
	case g.escape != 0 || len(g.afterQuotes) > 0 || g.rejoined:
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
