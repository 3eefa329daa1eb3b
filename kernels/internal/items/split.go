package items

import (
	"bytes"
	"math/bits"
	"regexp"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Splitter cuts text at Pattern or, if that is nil, at Separator.
type Splitter struct {
	Separator []byte
	Pattern   *regexp.Regexp
}

// Of returns the items of each row of v. Those of text are spans of it.
func (s Splitter) Of(a *mem.Arena, v *vec.Vector) *Lists {
	if v.Layout() != vec.Text {
		return unnest(a, v)
	}
	v = v.Flat(a)
	offsets := mem.Make[int32](a, v.Size+1)
	var text *vec.Vector
	if s.Pattern != nil {
		text = s.splitAtPattern(a, v, offsets)
	} else {
		text = s.splitAtSeparator(a, v, offsets)
	}
	text.Type, text.Size = vec.StorageType(v.Type), len(text.Starts)
	offsets[v.Size] = int32(text.Size)
	if v.Null != nil {
		text.Null = mem.Zeroed[bool](a, text.Size)
		for row, null := range v.Null {
			text.Null[offsets[row]] = null
		}
	}
	return &Lists{Items: []*vec.Vector{text}, Offsets: offsets, vacant: text.Null}
}

func (s Splitter) splitAtPattern(a *mem.Arena, v *vec.Vector, offsets []int32) *vec.Vector {
	starts, ends := mem.Make[int32](a, 4*v.Size)[:0], mem.Make[int32](a, 4*v.Size)[:0]
	for row, start := range v.Starts {
		offsets[row], starts = int32(len(starts)), append(starts, start)
		cell := v.Text(row)
		for _, match := range s.Pattern.FindAllIndex(cell, -1) {
			// An empty match at either end separates nothing.
			if match[1] > 0 && match[0] < len(cell) {
				ends, starts = append(ends, start+int32(match[0])), append(starts, start+int32(match[1]))
			}
		}
		ends = append(ends, v.Ends[row])
	}
	return &vec.Vector{Data: v.Data, Starts: starts, Ends: ends}
}

// splitAtSeparator marks the separator's first byte in all the text at once,
// and then reads each row's marks.
func (s Splitter) splitAtSeparator(a *mem.Arena, v *vec.Vector, offsets []int32) *vec.Vector {
	from, to := slices.Min(v.Starts), slices.Max(v.Ends)
	if int(to-from) > 16*v.TextSize()+4096 {
		v = v.Clone(a) // The cells are a small part of the text around them.
		from, to = 0, v.Ends[v.Size-1]
	}
	first := s.Separator[0]
	blocks, _ := scan.Masks(a, v.Data[from:to], scan.Targets{first, first, first, first})
	marks := marks{append(blocks, scan.Block{}, scan.Block{}), from}
	most := v.Size
	for row, start := range v.Starts {
		for at, end := start, v.Ends[row]; at < end; at += scan.BlockBytes {
			most += bits.OnesCount64(marks.within(at, end))
		}
	}
	if most > vec.MaxText {
		panic(vec.TooLarge{})
	}
	starts, ends, n := mem.Make[int32](a, most), mem.Make[int32](a, most), 0
	length := int32(len(s.Separator))
	for row, start := range v.Starts {
		offsets[row], starts[n] = int32(n), start
		end := v.Ends[row]
		for at := start; at < end; at += scan.BlockBytes {
			for mask := marks.within(at, end); mask != 0; mask &= mask - 1 {
				found := at + int32(bits.TrailingZeros64(mask))
				if length == 1 || found >= starts[n] && bytes.HasPrefix(v.Data[found:end], s.Separator) {
					ends[n], starts[n+1] = found, found+length
					n++
				}
			}
		}
		ends[n] = end
		n++
	}
	return &vec.Vector{Data: v.Data, Starts: starts[:n], Ends: ends[:n]}
}

// marks are the masks of text from position base on, with spare blocks.
type marks struct {
	blocks []scan.Block
	base   int32
}

// within returns the marks of up to 64 bytes, from at up to but without end.
func (m marks) within(at, end int32) uint64 {
	i, shift := uint32(at-m.base)/scan.BlockBytes, uint32(at-m.base)%scan.BlockBytes
	window := m.blocks[i][0]>>shift | m.blocks[i+1][0]<<1<<(63-shift)
	return window & (1<<uint32(end-at) - 1)
}
