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
	floats map[int]*store.Store
}

func newGroupKeys(budget *mem.Budget, inputs []Input) groupKeys {
	k := groupKeys{List: keys.NewList(budget), floats: map[int]*store.Store{}}
	for i, in := range inputs {
		k.types = append(k.types, vec.ValueType(in.Type))
		if arrow.IsFloating(vec.StorageType(in.Type).ID()) {
			k.floats[i] = store.New(budget, in.Type)
		}
	}
	return k
}

// add is Intern. Key i was made of row first[i] of cols or, if first is nil, of row i.
func (k groupKeys) add(a *mem.Arena, e keys.Encoded, cols []*vec.Vector, first []int32) (ids, fresh []int32) {
	ids, fresh = k.Intern(a, e)
	for i, floats := range k.floats {
		rows := fresh
		if first != nil {
			rows = vec.Gather(a, first, fresh)
		}
		floats.Append(a, cols[i].Take(a, rows, false))
	}
	return ids, fresh
}

// take returns the rows of ids, with no Index.
func (k groupKeys) take(a *mem.Arena, ids []int32) []*vec.Vector {
	cols := k.Values(a, ids, k.types)
	for i, floats := range k.floats {
		cols[i], _ = floats.Take(a, ids) // Only nested values can fail.
	}
	return cols
}
