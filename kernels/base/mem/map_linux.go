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
func preferHugePages(block []byte) {
	const heapStep, pageBytes = 4 << 20, 4 << 10
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	from, to := start&^(heapStep-1), (start+uintptr(len(block))+heapStep-1)&^(heapStep-1)
	if to <= advised.Load() && len(block) < hugeBlockBytes {
		return
	}
	// Another thread's block, just below this one, would find its step taken for done.
	if before := advised.Swap(max(to, advised.Load())); before < from && from-before <= 2*hugeBlockBytes {
		from = before
	}
	if !hugePagesPay() {
		notePages(int(to-from), false, 0)
		return
	}
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE) // It is only advice.
	if last := len(block) - int((start+uintptr(len(block)))%pageBytes) - pageBytes; last >= 0 {
		touch(block[last:][:pageBytes], hugePageBytes, true)
	}
}

// adviseHuge says whether a mapping is to get huge pages from now on.
func adviseHuge(bytes []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(bytes, advice) // It is only advice.
}

// populate is as a write to every page, in one call. Kernels before 5.14 refuse it.
func populate(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_POPULATE_WRITE) // The pages then come one by one.
}

// remap returns at least size zeroed bytes that start with old's contents.
func remap(old []byte, size int) []byte {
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
	return bytes
}

func discard(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_DONTNEED) // The pages then go with their mapping.
}

func unmap(bytes []byte) {
	_ = unix.Munmap(bytes) // It fails only for memory that is not a mapping.
}
