//go:build !amd64 || purego

package codec

// hasExpandCommon is false where the library's loop is the quicker.
const hasExpandCommon = false

func expandCommon(_, _ []byte, d, s int, _ *[256]copyInfo) (newD, newS int) { return d, s }

func matchWords(dst, src []byte, d, s int) int { return matchWordsPortable(dst, src, d, s) }

func (m *matcher) find(src []byte, windows int) int { return m.findPortable(src, windows) }

func (m *matcher) write(dst, src []byte, n int) int { return m.writePortable(dst, src, n) }
