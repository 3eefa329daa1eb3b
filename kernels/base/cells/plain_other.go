//go:build !amd64 || purego

package cells

func parseFours([]int64, []uint8, []byte, []int32, []int32, []bool, *[2]uint64, uint64) int { return 0 }

func parseDaysFast([]int32, []byte, []int32, *monthTable) int { return 0 }

func parseWideVector([]int64, []uint8, []byte, []int32, []int32, []bool, []int32, int, *shapes, *shapeSet, uint64, int) int {
	panic("no assembly")
}

func exactFloatsVector([]int64, []uint8, []int32, *[32]float64) int { panic("no assembly") }
