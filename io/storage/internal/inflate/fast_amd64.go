//go:build !purego && !checked

package inflate

import "github.com/swivel-etl/swivel/kernels/base/scan"

var useAssembly = scan.Vectors()

// noDistances stands for the table of distances after an entry that has no match.
// Its codes take no bits, and reach back to bytes whose stores are long done.
//
//nolint:unused // The assembly reads it.
var noDistances = func() (t [1 << distanceBits]entry) {
	for i := range t {
		t[i] = meaning(256, 0)
	}
	return t
}()

// decodeAssembly is decodePortable, with AVX2 and BMI2.
//
//go:noescape
func decodeAssembly(c *codes, input, output []byte, at, written int) (newAt, newWritten int)
