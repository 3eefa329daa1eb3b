package thrift

import "encoding/binary"

// A Writer appends the fields of a struct to Data; End closes it. The methods
// that take an id write a field, or an element of a list if the id is Element.
type Writer struct {
	Data []byte
	// last holds the latest field id of each open struct.
	last  [8]int
	depth int
}

// Element stands in for the field id of a value in a list.
const Element = 0

func (w *Writer) field(id int, kind Kind) {
	if id == Element {
		return
	}
	if step := id - w.last[w.depth]; step > 0 && step <= 15 {
		w.Data = append(w.Data, byte(step)<<4|byte(kind))
	} else {
		w.Data = binary.AppendVarint(append(w.Data, byte(kind)), int64(id))
	}
	w.last[w.depth] = id
}

// Bool writes a boolean field.
func (w *Writer) Bool(id int, value bool) {
	if value {
		w.field(id, isTrue)
	} else {
		w.field(id, isFalse)
	}
}

// I32 writes a 32-bit integer or an enum.
func (w *Writer) I32(id, value int) {
	w.field(id, I32)
	w.Data = binary.AppendVarint(w.Data, int64(value))
}

// I64 writes a 64-bit integer.
func (w *Writer) I64(id int, value int64) {
	w.field(id, I64)
	w.Data = binary.AppendVarint(w.Data, value)
}

// Byte writes an 8-bit integer.
func (w *Writer) Byte(id int, value byte) { w.Encoded(id, Byte, []byte{value}) }

// String writes a string or binary.
func (w *Writer) String(id int, value string) {
	w.field(id, Binary)
	w.Data = append(binary.AppendUvarint(w.Data, uint64(len(value))), value...)
}

// Encoded writes a value that is encoded already.
func (w *Writer) Encoded(id int, kind Kind, value []byte) {
	w.field(id, kind)
	w.Data = append(w.Data, value...)
}

// List starts a list, whose n elements must follow.
func (w *Writer) List(id int, kind Kind, n int) {
	w.field(id, List)
	w.Data = append(w.Data, byte(min(n, 15))<<4|byte(kind))
	if n >= 15 {
		w.Data = binary.AppendUvarint(w.Data, uint64(n))
	}
}

// Begin starts a struct.
func (w *Writer) Begin(id int) {
	w.field(id, Struct)
	w.depth++
	w.last[w.depth] = 0
}

// End closes the innermost open struct.
func (w *Writer) End() {
	w.Data = append(w.Data, 0)
	w.depth--
}

// Empty writes a struct with no fields.
func (w *Writer) Empty(id int) {
	w.Begin(id)
	w.End()
}
