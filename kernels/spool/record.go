package spool

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Recording is a batch in a log. It comes back with the same values and indices, on
// which the encoding of a Parquet file depends. All the values are written, used or not.
type Recording struct {
	Rows   int
	handle spill.Handle
	forms  []form

	file    int
	notData error
	// first is the place of the first row. Finding that of every row would cost too much, so
	// the others are known only if they follow it one by one. If not, first has just the file.
	first fault.Place
}

// A form is what the log does not keep of a vector.
type form struct {
	shared uint64
	gaps   bool
}

// Record writes b to log. Goroutines may call it side by side.
func Record(log *spill.Log, b *flow.Batch) (r Recording, err error) {
	r = Recording{Rows: b.Rows, forms: make([]form, len(b.Cols)), file: b.File, notData: b.NotData, first: b.Place(0)}
	if slices.ContainsFunc([]int{b.Rows / 3, b.Rows - 1}, func(row int) bool { return b.Place(row) != r.place(row) }) {
		r.first = fault.Place{File: r.first.File}
	}
	vectors := make([]*vec.Vector, 2*len(b.Cols))
	for i, v := range b.Cols {
		if v == nil {
			continue
		}
		vectors[2*i], r.forms[i] = v.Base(), form{v.Shared, v.Gaps}
		if v.Index != nil {
			vectors[2*i+1] = vec.Of(arrow.PrimitiveTypes.Int32, v.Index, nil)
		}
	}
	scratch := b.Arena.Child()
	defer scratch.Release()
	r.handle, err = log.Append(scratch, vectors)
	return r, err
}

func (r Recording) place(row int) fault.Place {
	place := r.first
	if place.Line > 0 {
		place.Line += int64(row)
	}
	if place.Row > 0 {
		place.Row += int64(row)
	}
	return place
}

// Play gives the batch to emit, as a morsel of its own.
func (r Recording) Play(log *spill.Log, w *flow.Worker, emit flow.Emit) error {
	b := w.NewBatch(len(r.forms))
	defer b.Release()
	vectors, err := log.Read(b.Arena, r.handle)
	if err != nil {
		return err
	}
	b.Rows, b.Last, b.File, b.NotData, b.Origin = r.Rows, true, r.file, r.notData, r.place
	for i, f := range r.forms {
		b.Cols[i] = vectors[2*i]
		if v := b.Cols[i]; v != nil {
			v.Shared, v.Gaps = f.shared, f.gaps
		}
		if index := vectors[2*i+1]; index != nil {
			b.Cols[i].Index = vec.Values[int32](index)
		}
	}
	return emit(b)
}

// Compacted returns b, but where a column has far more values than rows, with just those of the
// rows. That keeps a Recording small. Columns that dictionaries marks stay as they are.
func Compacted(b *flow.Batch, dictionaries []bool) *flow.Batch {
	b = b.With(slices.Clone(b.Cols))
	for i, v := range b.Cols {
		if v != nil && v.Index != nil && v.Size > 2*b.Rows && !dictionaries[i] {
			v = v.Flat(b.Arena)
		}
		if v != nil && v.Items != nil {
			v = new(*v)
			v.Items = nil
		}
		b.Cols[i] = v
	}
	return b
}

// Numbers returns first plus each of rows.
func Numbers(a *mem.Arena, first int64, rows []int32) []int64 {
	numbers := mem.Make[int64](a, len(rows))[:len(rows)]
	for i, row := range rows {
		numbers[i] = first + int64(row)
	}
	return numbers
}
