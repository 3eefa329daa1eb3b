package vec_test

import (
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestAnImporterReusesOnlyTheSameDictionary(t *testing.T) {
	ordered := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.LargeString, Ordered: true}
	dictionary := func(prefix string) arrow.Array {
		b := array.NewLargeStringBuilder(memory.DefaultAllocator)
		for i := range 5000 {
			b.Append(prefix + strconv.Itoa(i))
		}
		return b.NewArray()
	}
	var importer vec.Importer
	defer importer.Release()
	batch := func(values arrow.Array, index int32, want string) *vec.Vector {
		b := array.NewInt32Builder(memory.DefaultAllocator)
		b.Append(index)
		v := importer.FromArrow(nil, array.NewDictionaryArray(ordered, b.NewArray(), values))
		if got := string(v.Flat(nil).Text(0)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		return v
	}
	shared := dictionary("a")
	if first, second := batch(shared, 1, "a1"), batch(shared, 4999, "a4999"); &first.Starts[0] != &second.Starts[0] {
		t.Error("the dictionary was imported twice")
	}
	batch(dictionary("b"), 7, "b7")
}
