package dedup

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// logged are the candidates of a batch, unless all were dropped. They have two more columns:
// their verdicts, and their positions in the batch, or nil if they are all its rows.
type logged struct {
	spool.Recording
	// first is the number of the batch's first row.
	first int64
}

func (l *logged) write(log *spill.Log, b *flow.Batch, rows []int32, verdicts []verdict) (err error) {
	var positions *vec.Vector
	if rows != nil {
		positions = vec.Of(arrow.PrimitiveTypes.Int32, rows, nil)
	}
	l.Recording, err = spool.Record(log, b.With(append(slices.Clip(b.Cols), vec.Of(arrow.PrimitiveTypes.Uint8, verdicts, nil), positions)))
	return err
}

// rest decides the rows that are undecided, and gives those of the log.
func (t *table) rest() (flow.Scan, error) {
	if t.logged != nil {
		t.won.Grow(t.budget, int(t.rowsSeen/64+1))
	}
	// The partitions all give up their memory before any stream needs some.
	err := t.env.Parallel(len(t.partitions), func(i int, _ *mem.Arena) error { return t.partitions[i].finish() })
	for _, p := range t.partitions {
		if streams := p.overflow; streams != nil && err == nil {
			err = t.env.Parallel(streams.Len(), func(i int, a *mem.Arena) error { return t.replay(a, p, i) })
			streams.Close()
		}
	}
	t.logged = slices.DeleteFunc(t.logged, func(l *logged) bool { return l.Rows == 0 })
	if err != nil || len(t.logged) == 0 {
		return nil, err
	}
	return scan{t}, nil
}

func (t *table) markWon(number int64) { atomic.OrUint64(&t.won.Items[number/64], 1<<(number%64)) }

func (t *table) hasWon(number int64) bool { return t.won.Items[number/64]>>(number%64)&1 != 0 }

type scan struct{ *table }

func (s scan) Close() error {
	s.log.Close()
	s.budget.Close()
	return nil
}

func (s scan) Next() (flow.Morsel, error) {
	if len(s.logged) == 0 {
		return nil, nil
	}
	l := s.logged[0]
	s.logged = s.logged[1:]
	return func(w *flow.Worker, emit flow.Emit) error {
		return l.Play(s.log, w, func(b *flow.Batch) error {
			n := len(s.Types)
			rows, isKept := vec.Sequence(b.Arena, 0, b.Rows), mem.Make[bool](b.Arena, b.Rows)
			if positions := b.Cols[n+1]; positions != nil {
				rows = vec.Values[int32](positions)
			}
			for i, v := range vec.Values[verdict](b.Cols[n]) {
				isKept[i] = v == kept || s.hasWon(l.first+int64(rows[i]))
			}
			b.Cols = b.Cols[:n]
			b.Origin = func(row int) fault.Place {
				return fault.Place{File: "the input of " + s.Name, Row: l.first + int64(rows[row]) + 1}
			}
			return emitKept(b, isKept, flow.SkipEmpty(emit))
		})
	}, nil
}
