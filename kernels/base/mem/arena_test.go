package mem_test

import (
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

func TestArenaIsFreedByItsLastUser(t *testing.T) {
	parent, freed := mem.NewPool().NewArena(), 0
	parent.OnRelease(func() { freed++ })
	child := parent.Child()
	child.Retain()
	parent.Release()
	child.Release()
	if freed != 0 {
		t.Error("an arena was freed while its child was alive")
	}
	child.Release()
	if freed != 1 {
		t.Errorf("the arena was freed %d times", freed)
	}
}

func TestBuffersAndTheirSlackDoNotOverlap(t *testing.T) {
	a := mem.NewPool().NewArena()
	defer a.Release()
	var buffers [][]byte
	for i, size := range []int{0, 1, 15, 4000, 16 << 10, 70_000, 3, 1 << 20, 60_000} {
		buffer := mem.Make[byte](a, size)[:size+mem.Slack]
		for k := range buffer {
			buffer[k] = byte(i)
		}
		buffers = append(buffers, buffer)
	}
	for i, buffer := range buffers {
		if slices.ContainsFunc(buffer, func(b byte) bool { return b != byte(i) }) {
			t.Errorf("buffer %d was overwritten", i)
		}
	}
}

func TestClaimCountsEachByteOnce(t *testing.T) {
	parent := mem.NewPool().NewArena()
	parent.Hold(1000, func() {})
	first, second := parent.Child(), parent.Child()
	first.Hold(10, func() {})
	second.Hold(1, func() {})
	if got := []int{first.Claim(), second.Claim(), first.Claim()}; !slices.Equal(got, []int{1010, 1, 0}) {
		t.Errorf("the claims are %v", got)
	}
}

func TestPoolReusesBlocksUntilTheyLieIdle(t *testing.T) {
	_, pools := mem.NewPools(2, 4<<20)
	// A block's mark, in its middle, tells whether it is the one from before.
	use := func(pool *mem.Pool, size int) (marked bool) {
		a := pool.NewArena()
		defer a.Release()
		buffer := mem.Make[byte](a, size)
		marked = buffer[size/2] == 1
		copy(buffer, slices.Repeat([]byte{1}, size))
		return marked
	}
	if use(pools[0], 3<<20) || !use(pools[1], 3<<20) {
		t.Error("a large block was not passed from one worker to the other")
	}
	use(pools[0], 600<<10)
	if use(pools[0], 3<<20) {
		t.Error("an idle block outlived a request for another size")
	}
}

func TestPeakIsMeasuredFromTheMark(t *testing.T) {
	pool := mem.NewPool()
	for _, size := range []int{8 << 20, 1 << 20} {
		before, a := pool.Mark(), pool.NewArena()
		mem.Make[byte](a, size)
		a.Release()
		if peak := int(pool.Peak() - before); before != 0 || peak < size || peak > 2*size {
			t.Errorf("%d bytes after %d gave a peak of %d", size, before, peak)
		}
	}
}

func TestWorkerBorrowsOnlyWhatAnotherHasToSpare(t *testing.T) {
	for blocks, want := range map[int]bool{2: false, 40: true} {
		_, pools := mem.NewPools(2, 1<<30)
		a := pools[0].NewArena()
		for range blocks {
			mem.Filled[byte](a, 100<<10, 1)
		}
		a.Release()
		if borrowed := mem.Make[byte](pools[1].NewArena(), 100<<10)[50<<10] == 1; borrowed != want {
			t.Errorf("with %d idle blocks, borrowed is %v", blocks, borrowed)
		}
	}
}

func TestRenewLeavesAnArenaThatIsRetained(t *testing.T) {
	a, freed := mem.NewPool().NewArena(), 0
	a.OnRelease(func() { freed++ })
	if a.Renew() != a || freed != 1 {
		t.Errorf("an arena with one reference was not used again, or was freed %d times", freed)
	}
	a.OnRelease(func() { freed++ })
	a.Retain()
	if a.Renew() == a || freed != 1 {
		t.Error("a retained arena was used again")
	}
	a.Release()
	if freed != 2 {
		t.Error("its last release did not free it")
	}
}
