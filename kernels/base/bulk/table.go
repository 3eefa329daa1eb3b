package bulk

import "github.com/swivel-etl/swivel/kernels/base/mem"

// tableTurn is the number of columns in one turn of the loop that makes a Table.
const tableTurn = 4

// A Table has what Spans gives for every column of some rows, made in one pass over them.
type Table struct {
	rows int
	// Column i starts at i*pitch of starts and ends, and at i*flagPitch of empty.
	starts, ends     []int32
	empty            []bool
	pitch, flagPitch int
}

// NewTable takes the start of each row, and row after row the ends of width fields, which
// a byte separates. It returns nil where calls of Spans for the used columns do as well.
func NewTable(a *mem.Arena, firsts, ends []int32, width, used int) *Table {
	// The loop reads a little into the next row, so it never gets the last.
	done := wholeTurns(len(firsts) - 1)
	if done <= 0 || width < tableTurn || 2*used < width {
		return nil
	}
	// Columns lie an odd number of cache lines apart, or they would compete for the same few places.
	const line = 64
	pitchOf := func(size int) int { return ((len(firsts)*size+mem.Slack+line-1)/line | 1) * line / size }
	t := &Table{rows: len(firsts), pitch: pitchOf(4), flagPitch: pitchOf(1)}
	columns := (width + tableTurn - 1) &^ (tableTurn - 1)
	t.starts, t.ends, t.empty = mem.Make[int32](a, columns*t.pitch), mem.Make[int32](a, columns*t.pitch), mem.Make[bool](a, columns*t.flagPitch)
	tableVector(t, firsts[:done], ends[:t.rows*width], width)
	for row := done; row < t.rows; row++ {
		start := firsts[row]
		for i, end := range ends[row*width:][:width] {
			t.starts[i*t.pitch+row], t.ends[i*t.pitch+row], t.empty[i*t.flagPitch+row] = min(start, end), end, start >= end
			start = end + 1
		}
	}
	return t
}

// Column returns the spans of column i, each with mem.Slack.
func (t *Table) Column(i int) (starts, ends []int32, empty []bool) {
	at, flagAt := i*t.pitch, i*t.flagPitch
	return t.starts[at : at+t.rows : at+t.pitch], t.ends[at : at+t.rows : at+t.pitch], t.empty[flagAt : flagAt+t.rows : flagAt+t.flagPitch]
}
