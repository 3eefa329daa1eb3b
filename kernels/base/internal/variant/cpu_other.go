//go:build !(amd64 || arm64) || purego || checked

package variant

// HasVectors is not set: there is no assembly, or its loads would go unchecked.
const HasVectors = false

// HasWide is only ever set on amd64.
const HasWide = false
