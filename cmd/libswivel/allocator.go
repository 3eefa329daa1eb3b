//go:build cgo && unix

package main

// #include "bridge.h"
import "C"

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	hugePage = 2 << 20
	// Buffers under smallBytes come from calloc, so that a small result pins no block.
	smallBytes = 16 << 10
	// Buffers up to half of blockBytes share a block; larger ones have their own.
	blockBytes = 4 * hugePage
	alignment  = 64
	// A free block is kept for another use for idleTime, or up to twice as long.
	idleTime = time.Second
)

var buffers = &allocator{owners: map[*byte]*block{}}

// An allocator gives memory outside Go's heap. A page fault for every
// 4 KiB of a result costs more than the kernels do, so it cuts buffers from huge
// pages, one after another. Neighbours belong to one batch and are freed together.
type allocator struct {
	allocated atomic.Int64

	mu      sync.Mutex
	current *block
	owners  map[*byte]*block
	// idle is a stack, whose first stale blocks have been free since the last sweep.
	idle  []*block
	stale int
	sweep *time.Timer
}

type block struct {
	bytes []byte
	// used bytes have been given out, in buffers of which live are not yet freed.
	used, live int
}

// Allocate implements memory.Allocator.
func (a *allocator) Allocate(size int) []byte {
	buffer := a.AllocateUnzeroed(size)
	clear(buffer)
	return buffer
}

// AllocateUnzeroed implements vec.UnzeroedAllocator.
func (a *allocator) AllocateUnzeroed(size int) (buffer []byte) {
	if size < smallBytes {
		buffer = obtained(C.calloc(C.size_t(size+1), 1), size+1)[:size]
	} else {
		buffer = a.cut(size)
	}
	a.allocated.Add(int64(size))
	return buffer
}

func obtained(start unsafe.Pointer, size int) []byte {
	if start == nil {
		panic(fmt.Errorf("the system refused %d bytes of memory", size))
	}
	return unsafe.Slice((*byte)(start), size)
}

func roundUp(size, unit int) int { return (size + unit - 1) / unit * unit }

func newBlock(size int) *block {
	size = roundUp(size, hugePage)
	return &block{bytes: obtained(C.bridge_map(C.size_t(size), hugePage), size)}
}

func (b *block) unmap() { C.bridge_unmap(unsafe.Pointer(&b.bytes[0]), C.size_t(len(b.bytes))) }

func (a *allocator) cut(size int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := a.current
	switch last := len(a.idle) - 1; {
	case size > blockBytes/2:
		b = newBlock(size)
	case b != nil && b.used+size <= len(b.bytes):
	case last >= 0:
		b, a.idle = a.idle[last], a.idle[:last]
		a.current, a.stale = b, min(a.stale, last)
	default:
		b = newBlock(blockBytes)
		a.current = b
	}
	buffer := b.bytes[b.used:][:size:size]
	b.used, b.live = b.used+roundUp(size, alignment), b.live+1
	a.owners[&buffer[0]] = b
	return buffer
}

// Reallocate implements memory.Allocator.
func (a *allocator) Reallocate(size int, old []byte) []byte {
	buffer := a.Allocate(size)
	copy(buffer, old)
	a.Free(old)
	return buffer
}

// Free implements memory.Allocator.
func (a *allocator) Free(buffer []byte) {
	a.allocated.Add(-int64(len(buffer)))
	start := unsafe.SliceData(buffer)
	a.mu.Lock()
	defer a.mu.Unlock()
	b := a.owners[start]
	if b == nil {
		C.free(unsafe.Pointer(start))
		return
	}
	delete(a.owners, start)
	b.live--
	if b.live == 0 {
		a.retire(b)
	}
}

func (a *allocator) retire(b *block) {
	if b == a.current {
		a.current = nil
	}
	if len(b.bytes) != blockBytes {
		b.unmap()
		return
	}
	b.used, a.idle = 0, append(a.idle, b)
	if a.sweep == nil {
		a.sweep = time.AfterFunc(idleTime, a.unmapStale)
	}
}

func (a *allocator) unmapStale() {
	a.mu.Lock()
	stale := a.idle[:a.stale]
	a.idle = a.idle[a.stale:]
	a.stale, a.sweep = len(a.idle), nil
	if a.stale > 0 {
		a.sweep = time.AfterFunc(idleTime, a.unmapStale)
	}
	a.mu.Unlock()
	for _, b := range stale {
		b.unmap()
	}
}
