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
	const bytesAhead = 2 * mem.PrefetchBytes
	from := mem.RawOf(data[:len(data)+8])
	ends = ends[:len(starts)]
	alike, step := sameLength(data, len(starts))
	for i := range starts[:alike] {
		starts[i], ends[i] = int32(size+LengthBytes), int32(size+step)
		size += step
	}
	longest = max(0, step-LengthBytes)
	for i, loaded := alike, 0; i < len(starts); i++ {
		// Each length would otherwise wait for its line, where another core has expanded the page.
		for ; size+bytesAhead > loaded; loaded += mem.PrefetchBytes {
			loaded = max(loaded, size)
			mem.PrefetchRange(data, loaded)
		}
		n := int(uint32(from.Word(size)))
		starts[i] = int32(size + LengthBytes)
		size += LengthBytes + n
		if uint(size) > uint(len(data)) {
			return 0, 0, ErrShort
		}
		ends[i] = int32(size)
		longest |= n
	}
	return size, longest, nil
}

// sameLength counts the values in front, up to most, that take step bytes each.
// Codes and hashes do, and checking a guess is faster than following lengths.
func sameLength(data []byte, most int) (n, step int) {
	from := mem.RawOf(data)
	length := uint32(from.Word(0))
	if uint64(length)+LengthBytes > uint64(len(data)) || most == 0 {
		return 0, 0
	}
	step, most = int(length)+LengthBytes, min(most, len(data)/(int(length)+LengthBytes))
	for at := 0; n < most && uint32(from.Word(at)) == length; at += step {
		n++
	}
	return n, step
}

// SkipSpans returns the bytes that the first n plain byte arrays of data take.
func SkipSpans(data []byte, n int) (size int, err error) {
	from := mem.RawOf(data[:len(data)+8])
	alike, step := sameLength(data, n)
	for size = alike * step; alike < n; alike++ {
		size += LengthBytes + int(uint32(from.Word(size)))
		if uint(size) > uint(len(data)) {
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
