package keys

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// mostCodes bounds the arrays that are indexed by code. Only their pages in use cost memory.
	mostCodes = 1 << 20
	// mostDictionaryText is kept for one column of a Coder.
	mostDictionaryText = 1 << 20
)

// A Coder gives keys of small integers, dates and dictionary values a code with
// no hashing. Equal keys have equal codes in every batch, and others differ, so
// an array by code can stand in front of a Table. Goroutines may share it.
//
// The ranges are fixed from a sample, with room to spare. A batch with a value
// outside them gets no codes.
type Coder struct {
	columns []*columnCoder
	// Size is above every code, and Sampled is how many the sample's ranges span.
	Size, Sampled int
}

// A columnCoder gives null the code 0, and values the others below size.
type columnCoder struct {
	size int
	// An integer's code is its distance from base.
	base int64
	// mu guards values, which numbers the values of dictionaries of any other type.
	mu     sync.Mutex
	values Table
}

// A CodeCache is what one worker knows of the last dictionary of each column.
type CodeCache []dictionaryCodes

type dictionaryCodes struct {
	shared uint64
	// codes is nil if some value has none.
	codes []int32
}

// NewCoder returns a coder for keys like those of sample, or nil if they do not suit one.
func NewCoder(a *mem.Arena, sample []*vec.Vector) *Coder {
	c := &Coder{Size: 1}
	for i, v := range sample {
		column := &columnCoder{size: v.Size + 1}
		if values := integersOf(a, v.Flat(a)); values != nil {
			if null := v.NullRows(a); null != nil {
				values = vec.Gather(a, values, vec.Where(a, null, false))
			}
			// Sorted keys would soon leave their range.
			if len(values) == 0 || i == 0 && values[0] < values[len(values)-1] && slices.IsSorted(values) {
				return nil
			}
			least, greatest := bulk.Extremes(values)
			column.base, column.size = least-1, int(min(uint64(greatest-least), mostCodes))+2
		} else if v.Shared == 0 || v.Index == nil || v.Size > mostCombinations {
			return nil
		}
		if column.size > mostCodes/c.Size {
			return nil
		}
		c.columns, c.Size = append(c.columns, column), c.Size*column.size
	}
	c.Sampled = c.Size
	for grown := true; grown; {
		grown = false
		for _, column := range c.columns {
			// Odd sizes keep the codes in use from sharing a few cache sets.
			if size := column.size*3/2 | 1; size > column.size && c.Size/column.size <= mostCodes/size {
				column.base -= int64(size-column.size) / 2
				c.Size, column.size, grown = c.Size/column.size*size, size, true
			}
		}
	}
	return c
}

// integersOf returns the values of v if they are integers or dates, and otherwise nil.
// Different values stay different, which is all that a key needs.
func integersOf(a *mem.Arena, v *vec.Vector) []int64 {
	if !isCounted(v.Type) {
		return nil
	}
	return AsInt64(a, v)
}

// AsInt64 reads values of 1, 2, 4 or 8 bytes as signed integers, so different values stay different.
func AsInt64(a *mem.Arena, v *vec.Vector) []int64 {
	switch vec.Width(v.Type) {
	case 1:
		return widen(a, vec.Values[int8](v))
	case 2:
		return widen(a, vec.Values[int16](v))
	case 4:
		return widen(a, vec.Values[int32](v))
	}
	return vec.Values[int64](v)
}

func isCounted(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || t.ID() == arrow.DATE32 || t.ID() == arrow.BOOL
}

func widen[T int8 | int16 | int32](a *mem.Arena, values []T) []int64 {
	wide := mem.Make[int64](a, len(values))[:len(values)]
	for i, value := range values {
		wide[i] = int64(value)
	}
	return wide
}

// Codes returns the code of each row of cols, or nil if some row has none.
func (c *Coder) Codes(a *mem.Arena, cols []*vec.Vector, cache *CodeCache) (codes []int32) {
	if *cache == nil {
		*cache = make(CodeCache, len(cols))
	}
	for i, column := range c.columns {
		next := column.rowCodes(a, cols[i], &(*cache)[i])
		if next == nil {
			return nil
		}
		if codes != nil {
			next = bulk.Cross(a, codes, column.size, next)
		}
		codes = next
	}
	return codes
}

func (c *columnCoder) rowCodes(a *mem.Arena, v *vec.Vector, last *dictionaryCodes) []int32 {
	if v.Shared != 0 && v.Index != nil && v.Size <= mostCombinations {
		if last.shared != v.Shared {
			*last = dictionaryCodes{v.Shared, slices.Clone(c.valueCodes(a, v.Base()))}
		}
		if last.codes != nil {
			return vec.PerRow(a, v, last.codes, 0)
		}
	}
	if !isCounted(v.Type) {
		return nil
	}
	return c.valueCodes(a, v.Flat(a))
}

func (c *columnCoder) valueCodes(a *mem.Arena, v *vec.Vector) []int32 {
	switch {
	case v.Size == 0:
		return nil
	case !isCounted(v.Type):
		return c.intern(a, v)
	case vec.Width(v.Type) == 4:
		return offsets(a, vec.Values[int32](v), v.Null, c.base, c.size)
	}
	return offsets(a, integersOf(a, v), v.Null, c.base, c.size)
}

// offsets returns each value less base, if those are all from 1 to below size, and 0 for a null.
func offsets[T int32 | int64](a *mem.Arena, values []T, null []bool, base int64, size int) []int32 {
	codes := mem.Make[int32](a, len(values))[:len(values)]
	for row, value := range values {
		code := int64(value) - base
		if uint64(code-1) >= uint64(size-1) && (null == nil || !null[row]) {
			return nil
		}
		codes[row] = int32(code)
	}
	for row, isNull := range mem.Cast[uint8](null) {
		codes[row] &= int32(isNull) - 1
	}
	return codes
}

func (c *columnCoder) intern(a *mem.Arena, v *vec.Vector) []int32 {
	encoded := Encode(a, v)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values.Len() >= min(c.size, 2*mostCombinations) || c.values.heapUsed+v.TextSize() > mostDictionaryText {
		return nil
	}
	ids, _ := c.values.Intern(a, encoded)
	return offsets(a, ids, v.Null, -1, c.size)
}

// MoreThan reports whether there are surely more than n different codes. It reads no further than it must.
func MoreThan(codes []int32, n int) bool {
	var seen [1 << 9]uint64
	for _, code := range codes {
		word, bit := &seen[uint32(code)/64%uint32(len(seen))], uint32(code)%64
		n -= int(^*word >> bit & 1)
		*word |= 1 << bit
		if n < 0 {
			return true
		}
	}
	return false
}
