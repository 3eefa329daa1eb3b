//go:build !purego

package regex

import "github.com/swivel-etl/swivel/kernels/base/scan"

// hasPrefilter reports whether findWindows is quicker than the DFA.
func hasPrefilter() bool { return scan.Vectors() }

func findWindows(found []bool, data []byte, starts, ends []int32, p *prefilter) {
	if scan.Vectors() {
		findWindowsVector(found, data, starts[:len(found)], ends[:len(found)], p)
	} else {
		findWindowsPortable(found, data, starts, ends, p)
	}
}

//go:noescape
func findWindowsVector(found []bool, data []byte, starts, ends []int32, p *prefilter)
