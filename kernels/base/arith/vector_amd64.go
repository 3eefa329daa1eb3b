//go:build !purego

package arith

import (
	"unsafe"

	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// The assembly does the first n elements, in whole turns, and returns how many it
// did. A loop that can fail stops before the turn in which it does.

func wholeTurns(n int) int {
	if !scan.Vectors() {
		return 0
	}
	return n &^ (turn - 1)
}

//go:noescape
func integersVector(n int, op Op, out, x, y []int64) (done int)

//go:noescape
func floatsVector(n int, op Op, out, x, y []float64) (done int)

//go:noescape
func signsVector(n int, out []int64, x []float64) (done int)

//go:noescape
func nearestVector(n int, out []int64, x []float64) (done int)

//go:noescape
func andVector(n int, invert inverted, out, x, y []bool) (done int)

//go:noescape
func compareVector(n int, op comparison, out []bool, x, y []byte) (done int)

//go:noescape
func blendVector(n int, flags *bool, out, x, y []uint64) (done int)

//go:noescape
func compressVector(n int, flip uint64, out, x []int32, y []bool, table *[256][4]uint64) (done, kept int)

//go:noescape
func widenVector(n int, out [][2]int64, x []int64) (done int)

//go:noescape
func narrowVector(n int, out []int64, x [][2]int64) (done int)

//go:noescape
func sumIntegersVector(n int, out, x []int64) (done int)

//go:noescape
func sumFloatsVector(n int, out, x []float64) (done int)

//go:noescape
func gatherVector(n, width int, to, from unsafe.Pointer, size int, index []int32, offset int) (done int)

//go:noescape
func lookUpVector(n, width int, to unsafe.Pointer, table *[tableBytes]byte, size int, index []int32, offset int) (done int)

//go:noescape
func sumByCellVector(n, count int, out, x []uint64, y, index []int32, isFloat bool) (done int)

//go:noescape
func byteMasksVector(n int, target, bits byte, out []uint64, x, y []int32, text []byte) (done int)

//go:noescape
func expsVector(n int, t *tables, xs, rests []float64) (done int)

//go:noescape
func logsVector(n int, t *tables, highs, lows, xs []float64) (done int)

//go:noescape
func log10sVector(n int, t *tables, highs, lows []float64) (done int)
