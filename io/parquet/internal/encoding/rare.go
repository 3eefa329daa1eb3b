package encoding

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// The encodings in this file are seldom anyone's default. Each is turned into
// the plain encoding a page at a time, so that one path serves from there on.

// An Allocator returns size bytes with mem.Slack, or refuses.
type Allocator func(size int) ([]byte, error)

// FromStreams undoes the split of n values into one stream for each byte.
func FromStreams(data []byte, n, width int, alloc Allocator) ([]byte, error) {
	if len(data) != n*width {
		return nil, errMalformed
	}
	plain, err := alloc(len(data))
	if err != nil {
		return nil, err
	}
	const step = 1024 // values, so that their bytes meet in cache
	for from := 0; from < n; from += step {
		for k := range width {
			to := plain[from*width+k:]
			for i, b := range data[k*n+from : k*n+min(from+step, n)] {
				to[i*width] = b
			}
		}
	}
	return plain, nil
}

// FromDeltas decodes n integers that are stored as packed differences. It also
// returns the bytes after them.
func FromDeltas[T int32 | int64](data []byte, n int, alloc Allocator) (values []T, rest []byte, err error) {
	d := deltaReader{data: data}
	perBlock, parts, count, last := d.unsigned(), d.unsigned(), d.unsigned(), T(d.signed())
	if d.failed || count != uint64(n) || parts == 0 || perBlock == 0 || perBlock > math.MaxInt32 || perBlock%parts != 0 || perBlock/parts%8 != 0 {
		return nil, nil, errMalformed
	}
	if n > 1 && uint64(n-2)/perBlock*(parts+1) > uint64(len(d.data)) {
		return nil, nil, ErrShort
	}
	plain, err := alloc(n * len(mem.Cast[byte]([]T{0})))
	if err != nil || n == 0 {
		return nil, d.data, err
	}
	const step = 256
	var room [step]int64
	values = mem.Cast[T](plain)
	values[0] = last
	for left := values[1:]; len(left) > 0; {
		least, widths := T(d.signed()), d.take(int(parts))
		if d.failed {
			return nil, nil, ErrShort
		}
		for _, width := range widths {
			part := left[:min(int(perBlock/parts), len(left))]
			if len(part) == 0 {
				break
			}
			// DuckDB gives 32-bit integers differences of 33 bits.
			if width > 64 || len(part)*int(width) > 8*len(d.data) {
				return nil, nil, errMalformed
			}
			packed := d.take(min(int(perBlock/parts/8)*int(width), len(d.data)))
			for from := 0; from < len(part); from += step {
				deltas := room[:min(step, len(part)-from)]
				if width == 0 {
					clear(deltas)
				} else {
					bitpack.Unpack(deltas, packed[from/8*int(width):cap(packed)], uint(width))
				}
				for i, delta := range deltas {
					last += least + T(delta)
					part[from+i] = last
				}
			}
			left = left[len(part):]
		}
	}
	return values, d.data, nil
}

type deltaReader struct {
	data   []byte
	failed bool
}

func (d *deltaReader) take(n int) []byte {
	if n > len(d.data) {
		d.failed = true
		return nil
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *deltaReader) unsigned() uint64 {
	value, size := binary.Uvarint(d.data)
	d.failed = d.failed || size <= 0
	d.take(max(size, 0))
	return value
}

func (d *deltaReader) signed() int64 {
	value := d.unsigned()
	return int64(value>>1) ^ -int64(value&1)
}

// FromDeltaText decodes n byte arrays whose lengths are stored apart. If
// prefixed, each starts with some bytes of the one before. A width other than
// 0 is the length of them all, which the result then leaves out.
func FromDeltaText(data []byte, n, width int, prefixed bool, alloc Allocator) (plain []byte, err error) {
	var prefixes, lengths []int32
	if prefixed {
		if prefixes, data, err = FromDeltas[int32](data, n, alloc); err != nil {
			return nil, err
		}
	}
	if lengths, data, err = FromDeltas[int32](data, n, alloc); err != nil {
		return nil, err
	}
	prefix := func(i int) int {
		if prefixed {
			return int(prefixes[i])
		}
		return 0
	}
	size, stored, length := 0, 0, 0
	for i, own := range lengths {
		if own < 0 || prefix(i) < 0 || prefix(i) > length {
			return nil, errMalformed
		}
		length = prefix(i) + int(own)
		size, stored = size+length, stored+int(own)
		if stored > len(data) || width != 0 && length != width {
			return nil, errMalformed
		}
	}
	if width == 0 {
		size += n * LengthBytes
	}
	if plain, err = alloc(size); err != nil {
		return nil, err
	}
	plain = plain[:0]
	previous := 0
	for i, own := range lengths {
		if width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(prefix(i))+uint32(own))
		}
		start := len(plain)
		plain = append(append(plain, plain[previous:previous+prefix(i)]...), data[:own]...)
		previous, data = start, data[own:]
	}
	return plain, nil
}
