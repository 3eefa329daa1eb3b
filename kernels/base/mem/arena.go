// Package mem is the memory of a run: arenas for data in flight, slabs for
// state that stays, and the budget that tells when state should go to disk.
//
// The first touch of fresh memory costs more than most kernels do, so arenas
// recycle their blocks and never zero them. Neither arenas nor slabs are seen
// by the garbage collector: their element types must be free of pointers.
package mem

import (
	"sync/atomic"
	"unsafe"
)

// Slack is the number of bytes that may be read and overwritten past the end
// of anything from Make. It lets loops move short values in whole words.
const Slack = 64

const (
	// blockBytes holds a few columns of one batch; requests above a quarter of
	// it get a block of their own, so that little of a shared block is wasted.
	blockBytes = 64 << 10
	alignment  = 16
)

// An Arena owns the buffers of one batch and frees them together on its last
// Release. One goroutine at a time may allocate from it. A nil *Arena
// allocates from the Go heap and needs no Release.
type Arena struct {
	pool      *Pool
	parent    *Arena
	blocks    [][]byte
	rest      []byte
	size      int // bytes not yet claimed
	refs      atomic.Int32
	onRelease []func()
}

// NewArena returns an empty arena with one reference.
func (p *Pool) NewArena() *Arena {
	a := &Arena{pool: p}
	a.refs.Store(1)
	return a
}

// Child returns a new arena that keeps a alive, for data that points into a's.
func (a *Arena) Child() *Arena {
	if a == nil {
		return nil
	}
	child := a.pool.NewArena()
	child.parent = a
	child.Keep(a)
	return child
}

// Sibling returns a new arena, with one reference, from a's pool.
func (a *Arena) Sibling() *Arena {
	if a == nil {
		return nil
	}
	return a.pool.NewArena()
}

// Keep holds other until a is freed.
func (a *Arena) Keep(other *Arena) {
	other.Retain()
	a.OnRelease(other.Release)
}

// OnRelease runs release when a is freed. On a nil arena it never runs.
func (a *Arena) OnRelease(release func()) {
	if a != nil {
		a.onRelease = append(a.onRelease, release)
	}
}

// Hold is OnRelease for size bytes from elsewhere, which count towards Claim.
func (a *Arena) Hold(size int, release func()) {
	a.size += size
	a.OnRelease(release)
}

// Retain adds a reference.
func (a *Arena) Retain() {
	if a != nil {
		a.refs.Add(1)
	}
}

// Release drops a reference, and frees the arena if it was the last.
func (a *Arena) Release() {
	if a == nil || a.refs.Add(-1) > 0 {
		return
	}
	a.free()
}

// Renew drops a reference, and returns an empty arena: a itself, unless someone else holds it.
func (a *Arena) Renew() *Arena {
	if a.refs.Load() > 1 {
		a.Release()
		return a.Sibling()
	}
	a.free()
	a.parent, a.size = nil, 0
	return a
}

func (a *Arena) free() {
	a.pool.put(a.blocks)
	for _, release := range a.onRelease {
		release()
	}
	clear(a.blocks)
	a.blocks, a.rest, a.onRelease = a.blocks[:0], nil, nil
}

// Claim returns the bytes that a and its ancestors keep alive, apart from those
// that an earlier call has counted. Summed over the batches that
// wait, it is the memory that they hold.
func (a *Arena) Claim() int {
	size := 0
	for ; a != nil; a = a.parent {
		size, a.size = size+a.size, 0
	}
	return size
}

func (a *Arena) take(size int) []byte {
	size = (size + alignment - 1) &^ (alignment - 1)
	if a == nil {
		return make([]byte, size)
	}
	if size > len(a.rest) {
		if size > blockBytes/4 {
			// Large blocks all start on a page. Columns that did so too would compete
			// for the same few places in the cache, row by row.
			const line, page, step = 64, 4 << 10, 5
			offset := int(a.pool.colour.Add(step*line) % page)
			return a.newBlock(size + page)[offset:]
		}
		a.rest = a.newBlock(blockBytes)
	}
	taken := a.rest[:size]
	a.rest = a.rest[size:]
	return taken
}

func (a *Arena) newBlock(size int) []byte {
	block := a.pool.get(size)
	a.blocks = append(a.blocks, block)
	a.size += len(block)
	return block
}

// Make returns n elements with arbitrary contents, never nil and aligned for any
// type. They live until a is freed; with a nil arena, as long as they are referred
// to. T must hold no pointers, as the garbage collector does not look inside, and
// each element must be written before it is read or reaches an output. The capacity
// includes Slack, which may be read and overwritten. An append past the capacity
// leaves the arena and has no Slack.
func Make[T any](a *Arena, n int) []T {
	var element T
	size := n*int(unsafe.Sizeof(element)) + Slack
	return Cast[T](a.take(size)[:size:size])[:n]
}

// Zeroed is Make with every element zero.
func Zeroed[T any](a *Arena, n int) []T {
	s := Make[T](a, n)
	clear(s)
	return s
}

// Filled is Make with every element set to value.
func Filled[T any](a *Arena, n int, value T) []T {
	s := Make[T](a, n)
	const firstStretch = 32
	for i := range min(n, firstStretch) {
		s[i] = value
	}
	for done := firstStretch; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}

// Clone copies s into a.
func Clone[T any](a *Arena, s []T) []T {
	return append(Make[T](a, len(s))[:0], s...)
}
