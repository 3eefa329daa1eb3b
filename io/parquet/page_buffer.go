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
	d := f.buffers.get()
	d.file, d.expected = f, min(last+last/16, 2*pageBytes)
	return d
}

// recycle keeps only small values with d, or in time every buffer would have the size of the largest.
func (d *pageBuffer) recycle() {
	file := d.file
	if d.arena != nil {
		d.arena.Release()
		d.values = nil
	}
	*d = pageBuffer{def: d.def[:0], rep: d.rep[:0], values: d.values[:0]}
	file.buffers.put(d)
}

// extend adds n bytes to values, followed by mem.Slack, and returns them.
// It doubles: at append's pace, small batches would leave four pages of garbage for each.
func (d *pageBuffer) extend(n int) []byte {
	at := len(d.values)
	if at+n+mem.Slack > cap(d.values) {
		size, old := 2*at, d.arena
		if at < pageBytes {
			size = min(size, fullPageBytes)
		}
		size = max(size, at+n, d.expected)
		if size > smallBuffer {
			d.arena = d.file.env.NewArena()
		}
		d.values = append(mem.Make[byte](d.arena, size)[:0], d.values...)
		old.Release()
	}
	d.values = d.values[:at+n]
	return d.values[at:]
}

// addLevels adds the entries of s; def is the level of a value.
func (d *pageBuffer) addLevels(s stripe, def uint8) {
	if s.def != nil {
		d.padLevels(def)
		d.def = append(d.def, s.def...)
	}
	d.rep = append(d.rep, s.rep...)
	d.entries += s.entries
}

// padLevels writes out the levels that were left implied.
func (d *pageBuffer) padLevels(def uint8) {
	written := len(d.def)
	d.def = slices.Grow(d.def, d.entries-written+mem.Slack)[:d.entries]
	encoding.Fill(d.def[written:], def)
}

// addPlain adds the values of v, which has no Index.
func (d *pageBuffer) addPlain(v *vec.Vector, width int) {
	d.present += v.Size
	if width > 0 {
		copy(d.extend(v.Size*width), v.Data)
		return
	}
	encoding.WriteSpans(d.extend(v.TextSize()+encoding.LengthBytes*v.Size), v)
}

// body returns the bytes of a data page of l, before compression.
func (d *pageBuffer) body(a *mem.Arena, l *leaf) []byte {
	size := len(d.values) + encoding.RunsBound(d.entries, levelWidth(l.rep)) + encoding.RunsBound(d.entries, levelWidth(l.def))
	if d.width > 0 {
		size += encoding.RunsBound(d.present, d.width) - len(d.values)
	}
	body := mem.Make[byte](a, size)[:0]
	if l.rep > 0 {
		body = encoding.AppendLevels(a, body, d.rep, d.entries, l.rep)
	}
	if len(d.def) > 0 {
		d.padLevels(l.def)
	}
	if l.def > 0 {
		body = encoding.AppendLevels(a, body, d.def, d.entries, l.def)
	}
	switch {
	case d.width > 0:
		return encoding.AppendRuns(append(body, byte(d.width)), mem.Cast[int32](d.values), d.width)
	case l.physical == pq.Types.Boolean:
		packed := body[len(body):][:(d.present+7)/8]
		vec.PackBits(packed, mem.Cast[bool](d.values), false)
		return body[:len(body)+len(packed)]
	}
	return append(body, d.values...)
}
