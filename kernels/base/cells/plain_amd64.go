//go:build !purego

package cells

// parseFours does the work of parseOne on four cells at a time, and returns how
// many it did before it met one that parseOne would refuse.
//
//go:noescape
func parseFours(mantissas []int64, scales []uint8, text []byte, starts, ends []int32, null []bool, known *[2]uint64, mark uint64) (n int)
