package codec

import (
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/s2"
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

// expandSnappy fills dst from a block.
func expandSnappy(dst, src []byte) error {
	if hasExpandCommon && len(src) >= 16*margin { // Too much of a shorter one would be left to the slow loop.
		return expandLong(dst, src, &unread{})
	}
	if size, err := s2.DecodedLen(src); err == nil && size != len(dst) {
		return errSize
	}
	_, err := s2.Decode(dst, src)
	return err
}

// peekBytes are read where a long literal may come next: enough to tell, and too few to be worth saving their copy.
const peekBytes = 2 * margin

// An unread is the end of a block, which is read into room a piece at a time.
type unread struct {
	from io.Reader
	size int
	room []byte
}

// after returns known, followed by up to most bytes more.
func (u *unread) after(known []byte, most int) ([]byte, error) {
	kept := copy(u.room, known)
	n := min(most, u.size, len(u.room)-kept)
	u.size -= n
	_, err := io.ReadFull(u.from, u.room[kept:kept+n])
	return u.room[:kept+n], err
}

// literal reads n bytes straight to dst, and returns some that follow them. It may overwrite the rest of dst.
func (u *unread) literal(dst []byte, n int) (next []byte, err error) {
	dst = dst[:min(n+peekBytes, u.size, len(dst))]
	u.size -= len(dst)
	_, err = io.ReadFull(u.from, dst)
	return u.room[:copy(u.room, dst[n:])], err
}

// expandLong fills dst from a block that starts with src and ends with rest.
func expandLong(dst, src []byte, rest *unread) (err error) {
	claimed, s := binary.Uvarint(src)
	if s <= 0 || s > binary.MaxVarintLen32 {
		return s2.ErrCorrupt
	}
	if claimed != uint64(len(dst)) {
		return errSize
	}
	d := 0
	for err == nil {
		d, s = expandCommon(dst, src, d, s, &copyInfos)
		if rest.size > 0 && len(src)-s <= margin {
			src, err = rest.after(src[s:], rest.size)
			s = 0
			continue
		}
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
		case tag&3 == literalTag && length <= len(src)-s+rest.size:
			known := copy(dst[d:], src[s:])
			src, err = rest.literal(dst[d+known:], length-known)
			s = 0
		case tag&3 == literalTag || offset == 0 || offset > d:
			return s2.ErrCorrupt
		default:
			for done := 0; done < length; {
				done += copy(dst[d+done:d+length], dst[d-offset:d+done])
			}
		}
		d += length
	}
	if err == nil && d != len(dst) {
		return errSize
	}
	return err
}
