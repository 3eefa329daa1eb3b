package items

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Splitter cuts text at Pattern or, if that is nil, at Separator.
type Splitter struct {
	Separator []byte
	Pattern   *regex.Regexp
	// MemoryLimit, if not zero, is that of the run. A batch whose items would take
	// most of it is refused.
	MemoryLimit int64
}

// checkCount refuses more items than a batch can hold.
func (s Splitter) checkCount(items int) {
	const itemBytes = 12 // a start, an end and a parent
	if items > vec.MaxText {
		panic(vec.TooLarge{})
	}
	if need := 2 * itemBytes * int64(items); s.MemoryLimit > 0 && need > s.MemoryLimit {
		panic(vec.Unsupported{Reason: fmt.Sprintf("the cells of one batch have %d items, too many for the memory limit; raise --memory-limit to %dMB", items, need/1e6+1)})
	}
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

// splitAtSeparator marks where the separator may start, in all the text at once.
// Each row's marks, and one for its end, then give the ends of its items.
func (s Splitter) splitAtSeparator(a *mem.Arena, v *vec.Vector, offsets []int32) *vec.Vector {
	from, _ := bulk.Extremes(v.Starts)
	_, to := bulk.Extremes(v.Ends)
	size := v.TextSize()
	if int(to-from) > 16*size+4096 {
		v = v.Clone(a) // The cells are a small part of the text around them.
		from, to = 0, int32(size)
	}
	// Spaces are too common to look for. The text has slack to look ahead into.
	ahead := int32(min(len(s.Separator)-len(bytes.TrimLeft(s.Separator, " ")), len(s.Separator)-1, mem.Slack))
	sought := s.Separator[ahead]
	blocks, _ := scan.Masks(a, v.Data[from+ahead:to+ahead], scan.Targets{sought, sought, sought, sought})
	blocks = blocks[:len(blocks)+2] // What lies there is masked out.

	most := v.Size + size/scan.BlockBytes
	masks, bases := mem.Make[uint64](a, most), mem.Make[int32](a, most)
	windows := cutWindows(masks, bases, v.Starts, v.Ends, blocks, from)
	masks, bases = masks[:windows], bases[:windows]
	if len(s.Separator) > 1 {
		s.confirm(v, masks, bases)
	}
	items := countItems(offsets, masks, v)
	s.checkCount(items)
	ends := scan.Positions(mem.Make[int32](a, items)[:0], masks, bases)
	starts, length := mem.Make[int32](a, items+1), int32(len(s.Separator))
	bulk.Add(starts[1:], ends, length)
	for row, start := range v.Starts {
		starts[offsets[row]] = start
	}
	return &vec.Vector{Data: v.Data, Starts: starts[:items], Ends: ends}
}

// windowsOf is the number of masks of a cell, the last of which marks its end.
func windowsOf(start, end int32) int { return int(uint32(end-start)/scan.BlockBytes) + 1 }

// cutWindows gives each cell masks of its own, from blocks that start at position
// from, and returns their number. Inlined, its loop would run out of registers.
//
//go:noinline
func cutWindows(masks []uint64, bases, starts, ends []int32, blocks []scan.Block, from int32) (n int) {
	ends, bases = ends[:len(starts)], bases[:len(masks)]
	for row, at := range starts {
		for end := ends[row]; at <= end; at, n = at+scan.BlockBytes, n+1 {
			i, shift := uint32(at-from)/scan.BlockBytes, uint32(at-from)%scan.BlockBytes
			atEnd := uint64(1) << uint32(end-at)
			masks[n], bases[n] = (blocks[i][0]>>shift|blocks[i+1][0]<<1<<(63-shift))&(atEnd-1)|atEnd, at
		}
	}
	return n
}

// countItems sets where the items of each row start, and returns their number.
func countItems(offsets []int32, masks []uint64, v *vec.Vector) (items int) {
	if len(masks) == v.Size {
		for row, mask := range masks {
			offsets[row], items = int32(items), items+bits.OnesCount64(mask)
		}
		return items
	}
	for row, start := range v.Starts {
		n := windowsOf(start, v.Ends[row])
		offsets[row] = int32(items)
		for _, mask := range masks[:n] {
			items += bits.OnesCount64(mask)
		}
		masks = masks[n:]
	}
	return items
}

// confirm keeps the marks at which the whole separator stands, clear of the one
// before, and those of the cells' ends.
func (s Splitter) confirm(v *vec.Vector, masks []uint64, bases []int32) {
	window := 0
	for row, free := range v.Starts {
		text := v.Data[:v.Ends[row]]
		for last := window + windowsOf(free, v.Ends[row]); window < last; window++ {
			for rest := masks[window]; rest != 0; rest &= rest - 1 {
				if at := bases[window] + int32(bits.TrailingZeros64(rest)); at >= free && bytes.HasPrefix(text[at:], s.Separator) {
					free = at + int32(len(s.Separator))
				} else if int(at) < len(text) {
					masks[window] ^= rest & -rest
				}
			}
		}
	}
}
