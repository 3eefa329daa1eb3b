//go:build !amd64 || purego

package codec

import "github.com/klauspost/compress/s2"

// expandSnappy fills dst from a block that claims len(dst) bytes.
func expandSnappy(dst, src []byte) error {
	_, err := s2.Decode(dst, src)
	return err
}

func matchWords(dst, src []byte, d, s int) int { return matchWordsPortable(dst, src, d, s) }
