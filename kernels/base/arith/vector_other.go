//go:build !amd64 || purego

package arith

import "unsafe"

func wholeTurns(int) int { return 0 }

func integersVector(int, Op, []int64, []int64, []int64) int { return 0 }

func floatsVector(int, Op, []float64, []float64, []float64) int { return 0 }

func signsVector(int, []int64, []float64) int { return 0 }

func nearestVector(int, []int64, []float64) int { return 0 }

func andVector(int, inverted, []bool, []bool, []bool) int { return 0 }

func compareVector(int, comparison, []bool, []byte, []byte) int { return 0 }

func blendVector(int, *bool, []uint64, []uint64, []uint64) int { return 0 }

func compressVector(int, uint64, []int32, []int32, []bool, *[256][4]uint64) (done, kept int) {
	return 0, 0
}

func widenVector(int, [][2]int64, []int64) int { return 0 }

func narrowVector(int, []int64, [][2]int64) int { return 0 }

func sumIntegersVector(int, []int64, []int64) int { return 0 }

func sumFloatsVector(int, []float64, []float64) int { return 0 }

func gatherVector(int, int, unsafe.Pointer, unsafe.Pointer, int, []int32, int) int { return 0 }

func lookUpVector(int, int, unsafe.Pointer, *[tableBytes]byte, int, []int32, int) int { return 0 }

func sumByCellVector(int, int, []uint64, []uint64, []int32, []int32, bool) int { return 0 }

func byteMasksVector(int, byte, byte, []uint64, []int32, []int32, []byte) int { return 0 }

func expsVector(int, *tables, []float64, []float64) int { return 0 }

func logsVector(int, *tables, []float64, []float64, []float64) int { return 0 }

func log10sVector(int, *tables, []float64, []float64) int { return 0 }
