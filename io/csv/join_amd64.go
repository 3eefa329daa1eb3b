//go:build !purego

package csv

import "github.com/swivel-etl/swivel/kernels/base/scan"

func join(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) int {
	if scan.Vectors() {
		return joinVector(text, all, rows, delimiter, lineEnd, extra)
	}
	return joinPortable(text, all, rows, delimiter, lineEnd, extra)
}

//go:noescape
func joinVector(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) (n int)
