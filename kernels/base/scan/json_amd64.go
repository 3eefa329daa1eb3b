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
