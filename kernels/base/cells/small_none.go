//go:build !(amd64 || arm64) || purego

package cells

func parseEights([]int64, []byte, []int32, []int32, []bool, uint32) (n int, seen uint32) { return 0, 0 }
