package mem_test

import (
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

func TestSlabKeepsItsItemsAndIsChargedAsItGrows(t *testing.T) {
	const items = 300_000 // enough to leave the Go heap
	budget := mem.NewBudget(1 << 30)
	var slab mem.Slab[int64]
	for i := range items {
		slab.Grow(budget, i+1)
		if slab.Items[i] != 0 {
			t.Fatalf("the new item %d is %d", i, slab.Items[i])
		}
		slab.Items[i] = int64(i)
		if used, state := int64(8*(i+1)), budget.State(); state < used || state > 3*used+4*mem.Slack {
			t.Fatalf("%d bytes are charged as %d", used, state)
		}
	}
	for i, item := range slab.Items {
		if item != int64(i) {
			t.Fatalf("item %d has become %d", i, item)
		}
	}
	slab.Free()
	if budget.State() != 0 {
		t.Errorf("%d bytes are still charged", budget.State())
	}
}

func TestPartsAreChargedToTheWholeUntilClosed(t *testing.T) {
	whole := mem.NewBudget(1 << 30)
	first, second := whole.Part(), whole.Part()
	first.Part().Charge(100)
	second.Charge(20)
	if first.State() != 100 || whole.State() != 120 {
		t.Errorf("a part has %d bytes, and the whole %d", first.State(), whole.State())
	}
	first.Close()
	if whole.State() != 20 {
		t.Errorf("the whole has %d bytes after a part was closed", whole.State())
	}
}

func TestOnlyLargePartsOfAFullBudgetSpill(t *testing.T) {
	const limit = 256 << 20
	whole := mem.NewBudget(limit)
	large, small := whole.Part(), whole.Part()
	large.Charge(limit / 4)
	small.Charge(1 << 20)
	if large.Exceeded(2, 0) || !large.Exceeded(2, limit/4) {
		t.Error("a quarter of the limit should fit, and half should not")
	}
	large.Charge(limit / 4)
	if small.Exceeded(2, 0) {
		t.Error("a small part is told to spill, which would free nothing")
	}
}

func TestClosingMuchStateLeavesOtherPartsWhole(t *testing.T) {
	const size = 70 << 20
	whole := mem.NewBudget(1 << 30)
	defer whole.Close()
	closed := whole.Part()
	var first, kept, second mem.Slab[byte]
	first.Grow(closed, size)
	kept.Grow(whole.Part(), 5<<20)
	second.Grow(closed.Part(), size)
	kept.Items[0], kept.Items[5<<20-1] = 1, 2
	closed.Close()
	if kept.Items[0] != 1 || kept.Items[5<<20-1] != 2 || whole.State() > 6<<20 {
		t.Errorf("the other part lost its items, or %d bytes are charged", whole.State())
	}
}
