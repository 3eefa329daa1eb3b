package encoding

import (
	"encoding/binary"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// LengthBytes is the size of the length in front of each plain byte array.
const LengthBytes = 4

// ReadSpans finds the first len(starts) plain byte arrays of data. It returns
// the bytes that they take, and a number that no length exceeds.
func ReadSpans(starts, ends []int32, data []byte) (size, longest int, err error) {
	from := mem.RawOf(data[:len(data)+8])
	ends = ends[:len(starts)]
	for i := range starts {
		n := int(uint32(from.Word(size)))
		starts[i] = int32(size + LengthBytes)
		if size += LengthBytes + n; uint(size) > uint(len(data)) {
			return 0, 0, ErrShort
		}
		ends[i] = int32(size)
		longest |= n
	}
	return size, longest, nil
}

// SkipSpans returns the bytes that the first n plain byte arrays of data take.
func SkipSpans(data []byte, n int) (size int, err error) {
	from := mem.RawOf(data[:len(data)+8])
	for range n {
		if size += LengthBytes + int(uint32(from.Word(size))); uint(size) > uint(len(data)) {
			return 0, ErrShort
		}
	}
	return size, nil
}

// WriteSpans fills dst with the values of a Text vector as plain byte arrays.
// It must have v.TextSize() bytes, and LengthBytes for each value.
func WriteSpans(dst []byte, v *vec.Vector) {
	to, from, at := mem.RawOf(dst[:len(dst)+mem.Slack]), mem.RawOf(v.Data), 0
	ends := v.Ends[:len(v.Starts)]
	for i, start := range v.Starts {
		n := int(ends[i] - start)
		to.SetWord(at, uint64(n))
		to.Copy(at+LengthBytes, from, int(start), n)
		at += LengthBytes + n
	}
}

// Section splits data after a part that follows its own length.
func Section(data []byte) (section, rest []byte, err error) {
	if len(data) < LengthBytes || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-LengthBytes) {
		return nil, nil, ErrShort
	}
	end := LengthBytes + int(binary.LittleEndian.Uint32(data))
	return data[LengthBytes:end], data[end:], nil
}
