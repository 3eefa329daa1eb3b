//go:build !purego

package scan

//go:noescape
func masksWide(blocks []Block, text []byte, targets uint32) (ascii bool)

//go:noescape
func positionsWide(list []int32, masks []uint64, bases []int32) (n int)
