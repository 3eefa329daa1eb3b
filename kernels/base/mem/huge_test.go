package mem

import (
	"testing"
	"time"
)

func TestSlowHugePagesRestAndAreTriedAgain(t *testing.T) {
	defer hugeLoss.Store(hugeLoss.Swap(0))
	for range 100 {
		notePages(hugePageBytes, true, smallPagesTime/4)
	}
	if notePages(hugePageBytes, true, 2*smallPagesTime); !hugePagesPay() {
		t.Fatal("one page that was a little slow ends their use")
	}
	if notePages(hugePageBytes, true, time.Second); hugePagesPay() {
		t.Fatal("earlier gains hide a page that took a second")
	}
	rest := 0
	for ; !hugePagesPay() && rest < 100; rest++ {
		notePages(hugePageBytes, false, time.Second)
	}
	if rest < 10 || rest == 100 {
		t.Errorf("they rest for %d pages", rest)
	}
}
