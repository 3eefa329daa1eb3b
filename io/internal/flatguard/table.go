// Package flatguard checks the flatbuffers of Arrow before arrow-go decodes them.
//
// arrow-go allocates whatever a vector claims to hold, follows cycles, and gives
// up a whole schema for one type that it lacks. This package stands in front of
// it, for Arrow IPC and for the schema that is stored in a Parquet footer.
package flatguard

import (
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// The slots of the Message table in Arrow's Message.fbs. arrow-go keeps its own accessors internal.
const (
	MessageVersion = iota
	MessageKind
	MessageHeader
	MessageBodyLength
	MessageMetadata
)

// A Table is a table of a flatbuffer. Its methods panic where they would leave
// the buffer, so they are called under Contain.
type Table struct{ flatbuffers.Table }

// Root returns the root table of a flatbuffer.
func Root(data []byte) Table {
	return Table{flatbuffers.Table{Bytes: slices.Clip(data), Pos: flatbuffers.GetUOffsetT(data)}}
}

// Contain turns the panics with which arrow-go and flatbuffers meet damage into errors.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (t Table) offset(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(vtableOffset(slot)))
}

func (t Table) follow(position flatbuffers.UOffsetT) Table {
	return Table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

// Has reports whether a slot is set.
func (t Table) Has(slot int) bool { return t.offset(slot) != 0 }

// Byte returns the byte in a slot, or 0.
func (t Table) Byte(slot int) byte { return t.GetByteSlot(vtableOffset(slot), 0) }

// ClearByte sets the byte in a slot to 0.
func (t Table) ClearByte(slot int) { t.MutateByteSlot(vtableOffset(slot), 0) }

// Int64 returns the integer in a slot, or 0.
func (t Table) Int64(slot int) int64 { return t.GetInt64Slot(vtableOffset(slot), 0) }

// Child returns the table in a slot, which must be set.
func (t Table) Child(slot int) Table {
	if !t.Has(slot) {
		panic("a header lacks a part")
	}
	return t.follow(t.Pos + t.offset(slot))
}

// Elements returns the bytes of the vector in a slot, whose elements have width bytes.
func (t Table) Elements(slot, width int) []byte {
	offset := t.offset(slot)
	if offset == 0 {
		return nil
	}
	return t.Bytes[t.Vector(offset):][:t.VectorLen(offset)*width]
}

// Children returns the vector of tables in a slot.
func (t Table) Children(slot int) []Table {
	tables := make([]Table, len(t.Elements(slot, 4))/4)
	for i := range tables {
		tables[i] = t.follow(t.Vector(t.offset(slot)) + flatbuffers.UOffsetT(4*i))
	}
	return tables
}

// Shorten cuts the vector in a slot to its first n elements.
func (t Table) Shorten(slot, n int) {
	if t.Has(slot) {
		flatbuffers.WriteUint32(t.Bytes[t.Vector(t.offset(slot))-flatbuffers.SizeUOffsetT:], uint32(n))
	}
}
