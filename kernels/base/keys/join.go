package keys

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// In a joined key each value follows a mark, which is its length above two flags.
// The last of several has no mark, as the key's end tells its length. Fixed
// values lose their high zero bytes. All that makes most pairs short keys.
const (
	isNull, lastIsNull = 1, 2
	flagBits           = 2
	// longLength in a mark says that the length is in the next four bytes.
	longLength, longMarkBytes = 63, 5
	// overrun is what a value's copy may overwrite after it.
	overrun = 32
)

// Join returns, for each row of cols, bytes that are equal just when the rows are one key.
func Join(a *mem.Arena, cols ...*vec.Vector) *vec.Vector {
	rows := cols[0].Rows()
	flats := make([]*vec.Vector, len(cols))
	for i, v := range cols {
		flats[i] = v
		if v.Layout() == vec.Fixed || v.Gaps || v.Null != nil || !v.Repeats() {
			flats[i] = canonical(a, v.Flat(a))
		}
	}
	starts, size := places(a, rows, flats)
	joined := &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: rows, Data: mem.Make[byte](a, size), Starts: starts, Ends: mem.Clone(a, starts)}
	out := mem.RawOf(joined.Data)
	for i, v := range flats {
		marked, marks := 1, joined.Ends
		if i > 0 && i == len(flats)-1 {
			marked, marks = 0, starts
		} else if v.Null != nil {
			marks = mem.Clone(a, marks)
		}
		switch {
		case v.Layout() == vec.Text:
			appendText(out, joined.Ends, v, marked)
		case vec.Width(v.Type) <= 8:
			appendWords(out, joined.Ends, mem.RawOf(mem.Clone(a, v.Data[:rows*vec.Width(v.Type)])), vec.Width(v.Type), v.Null, marked)
		default:
			appendText(out, joined.Ends, trimmed(a, v), marked)
		}
		for row, null := range v.Null {
			if at := int(marks[row]); null {
				out.SetByte(at, out.Byte(at)|byte(lastIsNull-marked*(lastIsNull-isNull)))
			}
		}
	}
	return joined
}

// places returns where each row's key can start, and the room for them all.
func places(a *mem.Arena, rows int, cols []*vec.Vector) (starts []int32, size int) {
	each := overrun
	var lengths []int
	for _, v := range cols {
		switch _, longest := bulk.Lengths(v.Starts, v.Ends); {
		case v.Layout() == vec.Fixed:
			each += longMarkBytes + vec.Width(v.Type)
		case longest < longLength:
			each += 1 + int(longest)
		default:
			each += longMarkBytes
			if lengths == nil {
				lengths = mem.Zeroed[int](a, rows)
			}
			v = v.Flat(a)
			for row, start := range v.Starts {
				lengths[row] += int(v.Ends[row] - start)
			}
		}
	}
	starts = mem.Make[int32](a, rows)
	for row := range starts {
		starts[row], size = int32(size), size+each
		if lengths != nil {
			size += lengths[row]
		}
	}
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	return starts, size
}

// appendText adds the rows of v at ends, after a mark if marked is 1.
func appendText(out mem.Raw, ends []int32, v *vec.Vector, marked int) {
	text, index, starts, valueEnds := mem.RawOf(v.Data), v.Index, v.Starts, v.Ends[:len(v.Starts)]
	for row, end := range ends {
		i, at := row, int(end)
		if index != nil {
			i = int(index[row])
		}
		n := int(valueEnds[i] - starts[i])
		out.SetByte(at, byte(n<<flagBits))
		if n >= longLength && marked == 1 {
			out.SetWord(at, uint64(n)<<8|longLength<<flagBits)
			at += longMarkBytes - 1
		}
		out.Copy(at+marked, text, int(starts[i]), n)
		ends[row] = int32(at + marked + n)
	}
}

// appendWords is appendText for values of up to eight bytes.
func appendWords(out mem.Raw, ends []int32, values mem.Raw, width int, null []bool, marked int) {
	mask := uint64(1)<<(8*width) - 1
	for row, end := range ends {
		word := values.Word(row*width) & mask
		if row < len(null) && null[row] {
			word = 0
		}
		n := (bits.Len64(word) + 7) / 8
		out.SetByte(int(end), byte(n<<flagBits))
		out.SetWord(int(end)+marked, word)
		ends[row] = end + int32(marked+n)
	}
}

// trimmed views wide Fixed values as text without their high zero bytes.
func trimmed(a *mem.Arena, v *vec.Vector) *vec.Vector {
	width := vec.Width(v.Type)
	text := &vec.Vector{Size: v.Size, Data: mem.Clone(a, v.Data[:v.Size*width]), Starts: mem.Make[int32](a, v.Size), Ends: mem.Make[int32](a, v.Size)}
	raw := mem.RawOf(text.Data)
	for row := range text.Starts {
		start, end := row*width, (row+1)*width
		for end-start >= 8 && raw.Word(end-8) == 0 {
			end -= 8
		}
		for end > start && (raw.Byte(end-1) == 0 || v.Null != nil && v.Null[row]) {
			end--
		}
		text.Starts[row], text.Ends[row] = int32(start), int32(end)
	}
	return text
}

// unjoin undoes Join, for columns of types. Text stays where it lies.
func unjoin(a *mem.Arena, joined *vec.Vector, types []arrow.DataType) []*vec.Vector {
	cols, raw := make([]*vec.Vector, len(types)), mem.RawOf(joined.Data)
	next := joined.Starts
	for i, t := range types {
		v := &vec.Vector{Type: t, Size: joined.Size, Data: joined.Data, Starts: next, Ends: joined.Ends}
		null := mem.Make[bool](a, v.Size)
		if i > 0 && i == len(types)-1 {
			for row, start := range joined.Starts {
				null[row] = raw.Byte(int(start))&lastIsNull != 0
			}
		} else {
			v.Starts, v.Ends = mem.Make[int32](a, v.Size), mem.Make[int32](a, v.Size)
			readMarks(raw, next, v.Starts, v.Ends, null)
			next = v.Ends
		}
		cols[i] = v
		if vec.Any(null) {
			v.Null = null
		}
		if v.Layout() == vec.Fixed {
			v.Data, v.Starts, v.Ends = untrimmed(a, v), nil, nil
		}
	}
	return cols
}

// readMarks finds the value after each of marks. Inlined, its loop would run out of registers.
//
//go:noinline
func readMarks(joined mem.Raw, marks, starts, ends []int32, null []bool) {
	starts, ends, null = starts[:len(marks)], ends[:len(marks)], null[:len(marks)]
	for row, at := range marks {
		mark := joined.Byte(int(at))
		start, n := at+1, int32(mark>>flagBits)
		if n == longLength {
			start, n = at+longMarkBytes, int32(joined.Word(int(at)+1))
		}
		starts[row], ends[row], null[row] = start, start+n, mark&isNull != 0
	}
}

// untrimmed returns the spans of v as Fixed values, with their high zero bytes.
func untrimmed(a *mem.Arena, v *vec.Vector) []byte {
	width := vec.Width(v.Type)
	if width > 8 {
		data := mem.Zeroed[byte](a, v.Size*width)
		for row := range v.Starts {
			copy(data[row*width:], v.Text(row))
		}
		return data
	}
	data, ends := mem.Make[byte](a, v.Size*width), v.Ends[:len(v.Starts)]
	to, from := mem.RawOf(data), mem.RawOf(v.Data)
	for row, start := range v.Starts {
		to.SetWord(row*width, from.Word(int(start))&lengthMasks[(ends[row]-start)&15].keep[0])
	}
	return data
}
