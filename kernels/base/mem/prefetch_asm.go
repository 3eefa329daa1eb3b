//go:build (amd64 || arm64) && !purego

package mem

import "unsafe"

//go:noescape
func prefetch(start unsafe.Pointer, size uintptr, index *uint32, stride uintptr, n int, mask uint32)
