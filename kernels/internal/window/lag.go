package window

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/store"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// Lag gives the value of the row n before, or null if there is none.
func Lag(x hashagg.Input, n int32) Func {
	return Func{of: x.Of, newState: func(budget *mem.Budget, first *vec.Vector) state {
		if n == 0 {
			return sameRow{}
		}
		s := &lagState{values: newSlots(budget, first.Type)}
		if n > 1 {
			s.rings = &rings{budget: budget, n: n}
		}
		return s
	}}
}

// FillDown gives the latest value that is not null.
func FillDown(x hashagg.Input) Func {
	return Func{of: x.Of, newState: func(budget *mem.Budget, first *vec.Vector) state {
		return &lagState{values: newSlots(budget, first.Type), fills: true}
	}}
}

// sameRow is the state of a lag of no rows.
type sameRow struct{}

func (sameRow) history(*mem.Arena, emitRows) error { return nil }

func (sameRow) step(a *mem.Arena, _ []int32, _ int, v *vec.Vector) result {
	return ready(v.Take(a, vec.Sequence(a, 0, v.Size), false).Flat(a), nil) // A new vector, as after spilling.
}

// A lagState serves Lag and FillDown. Without rings, a group's id is its one slot.
type lagState struct {
	rings  *rings
	values slotValues
	fills  bool
	groups int
}

func (s *lagState) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	s.groups = groups
	if s.rings == nil {
		return s.values.put(a, ids, groups, v, s.fills)
	}
	slots, _ := s.rings.advance(a, ids, groups)
	return s.values.put(a, slots, s.rings.slots, v, false)
}

func (s *lagState) history(a *mem.Arena, emit emitRows) error {
	visit := func(a *mem.Arena, ids, slots []int32) error {
		v, err := s.values.take(a, slots)
		if err != nil {
			return err
		}
		return emit(a, ids, v)
	}
	if s.rings != nil {
		return s.rings.each(a, nil, visit)
	}
	return spool.InPieces(a, s.groups, func(a *mem.Arena, ids []int32) error { return visit(a, ids, ids) })
}

// slotValues hold a value in each slot, null at first.
type slotValues interface {
	// put stores each row of v in its slot, which is below size, and gives what was there
	// before. If fills is set it stores no null, and gives what is there afterwards.
	put(a *mem.Arena, slots []int32, size int, v *vec.Vector, fills bool) result
	take(a *mem.Arena, slots []int32) (*vec.Vector, error)
}

func newSlots(budget *mem.Budget, t arrow.DataType) slotValues {
	if vec.LayoutOf(t) == vec.Fixed {
		switch vec.Width(t) {
		case 1:
			return &fixedSlots[uint8]{budget: budget, t: t}
		case 2:
			return &fixedSlots[uint16]{budget: budget, t: t}
		case 4:
			return &fixedSlots[uint32]{budget: budget, t: t}
		case 8:
			return &fixedSlots[uint64]{budget: budget, t: t}
		case 16:
			return &fixedSlots[[2]uint64]{budget: budget, t: t}
		}
	}
	return &storedSlots{budget: budget, store: store.New(budget.Part(), t)}
}

// fixedSlots are the fast path, for values that are moved as one T.
type fixedSlots[T any] struct {
	budget  *mem.Budget
	t       arrow.DataType
	values  mem.Slab[T]
	present mem.Slab[uint8]
}

func (s *fixedSlots[T]) put(a *mem.Arena, slots []int32, size int, v *vec.Vector, fills bool) result {
	s.values.Grow(s.budget, size)
	s.present.Grow(s.budget, size)
	out, outNull, null := mem.Make[T](a, len(slots)), mem.Make[uint8](a, len(slots)), nullsOf(a, v)
	if fills {
		fill(out, s.values.Items, slots, vec.Values[T](v), null)
		fillNulls(outNull, s.present.Items, slots, null)
	} else {
		swap(out, s.values.Items, slots, vec.Values[T](v))
		swapNulls(outNull, s.present.Items, slots, null)
	}
	return ready(vec.Of(s.t, out, ifAny(mem.Cast[bool](outNull))), nil)
}

// The four loops below would run out of registers if they were inlined, or joined.

//go:noinline
func swap[T any](out, kept []T, slots []int32, in []T) {
	out, in = out[:len(slots)], in[:len(slots)]
	for row, slot := range slots {
		out[row], kept[slot] = kept[slot], in[row]
	}
}

//go:noinline
func swapNulls(out, present []uint8, slots []int32, null []uint8) {
	out, null = out[:len(slots)], null[:len(slots)]
	for row, slot := range slots {
		out[row], present[slot] = present[slot]^1, null[row]^1
	}
}

//go:noinline
func fill[T any](out, kept []T, slots []int32, in []T, null []uint8) {
	out, in, null = out[:len(slots)], in[:len(slots)], null[:len(slots)]
	for row, slot := range slots {
		value := [2]T{in[row], kept[slot]}[null[row]&1] // A branch on nulls could not be predicted.
		out[row], kept[slot] = value, value
	}
}

//go:noinline
func fillNulls(out, present []uint8, slots []int32, null []uint8) {
	out, null = out[:len(slots)], null[:len(slots)]
	for row, slot := range slots {
		present[slot] |= null[row] ^ 1
		out[row] = present[slot] ^ 1
	}
}

func (s *fixedSlots[T]) take(a *mem.Arena, slots []int32) (*vec.Vector, error) {
	null := vec.Gather(a, s.present.Items, slots)
	for row := range null {
		null[row] ^= 1
	}
	return vec.Of(s.t, vec.Gather(a, s.values.Items, slots), ifAny(mem.Cast[bool](null))), nil
}

// storedSlots serve any type. A batch reads and writes the store once for each
// slot that it touches; between its own rows, only positions move.
type storedSlots struct {
	budget *mem.Budget
	store  *store.Store
	// latest is zero between batches. During one it has, for each slot touched, one more than the
	// position of its value among the rows and, after those, the values that the slots had before.
	latest mem.Slab[int32]
	// stored counts the values that the store has been given.
	stored int
}

func (s *storedSlots) put(a *mem.Arena, slots []int32, size int, v *vec.Vector, fills bool) result {
	s.latest.Grow(s.budget, size)
	s.store.Grow(size)
	latest, null, count := s.latest.Items, nullsOf(a, v), int32(len(slots))
	sources, touched := mem.Make[int32](a, len(slots)), mem.Make[int32](a, len(slots))[:0]
	for row, slot := range slots {
		before := latest[slot]
		if before == 0 {
			touched = append(touched, slot)
			before = count + int32(len(touched))
		}
		given, after := before, int32(row+1)
		if fills {
			after += (before - after) & -int32(null[row])
			given = after
		}
		sources[row], latest[slot] = given-1, after
	}
	changed, newest := mem.Make[int32](a, len(touched))[:0], mem.Make[int32](a, len(touched))[:0]
	for _, slot := range touched {
		if latest[slot] <= count {
			changed, newest = append(changed, slot), append(newest, latest[slot]-1)
		}
		latest[slot] = 0
	}
	earlier, err := s.store.Take(a, touched)
	if err == nil {
		err = s.set(a, changed, v.Take(a, newest, false))
	}
	if err != nil {
		return ready(nil, err)
	}
	return func() (*vec.Vector, error) {
		all, err := vec.Concat(a, v, earlier)
		if err != nil {
			return nil, err
		}
		return all.Take(a, sources, false).Flat(a), nil
	}
}

// set also starts a new store now and then for nested values, as a store keeps those that are replaced.
func (s *storedSlots) set(a *mem.Arena, slots []int32, v *vec.Vector) error {
	old := s.store
	old.Set(a, slots, v)
	s.stored += len(slots)
	if v.Layout() != vec.Nested || s.stored < 2*old.Len()+flow.BatchRows/8 {
		return nil
	}
	defer old.Budget().Close()
	s.store, s.stored = store.New(s.budget.Part(), old.Type), old.Len()
	return spool.InPieces(a, old.Len(), func(a *mem.Arena, slots []int32) error {
		kept, err := old.Take(a, slots)
		if err == nil {
			s.store.Append(a, kept)
		}
		return err
	})
}

func (s *storedSlots) take(a *mem.Arena, slots []int32) (*vec.Vector, error) {
	return s.store.Take(a, slots)
}
