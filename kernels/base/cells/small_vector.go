//go:build (amd64 || arm64) && !purego

package cells

// parseEights parses small integers eight at a time, while their shapes are among
// known. It returns how many it did, and the shapes that those had.
//
//go:noescape
func parseEights(mantissas []int64, text []byte, starts, ends []int32, null []bool, known uint32) (n int, seen uint32)
