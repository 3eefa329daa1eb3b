//go:build !purego

package codec

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// A copyInfo says what follows from the tag of a copy. Its offset is the next
// two bytes, masked, plus high. Other tags give offset 0.
type copyInfo struct {
	mask, high uint16
	length     uint32
}

var copyInfos = func() (infos [256]copyInfo) {
	for tag := range infos {
		switch infos[tag].length = uint32(tag>>2 + 1); tag & 3 {
		case nearCopyTag:
			infos[tag] = copyInfo{mask: 0xff, high: uint16(tag >> 5 << 8), length: uint32(tag>>2&7 + 4)}
		case copyTag:
			infos[tag].mask = 0xffff
		}
	}
	return infos
}()

// margin is more than one turn of expandCommon reads or writes.
const margin = 160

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

// expandSnappy fills dst from a block that claims len(dst) bytes.
func expandSnappy(dst, src []byte) error {
	if len(src) < 16*margin { // Too much of it would be left to the slow loop.
		_, err := s2.Decode(dst, src)
		return err
	}
	return expandLong(dst, src)
}

func expandLong(dst, src []byte) error {
	_, s := binary.Uvarint(src)
	d := 0
	for {
		d, s = expandCommon(dst, src, d, s, &copyInfos)
		if s == len(src) {
			break
		}
		tag := int(src[s])
		length, following := tag>>2+1, [4]int{max(0, tag>>2+1-shortLiteral), 1, 2, 4}[tag&3]
		s += 1 + following
		if s > len(src) {
			return s2.ErrCorrupt
		}
		var number [8]byte
		copy(number[:], src[s-following:s])
		offset := int(binary.LittleEndian.Uint64(number[:]))
		switch {
		case tag&3 == nearCopyTag:
			length, offset = int(copyInfos[tag].length), offset+int(copyInfos[tag].high)
		case tag&3 == literalTag && following > 0:
			length = offset + 1
		}
		switch {
		case length > len(dst)-d:
			return s2.ErrCorrupt
		case tag&3 == literalTag && length <= len(src)-s:
			s += copy(dst[d:d+length], src[s:])
		case tag&3 == literalTag || offset == 0 || offset > d:
			return s2.ErrCorrupt
		default:
			for done := 0; done < length; {
				done += copy(dst[d+done:d+length], dst[d-offset:d+done])
			}
		}
		d += length
	}
	if d != len(dst) {
		return errSize
	}
	return nil
}
