package ipc

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A growingDictionary adds up the deltas of a dictionary of text. arrow-go would
// copy the whole for each one, which takes quadratic time. So it is told that a
// delta is a replacement, and what it decodes is appended here.
type growingDictionary struct {
	// whole is the dictionary of the last batch.
	whole arrow.ArrayData
	// changed is set if a message has come since that batch, and isDelta if none of them replaced it.
	changed, isDelta bool
	// The buffers of whole, once a delta has come. Earlier batches share their fronts.
	offsets, text, validity []byte
	length, nulls           int
}

// growingDictionaries returns one for each column that is a dictionary of text with offsets.
func growingDictionaries(schema *arrow.Schema) map[int]*growingDictionary {
	growing := map[int]*growingDictionary{}
	for i, field := range schema.Fields() {
		if t, ok := field.Type.(*arrow.DictionaryType); ok && (arrow.IsBinaryLike(t.ValueType.ID()) || arrow.IsLargeBinaryLike(t.ValueType.ID())) {
			growing[i] = new(growingDictionary)
		}
	}
	return growing
}

// intercept sees the header of each dictionary batch before arrow-go does.
func (d *growingDictionary) intercept(batch flatguard.Table) {
	switch {
	case batch.Byte(dictionaryIsDelta) == 0:
		d.isDelta = false
	case !d.changed && d.whole != nil:
		d.isDelta = true
		batch.ClearByte(dictionaryIsDelta)
	}
	d.changed = true
}

// complete returns the column of a batch with its whole dictionary.
func (d *growingDictionary) complete(arr arrow.Array, v *validator) (arrow.Array, error) {
	data := arr.Data()
	decoded, _ := data.Dictionary().(*array.Data)
	switch {
	case decoded == nil:
		return arr, nil
	case d.changed && d.isDelta:
		if err := v.check(array.MakeFromData(decoded)); err != nil {
			return nil, err
		}
		if err := d.extend(decoded); err != nil {
			return nil, err
		}
		v.checked[d.whole] = true
	case d.changed || d.whole == nil:
		*d = growingDictionary{whole: array.NewSliceData(decoded, 0, int64(decoded.Len()))}
	}
	d.changed = false
	return array.MakeFromData(array.NewDataWithDictionary(data.DataType(), data.Len(), data.Buffers(), data.NullN(), data.Offset(), d.whole.(*array.Data))), nil
}

func (d *growingDictionary) extend(delta arrow.ArrayData) error {
	parts, large := []arrow.ArrayData{delta}, arrow.IsLargeBinaryLike(delta.DataType().ID())
	addOffset := func() {
		if large {
			d.offsets = binary.LittleEndian.AppendUint64(d.offsets, uint64(len(d.text)))
		} else {
			d.offsets = binary.LittleEndian.AppendUint32(d.offsets, uint32(len(d.text)))
		}
	}
	if d.offsets == nil {
		parts = []arrow.ArrayData{d.whole, delta}
		addOffset()
	}
	if d.nulls > 0 {
		d.validity = slices.Clone(d.validity) // Earlier batches may be reading its last byte.
	}
	for _, part := range parts {
		values := vec.FromArrow(nil, array.MakeFromData(part))
		for i := range values.Size {
			d.text = append(d.text, values.Text(i)...)
			addOffset()
			if d.length%8 == 0 {
				d.validity = append(d.validity, 0xff)
			}
			if values.At(i) < 0 {
				bitutil.ClearBit(d.validity, d.length)
				d.nulls++
			}
			d.length++
		}
	}
	if len(d.text) > vec.MaxText {
		return refusal("the deltas of a dictionary add up to more than 2 GiB; write the column as plain text")
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(slices.Clip(d.offsets)), memory.NewBufferBytes(slices.Clip(d.text))}
	if d.nulls > 0 {
		buffers[0] = memory.NewBufferBytes(d.validity)
	}
	d.whole = array.NewData(delta.DataType(), d.length, buffers, nil, d.nulls, 0)
	return nil
}
