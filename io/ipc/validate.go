package ipc

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// checkFields refuses the parameters of types that arrow-go takes on trust.
func checkFields(fields []arrow.Field) error {
	const mostDigits, widestValue = 76, 256 << 20
	for _, field := range fields {
		possible := utf8.ValidString(field.Name)
		switch t := vec.StorageType(field.Type).(type) {
		case arrow.DecimalType:
			possible = possible && t.GetPrecision() >= 1 && max(t.GetPrecision(), t.GetScale()) <= mostDigits && t.GetScale() >= -mostDigits
		case *arrow.FixedSizeBinaryType:
			possible = possible && t.ByteWidth > 0 && t.ByteWidth <= widestValue
		case arrow.NestedType:
			if err := checkFields(t.Fields()); err != nil {
				return err
			}
		}
		if !possible {
			return fmt.Errorf("the field %s has an impossible name or type", fault.Quote(field.Name))
		}
	}
	return nil
}

// A validator checks columns as array.ValidateFull does, with shortcuts for
// the two cases where that would take longer than the job.
type validator struct {
	// checked has the dictionaries of this batch, and earlier those of the one before.
	checked, earlier map[arrow.ArrayData]bool
}

func (v *validator) nextBatch() { v.checked, v.earlier = map[arrow.ArrayData]bool{}, v.checked }

func (v *validator) check(arr arrow.Array) error {
	switch arr := arr.(type) {
	case *array.String:
		if isPlainText(arr, arr.ValueOffsets) {
			return nil
		}
	case *array.LargeString:
		if isPlainText(arr, arr.ValueOffsets) {
			return nil
		}
	}
	var encoded []encodedArray
	if err := array.ValidateFull(array.MakeFromData(withIndices(arr.Data(), &encoded))); err != nil {
		return err
	}
	for _, e := range encoded {
		values := vec.SharedArray(e.dictionary)
		if !v.checked[e.dictionary] && !v.earlier[e.dictionary] {
			if err := v.check(values); err != nil {
				return err
			}
		}
		v.checked[e.dictionary] = true
		t := &arrow.DictionaryType{IndexType: e.indices.DataType(), ValueType: values.DataType()}
		if _, err := array.NewValidatedDictionaryArray(t, array.MakeFromData(e.indices), values); err != nil {
			return errors.New("an index lies outside its dictionary")
		}
	}
	return nil
}

type encodedArray struct{ indices, dictionary arrow.ArrayData }

// withIndices returns data with its indices in the place of each dictionary array,
// and lists those in encoded. It also gives arrays of type Null the buffer slot that
// arrow-go's reader leaves out and its validator demands.
func withIndices(data arrow.ArrayData, encoded *[]encodedArray) *array.Data {
	t := replaceDictionaries(data.DataType(), func(t *arrow.DictionaryType) arrow.DataType { return t.IndexType })
	if vec.StorageType(t).ID() == arrow.NULL && len(data.Buffers()) == 0 {
		return array.NewData(t, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
	}
	children := slices.Clone(data.Children())
	for i, child := range children {
		children[i] = withIndices(child, encoded)
	}
	plain := array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		*encoded = append(*encoded, encodedArray{plain, dictionary})
	} else if data.DataType().Layout().HasDict && data.Len() > 0 {
		panic("a column lacks its dictionary")
	}
	return plain
}

// isPlainText checks all the text at once, and not value by value.
func isPlainText[Offset int32 | int64](arr arrow.Array, valueOffsets func() []Offset) bool {
	if arr.Len() == 0 || array.Validate(arr) != nil || arr.Data().Buffers()[2] == nil {
		return false
	}
	offsets, data := valueOffsets(), arr.Data().Buffers()[2].Bytes()
	first, last := offsets[0], offsets[len(offsets)-1]
	if first < 0 || !slices.IsSorted(offsets) || !utf8.Valid(data[first:last]) {
		return false
	}
	return !slices.ContainsFunc(offsets, func(at Offset) bool { return at < last && !utf8.RuneStart(data[at]) })
}

// fitsDecimal reports whether the 128-bit integers in the child at path mean the
// same when they are read as decimals of 38 digits.
func fitsDecimal(data arrow.ArrayData, path []int, signed bool) bool {
	if data.DataType().ID() == arrow.DICTIONARY {
		data = data.Dictionary()
	}
	if len(path) > 0 {
		return fitsDecimal(data.Children()[path[0]], path[1:], signed)
	}
	decimals := array.NewDecimal128Data(data)
	defer decimals.Release()
	most := decimal128.GetMaxValue(38)
	least := decimal128.Num{}
	if signed {
		least = most.Negate()
	}
	for i, value := range decimals.Values() {
		if (value.Less(least) || value.Greater(most)) && decimals.IsValid(i) {
			return false
		}
	}
	return true
}
