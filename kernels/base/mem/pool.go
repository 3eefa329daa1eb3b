package mem

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	// largestPooled keeps one giant record from pinning its memory for a run.
	largestPooled = 32 << 20
	// A block of sharedBytes is not in any core's cache by the time that it is free.
	sharedBytes = 512 << 10
)

// A Pool recycles the blocks of arenas. Each worker has its own, so that a
// block is reused by the core that has it in cache. It is safe for concurrent use.
type Pool struct {
	// common keeps the large blocks.
	common *Pool

	mu   sync.Mutex
	free map[int][][]byte
	// colour is where in a page the last large request was put.
	colour atomic.Uint32
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	p := &Pool{free: map[int][][]byte{}}
	p.common = p
	return p
}

// Fork returns a pool for another worker, which shares its large blocks with p.
func (p *Pool) Fork() *Pool { return &Pool{free: map[int][][]byte{}, common: p.common} }

func (p *Pool) homeOf(size int) *Pool {
	if size >= sharedBytes {
		return p.common
	}
	return p
}

// sizeClass rounds up to one of four sizes per power of two.
func sizeClass(size int) int {
	step := 1 << max(bits.Len(uint(size))-3, 0)
	return (size + step - 1) &^ (step - 1)
}

func (p *Pool) get(size int) []byte {
	size = sizeClass(size)
	p = p.homeOf(size)
	p.mu.Lock()
	defer p.mu.Unlock()
	for class := size; class <= 2*size; class = sizeClass(class + 1) {
		if free := p.free[class]; len(free) > 0 {
			block := free[len(free)-1]
			p.free[class] = free[:len(free)-1]
			return block
		}
	}
	block := make([]byte, size)
	preferHugePages(block)
	return block
}

func (p *Pool) put(blocks [][]byte) {
	for _, block := range blocks {
		if home := p.homeOf(len(block)); len(block) <= largestPooled {
			home.mu.Lock()
			home.free[len(block)] = append(home.free[len(block)], block)
			home.mu.Unlock()
		}
	}
}
