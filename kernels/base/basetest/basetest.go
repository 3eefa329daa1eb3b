// Package basetest lets tests run each variant of the inner loops. The switches
// hold for the whole process, so no run or key table may be in use when one changes.
package basetest

import (
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/internal/variant"
)

// UseVectors switches the assembly on, where the processor has it, or off. It
// returns the earlier setting.
func UseVectors(on bool) (was bool) {
	mustBeTesting()
	was, variant.Vectors = variant.Vectors, on && variant.HasVectors
	return was
}

// UseWideVectors is UseVectors for the AVX-512 loops alone.
func UseWideVectors(on bool) (was bool) {
	mustBeTesting()
	was, variant.Wide = variant.Wide, on && variant.HasWide
	return was
}

// Collide makes every key hash alike until restore is called, to show that no
// result rests on a hash.
func Collide() (restore func()) {
	mustBeTesting()
	variant.Colliding = true
	return func() { variant.Colliding = false }
}

func mustBeTesting() {
	if !testing.Testing() {
		panic("package basetest is for tests only")
	}
}
