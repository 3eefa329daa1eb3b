//go:build !purego

package csv

import "github.com/swivel-etl/swivel/kernels/base/scan"

func join(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) int {
	if scan.Vectors() {
		return joinVector(text, all, rows, delimiter, lineEnd, extra)
	}
	return joinPortable(text, all, rows, delimiter, lineEnd, extra)
}

//go:noescape
func joinVector(text []byte, all []fields, rows int, delimiter byte, lineEnd uint64, extra int) (n int)

// walkFast walks whole blocks, from the given one, while they need no special
// care. It returns the first that it has left.
func (s *stretch) walkFast(from int, c *carry) int {
	if !scan.Vectors() || s.escapes != nil {
		return from
	}
	return walkVector(s, c, from, len(s.text)/scan.BlockBytes)
}

//go:noescape
func walkVector(s *stretch, c *carry, from, to int) (stopped int)

// skipToByte returns a position in text that no c comes before. On text with
// none it takes half the instructions of bytes.IndexByte.
func skipToByte(text []byte, c byte) int {
	if !scan.Vectors() {
		return 0
	}
	return skipVector(text, c)
}

//go:noescape
func skipVector(text []byte, c byte) (at int)

// skipUnlike returns a number of first rows that do not begin as the header does.
func (h headerStart) skipUnlike(text []byte, starts []int32) int {
	if !scan.Vectors() {
		return 0
	}
	return skipUnlikeVector(text, starts, &h)
}

//go:noescape
func skipUnlikeVector(text []byte, starts []int32, h *headerStart) (rows int)
