//go:build !(amd64 || arm64) || purego

package mem

import "unsafe"

func prefetch(unsafe.Pointer, uintptr, *uint32, uintptr, int, uint32) {}
