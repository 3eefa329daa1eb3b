package mem

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// preferHugePages spares a very large buffer thousands of faults. Slabs do without:
// a virtual machine returns its free huge pages to its host, and getting them back
// made large aggregates 40% slower, where they are otherwise 10% faster.
func preferHugePages(fresh []byte) {
	const least = 8 << 20
	if len(fresh) >= least {
		_ = unix.Madvise(fresh, unix.MADV_HUGEPAGE) // It is only advice.
	}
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

func unmap(bytes []byte) {
	_ = unix.Munmap(bytes) // It fails only for memory that is not a mapping.
}
