//go:build !checked

package mem

import (
	"encoding/binary"
	"unsafe"
)

// Eight returns the elements of s from position at, which the caller knows to be there.
func Eight[T any](s []T, at int) *[8]T {
	return (*[8]T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), at*int(unsafe.Sizeof(s[0]))))
}

// Raw is the start of a buffer with Slack, for hot loops whose positions are
// known to lie inside it. Nothing here checks bounds, unless the build tag
// checked puts checked.go in the place of this file.
type Raw struct{ start unsafe.Pointer }

// RawOf returns the start of b.
func RawOf(b []byte) Raw { return Raw{unsafe.Pointer(unsafe.SliceData(b))} }

// Byte returns the byte at position at.
func (r Raw) Byte(at int) byte { return *(*byte)(unsafe.Add(r.start, at)) }

// SetByte stores b at position at.
func (r Raw) SetByte(at int, b byte) { *(*byte)(unsafe.Add(r.start, at)) = b }

// Word returns the eight bytes from position at, the first one lowest.
func (r Raw) Word(at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(r.start, at))[:])
}

// SetWord stores eight bytes from position at, the lowest one first.
func (r Raw) SetWord(at int, word uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(r.start, at))[:], word)
}

// Copy copies n bytes from src at position from to position at. It may read
// and overwrite the 32 bytes that follow them.
func (r Raw) Copy(at int, src Raw, from, n int) {
	for done := 0; ; done += 32 {
		to, source := (*[2][16]byte)(unsafe.Add(r.start, at+done)), (*[2][16]byte)(unsafe.Add(src.start, from+done))
		to[0] = source[0]
		to[1] = source[1]
		if n-done <= 32 {
			return
		}
	}
}
