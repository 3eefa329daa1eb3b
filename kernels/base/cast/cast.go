// Package cast changes the type of a vector exactly, or not at all.
//
// A number keeps its digits: 0.1 passes between a decimal and a float64, since
// the float's shortest form gives it back, and 9007199254740993 does not.
// Between floats, and between floats and integers, the binary value must be
// equal too. A timestamp keeps its instant and its precision, and only UTC can
// stand for no zone. Fields of structs are matched by name.
//
// Text is not parsed here; that takes the rules of package cells.
package cast

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A family is a set of types whose values can be compared.
type family uint8

const (
	other family = iota
	numbers
	byteStrings
	instants
	clocks
	durations
	lists
	maps
	structs
)

// IsInstant reports whether t is a date or a timestamp.
func IsInstant(t arrow.DataType) bool {
	return t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64 || t.ID() == arrow.TIMESTAMP
}

// OnlyOneHasZone reports whether both types are dates or timestamps, and just one has a time zone.
func OnlyOneHasZone(a, b arrow.DataType) bool {
	return IsInstant(a) && IsInstant(b) && (Zone(a) == "") != (Zone(b) == "")
}

func familyOf(t arrow.DataType) family {
	switch id := t.ID(); {
	case id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id):
		return numbers
	case id == arrow.FIXED_SIZE_BINARY || id != arrow.EXTENSION && vec.LayoutOf(t) == vec.Text:
		return byteStrings
	case IsInstant(t):
		return instants
	case id == arrow.TIME32 || id == arrow.TIME64:
		return clocks
	case id == arrow.DURATION:
		return durations
	case id == arrow.MAP:
		return maps
	case id == arrow.STRUCT:
		return structs
	}
	if _, ok := t.(arrow.ListLikeType); ok {
		return lists
	}
	return other
}

// A conversion takes and returns a vector with no Index.
type conversion func(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error)

// conversionFor returns the way between two different value types, or nil.
func conversionFor(from, to arrow.DataType) conversion {
	switch kind := familyOf(from); {
	case from.ID() == arrow.NULL || to.ID() == arrow.NULL:
		return onlyNulls
	case kind == byteStrings && familyOf(to) == byteStrings:
		return convertBytes
	case vec.IsString(to) && to.ID() != arrow.EXTENSION:
		return toText
	case from.ID() == arrow.EXTENSION && Possible(vec.StorageType(from), to):
		return fromStorage
	case kind != familyOf(to):
		return nil
	case kind == numbers:
		return convertNumbers
	case kind == instants && zonesAgree(from, to), kind == clocks, kind == durations:
		return convertTicks
	case kind == lists || kind == maps || kind == structs:
		if childrenConvert(from, to) {
			return convertNested
		}
	}
	return nil
}

// Possible reports whether Exact takes values from one type to the other. It
// may still refuse some of them.
func Possible(from, to arrow.DataType) bool {
	from, to = vec.ValueType(from), vec.ValueType(to)
	return arrow.TypeEqual(from, to) || conversionFor(from, to) != nil
}

// Exact returns the rows of v as type to, or a fault.Cell error for the first
// one whose value would change. If the cast is not Possible, that is the first
// one that is not null.
func Exact(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	to = vec.ValueType(to)
	if v.Type == to || arrow.TypeEqual(v.Type, to) {
		return v, nil
	}
	if v.Size == 0 {
		return vec.Nulls(a, to, v.Rows()), nil
	}
	if vec.IsString(v.Type) && vec.LayoutOf(to) == vec.Text && to.ID() != arrow.EXTENSION {
		return v.WithType(to), nil
	}
	convert := conversionFor(v.Type, to)
	if convert == nil {
		convert = onlyNulls
	}
	return v.Map(a, func(flat *vec.Vector) (*vec.Vector, error) { return convert(a, flat, to) })
}

// OrNull is Exact with nulls in place of most of the numbers and times that do not fit. The
// rest, which are rare, are still an error. V has no Index.
func OrNull(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	kind := familyOf(v.Type)
	if kind != familyOf(to) || !slices.Contains([]family{numbers, instants, clocks, durations}, kind) || arrow.TypeEqual(v.Type, to) {
		return Exact(a, v, to)
	}
	fitting := *v
	fitting.Null, fitting.Shared = mem.Zeroed[bool](a, v.Size), 0
	copy(fitting.Null, v.Null)
	markMisfits(a, &fitting, to)
	return Exact(a, &fitting, to)
}

func misfit(v *vec.Vector, row int, to arrow.DataType) error {
	return fault.InRow(row, "the %s value %s does not fit %s exactly", TypeName(v.Type), fault.Quote(format.Value(v, row)), TypeName(to))
}

func onlyNulls(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	for row := range v.Size {
		if v.At(row) >= 0 && v.Type.ID() != arrow.NULL {
			return nil, misfit(v, row, to)
		}
	}
	return vec.Nulls(a, to, v.Size).Flat(a), nil
}

func toText(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	return format.Text(a, v).Flat(a).WithType(to), nil
}

func fromStorage(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	storage := v.WithType(vec.StorageType(v.Type))
	if extension, ok := v.Nested.(array.ExtensionArray); ok {
		storage = vec.FromArrow(a, extension.Storage())
	}
	converted, err := Exact(a, storage, to)
	if err != nil {
		return nil, err
	}
	return converted.Flat(a), nil
}

func convertBytes(a *mem.Arena, v *vec.Vector, to arrow.DataType) (*vec.Vector, error) {
	fixed, text, width := vec.LayoutOf(to) == vec.Fixed, vec.IsString(to), vec.Width(to)
	for row := range v.Size {
		if v.At(row) >= 0 && (fixed && len(v.Bytes(row)) != width || text && !utf8.Valid(v.Bytes(row))) {
			return nil, misfit(v, row, to)
		}
	}
	switch {
	case fixed:
		data := mem.Make[byte](a, v.Size*width)
		for row := range v.Size {
			copy(data[row*width:][:width], v.Bytes(row))
		}
		return &vec.Vector{Type: to, Size: v.Size, Null: v.Null, Data: data}, nil
	case v.Layout() == vec.Text:
		return v.WithType(to), nil
	}
	b := vec.NewBuilder(a, v.Size, len(v.Data))
	for row := range v.Size {
		if v.At(row) < 0 {
			b.AppendNull()
		} else {
			b.Append(v.Bytes(row))
		}
	}
	return b.Vector(to), nil
}
