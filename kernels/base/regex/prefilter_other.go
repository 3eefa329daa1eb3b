//go:build !(amd64 || arm64) || purego

package regex

// hasPrefilter reports whether findWindows is quicker than the DFA.
func hasPrefilter() bool { return false }

func findWindows(rows, positions []int32, data []byte, starts, ends []int32, b *buckets) (n int) {
	return findWindowsPortable(rows, positions, data, starts, ends, b)
}
