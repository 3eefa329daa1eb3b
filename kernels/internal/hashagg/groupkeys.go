package hashagg

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/store"
)

// groupKeys numbers the different rows of some inputs, and gives them back as first seen.
type groupKeys struct {
	*keys.List
	types []arrow.DataType
	// floats has the values of the inputs that a key cannot give back: it has lost
	// the sign of a zero and the bits of a NaN.
	floats []floatKeys
}

type floatKeys struct {
	input  int
	values *store.Store
}

func newGroupKeys(budget *mem.Budget, inputs []Input) groupKeys {
	k := groupKeys{List: keys.NewList(budget)}
	for i, in := range inputs {
		k.types = append(k.types, vec.ValueType(in.Type))
		if arrow.IsFloating(vec.StorageType(in.Type).ID()) {
			k.floats = append(k.floats, floatKeys{i, store.New(budget, in.Type)})
		}
	}
	return k
}

// add is Intern. Key i was made of row first[i] of cols or, if first is nil, of row i.
func (k groupKeys) add(a *mem.Arena, e keys.Encoded, cols []*vec.Vector, first []int32) (ids, fresh []int32) {
	ids, fresh = k.Intern(a, e)
	for _, f := range k.floats {
		rows := fresh
		if first != nil {
			rows = vec.Gather(a, first, fresh)
		}
		f.values.Append(a, cols[f.input].Take(a, rows, false))
	}
	return ids, fresh
}

// take returns the rows of ids, with no Index.
func (k groupKeys) take(a *mem.Arena, ids []int32) []*vec.Vector {
	return k.columns(a, k.stored(a, ids))
}

// stored returns the rows of ids in the form that is cheapest to move: the joined keys, and then the floats.
func (k groupKeys) stored(a *mem.Arena, ids []int32) (cols []*vec.Vector) {
	if len(k.types) > 0 {
		cols = append(cols, k.Joined(a, ids, k.types))
	}
	for _, f := range k.floats {
		v, _ := f.values.Take(a, ids) // Only nested values can fail.
		cols = append(cols, v)
	}
	return cols
}

// columns returns the inputs' values, given rows with no Index of what stored gave for any such keys.
func (k groupKeys) columns(a *mem.Arena, stored []*vec.Vector) []*vec.Vector {
	if len(k.types) == 0 {
		return nil
	}
	cols := keys.Columns(a, stored[0], k.types)
	for i, f := range k.floats {
		cols[f.input] = stored[1+i]
	}
	return cols
}
