package sorter

import (
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A dictionary numbers the values of one column for as long as they are few, so that the
// sort moves small codes, and the rows come out with an Index. A null has the code -1.
type dictionary struct {
	list *keys.List
	most int
	// isType is set for a column of a dictionary type. That keeps its values in their order, used or not.
	isType bool
	// full is set when later rows get no codes. To the workers it is only a hint.
	full atomic.Bool

	// valueType is that of the vectors; codes are those of the values that shared names.
	valueType arrow.DataType
	shared    uint64
	codes     []int32
	// values are set by seal.
	values *vec.Vector
}

// Dictionaries do not spill, so the number of values in them all is bounded, and their mean size.
const valuesInAll, bytesPerValue = 64 << 10, 128

func newDictionary(s *Sorter, t arrow.DataType) *dictionary {
	d := &dictionary{list: keys.NewList(s.reserved), most: min(flow.BatchRows/2, valuesInAll/len(s.Types))}
	if t, ok := t.(*arrow.DictionaryType); ok {
		d.isType, d.most = true, math.MaxInt16
		if t.Ordered {
			d.most = math.MaxInt32
		}
	}
	// Under a limit, which rows get this far depends on timing.
	d.full.Store(vec.LayoutOf(t) == vec.Nested || !d.isType && s.isLimited())
	return d
}

// prepare returns the rows of v with an Index, and the keys of its values. If v is not
// worth a dictionary, it comes back as it is, with no keys.
func (d *dictionary) prepare(a *mem.Arena, table *keys.Table, v *vec.Vector) (*vec.Vector, keys.Encoded) {
	switch {
	case d.full.Load():
	case v.Index != nil && v.Size <= d.most && (d.isType || v.Repeats() || v.Shared != 0):
		return v, encodeBits(a, v.Base())
	case v.Layout() == vec.Text || d.isType:
		v = v.Flat(a)
		all := encodeBits(a, v)
		table.Reset()
		ids, firsts := table.Intern(a, all)
		return v.Take(a, firsts, false).Flat(a).Take(a, ids, false), all.Take(a, firsts)
	}
	return v, keys.Encoded{}
}

func encodeBits(a *mem.Arena, v *vec.Vector) keys.Encoded {
	if v.Size == 0 {
		return keys.Encoded{Keys: []keys.Key{}}
	}
	return keys.Encode(a, v.WithType(bitsOf(v.Type)))
}

// bitsOf returns a type under which floats keep the sign of zero and the bits of NaN.
func bitsOf(t arrow.DataType) arrow.DataType {
	if arrow.IsFloating(vec.StorageType(t).ID()) {
		return &arrow.FixedSizeBinaryType{ByteWidth: vec.Width(t)}
	}
	return t
}

// encode returns the code of each value of what prepare returned, or nil from the first batch that does not fit.
func (d *dictionary) encode(a *mem.Arena, v *vec.Vector, values keys.Encoded) []int32 {
	if values.Keys == nil || d.full.Load() {
		return d.giveUp()
	}
	if v.Shared != 0 && v.Shared == d.shared && v.Size == len(d.codes) {
		return d.codes
	}
	present := vec.Sequence(a, 0, v.Size)
	if v.Null != nil {
		present = vec.Where(a, v.Null[:v.Size], false)
	}
	ids, _ := d.list.Intern(a, values.Take(a, present))
	if d.list.Len() > d.most || d.list.TextSize() > bytesPerValue*int64(d.most) {
		return d.giveUp()
	}
	d.valueType, d.shared, d.codes = v.Type, v.Shared, mem.Filled[int32](nil, v.Size, -1)
	for i, at := range present {
		d.codes[at] = ids[i]
	}
	return d.codes
}

func (d *dictionary) giveUp() (noCodes []int32) {
	if !d.full.Swap(true) {
		d.list.Seal()
	}
	return nil
}

func (d *dictionary) seal() {
	if d.valueType == nil {
		return
	}
	d.list.Seal()
	d.values = d.list.Values(nil, vec.Sequence(nil, 0, d.list.Len()), []arrow.DataType{bitsOf(d.valueType)})[0]
	d.values.Type, d.values.Shared = d.valueType, vec.NewShared()
}

// decode returns the rows that have codes. Goroutines may call it side by side, after seal.
func (d *dictionary) decode(a *mem.Arena, codes *vec.Vector) *vec.Vector {
	index, signs := vec.Values[int32](codes), int32(0)
	for _, code := range index {
		signs |= code
	}
	return d.values.Take(a, index, signs < 0)
}

// isInUse reports whether every row has a code, after seal.
func (d *dictionary) isInUse() bool { return d.values != nil && !d.full.Load() }
