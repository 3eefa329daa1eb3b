// Package variant holds the choices between loops that give the same results.
// Only tests change them, through package basetest.
package variant

var (
	// Vectors is set if the assembly is in use.
	Vectors = HasVectors
	// Wide is set if, of the assembly, that for AVX-512 is in use too.
	Wide = HasWide
	// Colliding gives every key the same hash.
	Colliding bool
)
