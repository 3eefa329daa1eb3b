//go:build !linux

package mem

// remap returns size zeroed bytes that start with old's contents.
func remap(old []byte, size int) []byte {
	bytes := make([]byte, size)
	copy(bytes, old)
	return bytes
}

func unmap([]byte) {}

func preferHugePages([]byte) {}

func adviseHuge([]byte, bool) {}

func populate([]byte) {}

func discard([]byte) {}
