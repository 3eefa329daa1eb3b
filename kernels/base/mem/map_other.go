//go:build !linux

package mem

// remap returns size zeroed bytes that start with old's contents.
func remap(old []byte, size int, _ bool) []byte {
	bytes := make([]byte, size)
	copy(bytes, old)
	return bytes
}

func unmap([]byte) {}

func preferHugePages([]byte) {}

func populate([]byte) {}

func discard([]byte) {}
