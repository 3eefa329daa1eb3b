// Package encoding holds the encodings of Parquet's values and levels, as
// functions of flat slices. Decoders check everything against the bytes they
// are given, and need mem.Slack after those and after what they fill.
package encoding

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	// ErrShort means that a page holds fewer values than it should.
	ErrShort     = errors.New("a page ends before its last value")
	errMalformed = errors.New("a page's values are malformed")
)

// Runs decodes the hybrid of repeated and bit-packed runs in which levels and
// dictionary positions are stored. A copy goes on from the same place.
type Runs struct {
	data  []byte
	width int
	// left is the number of values that remain of the current run.
	left  int
	value int32
	// packed is the current run if it is bit-packed; done of its values are read.
	packed []byte
	done   int
}

// NewRuns returns a decoder of values of width bits.
func NewRuns(data []byte, width int) (Runs, error) {
	if width > 32 {
		return Runs{}, errMalformed
	}
	return Runs{data: data, width: width}, nil
}

// next returns how many of the next n values lie in one run, at least one.
func (r *Runs) next(n int) (int, error) {
	for r.left == 0 {
		header, size := binary.Uvarint(r.data)
		if size <= 0 || header > math.MaxUint32 {
			return 0, ErrShort
		}
		r.data, r.left, r.packed, r.value = r.data[size:], int(header>>1), nil, 0
		switch size = (r.width + 7) / 8; {
		case header&1 == 0 && size > len(r.data):
			return 0, ErrShort
		case header&1 == 0:
			r.value = int32(binary.LittleEndian.Uint32(r.data[:4]) & uint32(uint64(1)<<(8*size)-1))
		case r.width == 0:
			r.left *= 8
		default:
			// Some writers leave out the padding of the last run.
			size = min(r.left*r.width, len(r.data))
			r.left *= 8
			if size == len(r.data) {
				r.left = min(r.left, size*8/r.width)
			}
			r.packed, r.done = r.data[:size], 0
		}
		r.data = r.data[size:]
	}
	return min(n, r.left), nil
}

func (r *Runs) advance(n int) { r.left, r.done = r.left-n, r.done+n }

// Skip passes over n values.
func (r *Runs) Skip(n int) error {
	for n > 0 {
		run, err := r.next(n)
		if err != nil {
			return err
		}
		r.advance(run)
		n -= run
	}
	return nil
}

// Read fills dst.
func (r *Runs) Read(dst []int32) error {
	for len(dst) > 0 {
		run, err := r.next(len(dst))
		if err != nil {
			return err
		}
		if r.packed == nil {
			bulk.Fill(dst[:run], r.value)
		} else {
			r.unpack(dst[:run])
		}
		r.advance(run)
		dst = dst[run:]
	}
	return nil
}

func (r *Runs) unpack(dst []int32) {
	// The portable unpacker wants its padding inside the slice.
	from := r.packed[r.done/8*r.width : cap(r.packed)]
	if within := r.done % 8; within > 0 {
		var group [8]int32
		bitpack.Unpack(group[:], from, uint(r.width))
		dst = dst[copy(dst, group[within:]):]
		if len(dst) == 0 {
			return
		}
		from = from[r.width:]
	}
	// Whole groups, even past the end, keep to the vector loop.
	bitpack.Unpack(dst[:(len(dst)+7)&^7], from, uint(r.width))
}

// Fill sets every level to value.
func Fill(levels []uint8, value uint8) {
	to := mem.RawOf(levels[:len(levels)+8])
	for at := 0; at < min(len(levels), 64); at += 8 {
		to.SetWord(at, uint64(value)*0x0101010101010101)
	}
	for done := 64; done < len(levels); done *= 2 {
		copy(levels[done:], levels[:done])
	}
}

// AllEqual reports whether the next n values are repeated runs of value. It
// does not move r.
func (r Runs) AllEqual(n int, value int32) bool {
	for n > 0 {
		run, err := r.next(n)
		if err != nil || r.packed != nil || r.value != value {
			return false
		}
		r.advance(run)
		n -= run
	}
	return true
}

// ReadLevels fills dst with values that must not exceed most.
func (r *Runs) ReadLevels(dst []uint8, most uint8) error {
	var wide []int32
	for len(dst) > 0 {
		const step = 1024
		run, err := r.next(len(dst))
		switch {
		case err != nil:
			return err
		case r.packed == nil && uint32(r.value) > uint32(most):
			return errMalformed
		case r.packed == nil:
			Fill(dst[:run], uint8(r.value))
		case r.width == 1:
			vec.UnpackBits(mem.Cast[bool](dst[:run]), r.packed, r.done, false)
		default:
			run = min(run, step)
			if len(wide) < run {
				wide = mem.Make[int32](nil, min(len(dst), step))
			}
			r.unpack(wide[:run])
			if !bulk.Below(wide[:run], int(most)+1) {
				return errMalformed
			}
			for i, level := range wide[:run] {
				dst[i] = uint8(level)
			}
		}
		r.advance(run)
		dst = dst[run:]
	}
	return nil
}

// ReadOldLevels fills dst from the deprecated packing, highest bit first.
func ReadOldLevels(dst []uint8, data []byte, width int, most uint8) error {
	if len(dst)*width > 8*len(data) {
		return ErrShort
	}
	for i := range dst {
		bit := i * width
		dst[i] = uint8(binary.BigEndian.Uint16(data[bit/8:][:2]) << (bit % 8) >> (16 - width))
		if dst[i] > most {
			return errMalformed
		}
	}
	return nil
}

// WidthForCycle returns width, or a greater one if values repeat in a cycle,
// as the names of an unpivot do, and would then compress better. A compressor
// sees a cycle again only when it starts at the same bit of a byte.
func WidthForCycle(values []int32, width int) int {
	period := 1
	for period < len(values) && values[period] != values[0] {
		period++
	}
	if 2*period > len(values) || period < 8 || !slices.Equal(values[:period], values[period:2*period]) {
		return width
	}
	size := func(width int) int {
		const copyRatio = 21 // Snappy takes three bytes to copy 64.
		unseen := period * (8 >> min(3, bits.TrailingZeros(uint(period*width))))
		return width * (min(unseen, len(values)) + len(values)/copyRatio)
	}
	best := width
	for wider := width + 1; wider <= (width+7)&^7; wider++ {
		if size(wider) < size(best) {
			best = wider
		}
	}
	return best
}

// RunsBound is the most bytes that AppendRuns adds for n values.
func RunsBound(n, width int) int { return (n/8+2)*(width+2) + 16 }

// AppendRuns encodes values of width bits, at least one. The capacity of dst
// must have RunsBound and mem.Slack to spare.
func AppendRuns(dst []byte, values []int32, width int) []byte {
	packedFrom, words := 0, mem.RawOf(mem.Cast[byte](values))
	// differs is 0 if the eight values from at all equal the two in pair.
	differs := func(at int, pair uint64) uint64 {
		return (words.Word(4*at) ^ pair) | (words.Word(4*at+8) ^ pair) | (words.Word(4*at+16) ^ pair) | (words.Word(4*at+24) ^ pair)
	}
	for at := 0; at+8 <= len(values); {
		value, end := values[at], at+8
		pair := uint64(uint32(value)) * (1<<32 + 1)
		if differs(at, pair) != 0 {
			at = end
			continue
		}
		for end+8 <= len(values) && differs(end, pair) == 0 {
			end += 8
		}
		for end < len(values) && values[end] == value {
			end++
		}
		// A run must save more than the two headers that it costs.
		if (end-at)*width < 32 {
			at += 8
			continue
		}
		dst = appendRun(appendPacked(dst, values[packedFrom:at], width), value, end-at, width)
		at, packedFrom = end, end
	}
	return appendPacked(dst, values[packedFrom:], width)
}

func appendRun(dst []byte, value int32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []int32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	whole := len(values) &^ 7
	dst = binary.AppendUvarint(dst, uint64((len(values)+7)/8)<<1|1)
	if whole > 0 {
		bitpack.Pack(dst[len(dst):cap(dst)], values[:whole], uint(width))
		dst = dst[:len(dst)+whole/8*width]
	}
	if whole < len(values) {
		var last [8]int32
		copy(last[:], values[whole:])
		bitpack.Pack(dst[len(dst):cap(dst)], last[:], uint(width))
		dst = dst[:len(dst)+width]
	}
	return dst
}

// AppendLevels encodes n levels up to most, after their length. No levels stand
// for n times most. The capacity of dst must be as for AppendRuns.
func AppendLevels(a *mem.Arena, dst []byte, levels []uint8, n int, most uint8) []byte {
	start, width := len(dst), bits.Len8(most)
	switch dst = dst[:start+LengthBytes]; {
	case len(levels) == 0:
		dst = appendRun(dst, int32(most), n, width)
	case bytes.Count(levels, levels[:1]) == n:
		dst = appendRun(dst, int32(levels[0]), n, width)
	case width == 1:
		size := (n + 7) / 8
		dst = binary.AppendUvarint(dst, uint64(size)<<1|1)
		vec.PackBits(dst[len(dst):][:size], mem.Cast[bool](levels), false)
		dst = dst[:len(dst)+size]
	default:
		wide := mem.Make[int32](a, n)
		for i, level := range levels {
			wide[i] = int32(level)
		}
		dst = AppendRuns(dst, wide, width)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-LengthBytes))
	return dst
}
