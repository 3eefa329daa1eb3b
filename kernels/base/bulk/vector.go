//go:build (amd64 || arm64) && !purego

package bulk

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// Each of these does the whole turns at the front of its input, and says how many elements that was.

func wholeTurns(n int) int {
	if !scan.Vectors() {
		return 0
	}
	return n &^ (turn - 1)
}

func extremesFast[T Number](values []T) (least, greatest T, done int) {
	done = wholeTurns(len(values))
	if done == 0 {
		return values[0], values[0], 0
	}
	// The lanes of the least values, and then those of the greatest.
	var lanes [2 * turn]T
	switch front, found := mem.Cast[byte](values[:done]), mem.Cast[byte](lanes[:]); any(least).(type) {
	case int32:
		extremesInt32(front, found)
	case int64:
		extremesInt64(front, found)
	case float64:
		extremesFloat64(front, found)
	default:
		return values[0], values[0], 0
	}
	return slices.Min(lanes[:turn]), slices.Max(lanes[turn:]), done
}

//go:noescape
func extremesInt32(values, lanes []byte)

//go:noescape
func extremesInt64(values, lanes []byte)

//go:noescape
func extremesFloat64(values, lanes []byte)

func lengthsFast(starts, ends []int32) (sum int, longest int32, done int) {
	done = wholeTurns(len(starts))
	if done == 0 {
		return 0, 0, 0
	}
	var sums [turn / 2]int
	var longests [turn]int32
	lengthsVector(starts[:done], ends, &sums, &longests)
	return sums[0] + sums[1] + sums[2] + sums[3], slices.Max(longests[:]), done
}

//go:noescape
func lengthsVector(starts, ends []int32, sums *[turn / 2]int, longests *[turn]int32)

func spansFast(starts, ends []int32, empty []bool, bounds []int32, stride int) (done int) {
	done = wholeTurns(len(starts))
	if done > 0 {
		spansVector(starts[:done], ends, empty, bounds, stride)
	}
	return done
}

//go:noescape
func spansVector(starts, ends []int32, empty []bool, bounds []int32, stride int)

func ranksFast(ranks []int32, flags []bool) (next int32, done int) {
	done = wholeTurns(len(flags))
	if done > 0 {
		next = ranksVector(ranks, flags[:done])
	}
	return next, done
}

//go:noescape
func ranksVector(ranks []int32, flags []bool) (next int32)

//go:noescape
func tableVector(t *Table, firsts, ends []int32, width int)
