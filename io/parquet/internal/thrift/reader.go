// Package thrift scans Thrift's compact protocol, in which Parquet keeps its
// footer and page headers, where decoding all of it would be too slow.
//
// The reader works on bytes in place and allocates nothing, so a length that
// damaged input claims costs nothing either. Values that a loop does not ask
// for are skipped:
//
//	for id := range r.Struct() {
//		if id == 3 {
//			rows = r.Int()
//		}
//	}
package thrift

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
)

// A Kind is the type of a value on the wire.
type Kind uint8

// The kinds, in the order of their codes. A boolean field has its value in its kind.
const (
	none Kind = iota
	isTrue
	isFalse
	Byte
	I16
	I32
	I64
	double
	Binary
	List
	set
	mapping
	Struct
	uuid
)

// maxDepth is several times the depth of any structure that Parquet defines.
const maxDepth = 32

var (
	// ErrShort means that the bytes end inside a value.
	ErrShort     = errors.New("it is cut short")
	errMalformed = errors.New("it is malformed")
)

// A Reader reads one struct. After an error it gives zero values.
type Reader struct {
	data  []byte
	at    int
	kind  Kind // of the value that comes next; none once that is read
	depth int
	err   error
}

// NewReader returns a reader of the struct at the start of data.
func NewReader(data []byte) Reader { return Reader{data: data, kind: Struct} }

// Err is the first error.
func (r *Reader) Err() error { return r.err }

// Offset is the number of bytes read.
func (r *Reader) Offset() int { return r.at }

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err, r.at = err, len(r.data)
	}
}

func (r *Reader) expect(from, to Kind) Kind {
	kind := r.kind
	r.kind = none
	if kind < from || kind > to {
		r.fail(errMalformed)
	}
	return kind
}

func (r *Reader) byte() byte {
	if r.at < len(r.data) {
		r.at++
		return r.data[r.at-1]
	}
	r.fail(ErrShort)
	return 0
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.data)-r.at) {
		r.fail(ErrShort)
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

func (r *Reader) varint() uint64 {
	value, size := binary.Uvarint(r.data[r.at:])
	switch {
	case size == 0:
		r.fail(ErrShort)
	case size < 0:
		r.fail(errMalformed)
	default:
		r.at += size
	}
	return value
}

func (r *Reader) signed() int64 {
	value := r.varint()
	return int64(value>>1) ^ -int64(value&1)
}

// Int64 reads an integer of any width.
func (r *Reader) Int64() int64 {
	if r.expect(Byte, I64) == Byte {
		return int64(int8(r.byte()))
	}
	return r.signed()
}

// Int reads an integer of at most 32 bits.
func (r *Reader) Int() int {
	value := r.Int64()
	if value < math.MinInt32 || value > math.MaxInt32 {
		r.fail(errMalformed)
		return 0
	}
	return int(value)
}

// Bool reads a boolean field.
func (r *Reader) Bool() bool { return r.expect(isTrue, isFalse) == isTrue }

// Bytes reads a string or binary, without a copy.
func (r *Reader) Bytes() []byte {
	r.expect(Binary, Binary)
	return r.take(r.varint())
}

// AtList reports whether the next value is a list.
func (r *Reader) AtList() bool { return r.kind == List || r.kind == set }

// Struct yields the id of each field of a struct. The loop must not break.
func (r *Reader) Struct() iter.Seq[int] {
	return func(yield func(int) bool) {
		r.expect(Struct, Struct)
		for id := 0; r.nextField(&id) && yield(id); {
		}
	}
}

func (r *Reader) nextField(id *int) bool {
	if r.kind != none {
		r.skip()
	}
	header := r.byte()
	*id += int(header >> 4)
	if header != 0 && header>>4 == 0 {
		*id = int(r.signed())
	}
	r.kind = Kind(header & 15)
	return header != 0
}

// List yields the position of each element of a list. The loop must not break.
func (r *Reader) List() iter.Seq[int] {
	return func(yield func(int) bool) {
		kind, n := r.listHeader()
		for i := 0; i < n && r.err == nil; i++ {
			r.kind = kind
			if !yield(i) {
				return
			}
			r.skip()
		}
	}
}

func (r *Reader) listHeader() (Kind, int) {
	r.expect(List, set)
	header := r.byte()
	n := uint64(header >> 4)
	if n == 15 {
		n = r.varint()
	}
	return r.elements(header&15, n)
}

// elements checks the header of a container: each element takes a byte or more.
func (r *Reader) elements(code byte, n uint64) (Kind, int) {
	kind := Kind(code)
	switch {
	case n > uint64(len(r.data)-r.at):
		r.fail(ErrShort)
		return none, 0
	case kind == isTrue || kind == isFalse:
		kind = Byte
	case kind == none && n > 0:
		r.fail(errMalformed)
	}
	return kind, int(n)
}

func (r *Reader) skip() {
	switch r.kind {
	case none, isTrue, isFalse:
	case Byte, I16, I32, I64:
		r.Int64()
	case double:
		r.take(8)
	case uuid:
		r.take(16)
	case Binary:
		r.Bytes()
	default:
		r.depth++
		if r.depth > maxDepth {
			r.fail(errMalformed)
		} else {
			r.skipContainer()
		}
		r.depth--
	}
	r.kind = none
}

func (r *Reader) skipContainer() {
	switch r.kind {
	case List, set:
		for range r.List() {
		}
	case mapping:
		if size := r.varint(); size > 0 {
			codes := r.byte()
			key, _ := r.elements(codes>>4, size)
			value, n := r.elements(codes&15, size)
			for i := 0; i < 2*n && r.err == nil; i++ {
				r.kind = [2]Kind{key, value}[i%2]
				r.skip()
			}
		}
	default:
		for range r.Struct() {
		}
	}
}

// AppendInts appends 32-bit integers as the next fields of a struct.
func AppendInts(data []byte, values ...int) []byte {
	for _, value := range values {
		data = binary.AppendVarint(append(data, 1<<4|byte(I32)), int64(value))
	}
	return data
}

// AppendExtent appends a 64-bit offset and a 32-bit length as the next fields of a struct.
func AppendExtent(data []byte, offset int64, length int) []byte {
	return AppendInts(binary.AppendVarint(append(data, 1<<4|byte(I64)), offset), length)
}

// AppendStructListHeader appends the start of a list of n structs.
func AppendStructListHeader(data []byte, n int) []byte {
	if n < 15 {
		return append(data, byte(n)<<4|byte(Struct))
	}
	return binary.AppendUvarint(append(data, 15<<4|byte(Struct)), uint64(n))
}
