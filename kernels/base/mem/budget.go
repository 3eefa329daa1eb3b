package mem

import (
	"sync"
	"sync/atomic"
)

// A Budget counts the memory of one run. It refuses nothing: those who can
// wait or spill ask it whether they should.
type Budget struct {
	limit    int64
	state    atomic.Int64
	inFlight atomic.Int64

	mu      sync.Mutex
	regions map[*region]struct{}
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, regions: map[*region]struct{}{}}
}

// Limit is the size of the budget in bytes.
func (b *Budget) Limit() int64 { return b.limit }

// State is the number of bytes in slabs.
func (b *Budget) State() int64 { return b.state.Load() }

// InFlight is the number of bytes in live arenas.
func (b *Budget) InFlight() int64 { return b.inFlight.Load() }

// Close frees every slab that is still mapped. None may be used afterwards.
func (b *Budget) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for r := range b.regions {
		unmap(r.bytes)
		r.bytes = nil
	}
	clear(b.regions)
}

// Exhausted is the panic of a slab that the system would not let grow. The
// driver turns it into the run's error.
type Exhausted struct{ error }
