package kernels

import (
	"cmp"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/hashjoin"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A joinKey is a key column of each side, and the column of a full join that has the values of both.
type joinKey struct {
	left, right hashjoin.Key
	merged      plan.Column
}

// A keySide is a key column of one side, and how it is read.
type keySide struct {
	plan.Column
	position int
	t        arrow.DataType
	read     columnReader
}

// isAsWritten reports whether the cells have no type, and the user has given them none.
func (s *keySide) isAsWritten() bool { return s.Untyped != nil && !hasUsersType(s.Column) }

func (s *keySide) need(n *plan.Node, form plan.Form) error {
	arg, err := n.NeedOf(s.Column, s.position, form)
	s.t, s.read = vec.ValueType(arg.Type), arg.Of
	return cmp.Or(checkKey(s.Column), err)
}

func bindJoinKey(n *plan.Node, leftAt, rightAt int, merges bool) (joinKey, error) {
	left := &keySide{Column: n.Inputs[0].Schema.Columns[leftAt], position: leftAt}
	right := &keySide{Column: n.Inputs[1].Schema.Columns[rightAt], position: rightAt}
	if left.isAsWritten() && right.isAsWritten() {
		return bindAsWritten(n, left, right)
	}
	typed, other := left, right
	if left.isAsWritten() {
		typed, other = right, left
	}
	if err := typed.need(n, plan.Typed); err != nil {
		return joinKey{}, err
	}
	if err := other.needBeside(n, typed.t); err != nil {
		return joinKey{}, err
	}
	common, ok := cast.Common(left.t, right.t)
	if !ok && other.isAsWritten() && vec.IsString(other.t) {
		common, ok = arrow.BinaryTypes.String, true // Values such as UUIDs are compared as they print.
	}
	if !ok {
		hint := "first give them one type with select --cast"
		if cast.OnlyOneHasZone(left.t, right.t) {
			hint = zoneHint
		}
		return joinKey{}, fault.Usagef("the key %s has the type %s, and %s on the right side has %s, so they cannot be compared; %s",
			fault.Quote(left.Name), cast.TypeName(left.t), fault.Quote(right.Name), cast.TypeName(right.t), hint)
	}
	key := joinKey{left: left.as(common), right: right.as(common), merged: plan.NewColumn(left.Name, common)}
	if merges && arrow.TypeEqual(left.t, common) && arrow.TypeEqual(right.t, common) {
		// What is not true of both sides, such as an order of categories, is dropped.
		if field, err := meaning.Merge(left.Field, right.Field); err == nil {
			key.merged.Metadata = field.Metadata
		}
	}
	return key, nil
}

// bindAsWritten compares cells. Words such as NA among numbers are null, and so match
// nothing; it is enough to find them on the right side.
func bindAsWritten(n *plan.Node, left, right *keySide) (joinKey, error) {
	err := cmp.Or(left.need(n, plan.AsText), right.need(n, plan.AsText))
	key := joinKey{left: left.as(left.t), right: right.as(left.t), merged: left.Detached()}
	err = cmp.Or(err, right.need(n, plan.Nulls))
	key.right.Compared = right.read
	key.merged.Untyped = new(*left.Untyped)
	key.merged.Untyped.Key = true
	return key, err
}

// needBeside reads the column so that it can be compared with values of type t.
func (s *keySide) needBeside(n *plan.Node, t arrow.DataType) error {
	if !s.isAsWritten() {
		return s.need(n, plan.Typed)
	}
	if vec.LayoutOf(t) == vec.Text || cells.CheckDeclared(t) != nil {
		return s.need(n, plan.AsText)
	}
	form := plan.Typed
	if p := n.Peek(s.Column, form); p.IsText() && p.Doubt(s.Name) == nil {
		form = plan.Nulls // That checks the guess too, but gives no note that the key stays text.
	}
	if err := s.need(n, form); err != nil {
		return err
	}
	if _, ok := cast.Common(s.t, t); ok && t.ID() != arrow.FLOAT32 || cast.OnlyOneHasZone(s.t, t) {
		return nil
	}
	// Cells such as 007 are text by themselves, but the other side tells what they mean.
	if arrow.IsInteger(t.ID()) && vec.Width(t) < 8 {
		t = arrow.PrimitiveTypes.Int64
	}
	err := s.need(n, plan.AsText)
	parse := cells.Declared(t, s.Untyped)
	s.t, s.read = t, converting(s.read, s.Name, func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		v, err := parseText(a, v, parse)
		if cell, ok := errors.AsType[*fault.Cell](err); ok {
			cell.Problem = "the key of the other side of the join has a type, and " + cell.Problem
		}
		return v, err
	})
	return err
}

// as returns the key in type t.
func (s *keySide) as(t arrow.DataType) hashjoin.Key {
	by := func(convert func(*mem.Arena, *vec.Vector, arrow.DataType) (*vec.Vector, error)) columnReader {
		return converting(s.read, s.Name, func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
			v, err := convert(a, v, t)
			return v, fault.WithHint(err, "a full join has the keys of both sides in one column, so first give them one type with select --cast")
		})
	}
	return hashjoin.Key{Position: s.position, Compared: by(castOrNull), Merged: by(cast.Exact)}
}

// castOrNull makes null of the values that the common type of two keys cannot hold, such
// as 2^53+1 beside floats. No key of the other side can equal them.
func castOrNull(a *mem.Arena, v *vec.Vector, t arrow.DataType) (*vec.Vector, error) {
	if t.ID() == arrow.NULL {
		return vec.Nulls(a, t, v.Rows()), nil
	}
	converted, err := cast.Exact(a, v, t)
	switch rows := v.Rows(); {
	case err == nil:
		return converted, nil
	case rows == 1:
		return vec.Nulls(a, t, 1), nil
	default:
		front, frontErr := castOrNull(a, v.Slice(a, 0, rows/2), t)
		back, backErr := castOrNull(a, v.Slice(a, rows/2, rows), t)
		if err := cmp.Or(frontErr, backErr); err != nil {
			return nil, err
		}
		return vec.Concat(a, front, back)
	}
}
