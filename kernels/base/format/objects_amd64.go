//go:build !purego && !checked

package format

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

func putObjects(out mem.Raw, at int, members []member, from, to int) int {
	if scan.Vectors() {
		return putObjectsVector(out, at, members, from, to)
	}
	return putObjectsPortable(out, at, members, from, to)
}

// putObjectsVector needs at least one row.
//
//go:noescape
func putObjectsVector(out mem.Raw, at int, members []member, from, to int) (end int)
