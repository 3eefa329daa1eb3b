package window

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// runningFloats is the sum of all the floats of a group so far, added in order.
type runningFloats struct {
	budget *mem.Budget
	totals mem.Slab[floatTotal]
}

type floatTotal struct {
	sum     float64
	present bool
}

func (s *runningFloats) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	s.totals.Grow(s.budget, groups)
	totals, values := s.totals.Items, vec.Values[float64](v)
	sums, null := mem.Make[float64](a, len(ids)), mem.Make[bool](a, len(ids))
	for row, id := range ids {
		total := &totals[id]
		if v.Null == nil || !v.Null[row] {
			total.sum, total.present = total.sum+values[row], true
		}
		sums[row], null[row] = total.sum, !total.present
	}
	return ready(vec.Of(floatType, sums, ifAny(null)), nil)
}

func (s *runningFloats) history(a *mem.Arena, emit emitRows) error {
	return spool.InPieces(a, len(s.totals.Items), func(a *mem.Arena, ids []int32) error {
		sums, null := mem.Make[float64](a, len(ids)), mem.Make[bool](a, len(ids))
		for row, id := range ids {
			sums[row], null[row] = s.totals.Items[id].sum, !s.totals.Items[id].present
		}
		return emit(a, ids, vec.Of(floatType, sums, null))
	})
}

// rollingFloats never subtracts, so a value that has left the window leaves no
// trace, even if it was huge or NaN. A group's rows are cut into segments of n. A window
// is the end of the last segment, whose sums were made when it ended, and the start of this one.
type rollingFloats struct {
	rings
	isMean   bool
	segments mem.Slab[segment]
	values   mem.Slab[floatSlot]
	// order is room for the slots of one segment.
	order mem.Slab[int32]
}

type segment struct {
	sum float64
	// rows are those of the segment so far, and count is the values in the whole window.
	rows, count int32
}

type floatSlot struct {
	// after is the sum of the rows that followed this slot's in the last segment.
	value, after float64
	present      int32
}

func (s *rollingFloats) step(a *mem.Arena, ids []int32, groups int, v *vec.Vector) result {
	slots, null := s.advance(a, ids, groups)
	s.segments.Grow(s.budget, groups)
	s.values.Grow(s.budget, s.slots)
	segments, kept, values := s.segments.Items, s.values.Items, vec.Values[float64](v)
	sums, counts := mem.Make[float64](a, len(ids)), mem.Make[int32](a, len(ids))
	for row, id := range ids {
		seg, slot := &segments[id], &kept[slots[row]]
		value, present := values[row], int32(1)
		if v.Null != nil && v.Null[row] {
			value, present = 0, 0
		}
		seg.sum, seg.rows, seg.count = seg.sum+value, seg.rows+1, seg.count+present-slot.present
		slot.value, slot.present = value, present
		sums[row], counts[row] = slot.after+seg.sum, seg.count
		if seg.rows == s.n {
			s.endSegment(slots[row])
			seg.sum, seg.rows = 0, 0
		}
	}
	return func() (*vec.Vector, error) {
		for row, count := range counts {
			null[row] = null[row] || count == 0
			if s.isMean {
				sums[row] /= float64(count)
			}
		}
		return vec.Of(floatType, sums, ifAny(null)), nil
	}
}

// endSegment sets after in each slot of the segment that ends at last.
func (s *rollingFloats) endSegment(last int32) {
	s.order.Grow(s.budget, int(s.n))
	order, slot := s.order.Items, last
	for i := range order {
		slot = s.next.Items[slot]
		order[len(order)-1-i] = slot
	}
	sum := 0.0
	for _, slot := range order {
		kept := &s.values.Items[slot]
		kept.after, sum = sum, sum+kept.value
	}
}

// history starts a full window with nulls, so that segments end at the same rows and sums round alike.
func (s *rollingFloats) history(a *mem.Arena, emit emitRows) error {
	padding := func(id int) int32 {
		if s.groups.Items[id].length < s.n {
			return 0
		}
		return s.segments.Items[id].rows
	}
	return s.each(a, padding, func(a *mem.Arena, ids, slots []int32) error {
		values, null := mem.Make[float64](a, len(ids)), mem.Make[bool](a, len(ids))
		for row, slot := range vec.GatherOr(a, s.values.Items, slots, floatSlot{}) {
			values[row], null[row] = slot.value, slot.present == 0
		}
		return emit(a, ids, vec.Of(floatType, values, null))
	})
}
