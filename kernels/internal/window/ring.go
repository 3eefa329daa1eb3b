package window

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// rings give each group slots for its last n rows. A group's slots are a circular
// list, which grows a row at a time, so that short groups cost little however large n is.
type rings struct {
	budget *mem.Budget
	n      int32
	groups mem.Slab[ring]
	// next leads from each slot to that of the following row, and from the newest to the oldest.
	next mem.Slab[int32]
	// slots is how many are in use.
	slots int
}

type ring struct{ newest, length int32 }

// advance returns the slot of each row: a new one, or that of the row n before it.
// Short marks the rows with which their group has fewer than n.
func (r *rings) advance(a *mem.Arena, ids []int32, groups int) (slots []int32, short []bool) {
	r.groups.Grow(r.budget, groups)
	r.next.Grow(r.budget, r.slots+len(ids))
	slots, short = mem.Make[int32](a, len(ids))[:len(ids)], mem.Zeroed[bool](a, len(ids))
	all, next, n := r.groups.Items, r.next.Items, r.n
	for row := 0; row < len(ids); row++ {
		row = advanceFullRings(slots, ids, row, all, next, n)
		if row == len(ids) {
			break
		}
		g, slot := &all[ids[row]], int32(r.slots)
		next[slot] = slot
		if g.length > 0 {
			next[slot], next[g.newest] = next[g.newest], slot
		}
		g.newest, g.length = slot, g.length+1
		slots[row], short[row] = slot, g.length < n
		r.slots++
	}
	return slots, short
}

// advanceFullRings is advance from row on, and returns the first row that needs a new
// slot. Inlined, its loop would run out of registers.
//
//go:noinline
func advanceFullRings(slots, ids []int32, row int, groups []ring, next []int32, n int32) int {
	slots = slots[:len(ids)]
	for uint(row) < uint(len(ids)) {
		id := ids[row]
		g := &groups[id]
		if g.length < n {
			break
		}
		// Through a run of one group, the slot stays in a register.
		slot := g.newest
		for ; uint(row) < uint(len(ids)) && ids[row] == id; row++ {
			slot = next[slot]
			slots[row] = slot
		}
		g.newest = slot
	}
	return row
}

// each lists the slots of every group, oldest first, a batch at a time. If
// padding is not nil, a group starts with that many slots of -1.
func (r *rings) each(a *mem.Arena, padding func(id int) int32, visit func(a *mem.Arena, ids, slots []int32) error) error {
	ids, slots := make([]int32, 0, flow.BatchRows), make([]int32, 0, flow.BatchRows)
	flush := func() error {
		scratch := a.Child()
		defer scratch.Release()
		err := visit(scratch, mem.Clone(scratch, ids), mem.Clone(scratch, slots))
		ids, slots = ids[:0], slots[:0]
		return err
	}
	for id, g := range r.groups.Items {
		at := int32(0)
		if padding != nil {
			at = -padding(id)
		}
		for slot := g.newest; at < g.length; at++ {
			listed := int32(-1)
			if at >= 0 {
				slot = r.next.Items[slot]
				listed = slot
			}
			ids, slots = append(ids, int32(id)), append(slots, listed)
			if len(ids) < flow.BatchRows {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return flush()
}
