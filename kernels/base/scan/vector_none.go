//go:build !(amd64 || arm64) || purego

package scan

var (
	masks     = masksPortable
	positions = positionsPortable
	contains  = containsPortable
	minima    = minimaPortable
)
