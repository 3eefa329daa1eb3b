//go:build !purego

package json

import "github.com/swivel-etl/swivel/kernels/base/scan"

func findStops(masks []uint64, text []byte) {
	if scan.Vectors() {
		stopsVector(masks, text)
	} else {
		stopsPortable(masks, text)
	}
}

// stopsVector needs at least one mask.
//
//go:noescape
func stopsVector(masks []uint64, text []byte)
