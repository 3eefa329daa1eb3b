//go:build (amd64 || arm64) && !purego

package regex

import "github.com/swivel-etl/swivel/kernels/base/scan"

// hasPrefilter reports whether findWindows is quicker than the DFA.
func hasPrefilter() bool { return scan.Vectors() }

func findWindows(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int) {
	if scan.Vectors() {
		return findWindowsVector(rows, positions[:len(rows)], data, starts[:len(rows)], ends[:len(rows)], b)
	}
	return findWindowsPortable(rows, positions, data, starts, ends, b)
}

//go:noescape
func findWindowsVector(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int)
