package mem

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const (
	hugePage = 2 << 20
	// Below hugeBytes, small pages do as well. They are likelier to be at hand, too:
	// a virtual machine may have returned its free huge ones to its host.
	hugeBytes = 4 * hugePage
)

// preferHugePages makes first touches and random reads of a large buffer much cheaper.
func preferHugePages(fresh []byte) {
	if len(fresh) >= hugeBytes {
		_ = unix.Madvise(fresh, unix.MADV_HUGEPAGE) // It is only advice.
	}
}

// populate is as a write to every page, in one call. Kernels before 5.14 refuse it.
func populate(bytes []byte) {
	_ = unix.Madvise(bytes, unix.MADV_POPULATE_WRITE) // The pages then come one by one.
}

// remap returns at least size zeroed bytes that start with old's contents.
func remap(old []byte, size int) []byte {
	if size >= hugeBytes {
		size = (size + hugePage - 1) &^ (hugePage - 1)
	}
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
	preferHugePages(bytes)
	return bytes
}

func unmap(bytes []byte) {
	_ = unix.Munmap(bytes) // It fails only for memory that is not a mapping.
}
