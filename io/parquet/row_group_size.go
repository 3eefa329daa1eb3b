package parquet

import (
	"bytes"
	"fmt"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// A row group whose size was asked for may take one part in exactGroupShare of the memory limit.
	exactGroupShare = 4
	// Row groups of fewer rows are written by one lane, which finishes each before
	// it starts the next. Otherwise a few batches would leave thousands open.
	leastParallelRows = 512
)

// addExactly is add for row groups of exactly s.mostRows rows.
func (s *sink) addExactly(number int, scratch *mem.Arena, rows *shreddedRows) error {
	l := &s.lanes[number]
	if l.rows+rows.rows <= s.mostRows {
		return s.add(number, scratch, rows)
	}
	rest, part := make([]stripe, len(s.leaves)), shreddedRows{leaves: make([]physicalStripe, len(s.leaves))}
	for i := number; i < len(s.leaves); i += len(s.lanes) {
		rest[i] = rows.leaves[i].stripe
	}
	for left := rows.rows; left > 0; left -= part.rows {
		part.rows = min(left, s.mostRows-l.rows)
		part.bytes = rows.bytes * part.rows / rows.rows
		own := scratch.Child()
		for i := number; i < len(s.leaves); i += len(s.lanes) {
			part.leaves[i].categories = rows.leaves[i].categories
			part.leaves[i].stripe = s.leaves[i].cutFront(own, &rest[i], rows.leaves[i].values, part.rows)
		}
		err := s.add(number, own, &part)
		own.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// cutFront takes the first rows rows off rest, whose values are the last of all.
// Of rest.values, only the number of rows is kept up.
func (l *leafWriter) cutFront(a *mem.Arena, rest *stripe, all *vec.Vector, rows int) stripe {
	front := stripe{entries: rows}
	if rest.rep != nil {
		front.entries = entriesOfRows(rest.rep, rows)
		front.rep, rest.rep = rest.rep[:front.entries], rest.rep[front.entries:]
	}
	present := front.entries
	if rest.def != nil {
		front.def, rest.def = rest.def[:front.entries], rest.def[front.entries:]
		present = count(front.def, l.def)
	}
	if present == 0 {
		return front
	}
	from := all.Rows() - rest.values.Rows()
	front.values, rest.values = all.Slice(a, from, from+present), &vec.Vector{Size: all.Rows() - from - present}
	if l.dictionaryType() == nil {
		front.values = front.values.Flat(a) // Values of other rows must not reach the statistics.
	}
	return front
}

// entriesOfRows returns the number of entries in the first rows rows, by their repetition levels.
func entriesOfRows(rep []uint8, rows int) int {
	at := 0
	for range rows {
		next := bytes.IndexByte(rep[at+1:], 0)
		if next < 0 {
			return len(rep)
		}
		at += 1 + next
	}
	return at
}

func (s *sink) errLargeGroup(l *lane) error {
	rowBytes := float64(l.bytes) / float64(l.rows)
	need := min(rowBytes*float64(s.mostRows)*exactGroupShare, 1<<60)
	return fmt.Errorf("a row group of %d rows takes more than a quarter of the memory limit; give --row-group-size %d, or %s",
		s.mostRows, max(1, int(float64(s.mostBytes)/rowBytes/2)), suggestLimit(int64(need)))
}
