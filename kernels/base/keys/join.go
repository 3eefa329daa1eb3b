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
	// A copy of text of up to twoWords bytes writes that many. A longer one may overwrite overrun after it.
	twoWords, overrun = 16, 32
	// joinedRows are filled together, a column at a time, while they are in the first cache.
	joinedRows = 256
)

// A field is a column on its way into joined keys.
type field struct {
	// The values are text, which may have an Index, or else words of width bytes with slack after them.
	*vec.Vector
	width   int
	longest int32
	// marked is 1, or 0 for the last of several.
	marked int
}

// Join returns, for each row of cols, bytes that are equal just when the rows are one key.
func Join(a *mem.Arena, cols ...*vec.Vector) *vec.Vector {
	rows, fields := cols[0].Rows(), make([]field, len(cols))
	for i, v := range cols {
		fields[i] = newField(a, v)
	}
	if len(cols) > 1 {
		fields[len(cols)-1].marked = 0
	}
	starts, size := places(a, rows, fields)
	joined := &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: rows, Data: mem.Make[byte](a, size), Starts: starts, Ends: mem.Clone(a, starts)}
	for from := 0; from < rows; from += joinedRows {
		to := min(from+joinedRows, rows)
		for i := range fields {
			fields[i].appendTo(mem.RawOf(joined.Data), starts[from:to], joined.Ends[from:to], from)
		}
	}
	return joined
}

func newField(a *mem.Arena, v *vec.Vector) field {
	if v.Layout() == vec.Fixed || v.Gaps || v.Null != nil || !v.Repeats() {
		v = Canonical(a, v.Flat(a))
	}
	if v.Layout() == vec.Fixed {
		if width := vec.Width(v.Type); width <= 8 {
			return field{Vector: &vec.Vector{Data: mem.Clone(a, v.Data[:v.Size*width]), Null: v.Null}, width: width, marked: 1}
		}
		v = trimmed(a, v)
	}
	_, longest := bulk.Lengths(v.Starts, v.Ends)
	return field{Vector: v, longest: longest, marked: 1}
}

// places returns where each row's key can start, and the room for them all.
func places(a *mem.Arena, rows int, fields []field) (starts []int32, size int) {
	// The fields so far take at most filled bytes, and their copies write at most each.
	var filled, each int
	var lengths []int
	for _, f := range fields {
		switch {
		case f.width > 0:
			each, filled = max(each, filled+1+8), filled+1+f.width
		case f.longest <= twoWords:
			each, filled = max(each, filled+1+twoWords), filled+1+int(f.longest)
		case f.longest < longLength:
			filled += 1 + int(f.longest)
			each = filled + overrun
		default:
			filled += longMarkBytes
			each = filled + overrun
			if lengths == nil {
				lengths = mem.Zeroed[int](a, rows)
			}
			v := f.Flat(a)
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

// appendTo adds the rows of f, from position from on, to the keys between starts and ends.
func (f *field) appendTo(out mem.Raw, starts, ends []int32, from int) {
	var null []bool
	var room [joinedRows]int32
	marks, flag := starts, byte(lastIsNull)
	if f.Null != nil {
		null = f.Null[from:][:len(ends)]
		if f.marked == 1 {
			marks, flag = append(room[:0], ends...), isNull
		}
	}
	switch {
	case f.width > 0:
		appendWords(out, ends, mem.RawOf(f.Data[from*f.width:]), f.width, null, f.marked)
	case f.Index != nil:
		var starts, valueEnds [joinedRows]int32
		vec.GatherTo(starts[:], f.Starts, f.Index[from:][:len(ends)])
		vec.GatherTo(valueEnds[:], f.Ends, f.Index[from:][:len(ends)])
		f.appendText(out, ends, starts[:], valueEnds[:])
	default:
		f.appendText(out, ends, f.Starts[from:], f.Ends[from:])
	}
	for row, isNull := range null {
		if at := int(marks[row]); isNull {
			out.SetByte(at, out.Byte(at)|flag)
		}
	}
}

// appendText adds the spans of f's text at ends.
func (f *field) appendText(out mem.Raw, ends, starts, valueEnds []int32) {
	text, marked := mem.RawOf(f.Data), f.marked
	starts, valueEnds = starts[:len(ends)], valueEnds[:len(ends)]
	if f.longest <= twoWords {
		for row, end := range ends {
			start, at := int(starts[row]), int(end)+marked
			n := int(valueEnds[row]) - start
			out.SetByte(int(end), byte(n<<flagBits))
			out.SetWord(at, text.Word(start))
			out.SetWord(at+8, text.Word(start+8))
			ends[row] = int32(at + n)
		}
		return
	}
	for row, end := range ends {
		at, n := int(end), int(valueEnds[row]-starts[row])
		out.SetByte(at, byte(n<<flagBits))
		if n >= longLength && marked == 1 {
			out.SetWord(at, uint64(n)<<8|longLength<<flagBits)
			at += longMarkBytes - 1
		}
		out.Copy(at+marked, text, int(starts[row]), n)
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
	text := &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: v.Size, Null: v.Null, Data: mem.Clone(a, v.Data[:v.Size*width])}
	text.Starts, text.Ends = mem.Make[int32](a, v.Size), mem.Make[int32](a, v.Size)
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
