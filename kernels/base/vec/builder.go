package vec

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A Builder makes a Text vector value by value:
//
//	b.End(strconv.AppendInt(b.Room(20), n, 10))
type Builder struct {
	arena   *mem.Arena
	data    []byte
	offsets []int32
	null    []bool
	values  int
}

// NewBuilder returns a builder for up to values values, of about size bytes in all.
func NewBuilder(a *mem.Arena, values, size int) *Builder {
	return &Builder{arena: a, values: values, data: mem.Make[byte](a, size)[:0], offsets: append(mem.Make[int32](a, values+1)[:0], 0)}
}

// Room returns the text so far, with room to append n bytes and mem.Slack.
func (b *Builder) Room(n int) []byte {
	if len(b.data)+n+mem.Slack > cap(b.data) {
		b.data = append(mem.Make[byte](b.arena, 2*len(b.data)+n)[:0], b.data...)
	}
	return b.data
}

// End takes back what Room returned, with one value appended.
func (b *Builder) End(data []byte) {
	checkTextSize(len(data))
	b.data = data
	b.offsets = append(b.offsets, int32(len(data)))
}

// Append adds a value.
func (b *Builder) Append(value []byte) { b.End(append(b.Room(len(value)), value...)) }

// AppendNull adds a null.
func (b *Builder) AppendNull() {
	if b.null == nil {
		b.null = mem.Zeroed[bool](b.arena, b.values)
	}
	b.null[len(b.offsets)-1] = true
	b.End(b.data)
}

// Vector returns the values added.
func (b *Builder) Vector(t arrow.DataType) *Vector {
	size := len(b.offsets) - 1
	v := &Vector{Type: t, Size: size, Data: b.Room(0), Starts: b.offsets[:size], Ends: b.offsets[1:]}
	if b.null != nil {
		v.Null = b.null[:size]
	}
	return v
}

// TooLarge is the panic of a vector whose text outgrows its 32-bit spans.
// Steps bound their batches to stay below; the scheduler reports the rest.
type TooLarge struct{}

func (TooLarge) Error() string { return "one batch holds more than 2 GiB of text in one column" }

// Unsupported is the panic of values that are past some other limit. The
// scheduler turns it into the run's error.
type Unsupported struct{ Reason string }

func (u Unsupported) Error() string { return u.Reason }

func checkTextSize(size int) {
	if size > MaxText {
		panic(TooLarge{})
	}
}
