package condition

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Test marks the rows of a batch that meet a condition.
type Test func(b *flow.Batch) ([]bool, error)

// A check marks the values of a vector with no Index; what it says of nulls is ignored.
type check func(a *mem.Arena, v *vec.Vector, meets []bool) error

// outcomes says, for each ordering operator, whether less, equal and greater meet it.
var outcomes = map[string][3]bool{"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true}}

// Bind returns the test of a condition on the columns of in.
func Bind(n *plan.Node, text string) (Test, error) {
	in := n.Inputs[0].Schema
	cond, err := parse(in.Names(), text)
	if err != nil {
		return nil, err
	}
	c := in.Columns[cond.column]
	if strings.HasPrefix(cond.op, "is") {
		return cond.bindNullTest(n)
	}
	view, check, err := cond.bindCheck(n, c)
	negated := cond.op[0] == '!' || cond.op == "not in"
	return func(b *flow.Batch) ([]bool, error) {
		v, err := view.Of(b)
		if err == nil {
			v, err = v.Map(b.Arena, func(v *vec.Vector) (*vec.Vector, error) {
				meets := mem.Make[bool](b.Arena, v.Size)
				err := check(b.Arena, v, meets)
				for i := 0; (negated || v.Null != nil) && i < len(meets); i++ {
					meets[i] = (v.Null == nil || !v.Null[i]) && meets[i] != negated
				}
				return vec.Of(arrow.FixedWidthTypes.Boolean, meets, nil), err
			})
		}
		if err != nil {
			return nil, b.Explain(c.Name, err)
		}
		return vec.PerRow(b.Arena, v, vec.Values[bool](v), false), nil
	}, err
}

func (cond condition) bindNullTest(n *plan.Node) (Test, error) {
	view, err := n.Need(cond.column, plan.Nulls)
	return func(b *flow.Batch) ([]bool, error) {
		v, err := view.Of(b)
		if err != nil {
			return nil, err
		}
		meets := mem.Zeroed[bool](b.Arena, b.Rows)
		copy(meets, v.NullRows(b.Arena))
		if cond.op != "is null" {
			for row, null := range meets {
				meets[row] = !null
			}
		}
		return meets, nil
	}, err
}

func (cond condition) bindCheck(n *plan.Node, c plan.Column) (plan.Arg, check, error) {
	_, orders := outcomes[cond.op]
	asWritten := func(check check) (plan.Arg, check, error) {
		return n.NeedText(cond.column), check, nil
	}
	if strings.HasSuffix(cond.op, "~") {
		pattern, err := regexp.Compile(cond.values[0])
		if err != nil {
			return plan.Arg{}, nil, fault.Usagef("~ needs a regular expression: %v", err)
		}
		return asWritten(matching(pattern))
	}
	literals := inferred(cond.values)
	if c.Untyped != nil && literals.Layout() == vec.Text && !orders {
		return asWritten(among(literals)) // No type could make a cell equal to a word.
	}
	form := plan.Typed
	if orders {
		form = plan.Ordered
	}
	view, err := n.Need(cond.column, form)
	if err != nil {
		return view, nil, err
	}
	t := vec.ValueType(view.Type)
	switch isNumber, _ := new(cells.Comparer).IsNumber([]byte(cond.values[0])); {
	case t.ID() == arrow.NULL:
		return view, func(*mem.Arena, *vec.Vector, []bool) error { return nil }, nil
	case orders && isNumber && view.MaybeNumbers() != nil:
		return view, comparedAsNumbers(view.MaybeNumbers(), cond.values[0], outcomes[cond.op]), nil
	case vec.LayoutOf(t) == vec.Text:
		literals = vec.Strings(cond.values...).WithType(t)
	case cells.CheckDeclared(t) != nil && !orders:
		return view, converted(arrow.BinaryTypes.String, among(vec.Strings(cond.values...))), nil
	default:
		if literals, err = cond.literalsFor(t, literals); err != nil {
			return view, nil, fault.Usagef("column %s has the type %s, and %s cannot be compared with that; give a value of that type, or select --cast the column to text first", fault.Quote(c.Name), cast.TypeName(t), fault.Quote(strings.Join(cond.values, ",")))
		}
	}
	if orders {
		return view, converted(literals.Type, compared(literals, outcomes[cond.op])), nil
	}
	return view, converted(literals.Type, among(literals)), nil
}

// inferred returns values with the type that a column of them would have.
func inferred(values []string) *vec.Vector {
	text := vec.Strings(values...)
	evidence := cells.NewEvidence(&cells.Rules{PreferDecimals: true})
	evidence.Observe(nil, text, cells.Spot{Place: func(int) fault.Place { return fault.Place{} }})
	if typed, err := evidence.ParsePlan().Convert(nil, text, nil); err == nil && typed.NullRows(nil) == nil {
		return typed
	}
	return text
}

// literalsFor gives the values the type t or, as for 2.5 beside integers, a wider one.
func (cond condition) literalsFor(t arrow.DataType, inferred *vec.Vector) (*vec.Vector, error) {
	if t.ID() == arrow.FLOAT64 || t.ID() == arrow.FLOAT32 {
		return cond.nearestFloats(t)
	}
	if err := cells.CheckDeclared(t); err != nil {
		return nil, err
	}
	literals, err := cells.Declared(t, nil).Convert(nil, vec.Strings(cond.values...), nil)
	if err == nil && literals.NullRows(nil) == nil {
		return literals.Flat(nil), nil
	}
	if literals, err = cast.Exact(nil, inferred, t); err != nil {
		if common, ok := cast.Common(t, narrowest(inferred)); ok {
			literals, err = cast.Exact(nil, inferred, common)
		}
	}
	return literals, err
}

// narrowest is the type of literals, with no more digits than they need.
func narrowest(literals *vec.Vector) arrow.DataType {
	decimal, ok := literals.Type.(*arrow.Decimal128Type)
	for digits := int32(1); ok && digits < decimal.Precision; digits++ {
		t := &arrow.Decimal128Type{Precision: max(digits, decimal.Scale), Scale: decimal.Scale}
		if _, err := cast.Exact(nil, literals, t); err == nil {
			return t
		}
	}
	return literals.Type
}

func (cond condition) nearestFloats(t arrow.DataType) (*vec.Vector, error) {
	floats := make([]float64, len(cond.values))
	for i, value := range cond.values {
		var err error
		if floats[i], err = strconv.ParseFloat(value, 8*vec.Width(t)); err != nil {
			return nil, err
		}
	}
	return cast.Exact(nil, vec.Of(arrow.PrimitiveTypes.Float64, floats, nil), t)
}

func converted(t arrow.DataType, check check) check {
	return func(a *mem.Arena, v *vec.Vector, meets []bool) error {
		v, err := cast.Exact(a, v, t)
		if err != nil {
			return err
		}
		return check(a, v.Flat(a), meets)
	}
}

func matching(pattern *regexp.Regexp) check {
	return func(a *mem.Arena, v *vec.Vector, meets []bool) error {
		text := format.Text(a, v).Flat(a)
		for i := range meets {
			meets[i] = pattern.Match(text.Text(i))
		}
		return nil
	}
}

func among(literals *vec.Vector) check {
	if literals.Size == 1 && literals.Layout() == vec.Text {
		return func(_ *mem.Arena, v *vec.Vector, meets []bool) error {
			for i := range meets {
				meets[i] = bytes.Equal(v.Text(i), literals.Text(0))
			}
			return nil
		}
	}
	var set keys.Table
	set.Intern(nil, keys.Encode(nil, literals))
	return func(a *mem.Arena, v *vec.Vector, meets []bool) error {
		for i, id := range set.Find(a, keys.Encode(a, v)) {
			meets[i] = id >= 0
		}
		return nil
	}
}

func compared(literal *vec.Vector, outcomes [3]bool) check {
	if !order.HasRanks(literal.Type) {
		compare, bound := order.Compare(literal.Type), literal.Bytes(0)
		return func(_ *mem.Arena, v *vec.Vector, meets []bool) error {
			for i := range meets {
				meets[i] = outcomes[compare(v.Bytes(i), bound)+1]
			}
			return nil
		}
	}
	// The ranks from low to high are equal to the literal: two, for the zeros of floats.
	low := order.Ranks(nil, literal)[0]
	high := low
	if arrow.IsFloating(literal.Type.ID()) && (low == 0 || low == -1) {
		low, high = -1, 0
	}
	return func(a *mem.Arena, v *vec.Vector, meets []bool) error {
		for i, rank := range order.Ranks(a, v) {
			outcome := 0
			if rank >= low {
				outcome++
			}
			if rank > high {
				outcome++
			}
			meets[i] = outcomes[outcome]
		}
		return nil
	}
}

func comparedAsNumbers(rules *cells.Rules, literal string, outcomes [3]bool) check {
	bound := []byte(literal)
	if rules.DecimalMark == ',' {
		bound = []byte(strings.NewReplacer(",", "", ".", ",").Replace(literal))
	}
	return func(_ *mem.Arena, v *vec.Vector, meets []bool) error {
		comparer := cells.NewComparer(rules)
		for i := range meets {
			isNumber, missing := comparer.IsNumber(v.Text(i))
			if !isNumber && !missing {
				return fault.InRow(i, "%s is not a number, so it cannot be compared with %s; use --null if it means missing, or compare as text with --type COLUMN=text", fault.Quote(v.Text(i)), literal)
			}
			meets[i] = isNumber && outcomes[comparer.Compare(v.Text(i), bound)+1]
		}
		return nil
	}
}
