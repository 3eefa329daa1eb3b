package vec

import "github.com/swivel-etl/swivel/kernels/base/mem"

// An ArenaAllocator gives Arrow buffers that live as long as an arena, and so need no Release.
type ArenaAllocator struct{ Arena *mem.Arena }

// Allocate implements memory.Allocator.
func (al ArenaAllocator) Allocate(size int) []byte { return mem.Zeroed[byte](al.Arena, size) }

// AllocateUnzeroed implements UnzeroedAllocator.
func (al ArenaAllocator) AllocateUnzeroed(size int) []byte { return mem.Make[byte](al.Arena, size) }

// Reallocate implements memory.Allocator.
func (al ArenaAllocator) Reallocate(size int, old []byte) []byte {
	moved := al.Allocate(size)
	copy(moved, old)
	return moved
}

// Free implements memory.Allocator.
func (ArenaAllocator) Free([]byte) {}
