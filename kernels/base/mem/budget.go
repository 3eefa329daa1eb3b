package mem

import (
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// A Budget counts the memory of one run, or of one part of it. It refuses
// nothing: those who can wait or spill ask it whether they should.
type Budget struct {
	limit  int64
	parent *Budget
	state  atomic.Int64
	// arena, if set, has the slabs.
	arena *Arena

	mu      sync.Mutex
	regions map[*region]struct{}
	parts   map[*Budget]struct{}
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, regions: map[*region]struct{}{}, parts: map[*Budget]struct{}{}}
}

// Scratch returns a budget with no limit, for state that need only last as long as a.
func Scratch(a *Arena) *Budget {
	if a == nil {
		return nil
	}
	return &Budget{limit: math.MaxInt64, arena: a}
}

// Part returns a budget for state that is measured and freed as a whole. What
// is charged to it is charged to b too.
func (b *Budget) Part() *Budget {
	part := NewBudget(b.limit)
	part.parent = b
	b.mu.Lock()
	defer b.mu.Unlock()
	b.parts[part] = struct{}{}
	return part
}

// State is the number of bytes charged.
func (b *Budget) State() int64 { return b.state.Load() }

// Charge adds bytes, which may be negative, to the state. Slabs do it themselves.
func (b *Budget) Charge(bytes int64) {
	for ; b != nil; b = b.parent {
		b.state.Add(bytes)
	}
}

// Exceeded reports whether the state of b, one of up to peers parts that grow
// side by side, should go to disk before it takes on more bytes.
func (b *Budget) Exceeded(peers int, more int64) bool {
	// The rest of the limit is for the program, batches in flight, and the passing
	// copies that sorting or spilling state makes.
	const program = 48 << 20
	// largest keeps ids within 31 bits and offsets within 34.
	const largest = 6 << 30
	room := max((b.limit-program)/2, b.limit/4)
	whole := b
	for whole.parent != nil {
		whole = whole.parent
	}
	own := b.State() + more
	return own > largest || whole.State()+more > room && own > room/int64(4*peers)
}

// Close frees every slab of b and of its parts. None may be used afterwards.
func (b *Budget) Close() {
	regions := b.detach(nil)
	discardAll(regions)
	for _, r := range regions {
		unmap(r.bytes)
	}
}

// detach empties b and its parts, and appends the regions that they had.
func (b *Budget) detach(all []*region) []*region {
	b.mu.Lock()
	regions, parts := b.regions, b.parts
	b.regions, b.parts = map[*region]struct{}{}, map[*Budget]struct{}{}
	b.mu.Unlock()
	for part := range parts {
		all = part.detach(all)
	}
	b.Charge(-b.State())
	if b.parent != nil {
		b.parent.mu.Lock()
		defer b.parent.mu.Unlock()
		delete(b.parent.parts, b)
	}
	return slices.AppendSeq(all, maps.Keys(regions))
}

// discardAll gives back the pages of much state side by side. Unmapping
// them takes 60 ms for each gigabyte, and cannot be shared out.
func discardAll(regions []*region) {
	const pieceBytes, bytesPerThread, mostThreads = 4 << 20, 16 << 20, 16
	var pieces [][]byte
	total := 0
	for _, r := range regions {
		pieces, total = slices.AppendSeq(pieces, slices.Chunk(r.bytes[:r.ready], pieceBytes)), total+r.ready
	}
	threads := min(total/bytesPerThread, mostThreads)
	if threads < 2 {
		return
	}
	traced := trace.Add(trace.Step{Op: trace.OpParallel, N: threads})
	var all sync.WaitGroup
	for first := range threads {
		all.Go(func() {
			defer traced.Begin(first, "freeing memory").End()
			for i := first; i < len(pieces); i += threads {
				discard(pieces[i])
			}
		})
	}
	all.Wait()
}

// Exhausted is the panic of a slab that the system would not let grow. The
// driver turns it into the run's error.
type Exhausted struct{ error }
