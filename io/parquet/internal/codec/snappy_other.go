//go:build !amd64 || purego

package codec

import "github.com/klauspost/compress/s2"

// expandSnappy fills dst from a block that claims len(dst) bytes.
func expandSnappy(dst, src []byte) error {
	_, err := s2.Decode(dst, src)
	return err
}

func matchWords(dst, src []byte, d, s int) int { return matchWordsPortable(dst, src, d, s) }

func (m *matcher) find(src []byte, windows int) int { return m.findPortable(src, windows) }

func (m *matcher) write(dst, src []byte, n int) int { return m.writePortable(dst, src, n) }
