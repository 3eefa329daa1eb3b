package mem

import "unsafe"

// Cast views the memory of s as elements of another type, capacity included.
// Bytes that do not fill a last element are left out.
//
// The result shares the memory of s and lives no longer than it. Neither type may
// hold pointers or have a size of zero, and each element that is read must be a
// valid To: a bool is 0 or 1. Bytes are in the machine's order, which the callers
// take to be little-endian. Memory from Make is aligned for any type.
func Cast[To, From any](s []From) []To {
	var from From
	var to To
	fromSize, toSize := int(unsafe.Sizeof(from)), int(unsafe.Sizeof(to))
	start := (*To)(unsafe.Pointer(unsafe.SliceData(s)))
	return unsafe.Slice(start, cap(s)*fromSize/toSize)[:len(s)*fromSize/toSize]
}

// String views b as a string, which is valid while b is unchanged.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
