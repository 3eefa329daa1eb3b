//go:build !purego

package codec

import "github.com/swivel-etl/swivel/kernels/base/scan"

const hasExpandCommon = true

// expandCommon expands elements from src[s:] to dst[d:], until one is rare or
// wrong or either slice is within margin of its end. In pages of numbers and
// short text, short literals and copies come in no order that a processor can
// predict, so it does not branch on which is next.
//
//go:noescape
func expandCommon(dst, src []byte, d, s int, infos *[256]copyInfo) (newD, newS int)

//go:noescape
func matchWordsBMI(dst, src []byte, d, s int, seen *wordTable, steps *wordSteps) (newD int)

func matchWords(dst, src []byte, d, s int) int {
	if scan.Vectors() {
		return matchWordsBMI(dst, src, d, s, new(wordTable), &steps)
	}
	return matchWordsPortable(dst, src, d, s)
}

//go:noescape
func findVector(m *matcher, src []byte, windows int, setBits *[256][4]uint64) (n int)

func (m *matcher) find(src []byte, windows int) int {
	if scan.Vectors() && windows > 0 {
		return findVector(m, src, windows, &scan.SetBits)
	}
	return m.findPortable(src, windows)
}

//go:noescape
func writeVector(m *matcher, dst, src []byte, n int) (newD int)

func (m *matcher) write(dst, src []byte, n int) int {
	if scan.Vectors() {
		return writeVector(m, dst, src, n)
	}
	return m.writePortable(dst, src, n)
}
