//go:build !(amd64 || arm64) || purego

package scan

const hasVectors = false

var (
	masks     = masksPortable
	positions = positionsPortable
	contains  = containsPortable
)
