package hashjoin

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/store"
)

// A column is a vector that grows. Unlike a store.Store, it is read in place.
type column struct {
	budget *mem.Budget
	t      arrow.DataType
	rows   int
	data   mem.Slab[byte]
	// offsets bound the values of text.
	offsets mem.Slab[int32]
	// null is empty until there is one.
	null   mem.Slab[bool]
	nested *store.Store
}

func (c *column) append(a *mem.Arena, v *vec.Vector) {
	c.t = v.Type
	if v.Layout() == vec.Nested {
		if c.nested == nil {
			c.nested = store.New(c.budget, v.Type)
		}
		c.nested.Append(a, v)
		return
	}
	v = v.Flat(a)
	if v.Layout() == vec.Text {
		c.appendText(v)
	} else {
		c.data.Append(c.budget, v.Data[:v.Size*vec.Width(v.Type)]...)
	}
	if c.null.Items != nil || vec.Any(v.Null) {
		c.null.Grow(c.budget, c.rows+v.Size)
		copy(c.null.Items[c.rows:], v.Null)
	}
	c.rows += v.Size
}

func (c *column) appendText(v *vec.Vector) {
	c.offsets.Grow(c.budget, c.rows+v.Size+1)
	at := int(c.offsets.Items[c.rows])
	if at+v.TextSize() >= vec.MaxText {
		panic(vec.Unsupported{Reason: "one key, or one dictionary, of a join's right side has more than 2 GiB of text in a column"})
	}
	c.data.Grow(c.budget, at+v.TextSize()+1)
	to, from, ends := mem.RawOf(c.data.Items), mem.RawOf(v.Data), c.offsets.Items[c.rows+1:]
	for i, start := range v.Starts {
		n := int(v.Ends[i] - start)
		to.Copy(at, from, int(start), n)
		at += n
		ends[i] = int32(at)
	}
}

// vector returns the values of a column that is not nested, until the next append.
func (c *column) vector() *vec.Vector {
	v := &vec.Vector{Type: c.t, Size: c.rows, Data: c.data.Items, Null: c.null.Items}
	if c.offsets.Items != nil {
		v.Starts, v.Ends = c.offsets.Items[:c.rows], c.offsets.Items[1:]
	}
	if c.rows == 0 {
		v.Data = mem.Make[byte](nil, 0)
	}
	return v
}

// take returns some rows, none of them -1.
func (c *column) take(a *mem.Arena, rows []int32) (*vec.Vector, error) {
	if c.nested != nil {
		return c.nested.Take(a, rows)
	}
	return c.vector().Take(a, rows, false), nil
}

func (c *column) free() {
	c.data.Free()
	c.offsets.Free()
	c.null.Free()
}

// A dictionary codes the values of an added column, for as long as they are few. It stays
// in memory whatever the budget, so whether a column has one depends on its values alone.
type dictionary struct {
	table  keys.Table
	values column
	// most is the number of values at which it is given up.
	most int
	// isType is set if the column has a dictionary type, whose values all count, in their order.
	isType  bool
	hasNull bool
	// ids are those of the values named shared.
	ids    []int32
	shared uint64
}

// textPerCode bounds the mean length of the values in a full dictionary.
const textPerCode = 64

var codeType = &arrow.Int32Type{}

// encode returns the code of each row, or -1 for a null. It returns nil if the values are too many.
func (d *dictionary) encode(a *mem.Arena, v *vec.Vector) *vec.Vector {
	d.values.t = v.Type
	if v.Index != nil && !d.isType && !v.Repeats() && (v.Shared == 0 || v.Size > d.most) {
		v = v.Flat(a)
	}
	if v.Shared == 0 || v.Shared != d.shared {
		if len(d.values.data.Items)+v.TextSize() > textPerCode*d.most+vec.Width(v.Type)*d.values.rows {
			return nil
		}
		d.ids, d.shared = append(d.ids[:0], d.intern(a, v.Base())...), v.Shared
	}
	if d.table.Len() > d.most {
		return nil
	}
	codes := vec.PerRow(a, v, d.ids, -1)
	least, _ := bulk.Extremes(codes)
	d.hasNull = d.hasNull || least < 0
	return vec.Of(codeType, codes, nil)
}

func (d *dictionary) intern(a *mem.Arena, v *vec.Vector) []int32 {
	var present []int32
	all := v.Size
	if v.Null != nil {
		present = vec.Where(a, v.Null, false)
		v = v.Take(a, present, false).Flat(a)
	}
	var ids, fresh []int32
	if exact := v; v.Size > 0 {
		if arrow.IsFloating(vec.StorageType(v.Type).ID()) { // The two zeros stay apart.
			exact = v.WithType(&arrow.FixedSizeBinaryType{ByteWidth: vec.Width(v.Type)})
		}
		ids, fresh = d.table.Intern(a, keys.Encode(a, exact))
	}
	if len(fresh) > 0 {
		d.values.append(a, v.Take(a, fresh, false))
	}
	return spread(a, ids, present, all)
}

// spread returns n numbers: values at positions, and -1 elsewhere. Nil positions are all of them.
func spread(a *mem.Arena, values, positions []int32, n int) []int32 {
	if positions == nil {
		return values
	}
	all := mem.Filled[int32](a, n, -1)
	for i, position := range positions {
		all[position] = values[i]
	}
	return all
}

// decode undoes encode.
func (d *dictionary) decode(a *mem.Arena, codes *vec.Vector) *vec.Vector {
	return d.values.vector().Take(a, vec.Values[int32](codes.Flat(a)), d.hasNull)
}
