package kernels

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A slotStore holds the input of an unpivot that goes column by column, and then gives it
// once for each slot. It stores each value once, in memory while the budget allows:
//
//	segment 0:  kept | slot 0 | slot 1 | ...
//	segment 1:  kept | slot 0 | slot 1 | ...   ->  0.0, 1.0, ... 0.1, 1.1, ...
//
// A segment is one batch, or several short ones, as those of a wide table are. A batch whose
// columns are all lent by a table in memory is not copied.
type slotStore struct {
	*unpivoter
	env *flow.Env
	log *spill.Log
	// dictionaries marks the kept columns whose dictionaries must stay as they are.
	dictionaries []bool
	segments     []segment

	// gathered are copies of short batches, with the columns that bySlot gives.
	gathered                    []*flow.Batch
	gatheredRows, gatheredBytes int
}

// A segment is rows of the input, in lent or else in the log.
type segment struct {
	rows int
	// before is the number of rows in the earlier segments.
	before int64
	lent   *flow.Batch
	kept   spool.Recording
	slots  []spill.Handle
}

// segmentRows are enough to hide the cost of reading and emitting one slot of a segment.
const segmentRows = flow.BatchRows / 2

func newSlotStore(env *flow.Env, u *unpivoter, dictionaries []bool) *slotStore {
	s := &slotStore{unpivoter: u, env: env, log: spool.NewLog(env), dictionaries: dictionaries}
	s.log.KeepInMemory(env.Budget)
	env.Enlist(s)
	return s
}

// bySlot returns the kept columns of b, and then the values of each slot in turn.
func (u *unpivoter) bySlot(b *flow.Batch) (*flow.Batch, error) {
	cols := append(columns.Pick(b.Cols, u.kept), make([]*vec.Vector, u.slots*len(u.stacks))...)
	for i, s := range u.stacks {
		values, err := s.of(b)
		if err != nil {
			return nil, err
		}
		for slot, v := range values {
			u.valuesIn(cols, slot)[i] = v
		}
	}
	return b.With(cols), nil
}

// valuesIn returns the columns of one slot, among those that bySlot gives.
func (u *unpivoter) valuesIn(cols []*vec.Vector, slot int) []*vec.Vector {
	return cols[len(u.kept)+slot*len(u.stacks):][:len(u.stacks)]
}

func (*slotStore) Lanes() int { return 1 }

func (s *slotStore) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(in *flow.Batch) (flow.Part, error) {
		b, err := s.bySlot(in)
		if err != nil {
			return nil, err
		}
		whole := segment{rows: b.Rows}
		switch {
		case isWorthBorrowing(in):
			whole.lent = b
		case b.Rows < segmentRows && b.NotData == nil && !vec.Any(s.dictionaries):
			return s.gather(b), nil
		default:
			whole, err = s.write(b)
		}
		return func(_ int, scratch *flow.Arena) error {
			if err := s.flush(scratch); err != nil {
				return err
			}
			if whole.lent != nil {
				whole.lent.Arena.Retain()
			}
			s.add(whole)
			return nil
		}, err
	}
}

// isWorthBorrowing reports whether b may outlive its scan, and is large beside the arena that it would pin.
func isWorthBorrowing(b *flow.Batch) bool {
	used := slices.DeleteFunc(slices.Clone(b.Cols), func(v *vec.Vector) bool { return v == nil })
	return b.Rows*len(used) >= flow.BatchRows && !slices.ContainsFunc(used, func(v *vec.Vector) bool { return v.Lender() == nil })
}

// gather copies b, and returns the part that adds the copy to the next segment.
func (s *slotStore) gather(b *flow.Batch) flow.Part {
	const vectorBytes, mostBytes = 256, 64 << 20
	own := &flow.Batch{Rows: b.Rows, Cols: make([]*vec.Vector, len(b.Cols)), Arena: b.Arena.Sibling()}
	size := 0
	for i, col := range b.Cols {
		if col == nil {
			continue
		}
		v := col.Flat(b.Arena).Clone(own.Arena)
		own.Cols[i], size = v, size+vectorBytes+len(v.Data)+len(v.Null)+4*len(v.Starts)
		if v.Nested != nil {
			size += int(v.Nested.Data().SizeInBytes())
		}
	}
	b.Arena.Hold(size, own.Release)
	return func(_ int, scratch *flow.Arena) error {
		const leastBytes = 64 << 10 // An arena takes that much.
		own.Arena.Retain()
		s.gathered = append(s.gathered, own)
		s.gatheredRows, s.gatheredBytes = s.gatheredRows+own.Rows, s.gatheredBytes+max(size, leastBytes)
		if s.gatheredRows < segmentRows && s.gatheredBytes < int(min(s.env.MemoryLimit/16, mostBytes)) {
			return nil
		}
		return s.flush(scratch)
	}
}

// flush makes a segment of the gathered batches.
func (s *slotStore) flush(scratch *flow.Arena) (err error) {
	if len(s.gathered) == 0 {
		return nil
	}
	defer s.dropGathered()
	all := &flow.Batch{Rows: s.gatheredRows, Cols: make([]*vec.Vector, len(s.gathered[0].Cols)), Arena: scratch}
	parts := make([]*vec.Vector, len(s.gathered))
	for i := range all.Cols {
		for nth, b := range s.gathered {
			parts[nth] = b.Cols[i]
		}
		if slices.Contains(parts, nil) {
			continue
		}
		if all.Cols[i], err = vec.Concat(scratch, parts...); err != nil {
			return err
		}
	}
	written, err := s.write(all)
	s.add(written)
	return err
}

func (s *slotStore) dropGathered() {
	for _, b := range s.gathered {
		b.Release()
	}
	s.gathered, s.gatheredRows, s.gatheredBytes = nil, 0, 0
}

// write logs b, which has the columns that bySlot gives. Workers may call it side by side.
func (s *slotStore) write(b *flow.Batch) (written segment, err error) {
	written = segment{rows: b.Rows, slots: make([]spill.Handle, s.slots)}
	written.kept, err = spool.Record(s.log, spool.Compacted(b.With(b.Cols[:len(s.kept)]), s.dictionaries))
	for slot := 0; slot < s.slots && err == nil; slot++ {
		scratch := b.Arena.Child()
		written.slots[slot], err = s.log.Append(scratch, s.valuesIn(b.Cols, slot))
		scratch.Release()
	}
	return written, err
}

func (s *slotStore) add(next segment) {
	if n := len(s.segments); n > 0 {
		next.before = s.segments[n-1].before + int64(s.segments[n-1].rows)
	}
	s.segments = append(s.segments, next)
}

func (s *slotStore) Close() error {
	scratch := s.env.NewArena()
	defer scratch.Release()
	return s.flush(scratch)
}

// Commit and Abort free the store with its attempt, if the scan has not.
func (s *slotStore) Commit() error {
	s.Abort()
	return nil
}

func (s *slotStore) Abort() {
	for _, held := range s.segments {
		if held.lent != nil {
			held.lent.Release()
		}
	}
	s.segments = nil
	s.dropGathered()
	s.log.Close()
}

func (s *slotStore) scan() (flow.Scan, error) {
	longest := 0
	for _, held := range s.segments {
		longest = max(longest, held.rows)
	}
	return &slotScan{store: s, zeros: mem.Zeroed[int32](nil, longest)}, nil
}

// A slotScan has a morsel for each slot of each segment.
type slotScan struct {
	store *slotStore
	given int
	// zeros is the index that repeats one value.
	zeros []int32
}

func (s *slotScan) Close() error { return s.store.Commit() }

func (s *slotScan) Next() (flow.Morsel, error) {
	store := s.store
	if s.given == store.slots*len(store.segments) {
		return nil, nil
	}
	slot, held := s.given/len(store.segments), &store.segments[s.given%len(store.segments)]
	s.given++
	return func(w *flow.Worker, emit flow.Emit) error {
		if held.lent != nil {
			b := w.NewBatch(0)
			defer b.Release()
			b.Rows, b.Cols, b.Last = held.rows, held.lent.Cols[:len(store.kept)], true
			return emit(s.rowsOf(b, store.valuesIn(held.lent.Cols, slot), slot, held.before))
		}
		return held.kept.Play(store.log, w, func(b *flow.Batch) error {
			values, err := store.log.Read(b.Arena, held.slots[slot])
			if err != nil {
				return err
			}
			return emit(s.rowsOf(b, values, slot, held.before))
		})
	}, nil
}

// rowsOf returns the output for one slot of the rows of kept, which come after some others.
func (s *slotScan) rowsOf(kept *flow.Batch, values []*vec.Vector, slot int, before int64) *flow.Batch {
	u, a := s.store.unpivoter, kept.Arena
	repeated := func(bySlot *vec.Vector) *vec.Vector {
		return bySlot.Slice(a, slot, slot+1).Take(a, s.zeros[:kept.Rows], false)
	}
	b := kept.With(slices.Clone(kept.Cols))
	b.Origin = func(row int) fault.Place {
		return fault.Place{File: "the input of unpivot", Row: before + int64(row) + 1}
	}
	for _, label := range u.labels {
		b.Cols = append(b.Cols, repeated(label))
	}
	b.Cols = append(b.Cols, values...)
	if u.RowNumber != "" {
		b.Cols = append(b.Cols, rowNumbers(b, before))
	}
	if u.Position != "" {
		b.Cols = append(b.Cols, repeated(u.positions))
	}
	if drop := u.dropped(b, values); drop != nil {
		return b.Take(vec.Where(a, drop, false))
	}
	return b
}
