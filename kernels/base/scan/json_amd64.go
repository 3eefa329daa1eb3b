//go:build !purego

package scan

func jsonMasks(masks []uint64, text []byte) {
	if Vectors() {
		jsonMasksVector(masks, text)
	} else {
		jsonMasksPortable(masks, text)
	}
}

// jsonMasksVector needs at least one mask.
//
//go:noescape
func jsonMasksVector(masks []uint64, text []byte)

func anyJSONStop(text []byte, starts, ends []int32) bool {
	if Vectors() {
		return anyJSONStopVector(text, starts, ends)
	}
	return anyJSONStopPortable(text, starts, ends)
}

//go:noescape
func anyJSONStopVector(text []byte, starts, ends []int32) (found bool)
