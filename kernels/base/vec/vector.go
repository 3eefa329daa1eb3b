// Package vec is the form that Arrow columns take inside a run.
//
// A Vector differs from an Arrow array in three ways, each of which saves a copy
// in the hot loops. Text is spans (start, end) into any buffer, so a CSV chunk,
// a Parquet page, a split list and an Arrow string array are all used in
// place. Any vector may have an Index, which serves as selection, run-end
// encoding and dictionary alike. Nulls and booleans take a byte each, not a bit.
//
// Vectors are immutable once handed on, and live as long as the arena of the
// batch that holds them.
package vec

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A Layout says which fields of a Vector hold its values.
type Layout uint8

const (
	// Fixed values lie in Data, Width bytes each, as in Arrow.
	Fixed Layout = iota
	// Text values, strings and binaries of every kind, are Data[Starts[i]:Ends[i]].
	Text
	// Nested values (lists, structs, maps and the rest) stay in an Arrow array.
	Nested
)

// MaxText is the most bytes that the Data of a text vector can hold.
const MaxText = 1<<31 - 1 - mem.Slack

// A Vector is one column of a batch: Size values and, optionally, an Index
// that makes rows of them.
//
//	values a, b, c with Index 2, 2, -1, 0  are the rows  c, c, null, a
type Vector struct {
	// Type is the type of the values; it is never a dictionary or run-end type.
	Type arrow.DataType
	// Size is the number of values.
	Size int
	// Null marks the values that are null. It may be nil if none is. A null has
	// arbitrary bytes if Fixed, and always an empty span if Text.
	Null []bool
	// Data of Text is followed by mem.Slack readable bytes.
	Data         []byte
	Starts, Ends []int32
	Nested       arrow.Array
	// Items, if not nil, has the same rows as the child of a list, in a form that
	// is cheaper to work on, such as positions in a dictionary.
	Items *Vector

	// Index gives the value of each row. If it is nil, the values are the rows.
	// A value that no row uses must have no effect on any result.
	Index []int32
	// Gaps is set if Index may hold -1, which is a null.
	Gaps bool
	// Shared, if not zero, names values that come again in other batches, such
	// as a Parquet dictionary, so that work on them can be remembered.
	Shared uint64

	// origin is set for values that came from a large Arrow dictionary.
	origin *origin
	// loan is set by LentBy.
	loan *loan
}

var lastShared atomic.Uint64

// NewShared returns a name for Vector.Shared that was not used before.
func NewShared() uint64 { return lastShared.Add(1) }

// ValueType is the type that vectors have in a column of type t. Dictionary and
// run-end encodings become an Index.
func ValueType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return ValueType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return ValueType(t.Encoded())
	}
	return t
}

// StorageType is ValueType, and looks through extension types too.
func StorageType(t arrow.DataType) arrow.DataType {
	t = ValueType(t)
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

// LayoutOf returns the layout of vectors in a column of type t.
func LayoutOf(t arrow.DataType) Layout {
	switch StorageType(t).(type) {
	case *arrow.DictionaryType:
		return Nested // only under an extension type
	case arrow.BinaryDataType:
		return Text
	case arrow.FixedWidthDataType, *arrow.NullType:
		return Fixed
	}
	return Nested
}

// Width is the number of bytes in a value of a Fixed type.
func Width(t arrow.DataType) int {
	if fixed, ok := StorageType(t).(arrow.FixedWidthDataType); ok {
		return (fixed.BitWidth() + 7) / 8
	}
	return 1
}

// IsString reports whether t holds UTF-8 text.
func IsString(t arrow.DataType) bool {
	binary, ok := StorageType(t).(arrow.BinaryDataType)
	return ok && binary.IsUtf8()
}

// Of returns a Fixed vector over values, which must have t's width.
func Of[T any](t arrow.DataType, values []T, null []bool) *Vector {
	return &Vector{Type: t, Size: len(values), Data: mem.Cast[byte](values), Null: null}
}

// Values returns the values of a Fixed vector; T must have its width.
func Values[T any](v *Vector) []T { return mem.Cast[T](v.Data)[:v.Size] }

// Strings returns a vector of the texts, on the Go heap.
func Strings(texts ...string) *Vector {
	b := NewBuilder(nil, len(texts), 0)
	for _, text := range texts {
		b.End(append(b.Room(len(text)), text...))
	}
	return b.Vector(arrow.BinaryTypes.String)
}

// Nulls returns rows nulls for a column of type t.
func Nulls(a *mem.Arena, t arrow.DataType, rows int) *Vector {
	return &Vector{Type: ValueType(t), Data: mem.Make[byte](a, 0), Index: mem.Filled[int32](a, rows, -1), Gaps: true}
}

// Layout returns the layout of v.
func (v *Vector) Layout() Layout { return LayoutOf(v.Type) }

// Rows is the number of rows.
func (v *Vector) Rows() int {
	if v.Index != nil {
		return len(v.Index)
	}
	return v.Size
}

// At returns the position among the values of a row's value, or -1 if it is null.
func (v *Vector) At(row int) int {
	if v.Index != nil {
		row = int(v.Index[row])
	}
	if row < 0 || v.Null != nil && v.Null[row] {
		return -1
	}
	return row
}

// Text returns value i of a Text vector.
func (v *Vector) Text(i int) []byte { return v.Data[v.Starts[i]:v.Ends[i]] }

// Bytes returns value i of a Text or Fixed vector.
func (v *Vector) Bytes(i int) []byte {
	if v.Starts != nil {
		return v.Text(i)
	}
	width := Width(v.Type)
	return v.Data[i*width : (i+1)*width]
}

// Repeats reports whether there are fewer values than rows, so that work is
// better done once per value.
func (v *Vector) Repeats() bool { return v.Size < len(v.Index) }

// Base returns the values of v as rows.
func (v *Vector) Base() *Vector {
	base := *v
	base.Index, base.Gaps = nil, false
	return &base
}

// WithType returns v's rows under another type of the same layout and width.
func (v *Vector) WithType(t arrow.DataType) *Vector {
	typed := *v
	typed.Type, typed.Shared = t, 0
	return &typed
}
