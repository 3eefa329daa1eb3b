//go:build !purego && !checked

package variant

// HasVectors is set, as every arm64 processor has NEON.
const HasVectors = true

// HasWide is only ever set on amd64.
const HasWide = false
