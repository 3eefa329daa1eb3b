//go:build !amd64 || purego

package scan

func jsonMasks(masks []uint64, text []byte) { jsonMasksPortable(masks, text) }

func anyJSONStop(text []byte, starts, ends []int32) bool {
	return anyJSONStopPortable(text, starts, ends)
}
