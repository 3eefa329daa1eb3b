//go:build !amd64 || purego

package scan

func jsonMasks(masks []uint64, text []byte) { jsonMasksPortable(masks, text) }
