//go:build !amd64 || purego

package regex

// hasPrefilter reports whether findWindows is quicker than the DFA.
func hasPrefilter() bool { return false }

func findWindows(found []bool, data []byte, starts, ends []int32, p *prefilter) {
	findWindowsPortable(found, data, starts, ends, p)
}
