package keys

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// probeKeys are tried to see whether keys repeat within a batch; nine in ten
// being different then says that there are over two thousand.
const probeKeys = 512

// mostCombinations of dictionary values have keys that stay in cache.
const mostCombinations = 1 << 15

// Entries are the keys of a batch with repeats folded. They are in first-seen
// order, unless the Compactor has given every one of them before.
//
//	rows x, y, x, x  are  Keys x, y  with  First 0, 1  and  Of 0, 1, 0, 0
type Entries struct {
	Encoded
	// First is the first row of each entry, and Of the entry of each row. Both
	// are nil if every row is an entry.
	First, Of []int32
	// Distinct is set if no two entries have the same key.
	Distinct bool
}

// A Compactor folds the repeated keys of batches. It belongs to one worker.
type Compactor struct {
	table Table
	// complete names the dictionaries of the last batch, if it used every
	// combination of their values, and completeSize is how many that is.
	complete     []uint64
	completeSize int
	// crossed names the dictionaries of the last batch of several columns, and
	// cross has the key of each combination of their values, once they come again.
	crossed []uint64
	cross   Encoded
}

// Compact returns the entries of rows rows of cols; no columns are one key. If
// thorough is false it leaves repeats that are too rare to be worth finding.
// But for their order, the entries depend on the rows alone.
func (c *Compactor) Compact(a *mem.Arena, rows int, cols []*vec.Vector, thorough bool) Entries {
	if len(cols) == 0 {
		return Entries{Encoded{Keys: hashed([]Key{{high: wordHigh}})}, []int32{0}, mem.Zeroed[int32](a, rows), true}
	}
	var e Entries
	codes, size := smallCodes(a, rows, cols)
	if codes == nil && len(cols) > 1 && !FewCombinations(cols) && slices.ContainsFunc(cols, isIndexedInteger) {
		// A batch may use few of a dictionary's values, or an expression have made many of them equal.
		cols = slices.Clone(cols)
		for i, col := range cols {
			if isIndexedInteger(col) {
				cols[i] = col.Flat(a)
			}
		}
		codes, size = smallCodes(a, rows, cols)
	}
	if codes != nil {
		e.Of, e.First = c.number(a, cols, codes, size)
		// A dictionary may have a value twice.
		e.Distinct = !slices.ContainsFunc(cols, func(col *vec.Vector) bool { return col.Index != nil })
	} else {
		e.First, e.Of = runs(a, cols)
	}
	if e.First != nil {
		thorough = thorough || len(e.First) <= rows/8
		firsts := make([]*vec.Vector, len(cols))
		for i, col := range cols {
			firsts[i] = col.Take(a, e.First, false)
		}
		e.Encoded = Encode(a, firsts...)
	} else {
		e.Encoded = c.encode(a, cols)
	}
	if e.Distinct {
		return e
	}

	c.table.Reset()
	for len(c.table.slots.Items) < nearSlots {
		c.table.grow() // A few keys then rarely collide.
	}
	ids, fresh := mem.Make[int32](a, len(e.Keys)), mem.Make[int32](a, len(e.Keys))[:0]
	probed := min(probeKeys, len(ids))
	fresh = c.table.intern(e.Encoded, 0, ids[:probed], fresh)
	if !thorough && len(fresh) > probeKeys*9/10 {
		return e
	}
	fresh = c.table.intern(e.Encoded, probed, ids, fresh)
	switch e.Distinct = true; {
	case len(fresh) == len(ids):
	case e.Of == nil:
		e.Encoded, e.First, e.Of = e.Take(a, fresh), fresh, ids
	default:
		e.Encoded, e.First, e.Of = e.Take(a, fresh), vec.Gather(a, e.First, fresh), vec.Gather(a, ids, e.Of)
	}
	return e
}

// dictionariesOf names the values of cols, or is nil unless all are Shared, with no gaps.
func dictionariesOf(cols []*vec.Vector) (names []uint64) {
	for _, col := range cols {
		if col.Index == nil || col.Gaps || col.Shared == 0 {
			return nil
		}
		names = append(names, col.Shared)
	}
	return names
}

// FewCombinations reports whether cols are several dictionaries that can make few keys.
func FewCombinations(cols []*vec.Vector) bool {
	size := 1
	for _, col := range cols {
		size = min(size*col.Size, mostCombinations+1)
	}
	return len(cols) > 1 && dictionariesOf(cols) != nil && size <= mostCombinations
}

// encode is Encode, but joins each combination of dictionary values once for all
// the batches that share them.
func (c *Compactor) encode(a *mem.Arena, cols []*vec.Vector) Encoded {
	const mostText = 1 << 20
	dictionaries := dictionariesOf(cols)
	if !FewCombinations(cols) || !slices.Equal(dictionaries, c.crossed) {
		c.crossed, c.cross = dictionaries, Encoded{}
		return Encode(a, cols...)
	}
	codes, size := smallCodes(a, mostCombinations, cols)
	if codes == nil || slices.ContainsFunc(cols, func(col *vec.Vector) bool { return col.TextSize()*size/col.Size > mostText }) {
		return Encode(a, cols...)
	}
	if len(c.cross.Keys) != size {
		combinations, stride := make([]*vec.Vector, len(cols)), size
		for i, col := range cols {
			index := mem.Make[int32](a, size)
			stride /= col.Size
			for code := range index {
				index[code] = int32(uint32(code) / uint32(stride) % uint32(col.Size))
			}
			combinations[i] = col.Base().Take(a, index, false)
		}
		c.cross = Unpack(nil, Encode(a, combinations...).Pack(nil)) // This copy outlives the batch.
	}
	return c.cross.Take(a, codes)
}

// number is Number, but leaves the codes as they are if they all come in this
// batch and none can be new. That takes a look at a few hundred rows only.
func (c *Compactor) number(a *mem.Arena, cols []*vec.Vector, codes []int32, size int) (ids, first []int32) {
	dictionaries := dictionariesOf(cols)
	if dictionaries != nil && size == c.completeSize && slices.Equal(dictionaries, c.complete) {
		missing := size
		first = mem.Filled[int32](a, size, -1)
		for row, code := range codes {
			if first[code] >= 0 {
				continue
			}
			first[code], missing = int32(row), missing-1
			if missing == 0 {
				return codes, first
			}
		}
	}
	ids, first = Number(a, codes, size)
	if len(first) < size {
		dictionaries = nil
	}
	c.complete, c.completeSize = dictionaries, size
	return ids, first
}

// Number gives codes below size ids in first-seen order. It returns the id of
// each code and the position at which each id first comes.
func Number(a *mem.Arena, codes []int32, size int) (ids, first []int32) {
	nexts := mem.Zeroed[int32](a, size)
	ids, first = mem.Make[int32](a, len(codes))[:len(codes)], mem.Make[int32](a, min(size, len(codes))+1)
	count := int32(0)
	if size > len(codes)/8 {
		// New codes are too frequent to predict, so this loop has no branch.
		for row, code := range codes {
			next, isNew := nexts[code], int32(0)
			first[count] = int32(row)
			if next == 0 {
				isNew = 1
			}
			count += isNew
			next |= count & -isNew
			nexts[code], ids[row] = next, next-1
		}
		return ids, first[:count]
	}
	for row, code := range codes {
		next := nexts[code]
		if next == 0 {
			first[count] = int32(row)
			count++
			next, nexts[code] = count, count
		}
		ids[row] = next - 1
	}
	return ids, first[:count]
}

// smallCodes numbers the rows' combinations of dictionary indices and small
// integers, with no hashing, if there can be no more than most. Otherwise it returns nil.
func smallCodes(a *mem.Arena, most int, cols []*vec.Vector) (codes []int32, size int) {
	size = 1
	for _, col := range cols {
		next, nextSize := columnCodes(a, col, most/size)
		if next == nil {
			return nil, 0
		}
		if codes != nil {
			next = bulk.Cross(a, codes, nextSize, next)
		}
		codes, size = next, size*nextSize
	}
	return codes, size
}

// isWideInteger reports whether the values of t are signed integers of four or eight bytes.
func isWideInteger(t arrow.DataType) bool {
	switch t.ID() {
	case arrow.INT32, arrow.DATE32, arrow.TIME32, arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP:
		return true
	}
	return false
}

func isIndexedInteger(v *vec.Vector) bool { return v.Index != nil && isWideInteger(v.Type) }

func columnCodes(a *mem.Arena, v *vec.Vector, most int) (codes []int32, size int) {
	switch {
	case v.Index == nil && v.Null == nil && v.Size > 0 && isWideInteger(v.Type):
		if vec.Width(v.Type) == 8 {
			return integerCodes(a, vec.Values[int64](v), most)
		}
		return integerCodes(a, vec.Values[int32](v), most)
	case !v.Repeats() || v.Size > most:
	case !v.Gaps:
		return v.Index, v.Size
	default:
		codes = mem.Make[int32](a, len(v.Index))
		for row, i := range v.Index {
			codes[row] = i + 1
		}
		return codes, v.Size + 1
	}
	return nil, 0
}

// integerCodes serves values that lie close together, or are few.
func integerCodes[T int32 | int64](a *mem.Arena, values []T, most int) (codes []int32, size int) {
	least, greatest := values[0], values[0]
	for from := 0; from < len(values); from += probeKeys {
		low, high := bulk.Extremes(values[from:min(from+probeKeys, len(values))])
		least, greatest = min(least, low), max(greatest, high)
		if uint64(int64(greatest)-int64(least)) >= uint64(most/4) {
			return fewCodes(a, values, most)
		}
	}
	codes = mem.Make[int32](a, len(values))[:len(values)]
	for row, value := range values {
		codes[row] = int32(value - least)
	}
	return codes, int(greatest-least) + 1
}

// fewCodes numbers values that lie far apart but are few, as the hours of a stretch of time are.
func fewCodes[T int32 | int64](a *mem.Arena, values []T, most int) (codes []int32, size int) {
	// The table is kept so empty that a value is nearly always in its first slot.
	const mostValues, slotBits = 32, 9
	var nexts [1 << slotBits]uint8
	var seen [mostValues + 1]T
	codes = mem.Make[int32](a, len(values))[:len(values)]
	for row, value := range values {
		at := uint64(value) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
		for nexts[at] != 0 && seen[nexts[at]] != value {
			at = (at + 1) % (1 << slotBits)
		}
		if nexts[at] == 0 {
			if size >= min(most, mostValues) {
				return nil, 0
			}
			size++
			nexts[at], seen[size] = uint8(size), value
		}
		codes[row] = int32(nexts[at]) - 1
	}
	return codes, size
}
