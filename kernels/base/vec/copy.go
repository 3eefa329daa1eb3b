package vec

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// This file copies the values of vectors.

// TextSize is the number of bytes in the values of a Text vector.
func (v *Vector) TextSize() int {
	size, _ := bulk.Lengths(v.Starts, v.Ends)
	return size
}

// packText copies the values of v to data from position at, and writes where
// each ends. It needs mem.Slack after them.
func packText[Offset int32 | int64](data []byte, at int, ends []Offset, v *Vector) int {
	to, from, valueEnds := mem.RawOf(data), mem.RawOf(v.Data), v.Ends[:len(v.Starts)]
	ends = ends[:len(v.Starts)]
	for i, start := range v.Starts {
		n := int(valueEnds[i] - start)
		to.Copy(at, from, int(start), n)
		at += n
		ends[i] = Offset(at)
	}
	return at
}

// Concat returns the rows of parts, which have one type, one after another.
func Concat(a *mem.Arena, parts ...*Vector) (*Vector, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	if t := parts[0].Type; holdsUnion(t) { // array.Concatenate has no unions.
		return FromArrow(a, toNested(memory.DefaultAllocator, a, t, parts...)), nil
	}
	parts = slices.Clone(parts)
	all := &Vector{Type: parts[0].Type}
	anyNull := false
	for i, part := range parts {
		parts[i] = part.Flat(a)
		all.Size += parts[i].Size
		anyNull = anyNull || parts[i].Null != nil
	}
	if anyNull {
		all.Null = mem.Zeroed[bool](a, all.Size)
		at := 0
		for _, part := range parts {
			copy(all.Null[at:], part.Null)
			at += part.Size
		}
	}
	var err error
	switch all.Layout() {
	case Fixed:
		width := Width(all.Type)
		all.Data = mem.Make[byte](a, all.Size*width)[:0]
		for _, part := range parts {
			all.Data = append(all.Data, part.Data[:part.Size*width]...)
		}
	case Text:
		concatText(a, all, parts)
	case Nested:
		arrays := make([]arrow.Array, len(parts))
		for i, part := range parts {
			arrays[i] = part.Nested
		}
		if all.Nested, err = array.Concatenate(arrays, memory.DefaultAllocator); err == nil {
			a.OnRelease(all.Nested.Release) // It may share buffers with the parts.
		}
	}
	return all, err
}

func concatText(a *mem.Arena, all *Vector, parts []*Vector) {
	all.Data = parts[0].Data
	elsewhere := func(part *Vector) bool {
		return unsafe.SliceData(part.Data) != unsafe.SliceData(all.Data) || len(part.Data) != len(all.Data)
	}
	if !slices.ContainsFunc(parts, elsewhere) {
		all.Starts, all.Ends = mem.Make[int32](a, all.Size)[:0], mem.Make[int32](a, all.Size)[:0]
		for _, part := range parts {
			all.Starts, all.Ends = append(all.Starts, part.Starts...), append(all.Ends, part.Ends...)
		}
		return
	}
	copyText(a, all, parts...)
}

// Clone returns the rows of v with no Index, in memory of a alone.
func (v *Vector) Clone(a *mem.Arena) *Vector {
	if v.Index == nil && v.Layout() == Nested {
		v = v.Take(a, Sequence(a, 0, v.Size), false)
	}
	clone := *v.Flat(a)
	clone.Shared, clone.origin = 0, nil
	if v.Index == nil && v.Null != nil {
		clone.Null = mem.Clone(a, v.Null)
	}
	if flat := clone; v.Layout() == Text {
		copyText(a, &clone, &flat)
	} else if v.Index == nil {
		clone.Data = mem.Clone(a, v.Data[:v.Size*Width(v.Type)])
	}
	return &clone
}

func copyText(a *mem.Arena, all *Vector, parts ...*Vector) {
	size := 0
	for _, part := range parts {
		size += part.TextSize()
	}
	checkTextSize(size)
	all.Data = mem.Make[byte](a, size)
	offsets := mem.Make[int32](a, all.Size+1)
	offsets[0] = 0
	all.Starts, all.Ends = offsets[:all.Size], offsets[1:]
	at, row := 0, 0
	for _, part := range parts {
		if part.Size > 1 && &part.Starts[1] == &part.Ends[0] { // Each value starts where the last one ends.
			bulk.Add(all.Ends[row:], part.Ends[:part.Size], int32(at)-part.Starts[0])
			at += copy(all.Data[at:], part.Data[part.Starts[0]:part.Ends[part.Size-1]])
		} else {
			at = packText(all.Data, at, all.Ends[row:], part)
		}
		row += part.Size
	}
}
