package kernels

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A stack is the input columns that become one column of values.
type stack struct {
	name string
	// sources has the input column of each slot, or -1.
	sources []int
	t       arrow.DataType
	// args has how each slot is read.
	args []plan.Arg
	// pooled is set if the columns are untyped, and stay so.
	pooled bool
}

func (s *stack) extend(slots int) {
	for len(s.sources) < slots {
		s.sources = append(s.sources, -1)
	}
}

// bind returns the column of values.
func (s *stack) bind(n *plan.Node, asText, needsNulls bool) (plan.Column, error) {
	in := n.Inputs[0].Schema
	s.args, s.t = make([]plan.Arg, len(s.sources)), arrow.BinaryTypes.String
	var cols []plan.Column
	for slot, i := range s.sources {
		if i >= 0 && in.Columns[i].AllNull && len(s.sources) > 1 {
			s.sources[slot] = -1
		} else if i >= 0 {
			cols = append(cols, in.Columns[i])
		}
	}
	if pooled, ok := plan.Pooled(s.name, cols); ok && !asText {
		form := plan.Carried
		if needsNulls {
			form = plan.Nulls
		}
		arg, err := n.NeedOf(pooled, -1, form)
		for slot, i := range s.sources {
			s.args[slot] = arg.At(i)
		}
		s.pooled = true
		return pooled, err
	}
	if !asText {
		if typed, err := s.bindTyped(n); err != nil {
			return plan.Column{}, err
		} else if typed {
			return s.described(cols)
		}
	}
	for slot, i := range s.sources {
		if i >= 0 {
			s.args[slot] = n.NeedText(i)
		}
	}
	return plan.NewColumn(s.name, s.t), nil
}

// described returns the column of values, with what is true of all of cols.
func (s *stack) described(cols []plan.Column) (plan.Column, error) {
	values := plan.NewColumn(s.name, s.t)
	if len(cols) == 0 {
		return values, nil
	}
	merged := cols[0].Field
	for _, c := range cols[1:] {
		var err error
		if merged, err = meaning.Merge(merged, c.Field); err != nil {
			return values, fault.At(fault.Place{}, "", "columns %s and %s cannot become one, as %v; unpivot them apart, or use --as-text", fault.Quote(merged.Name), fault.Quote(c.Name), err)
		}
	}
	if arrow.TypeEqual(vec.ValueType(merged.Type), s.t) {
		values.Metadata = meaning.Derived(merged).Metadata
	}
	return values, nil
}

// bindTyped reports whether the columns have a common type. If they have none,
// that is an error unless their text can stand for them.
func (s *stack) bindTyped(n *plan.Node) (bool, error) {
	var types []arrow.DataType
	var described []string
	allText := true
	for slot, i := range s.sources {
		if i < 0 {
			continue
		}
		c := n.Inputs[0].Schema.Columns[i]
		arg, err := n.Need(i, plan.Typed)
		if err != nil {
			return false, err
		}
		s.args[slot] = arg
		if arg.ParsePlan != nil && arg.ParsePlan.IsEmpty() {
			continue
		}
		allText = allText && vec.IsString(c.Type)
		if !slices.ContainsFunc(types, func(t arrow.DataType) bool { return arrow.TypeEqual(t, arg.Type) }) {
			types, described = append(types, arg.Type), append(described, fmt.Sprintf("%s is %s", fault.Quote(c.Name), cast.TypeName(arg.Type)))
		}
	}
	if len(types) == 0 {
		return true, nil
	}
	common, ok := cast.Common(types...)
	if ok {
		s.t = common
	} else if !allText {
		return false, fault.At(fault.Place{}, "", "the columns to unpivot have no type in common (%s); use --as-text to make the values text", strings.Join(described, ", "))
	}
	return ok, nil
}

// of returns the values of each slot of b.
func (s *stack) of(b *flow.Batch) ([]*vec.Vector, error) {
	parts, t := make([]*vec.Vector, len(s.sources)), s.t
	for slot, i := range s.sources {
		if i < 0 {
			continue
		}
		v, err := s.args[slot].Of(b)
		if err != nil {
			return nil, err
		}
		if s.pooled {
			t = v.Type // The source may have given the cells their type already.
		} else if v, err = cast.Exact(b.Arena, v, s.t); err != nil {
			return nil, b.Explain(s.args[slot].Name, fault.WithHint(err, "use --as-text to make the values text"))
		}
		parts[slot] = v
	}
	for slot, part := range parts {
		if part == nil {
			parts[slot] = vec.Nulls(b.Arena, t, b.Rows)
		}
	}
	return parts, nil
}

// stacked returns the values of every slot of b in one vector, vec.Staggered apart.
func (s *stack) stacked(b *flow.Batch) (*vec.Vector, error) {
	parts, err := s.of(b)
	if err != nil {
		return nil, err
	}
	var padded []*vec.Vector
	for _, part := range parts {
		padded = append(padded, part)
		if vec.Staggered(b.Rows) > b.Rows {
			padded = append(padded, part.Slice(b.Arena, 0, vec.Staggered(b.Rows)-b.Rows))
		}
	}
	return vec.Concat(b.Arena, padded...)
}
