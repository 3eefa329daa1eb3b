package hashjoin

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// rightOuter gives, at the end of a full join, the right rows that nothing matched, in their order.
type rightOuter struct {
	*join
	// log has the right batches: the keys, and then the added columns.
	log          *spill.Log
	batches      []spool.Recording
	dictionaries []bool
	// matched has a bit for each right row, and row is the first of the next batch.
	matched mem.Slab[uint64]
	row     int64
	// leftTypes are those of the vectors of some left batch, or nil where it has none.
	leftTypes atomic.Pointer[[]arrow.DataType]
}

func newRightOuter(j *join) *rightOuter {
	o := &rightOuter{join: j, log: spool.NewLog(j.env), dictionaries: make([]bool, len(j.Right.Keys))}
	o.log.KeepInMemory(j.env.Budget)
	for _, position := range j.Added {
		o.dictionaries = append(o.dictionaries, j.Right.Schema.Columns[position].Type.ID() == arrow.DICTIONARY)
	}
	return o
}

// record logs a right batch, on any worker.
func (o *rightOuter) record(b *flow.Batch, added []*vec.Vector) (_ spool.Recording, err error) {
	cols := make([]*vec.Vector, len(o.Right.Keys))
	for i, key := range o.Right.Keys {
		if cols[i], err = key.Merged(b); err != nil {
			return spool.Recording{}, err
		}
	}
	return spool.Record(o.log, spool.Compacted(b.With(append(cols, added...)), o.dictionaries))
}

// mergeKeys gives the keys of a left batch the types that the result has.
func (o *rightOuter) mergeKeys(b *flow.Batch) (err error) {
	cols := slices.Clone(b.Cols)
	for _, key := range o.Left.Keys {
		if cols[key.Position], err = key.Merged(b); err != nil {
			return err
		}
	}
	b.Cols = cols
	if o.leftTypes.Load() == nil {
		types := make([]arrow.DataType, len(cols))
		for i, v := range cols {
			if v != nil {
				types[i] = v.Type
			}
		}
		o.leftTypes.CompareAndSwap(nil, &types)
	}
	return nil
}

// mark notes that right rows are matched. Goroutines may call it side by side.
func (o *rightOuter) mark(rows []int64) {
	for _, row := range rows {
		if word, bit := &o.matched.Items[row>>6], uint64(1)<<(row&63); atomic.LoadUint64(word)&bit == 0 {
			atomic.OrUint64(word, bit)
		}
	}
}

func (o *rightOuter) next() (flow.Morsel, error) {
	o.marking.Wait()
	if len(o.batches) == 0 {
		return nil, nil
	}
	recording, first := o.batches[0], o.row
	o.batches, o.row = o.batches[1:], first+int64(recording.Rows)
	missed := make([]bool, recording.Rows)
	for i := range missed {
		row := first + int64(i)
		missed[i] = o.matched.Items[row>>6]>>(row&63)&1 == 0
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		if !vec.Any(missed) {
			return nil
		}
		return recording.Play(o.log, w, func(b *flow.Batch) error {
			b = b.Take(vec.Where(b.Arena, missed, true))
			cols := o.leftNulls(b.Arena, b.Rows)
			for i, key := range o.Left.Keys {
				cols[key.Position] = b.Cols[i]
			}
			b.File = 0 // That numbers the files of the left side.
			return emit(b.With(append(cols, b.Cols[len(o.Left.Keys):]...)))
		})
	}, nil
}

// leftNulls returns nulls for the left columns. Untyped ones have the type that their other rows came in.
func (o *rightOuter) leftNulls(a *mem.Arena, rows int) []*vec.Vector {
	cols := make([]*vec.Vector, len(o.Left.Schema.Columns))
	for i, c := range o.Left.Schema.Columns {
		t := c.Type
		if seen := o.leftTypes.Load(); seen != nil {
			t = (*seen)[i]
		}
		if t != nil {
			cols[i] = vec.Nulls(a, t, rows)
		}
	}
	return cols
}
