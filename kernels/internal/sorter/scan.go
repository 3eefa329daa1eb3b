package sorter

import (
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Scan gives the rows of a closed sorter, once.
func (s *Sorter) Scan() (flow.Scan, error) {
	m, err := s.newMerger(s.runs)
	if err != nil {
		return nil, err
	}
	return &scan{merger: m, batchRows: s.sizes.rowsWithin(flow.BatchBytes, flow.RowsPerBatch(len(s.Types)))}, nil
}

type scan struct {
	*merger
	batchRows int
	rowsGiven int64
}

func (s *scan) Close() error {
	release(s.open)
	s.log.Close()
	s.reserved.Close()
	return nil
}

func (s *scan) Next() (flow.Morsel, error) {
	merged, n, err := s.next(s.sliceRows(s.batchRows))
	if n == 0 {
		return nil, err
	}
	first := s.rowsGiven
	s.rowsGiven += int64(n)
	return func(w *flow.Worker, emit flow.Emit) error {
		all := w.NewBatch(0)
		defer all.Release()
		sorted, err := merged(all.Arena, false)
		all.Last = true
		for from, to := 0, 0; from < n && err == nil; from = to {
			to = min((from/s.batchRows+1)*s.batchRows, n)
			var notData error
			if marks := sorted.cols[len(s.Types)]; marks != nil {
				to, notData = s.sameMark(marks, from, to)
			}
			b := all.Piece(to == n)
			s.fill(b, sorted.cols, from, to)
			b.NotData = notData
			before := first + int64(from)
			b.Origin = func(row int) fault.Place { return fault.Place{File: "the sorted table", Row: before + int64(row) + 1} }
			err = emit(b)
			b.Release()
		}
		return err
	}, nil
}

// sameMark returns the end of the rows that have the same NotData error as the row at from, and that error.
func (s *scan) sameMark(marks *vec.Vector, from, to int) (end int, notData error) {
	errorOf := func(row int) int32 {
		if marks.At(row) < 0 {
			return -1
		}
		return vec.Values[int32](marks)[row]
	}
	end = from + 1
	for end < to && errorOf(end) == errorOf(from) {
		end++
	}
	if i := errorOf(from); i >= 0 {
		notData = s.notData[i]
	}
	return end, notData
}

// fill gives b some of the sorted rows, in a form that does not depend on where the merge cut its slices.
func (s *scan) fill(b *flow.Batch, sorted []*vec.Vector, from, to int) {
	b.Rows, b.Cols = to-from, spool.Slice(b.Arena, sorted[:len(s.Types)], from, to)
	for i, v := range b.Cols {
		switch {
		case v == nil:
		case s.isCoded(i):
			b.Cols[i] = s.dictionaries[i].Decode(b.Arena, v)
		case v.Index != nil:
			b.Cols[i] = v.Flat(b.Arena)
		case !vec.Any(v.Null):
			v.Null = nil
		}
	}
}
