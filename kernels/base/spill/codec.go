package spill

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A batch on disk is a count of numbers, the numbers, and then buffers, most as they
// lie in memory, each at a multiple of wordBytes. Only the process that wrote
// it reads it, so the vectors point into the bytes read, unchecked.
const (
	wordBytes = 8
	// absent is the length of a nil buffer.
	absent = -1
)

func padded(size int) int { return (size + wordBytes - 1) &^ (wordBytes - 1) }

type encoder struct {
	log     *Log
	arena   *mem.Arena
	numbers []int64
	buffers []buffer
	size    int
}

// A buffer is bytes, or the values of text, which are packed straight into place.
type buffer struct {
	size  int
	bytes []byte
	text  *vec.Vector
}

// newEncoder lays out cols, so that their size is known before a place is chosen for them.
func newEncoder(log *Log, a *mem.Arena, cols []*vec.Vector) *encoder {
	e := &encoder{log: log, arena: a, numbers: make([]int64, 1, 2+8*len(cols)), buffers: make([]buffer, 0, 3*len(cols))}
	e.number(len(cols))
	for _, v := range cols {
		e.vector(v)
	}
	e.numbers[0] = int64(len(e.numbers))
	return e
}

func (e *encoder) bytesInAll() int { return len(e.numbers)*wordBytes + e.size }

// writeTo fills data, which is followed by mem.Slack.
func (e *encoder) writeTo(data []byte) {
	at := copy(data, mem.Cast[byte](e.numbers))
	for _, b := range e.buffers {
		copy(data[at:], b.bytes)
		if b.text != nil {
			pack(data, at, b.text)
		}
		at += padded(b.size)
	}
}

func pack(data []byte, at int, text *vec.Vector) {
	to, from, ends := mem.RawOf(data), mem.RawOf(text.Data), text.Ends[:len(text.Starts)]
	for i, start := range text.Starts {
		n := int(ends[i] - start)
		to.Copy(at, from, int(start), n)
		at += n
	}
}

func (e *encoder) number(n int) { e.numbers = append(e.numbers, int64(n)) }

func (e *encoder) add(b buffer) {
	e.number(b.size)
	e.buffers, e.size = append(e.buffers, b), e.size+padded(b.size)
}

func (e *encoder) bytes(b []byte) {
	if b == nil {
		e.number(absent)
	} else {
		e.add(buffer{size: len(b), bytes: b})
	}
}

func (e *encoder) flag(set bool) bool {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
	return set
}

func (e *encoder) vector(v *vec.Vector) {
	if !e.flag(v != nil) {
		return
	}
	if !v.Repeats() {
		v = v.Flat(e.arena)
	}
	e.number(e.log.typeNumber(v.Type))
	e.number(v.Size)
	e.flag(v.Gaps)
	e.bytes(mem.Cast[byte](v.Index))
	e.bytes(mem.Cast[byte](v.Null))
	switch v.Layout() {
	case vec.Fixed:
		switch width := vec.Width(v.Type); width {
		case 4:
			integers(e, vec.Values[int32](v))
		case 8:
			integers(e, vec.Values[int64](v))
		default:
			e.bytes(v.Data[:v.Size*width])
		}
	case vec.Text:
		e.text(v)
	case vec.Nested:
		// The copy leaves out whatever lies around a slice.
		compact := vec.ToArrow(memory.DefaultAllocator, e.arena, v.Type, v.Base())
		e.array(compact.Data())
	}
}

func (e *encoder) text(v *vec.Vector) {
	size := v.TextSize()
	if size > vec.MaxText {
		panic(vec.TooLarge{})
	}
	lengths := mem.Make[int32](e.arena, v.Size)
	bulk.Subtract(lengths, v.Ends, v.Starts)
	integers(e, lengths)
	e.add(buffer{size: size, text: v})
}

func (e *encoder) array(data arrow.ArrayData) {
	for _, n := range []int{e.log.typeNumber(data.DataType()), data.Len(), data.NullN(), data.Offset(), len(data.Buffers()), len(data.Children())} {
		e.number(n)
	}
	for _, b := range data.Buffers() {
		if e.flag(b != nil) {
			e.bytes(b.Bytes())
		}
	}
	for _, child := range data.Children() {
		e.array(child)
	}
	if dictionary, _ := data.Dictionary().(*array.Data); e.flag(dictionary != nil) {
		e.array(dictionary)
	}
}

type decoder struct {
	arena   *mem.Arena
	types   []arrow.DataType
	numbers []int64
	rest    []byte
}

func decode(a *mem.Arena, types []arrow.DataType, data []byte) []*vec.Vector {
	numbers := mem.Cast[int64](data)
	d := &decoder{arena: a, types: types, numbers: numbers[1:numbers[0]], rest: data[numbers[0]*wordBytes:]}
	cols := make([]*vec.Vector, d.number())
	for i := range cols {
		if d.flag() {
			cols[i] = d.vector()
		}
	}
	return cols
}

func (d *decoder) number() int {
	n := d.numbers[0]
	d.numbers = d.numbers[1:]
	return int(n)
}

func (d *decoder) flag() bool { return d.number() != 0 }

func (d *decoder) bytes() []byte {
	size := d.number()
	if size == absent {
		return nil
	}
	b := d.rest[:size]
	d.rest = d.rest[padded(size):]
	return b
}

func (d *decoder) vector() *vec.Vector {
	v := &vec.Vector{Type: d.types[d.number()], Size: d.number(), Gaps: d.flag()}
	v.Index, v.Null = mem.Cast[int32](d.bytes()), mem.Cast[bool](d.bytes())
	switch v.Layout() {
	case vec.Fixed:
		switch vec.Width(v.Type) {
		case 4:
			v.Data = mem.Cast[byte](readIntegers(d, mem.Make[int32](d.arena, v.Size)))
		case 8:
			v.Data = mem.Cast[byte](readIntegers(d, mem.Make[int64](d.arena, v.Size)))
		default:
			v.Data = d.bytes()
		}
	case vec.Text:
		offsets := mem.Make[int32](d.arena, v.Size+1)
		offsets[0] = 0
		readIntegers(d, offsets[1:])
		end := int32(0)
		for i, length := range offsets {
			end += length
			offsets[i] = end
		}
		v.Starts, v.Ends, v.Data = offsets[:v.Size], offsets[1:], d.bytes()
	case vec.Nested:
		v.Nested = array.MakeFromData(d.array())
	}
	return v
}

// array returns data that needs no Release: its buffers belong to the arena.
func (d *decoder) array() *array.Data {
	t, length, nulls, offset := d.types[d.number()], d.number(), d.number(), d.number()
	buffers, children := make([]*memory.Buffer, d.number()), make([]arrow.ArrayData, d.number())
	for i := range buffers {
		if d.flag() {
			buffers[i] = memory.NewBufferBytes(d.bytes())
		}
	}
	for i := range children {
		children[i] = d.array()
	}
	data := array.NewData(t, length, buffers, children, nulls, offset)
	if d.flag() {
		data.SetDictionary(d.array())
	}
	return data
}
