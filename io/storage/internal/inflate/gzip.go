// Package inflate reads gzip files (RFC 1952) and the deflate data in them (RFC 1951).
//
// In a table's text, literals and matches come in no order that a processor can
// predict, and other decoders lose most of their time to that branch. Here one
// table entry holds up to two literals and the length of a match, which may be
// zero, so the fast loop does the same work for every entry. Whatever is rare or
// wrong it leaves to decoder.symbol, which checks everything.
package inflate

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"
)

var (
	errHeader   = errors.New("invalid header")
	errChecksum = errors.New("invalid checksum")
)

// A Reader gives the contents of all the members of a gzip file. It passes over
// the zeros with which tapes and block devices pad them. A file that is cut short
// gives io.ErrUnexpectedEOF.
type Reader struct {
	decoder
	// delivered is the position in out up to which Read has given bytes.
	delivered int
	inMember  bool
	// bare is set for deflate data with no header, checksum or trailer.
	bare bool
	// checksum describes the member so far, or its header while that is read.
	checksum
	err error

	start Restart
	// inherits is set while the member is one that began before start. Its end leaves these for Follow.
	inherits         bool
	inherited        checksum
	inheritedTrailer uint64
}

// readers saves clearing large buffers for each of many small files.
var readers = sync.Pool{New: func() any {
	r := new(Reader)
	r.in, r.out = make([]byte, inputBytes+inputSlack), make([]byte, outputLimit+outputSlack)
	return r
}}

// NewReader returns a reader of source, which needs no buffer.
func NewReader(source io.Reader) *Reader {
	r := readers.Get().(*Reader)
	r.source = source
	return r
}

// NewBareReader is NewReader for one stream of deflate data, as a zip holds it.
func NewBareReader(source io.Reader) *Reader {
	r := NewReader(source)
	r.bare, r.inMember = true, true
	return r
}

// Close gives up r, which must not be used or closed again. It leaves the source open.
func (r *Reader) Close() error {
	*r = Reader{decoder: decoder{input: input{in: r.in}, out: r.out, packer: r.packer}}
	readers.Put(r)
	return nil
}

// Read gives what was decoded before an error first.
func (r *Reader) Read(data []byte) (int, error) {
	for r.delivered == r.written {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	n := copy(data, r.out[r.delivered:r.written])
	r.delivered += n
	return n, nil
}

// advance decodes more, once everything has been delivered.
func (r *Reader) advance() error {
	if !r.inMember {
		if err := r.header(); err != nil {
			return err
		}
		r.inMember, r.checksum = true, checksum{}
		r.restart()
	}
	r.slide()
	r.delivered = r.written
	err := r.decode()
	if r.bare {
		if err == nil && r.finished() {
			return io.EOF
		}
		return err
	}
	fresh := r.out[r.delivered:r.written]
	r.sum, r.size = crc32.Update(r.sum, crc32.IEEETable, fresh), r.size+uint64(len(fresh))
	if err != nil || !r.finished() {
		return err
	}
	r.inMember, r.passedMark = false, true
	trailer, err := r.bytes(8)
	switch {
	case err != nil:
	case r.inherits:
		r.inherits, r.inherited, r.inheritedTrailer = false, r.checksum, binary.LittleEndian.Uint64(trailer)
	case binary.LittleEndian.Uint64(trailer) != r.trailer():
		return errChecksum
	}
	return err
}

// header returns io.EOF if only zeros are left.
func (r *Reader) header() error {
	const hasSum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	for r.fill(1); r.buffered() > 0 && r.in[r.at/8] == 0; r.fill(1) {
		r.at += 8
	}
	if r.buffered() == 0 {
		return r.sourceErr
	}
	if r.stopsAt(false) {
		return ErrStopped
	}
	r.sum = 0
	fixed, err := r.headerBytes(10)
	if err != nil {
		return err
	}
	if string(fixed[:3]) != memberMark {
		return errHeader
	}
	flags := fixed[3]
	if flags&hasExtra != 0 {
		size, err := r.headerBytes(2)
		if err == nil {
			_, err = r.headerBytes(int(binary.LittleEndian.Uint16(size)))
		}
		if err != nil {
			return err
		}
	}
	for _, flag := range []byte{hasName, hasComment} {
		for more := flags&flag != 0; more; {
			char, err := r.headerBytes(1)
			if err != nil {
				return err
			}
			more = char[0] != 0
		}
	}
	if flags&hasSum == 0 {
		return nil
	}
	sum, err := r.bytes(2)
	if err == nil && binary.LittleEndian.Uint16(sum) != uint16(r.sum) {
		return errHeader
	}
	return err
}

func (r *Reader) headerBytes(n int) ([]byte, error) {
	data, err := r.bytes(n)
	r.sum = crc32.Update(r.sum, crc32.IEEETable, data)
	return data, err
}
