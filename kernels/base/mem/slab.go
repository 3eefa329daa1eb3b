package mem

import "unsafe"

// mappedBytes is the size from which a slab leaves the Go heap. A mapped slab
// grows without a copy and returns its memory the moment it is freed.
const mappedBytes = 256 << 10

// A huge page comes whole, so a slab takes them only under a memory limit of leastLimitForHuge.
const leastLimitForHuge = 1 << 30

// A region is memory mapped from the system.
type region struct {
	bytes []byte
	// ready is how many of them have their pages.
	ready int
	// huge is set while it asks for huge pages.
	huge bool
}

// prepare gives pages to the first size bytes. State is mostly read before it is
// written, which would cost each page a second fault, and every core an interrupt.
func (r *region) prepare(size int, mayBeHuge bool) {
	const smallStep, mostAtOnce = 128 << 10, 2 * hugePageBytes
	for size > r.ready {
		if huge := mayBeHuge && size > hugePageBytes && hugePagesPay(); huge != r.huge {
			r.huge = huge
			adviseHuge(r.bytes, huge)
		}
		step := smallStep
		if r.huge {
			step = hugePageBytes
		}
		from, to := r.ready&^(smallStep-1), min((min(size, r.ready+mostAtOnce)+step-1)&^(step-1), len(r.bytes))
		touch(r.bytes[from:to], to-from, r.huge)
		r.ready = to
	}
}

// A Slab is a growing array of state. The zero value is empty.
type Slab[T any] struct {
	// Items is followed by Slack. It moves on Grow: keep no part of it across one.
	Items   []T
	budget  *Budget
	mapped  *region
	charged int64
}

// Grow extends Items with zero elements to a length of at least n. With a nil
// budget the slab stays on the Go heap.
func (s *Slab[T]) Grow(budget *Budget, n int) {
	if n <= len(s.Items) {
		return
	}
	var element T
	size := int(unsafe.Sizeof(element))
	if need := n*size + Slack; need > cap(s.Items)*size {
		s.move(budget, max(need+size, 2*cap(s.Items)*size))
	}
	s.Items = s.Items[:n]
	if s.mapped != nil {
		s.mapped.prepare(n*size, budget.limit >= leastLimitForHuge)
	}
	if used := int64(n * size); used > s.charged && budget != nil {
		// Charging a little ahead keeps the shared counters out of hot loops.
		used += used / 16
		if s.mapped == nil {
			used = max(used, int64(cap(s.Items)*size)) // On the heap, all of it has its pages.
		}
		budget.Charge(used - s.charged)
		s.budget, s.charged = budget, used
	}
}

func (s *Slab[T]) move(budget *Budget, size int) {
	if size > hugePageBytes && budget != nil && budget.arena == nil {
		size = (size + hugePageBytes - 1) &^ (hugePageBytes - 1) // The system then aligns it.
	}
	if s.mapped != nil {
		s.mapped.bytes = remap(s.mapped.bytes, size)
		s.Items = Cast[T](s.mapped.bytes)[:len(s.Items)]
		return
	}
	var bytes []byte
	switch {
	case budget != nil && budget.arena != nil:
		bytes = Zeroed[byte](budget.arena, size)[:size:size]
	case budget == nil || size < mappedBytes:
		bytes = make([]byte, size)
		clear(bytes) // This does what prepare does for a region.
	default:
		bytes = remap(nil, size)
		s.mapped = &region{bytes: bytes}
		budget.mu.Lock()
		budget.regions[s.mapped] = struct{}{}
		budget.mu.Unlock()
	}
	s.Items = append(Cast[T](bytes)[:0], s.Items...)
}

// Append adds items at the end.
func (s *Slab[T]) Append(budget *Budget, items ...T) {
	n := len(s.Items)
	s.Grow(budget, n+len(items))
	copy(s.Items[n:], items)
}

// Reset empties the slab and keeps its memory.
func (s *Slab[T]) Reset() {
	clear(s.Items)
	s.Items = s.Items[:0]
}

// Free empties the slab and returns its memory.
func (s *Slab[T]) Free() {
	s.budget.Charge(-s.charged)
	if s.mapped != nil {
		s.budget.mu.Lock()
		delete(s.budget.regions, s.mapped)
		s.budget.mu.Unlock()
		unmap(s.mapped.bytes)
	}
	*s = Slab[T]{}
}
