//go:build !purego

package cells

import "github.com/swivel-etl/swivel/kernels/base/scan"

// parseFours does the work of parseOne on four cells at a time, and returns how
// many it did before it met one that parseOne would refuse.
//
//go:noescape
func parseFours(mantissas []int64, scales []uint8, text []byte, starts, ends []int32, null []bool, known *[2]uint64, mark uint64) (n int)

// parseDaysFast does the first rows of parseDays, eight at a time, and returns their number.
func parseDaysFast(days []int32, text []byte, starts []int32, t *monthTable) int {
	done := len(days) &^ 7
	if done == 0 || !scan.Vectors() {
		return 0
	}
	parseDaysVector(days[:done], text, starts, t)
	return done
}

//go:noescape
func parseDaysVector(days []int32, text []byte, starts []int32, t *monthTable)

// parseWideVector does the work of parseLong on the rows from first on, whose number is a multiple
// of eight. It takes nulls, and cells of up to 24 bytes whose shapes are known and have up to
// mostDigits, and adds those to seen. It lists the n other rows in left, which has mem.Slack.
//
//go:noescape
func parseWideVector(mantissas []int64, scales []uint8, text []byte, starts, ends []int32, null []bool, left []int32, first int, known *shapes, seen *shapeSet, mark uint64, mostDigits int) (n int)

// exactFloatsVector is exactFloat, in place, for a multiple of eight rows. It lists the n of which it is not sure.
//
//go:noescape
func exactFloatsVector(mantissas []int64, scales []uint8, unsure []int32, powers *[32]float64) (n int)
