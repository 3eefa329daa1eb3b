package parquet

import (
	"slices"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// fullPageBytes has room for the batch after which a page is cut.
const fullPageBytes = pageBytes + pageBytes/8

// A pageBuffer is a page before it is encoded.
type pageBuffer struct {
	// present of the entries are values. Those past the end of def are all values.
	entries, present int
	def, rep         []uint8
	// values are plain if width is 0, and otherwise positions of that many bits.
	values []byte
	width  int
	// No position lies outside these.
	leastID, greatestID int32
	// arena has values unless they are few, and then with room for expected bytes or more.
	arena    *mem.Arena
	expected int
	file     *fileWriter
}

// newPageBuffer takes the size of the leaf's last one of the kind.
func (f *fileWriter) newPageBuffer(last int) *pageBuffer {
	b := f.buffers.get()
	b.file, b.expected = f, min(last+last/16, 2*pageBytes)
	return b
}

// recycle keeps only small values with b, or in time every buffer would have the size of the largest.
func (b *pageBuffer) recycle() {
	file := b.file
	if b.arena != nil {
		b.arena.Release()
		b.values = nil
	}
	*b = pageBuffer{def: b.def[:0], rep: b.rep[:0], values: b.values[:0]}
	file.buffers.put(b)
}

// extend adds n bytes to values, followed by mem.Slack, and returns them.
// It doubles: at append's pace, small batches would leave four pages of garbage for each.
func (b *pageBuffer) extend(n int) []byte {
	at := len(b.values)
	if at+n+mem.Slack > cap(b.values) {
		size, old := 2*at, b.arena
		if at < pageBytes {
			size = min(size, fullPageBytes)
		}
		size = max(size, at+n, b.expected)
		if size > smallBuffer {
			b.arena = b.file.env.NewArena()
		}
		b.values = append(mem.Make[byte](b.arena, size)[:0], b.values...)
		old.Release()
	}
	b.values = b.values[:at+n]
	return b.values[at:]
}

// addLevels adds the entries of s; def is the level of a value.
func (b *pageBuffer) addLevels(s stripe, def uint8) {
	if s.def != nil {
		b.padLevels(def)
		b.def = append(b.def, s.def...)
	}
	b.rep = append(b.rep, s.rep...)
	b.entries += s.entries
}

// padLevels writes out the levels that were left implied.
func (b *pageBuffer) padLevels(def uint8) {
	written := len(b.def)
	b.def = slices.Grow(b.def, b.entries-written+mem.Slack)[:b.entries]
	encoding.Fill(b.def[written:], def)
}

// addPlain adds the values of v, which has no Index.
func (b *pageBuffer) addPlain(v *vec.Vector, width int) {
	b.present += v.Size
	if width > 0 {
		copy(b.extend(v.Size*width), v.Data)
		return
	}
	encoding.WriteSpans(b.extend(v.TextSize()+encoding.LengthBytes*v.Size), v)
}

// body returns the bytes of a data page of l, before compression.
func (b *pageBuffer) body(a *mem.Arena, l *leaf) []byte {
	size := len(b.values) + encoding.RunsBound(b.entries, levelWidth(l.rep)) + encoding.RunsBound(b.entries, levelWidth(l.def))
	if b.width > 0 {
		size += encoding.RunsBound(b.present, b.width) - len(b.values)
	}
	body := mem.Make[byte](a, size)[:0]
	if l.rep > 0 {
		body = encoding.AppendLevels(a, body, b.rep, b.entries, l.rep)
	}
	if len(b.def) > 0 {
		b.padLevels(l.def)
	}
	if l.def > 0 {
		body = encoding.AppendLevels(a, body, b.def, b.entries, l.def)
	}
	switch {
	case b.width > 0:
		return encoding.AppendRuns(append(body, byte(b.width)), mem.Cast[int32](b.values), b.width)
	case l.physical == pq.Types.Boolean:
		packed := body[len(body):][:(b.present+7)/8]
		vec.PackBits(packed, mem.Cast[bool](b.values), false)
		return body[:len(body)+len(packed)]
	}
	return append(body, b.values...)
}
