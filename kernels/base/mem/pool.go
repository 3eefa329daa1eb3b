package mem

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
)

const (
	// largestPooled keeps one giant record from pinning its memory for a run.
	largestPooled = 32 << 20
	// A block of sharedBytes is not in any core's cache by the time that it is free.
	sharedBytes = 512 << 10
	// A worker's pool keeps keptBytes of free blocks, about what its core has in cache, from the others.
	keptBytes = 2 << 20
	// Huge pages come whole, so they are for runs that have taken leastForHuge bytes, and
	// that may leave roomForHuge idle, or else for blocks of hugeBlockBytes.
	leastForHuge, roomForHuge, hugeBlockBytes = 1 << 20, 48 << 20, 8 << 20
)

// A Pool recycles the blocks of arenas. Each worker has its own, so that a
// block is reused by the core that has it in cache. It is safe for concurrent use.
type Pool struct {
	// common keeps the large blocks.
	common *Pool
	// peers are the pools of all the workers.
	peers []*Pool
	// mostIdle is how many free bytes the pool may hold while it asks for fresh ones.
	mostIdle int

	mu   sync.Mutex
	free map[int][][]byte // by size class
	// idle is the bytes in free. It changes under mu.
	idle atomic.Int64
	// made is the bytes that a common pool and its workers' have had from the heap.
	made atomic.Int64

	// used is the bytes that the pool's arenas hold, and peak the most since Mark.
	used, peak atomic.Int64
	// colour is where in a page the last large request was put.
	colour atomic.Uint32
}

// NewPool returns an empty pool that keeps every block it is given back.
func NewPool() *Pool {
	p := &Pool{free: map[int][][]byte{}, mostIdle: math.MaxInt}
	p.common = p
	return p
}

// NewPools returns a pool for each of some workers, and the common one through which
// they share large blocks. Free blocks of sizes that nobody asks for any more are
// left to the garbage collector, once they come to about mostIdle bytes in all.
func NewPools(workers, mostIdle int) (common *Pool, own []*Pool) {
	common = NewPool()
	common.mostIdle = mostIdle / 2
	for range workers {
		own = append(own, &Pool{free: map[int][][]byte{}, common: common, mostIdle: mostIdle / 2 / workers})
	}
	for _, p := range own {
		p.peers = own
	}
	return common, own
}

// Mark starts a measurement, and returns the bytes that the pool's arenas hold now.
func (p *Pool) Mark() int64 {
	used := p.used.Load()
	p.peak.Store(used)
	return used
}

// Peak is about the most bytes that the pool's arenas have held since Mark.
func (p *Pool) Peak() int64 { return p.peak.Load() }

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
	home := p.homeOf(size)
	block := home.reuse(size)
	// A block that has left another core's cache is still far cheaper than fresh pages.
	for i := 0; block == nil && i < len(home.peers); i++ {
		if peer := home.peers[i]; peer != home && peer.idle.Load() > keptBytes {
			block = peer.reuse(size)
		}
	}
	if block == nil {
		block = home.fresh(size)
	}
	if used := p.used.Add(int64(len(block))); used > p.peak.Load() {
		p.peak.Store(used)
	}
	return block
}

// reuse returns a free block of size bytes, or up to twice as many, or nil.
func (p *Pool) reuse(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for class := size; class <= 2*size; class = sizeClass(class + 1) {
		if free := p.free[class]; len(free) > 0 {
			last := len(free) - 1
			block := free[last]
			free[last], p.free[class] = nil, free[:last]
			p.idle.Add(-int64(class))
			return block
		}
	}
	return nil
}

func (p *Pool) fresh(size int) []byte {
	if p.idle.Load() > int64(p.mostIdle) {
		p.mu.Lock()
		clear(p.free)
		p.idle.Store(0)
		p.mu.Unlock()
	}
	block := make([]byte, size)
	if p.common.made.Add(int64(size)) > leastForHuge && p.common.mostIdle >= roomForHuge || size >= hugeBlockBytes {
		preferHugePages(block)
	}
	return block
}

func (p *Pool) put(blocks [][]byte) {
	for _, block := range blocks {
		p.used.Add(-int64(len(block)))
		if len(block) > largestPooled {
			continue
		}
		home := p.homeOf(len(block))
		home.mu.Lock()
		home.free[len(block)] = append(home.free[len(block)], block)
		home.idle.Add(int64(len(block)))
		home.mu.Unlock()
	}
}
