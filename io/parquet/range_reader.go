package parquet

import (
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A filter that passes over half of a batch saves less than it costs, and is left
// out of the next restBatches.
const restBatches = 7

// A rangeReader makes the batches of one morsel.
type rangeReader struct {
	*pageReader
	rows rowRange
	// cursors has one for each used leaf. Those of a split row group have no leaf until they are needed.
	cursors []cursor
	// parent is the row group if that is split, and offset the number of its rows before these.
	parent *splitGroup
	offset int64
	// failed are rows of the row group that are known not to pass.
	failed spanSet
	// resting counts, for each filter, the batches that it is yet to be left out of.
	resting []int
}

func (s *scan) newRangeReader(w *flow.Worker, rows rowRange) *rangeReader {
	return &rangeReader{pageReader: s.newPageReader(w), rows: rows, cursors: make([]cursor, len(s.usedLeaves)), resting: make([]int, len(s.filters))}
}

func (r *rangeReader) release() {
	if r.parent != nil {
		r.parent.leave(r)
	}
	for i := range r.cursors {
		r.cursors[i].release()
	}
	r.pageReader.release()
}

func (r *rangeReader) emit(emit flow.Emit) error {
	for done := 0; done < r.rows.rows; done += r.rows.batchRows {
		n := min(r.rows.batchRows, r.rows.rows-done)
		if from := r.offset + int64(done); r.failed.covers(from, from+int64(n)) {
			continue
		}
		if err := r.emitBatch(selection{from: done, n: n}, emit); err != nil {
			return err
		}
	}
	r.env.Stats.BytesRead.Add(r.rows.progress)
	return nil
}

func (r *rangeReader) emitBatch(rows selection, emit flow.Emit) (err error) {
	b := r.worker.NewBatch(len(r.columns))
	defer b.Release()
	b.Rows, b.Last = rows.n, rows.from+rows.n == r.rows.rows
	r.text = 0
	if rows.chosen, err = r.choose(b, rows); err != nil || b.Rows == 0 {
		return err
	}
	name, first := r.name, r.rows.first+int64(rows.from)+1
	origin := func(row int) fault.Place {
		if rows.chosen != nil {
			row = int(rows.chosen[row])
		}
		return fault.Place{File: name, Row: first + int64(row)}
	}
	b.Origin = origin
	b.Arena.Hold(waitingLeafBytes*len(r.usedLeaves), func() {})
	r.parent.fork(r, 0, len(r.cursors))
	for _, column := range r.used {
		if b.Cols[column.position] != nil {
			continue
		}
		if err := r.read(b, column, rows); err != nil {
			return err
		}
	}
	if r.text <= 2*flow.BatchBytes {
		return emit(b)
	}
	done := 0
	for _, to := range cutByText(b.Arena, b.Cols, b.Rows) {
		piece, from := b.Piece(to == b.Rows), done
		piece.Rows, piece.Cols = to-from, spool.Slice(piece.Arena, b.Cols, from, to)
		piece.Origin = func(row int) fault.Place { return origin(from + row) }
		err := emit(piece)
		piece.Release()
		if err != nil {
			return err
		}
		done = to
	}
	return nil
}

func (r *rangeReader) read(b *flow.Batch, column usedColumn, rows selection) (err error) {
	b.Cols[column.position], err = readColumn(r.pageReader, b.Arena, column.node, r.cursors[column.first:][:column.leaves], rows)
	if err != nil {
		return r.explain(err, r.rows.first+int64(rows.from)+1, column.field.Name)
	}
	return nil
}

// choose reads columns that have filters into b, and narrows it to the rows that
// pass. It returns those, or nil for all.
func (r *rangeReader) choose(b *flow.Batch, rows selection) ([]int32, error) {
	a, unread := b.Arena, len(r.used)
	for i, f := range r.filters {
		if r.resting[i] > 0 || unread == 1 {
			r.resting[i]--
			continue
		}
		column := r.used[f.used]
		r.parent.fork(r, column.first, column.first+1)
		if err := r.read(b, column, rows); err != nil {
			return nil, err
		}
		unread--
		v, dictionary := b.Cols[column.position], r.cursors[column.first].dictionary
		var passes []bool
		if dictionary != nil && !dictionary.hasInvalid && v.Shared == dictionary.dictionary.Shared {
			passes = dictionary.passes(f)
		} else {
			passes = f.Values(a, v)
		}
		passes = vec.PerRow(a, v, passes, f.Null)
		n := vec.Count(passes)
		if n > b.Rows/2 {
			r.resting[i] = restBatches
			continue
		}
		if n == 0 {
			b.Rows = 0
			break
		}
		kept := vec.Where(a, passes, true)
		b.Rows, b.Cols = n, b.Take(kept).Cols
		if rows.chosen != nil {
			kept = vec.Gather(a, rows.chosen, kept)
		}
		rows.chosen = kept
	}
	return rows.chosen, nil
}
