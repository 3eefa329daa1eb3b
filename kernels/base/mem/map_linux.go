package mem

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// advised is the end of the highest part of Go's heap that has been offered huge pages.
var advised atomic.Uintptr

// preferHugePages asks for huge pages where the heap has just grown to make a block. Page faults
// are otherwise half of a small job, and freeing the pages delays the exit of a large one. The
// heap grows in aligned steps, so what else is put in the same step gains too.
//
// Most slabs do without: a virtual machine returns its free huge pages to its host, and getting
// them back made large aggregates 40% slower, where they are otherwise 10% faster.
func preferHugePages(block []byte) {
	const heapStep = 4 << 20
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	from, to := start&^(heapStep-1), (start+uintptr(len(block))+heapStep-1)&^(heapStep-1)
	if to > advised.Load() || len(block) >= hugeBlockBytes {
		advised.Store(max(to, advised.Load()))
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE) // It is only advice.
	}
}

// populate is as a write to every page, in one call. Kernels before 5.14 refuse it.
func populate(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_POPULATE_WRITE) // The pages then come one by one.
}

// remap returns at least size zeroed bytes that start with old's contents.
func remap(old []byte, size int, huge bool) []byte {
	var bytes []byte
	var err error
	if old == nil {
		bytes, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	} else {
		bytes, err = unix.Mremap(old, size, unix.MREMAP_MAYMOVE)
	}
	if err != nil {
		panic(Exhausted{fmt.Errorf("the system refused %d bytes of memory: %w; set --memory-limit", size, err)})
	}
	if huge {
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // It is only advice.
	}
	return bytes
}

func discard(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_DONTNEED) // The pages then go with their mapping.
}

func unmap(bytes []byte) {
	_ = unix.Munmap(bytes) // It fails only for memory that is not a mapping.
}
