package dedup

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// logged is a batch of the input. The log has the position and the verdict of each row that was
// not dropped, and then two vectors for each column: its values, and its Index or nil.
type logged struct {
	// handle is zero if every row was dropped.
	handle spill.Handle
	// first is the number of the batch's first row.
	first   int64
	file    int
	notData error
}

func (t *Table) write(a *mem.Arena, b *flow.Batch, verdicts []verdict) (spill.Handle, error) {
	alive := mem.Make[bool](a, len(verdicts))
	for row, v := range verdicts {
		alive[row] = v != dropped
	}
	rows := vec.Where(a, alive, true)
	if len(rows) == 0 {
		return spill.Handle{}, nil
	}
	cols := make([]*vec.Vector, 2+2*len(b.Cols))
	cols[0] = vec.Of(arrow.PrimitiveTypes.Int32, rows, nil)
	if slices.Contains(verdicts, undecided) {
		cols[1] = vec.Of(arrow.PrimitiveTypes.Uint8, vec.Gather(a, verdicts, rows), nil)
	}
	for i, v := range b.Cols {
		switch {
		case v == nil:
		case v.Repeats() || v.Index != nil && t.keepsValues(i, v.Size):
			v = t.withoutUnused(a, i, v.Take(a, rows, false))
			cols[2+2*i], cols[3+2*i] = v.Base(), vec.Of(arrow.PrimitiveTypes.Int32, v.Index, nil)
		case len(rows) < b.Rows:
			cols[2+2*i] = v.Take(a, rows, false).Flat(a)
		default:
			cols[2+2*i] = v
		}
	}
	return t.log.Append(a, cols)
}

// keepsValues reports whether a column's values are categories, whose order counts and which stay if unused.
func (t *Table) keepsValues(column, size int) bool {
	dictionary, ok := t.Types[column].(*arrow.DictionaryType)
	return ok && (dictionary.Ordered || size <= flow.BatchRows)
}

// withoutUnused returns the rows of v, which has an Index, over just the values that they use.
func (t *Table) withoutUnused(a *mem.Arena, column int, v *vec.Vector) *vec.Vector {
	if t.keepsValues(column, v.Size) {
		return v
	}
	used := mem.Zeroed[bool](a, v.Size+1)
	for _, at := range v.Index {
		used[at+1] = true
	}
	chosen, places := vec.Where(a, used[1:], true), mem.Make[int32](a, v.Size)
	for place, at := range chosen {
		places[at] = int32(place)
	}
	return v.Base().Take(a, chosen, false).Flat(a).Take(a, vec.PerRow(a, v, places, -1), v.Gaps)
}

// Scan gives the rows of a closed table, once.
func (t *Table) Scan() (flow.Scan, error) { return scan{t}, nil }

type scan struct{ *Table }

func (s scan) Close() error {
	s.log.Close()
	s.budget.Close()
	return nil
}

func (s scan) Next() (flow.Morsel, error) {
	at := slices.IndexFunc(s.batches, func(l *logged) bool { return l.handle.Bytes() > 0 })
	if at < 0 {
		return nil, nil
	}
	next := s.batches[at]
	s.batches = s.batches[at+1:]
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(s.Types))
		defer b.Release()
		if err := s.read(b, next); err != nil || b.Rows == 0 {
			return err
		}
		return emit(b)
	}, nil
}

// read fills b with the rows of l that are kept.
func (t *Table) read(b *flow.Batch, l *logged) error {
	a := b.Arena
	cols, err := t.log.Read(a, l.handle)
	if err != nil {
		return err
	}
	rows := vec.Values[int32](cols[0])
	var chosen []int32
	if cols[1] != nil {
		won := mem.Make[bool](a, len(rows))
		for i, v := range vec.Values[verdict](cols[1]) {
			won[i] = v == kept || t.hasWon(l.first+int64(rows[i]))
		}
		chosen = vec.Where(a, won, true)
		rows = vec.Gather(a, rows, chosen)
	}
	b.Rows, b.Last, b.File, b.NotData = len(rows), true, l.file, l.notData
	b.Origin = func(row int) fault.Place {
		return fault.Place{File: "the input of " + t.Name, Row: l.first + int64(rows[row]) + 1}
	}
	for i := 0; i < len(b.Cols) && b.Rows > 0; i++ {
		if values := cols[2+2*i]; values != nil {
			b.Cols[i] = t.column(a, i, values, cols[3+2*i], chosen)
		}
	}
	return nil
}

// column returns the chosen rows of a logged column, or all if chosen is nil.
func (t *Table) column(a *mem.Arena, i int, v, index *vec.Vector, chosen []int32) *vec.Vector {
	switch {
	case index != nil && chosen != nil:
		v = t.withoutUnused(a, i, v.Take(a, vec.Gather(a, vec.Values[int32](index), chosen), true))
	case index != nil:
		v = v.Take(a, vec.Values[int32](index), true)
	case chosen != nil:
		v = v.Take(a, chosen, false).Flat(a)
	}
	v.Gaps = slices.Contains(v.Index, -1)
	if !vec.Any(v.Null) {
		v.Null = nil
	}
	return v
}
