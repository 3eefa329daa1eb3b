package inflate

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"math"
)

// A Restart is a place in a file from which inflating needs nothing that came before: the start
// of a member, or the end of a flush after which the writer forgot its window, as pigz -i does.
//
// Any bytes may look like one. It is proved only when the Reader of what comes before stops there.
type Restart struct {
	Offset   int64
	InMember bool
}

// ErrStopped is how a Reader ends that has come to the Restart given to StopAt.
var ErrStopped = errors.New("the next reader starts here")

const memberMark, flushMark = "\x1f\x8b\x08", "\x00\x00\xff\xff"

// FindRestart returns a reader from the first likely Restart between two offsets, or nil.
// It has decoded a whole window or a member, so that no match can reach back before it.
func FindRestart(file io.ReaderAt, from, to int64) *Reader {
	const mostTries = 256 // Ordinary flushes fail at once, but a file could be made of near misses.
	buffer, tries := make([]byte, 32<<10), 0
	for ; from < to; from += int64(len(buffer) - len(flushMark)) {
		n, err := file.ReadAt(buffer, from)
		for _, mark := range []string{memberMark, flushMark} {
			for at := 0; tries < mostTries; tries++ {
				found := bytes.Index(buffer[at:n], []byte(mark))
				if found < 0 {
					break
				}
				at += found + len(mark)
				start := Restart{from + int64(at), true}
				if mark == memberMark {
					start = Restart{from + int64(at-len(mark)), false}
				}
				if r := try(file, start); r != nil {
					return r
				}
			}
		}
		if err != nil || tries == mostTries {
			break
		}
	}
	return nil
}

func try(file io.ReaderAt, start Restart) *Reader {
	r := NewReader(io.NewSectionReader(file, start.Offset, math.MaxInt64-start.Offset))
	r.start, r.sourceBytes, r.inMember, r.inherits = start, start.Offset, start.InMember, start.InMember
	err := r.advance()
	for err == nil && r.inMember && r.written < windowBytes {
		err = r.advance()
	}
	if err != nil {
		_ = r.Close()
		return nil
	}
	r.delivered = 0
	return r
}

// Start is where r began.
func (r *Reader) Start() Restart { return r.start }

// MayRestart reports whether r has passed a flush, or the end of a member.
func (r *Reader) MayRestart() bool { return r.passedMark }

// StopAt makes r end with ErrStopped if it comes to next. If next was no Restart, r goes on to the end of the file.
func (r *Reader) StopAt(next Restart) { r.stop = next }

// Follow completes the checksum of a member that began before r. Both readers have ended, before where r starts.
func (r *Reader) Follow(before *Reader) error {
	switch {
	case r.inherits:
		r.checksum = before.then(r.checksum)
	case r.start.InMember && before.then(r.inherited).trailer() != r.inheritedTrailer:
		return errChecksum
	}
	return nil
}

// A checksum describes some of the bytes of a member.
type checksum struct {
	sum  uint32
	size uint64
}

func (c checksum) trailer() uint64 { return c.size<<32 | uint64(c.sum) }

// then returns the checksum of c's bytes followed by next's. Each of those multiplies c.sum by x^8.
func (c checksum) then(next checksum) checksum {
	const xToThe8 = 1 << (31 - 8)
	for n, power := next.size, uint32(xToThe8); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			c.sum = multiply(c.sum, power)
		}
	}
	return checksum{c.sum ^ next.sum, c.size + next.size}
}

// multiply takes polynomials modulo that of CRC-32. The highest bit is the constant term.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^b&1*crc32.IEEE {
		product ^= a >> 31 * b
	}
	return product
}
