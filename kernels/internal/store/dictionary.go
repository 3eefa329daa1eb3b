package store

import (
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// bytesPerValue bounds the mean size of the values in a full dictionary.
const bytesPerValue = 128

// A Dictionary numbers the values of one column for as long as they are few, so that a step can
// move small codes, and its rows come out with an Index. A null has the code -1.
//
// It never spills, so whether a column has one depends on its values alone.
type Dictionary struct {
	// MostValues is the number past which it overflows.
	MostValues int
	// IsType is set for a column of a dictionary type. That keeps its values in their order, used or not.
	IsType bool
	// Values are set by Seal, unless nothing was encoded.
	Values *vec.Vector

	list       *keys.List
	overflowed atomic.Bool
	// valueType is that of the vectors; codes are those of the values that shared names.
	valueType arrow.DataType
	shared    uint64
	codes     []int32
}

// NewDictionary returns one for a column of type t. A dictionary type gets room for more than mostValues.
func NewDictionary(budget *mem.Budget, t arrow.DataType, mostValues int) *Dictionary {
	d := &Dictionary{MostValues: mostValues, list: keys.NewList(budget)}
	if t, ok := t.(*arrow.DictionaryType); ok {
		d.IsType, d.MostValues = true, math.MaxInt16
		if t.Ordered {
			d.MostValues = math.MaxInt32
		}
	}
	d.overflowed.Store(vec.LayoutOf(t) == vec.Nested)
	return d
}

// ExactKeys returns the keys of the values of v, in which floats keep the sign of zero and the bits of NaN.
func ExactKeys(a *mem.Arena, v *vec.Vector) keys.Encoded {
	if v.Size == 0 {
		return keys.Encoded{Keys: []keys.Key{}}
	}
	return keys.Encode(a, v.Base().WithType(bitsOf(v.Type)))
}

func bitsOf(t arrow.DataType) arrow.DataType {
	if arrow.IsFloating(vec.StorageType(t).ID()) {
		return &arrow.FixedSizeBinaryType{ByteWidth: vec.Width(t)}
	}
	return t
}

// Encode returns the code of each value of v, or nil from the first vector that does not fit.
// Exact are the ExactKeys of v, if the caller has them. The codes last as long as a, and must not be changed.
func (d *Dictionary) Encode(a *mem.Arena, v *vec.Vector, exact keys.Encoded) []int32 {
	switch {
	case d.Overflowed():
		return nil
	case v.Shared != 0 && v.Shared == d.shared && v.Size == len(d.codes):
		return d.codes
	case exact.Keys == nil:
		exact = ExactKeys(a, v)
	}
	present := vec.Sequence(a, 0, v.Size)
	if v.Null != nil {
		present = vec.Where(a, v.Null[:v.Size], false)
		exact = exact.Take(a, present)
	}
	ids, _ := d.list.Intern(a, exact)
	if d.list.Len() > d.MostValues || d.list.TextSize() > bytesPerValue*int64(d.MostValues) {
		d.Overflow()
		return nil
	}
	d.valueType, d.shared, d.codes = v.Type, v.Shared, mem.Filled[int32](a, v.Size, -1)
	for i, at := range present {
		d.codes[at] = ids[i]
	}
	if d.shared != 0 {
		d.codes = mem.Clone(nil, d.codes)
	}
	return d.codes
}

// Overflow seals d, and makes Encode refuse all later rows.
func (d *Dictionary) Overflow() {
	d.overflowed.Store(true)
	d.Seal()
}

// Overflowed reports whether some rows have no codes. Any goroutine may ask.
func (d *Dictionary) Overflowed() bool { return d.overflowed.Load() }

// Seal ends the encoding, and sets Values.
func (d *Dictionary) Seal() {
	d.list.Seal()
	if d.valueType != nil && d.Values == nil {
		// The copy outlives the budget, as the batches that share it may.
		d.Values = d.list.Values(nil, vec.Sequence(nil, 0, d.list.Len()), []arrow.DataType{bitsOf(d.valueType)})[0].Clone(nil)
		d.Values.Type, d.Values.Shared = d.valueType, vec.NewShared()
	}
}

// Decode returns the rows that have codes. Goroutines may call it side by side, after Seal.
func (d *Dictionary) Decode(a *mem.Arena, codes *vec.Vector) *vec.Vector {
	index := vec.Values[int32](codes.Flat(a))
	return d.Values.Take(a, index, !bulk.Below(index, d.Values.Size))
}
