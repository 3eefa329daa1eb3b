//go:build !purego

package scan

func masksWide([]Block, []byte, uint32) bool       { panic("no AVX-512") }
func positionsWide([]int32, []uint64, []int32) int { panic("no AVX-512") }
