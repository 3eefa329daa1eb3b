//go:build !amd64 || purego || checked

package format

import "github.com/swivel-etl/swivel/kernels/base/mem"

func putObjects(out mem.Raw, at int, members []member, from, to int) int {
	return putObjectsPortable(out, at, members, from, to)
}
