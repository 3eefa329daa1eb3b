package kernels

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func checkKey(c plan.Column) error {
	if vec.LayoutOf(c.Type) != vec.Nested {
		return nil
	}
	hint := "explode it"
	if fields, ok := c.Type.(*arrow.StructType); ok && fields.NumFields() > 0 {
		hint = "name its fields, as in " + fault.Quote(c.Name+"."+fields.Field(0).Name)
	}
	return fault.Usagef("column %s has the type %s, which cannot be a key; %s, or cast it to text with select --cast", fault.Quote(c.Name), cast.TypeName(c.Type), hint)
}

// hasUsersType reports whether the user has said what an untyped column's values are.
func hasUsersType(c plan.Column) bool {
	return c.Untyped != nil && (c.Untyped.Declared != nil || c.Untyped.DatesOnly)
}

// distinctValues returns the values of column i as keys, with null words as nulls.
func distinctValues(n *plan.Node, i int) (hashagg.Input, error) {
	c, form := n.Inputs[0].Schema.Columns[i], plan.Typed
	if !hasUsersType(c) {
		n.NeedText(i)
		form = plan.Nulls
	}
	arg, err := n.Need(i, form)
	return inputOf(arg), cmp.Or(err, checkKey(c))
}

// bindKeys returns the inputs for the key columns at positions, and the columns
// that they make in a result. Untyped keys are compared as written.
func bindKeys(n *plan.Node, positions []int) (inputs []hashagg.Input, out []plan.Column, err error) {
	for _, i := range positions {
		c := n.Inputs[0].Schema.Columns[i]
		var arg plan.Arg
		var key plan.Column
		if hasUsersType(c) {
			arg, err = n.Need(i, plan.Typed)
			key = plan.Column{Field: arg.Field}.Detached()
		} else {
			arg, key, err = n.NeedKept(i, false)
		}
		if err = cmp.Or(checkKey(c), err); err != nil {
			return nil, nil, err
		}
		if key.Untyped != nil {
			key.Untyped = new(*key.Untyped)
			key.Untyped.Key = true
		}
		inputs, out = append(inputs, inputOf(arg)), append(out, key)
	}
	return inputs, out, nil
}
