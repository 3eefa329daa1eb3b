package hashjoin

import (
	"github.com/apache/arrow-go/v18/arrow"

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
		panic(vec.Unsupported{Reason: "one key of a join's right side has more than 2 GiB of text in a column"})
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
