package expr

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func castFunctions() []Function {
	return []Function{
		{
			Name: "cast", Usage: "cast(x as TYPE), x::TYPE", Takes: []Param{Any, Text}, bindNode: (*Scope).bindCast,
			Doc: "The same value in another type, or an error if it would change.", Example: "'12.50'::decimal(6,2)",
		},
		{
			Name: "try_cast", Usage: "try_cast(x as TYPE)", Takes: []Param{Any, Text}, bindNode: (*Scope).bindCast,
			Doc: "Like cast, with null in place of an error.", Example: "try_cast(2.5 as int)",
		},
	}
}

// A conversion changes the type of a vector with no Index.
type conversion func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error)

func (convert conversion) loop(in *Input) (*vec.Vector, error) { return convert(in.Arena, in.Args[0]) }

// withHint adds a hint, unless that is empty, to the error for a value that does not fit.
func (convert conversion) withHint(hint string) conversion {
	if hint == "" {
		return convert
	}
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		converted, err := convert(a, v)
		return converted, fault.WithHint(err, hint)
	}
}

// convert gives e the type t, exactly or with an error in its row.
func (s *Scope) convert(e *Expr, t arrow.DataType) *Expr {
	if arrow.TypeEqual(e.Type, t) {
		return e
	}
	if isNull(e) {
		return s.null(e.node, t)
	}
	hint := ""
	switch {
	case arrow.IsInteger(e.Type.ID()) && arrow.IsFloating(t.ID()):
		hint = "multiply it by 1e0 to take the nearest float"
	case cast.IsInstant(e.Type) && t.ID() == arrow.TIMESTAMP && unitOf(t) == arrow.Nanosecond:
		hint = "nanoseconds reach only from 1677 to 2262, so cast the timestamp beside it to " + cast.TypeName(&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: cast.Zone(t)})
	}
	converted := s.call(e.node, &Function{Returns: t, Loop: s.conversionOf(e, t, false).withHint(hint).loop, narrow: rescaling(e, t)}, e)
	if vec.IsString(t) {
		converted.categories = e.categories
	}
	return converted
}

// convertAll gives each of args the type t.
func (s *Scope) convertAll(args []*Expr, t arrow.DataType) {
	for i, e := range args {
		args[i] = s.convert(e, t)
	}
}

// conversionOf returns the way from e to the type t, or fails. With orNull, most values that do not fit give null.
func (s *Scope) conversionOf(e *Expr, t arrow.DataType, orNull bool) conversion {
	from := e.Type
	switch {
	case vec.IsString(from) && vec.LayoutOf(t) != vec.Text && cells.CheckDeclared(t) == nil:
		if orNull {
			return parsingOrNull(t, e.rules())
		}
		return parsing(t, e.rules())
	case cast.OnlyOneHasZone(from, t):
		return acrossZones(from, t, s.location(e.node, cast.Zone(from)+cast.Zone(t)))
	case from.ID() == arrow.TIMESTAMP && isClock(t):
		return clockOf(from, t, s.location(e.node, cast.Zone(from)))
	case isPeriod(from) && isPeriod(t) && (from.ID() != arrow.DURATION || t.ID() != arrow.DURATION):
		return periodConversion(t)
	case !cast.Possible(from, t):
		s.fail(e.node.Errorf("%s has the type %s, which cannot be cast to %s", fault.Quote(e.node.String()), cast.TypeName(from), cast.TypeName(t)))
	case orNull:
		return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) { return cast.OrNull(a, v, t) }
	}
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) { return cast.Exact(a, v, t) }
}

// parsing reads text as t. A timestamp with no offset is a time in t's zone.
func parsing(t arrow.DataType, rules *cells.Rules) conversion {
	declared := cells.Declared(t, rules)
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		if isNumeric(t) {
			if err := refuseUnits(a, v); err != nil {
				return nil, err
			}
		}
		parsed, err := declared.Convert(a, v, nil)
		if err == nil || cast.Zone(t) == "" {
			return parsed, err
		}
		local, notLocal := cells.Declared(withoutZone(t), rules).Convert(a, v, nil)
		if notLocal != nil {
			return nil, err
		}
		return inZone(a, local, t)
	}
}

// parsingOrNull is parsing with nulls for misfits. Each row of a type with a zone may have an offset or not.
func parsingOrNull(t arrow.DataType, rules *cells.Rules) conversion {
	declared := cells.Declared(t, rules)
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		parsed, err := declared.ConvertOrNull(a, v)
		if err != nil || cast.Zone(t) == "" || parsed.Null == nil {
			return parsed, err
		}
		local, err := parsingOrNull(withoutZone(t), rules)(a, v)
		if err == nil {
			local, err = inZone(a, local, t)
		}
		if err != nil {
			return nil, err
		}
		return blend(a, parsed.Null, local.Flat(a), parsed)
	}
}

// refuseUnits keeps a cast from dropping $ or %, as one batch cannot show that all values have the same.
func refuseUnits(a *mem.Arena, text *vec.Vector) error {
	if signs, _ := scan.Contains(a, text.Data, text.Starts, text.Ends, scan.Targets{'$', '%', '$', '%'}); !vec.Any(signs) && allASCII(text) {
		return nil
	}
	isUnit := func(r rune) bool { return r == '%' || r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }
	for row := range text.Size {
		if bytes.ContainsFunc(text.Text(row), isUnit) {
			return fault.InRow(row, "%s has a unit, which a number would lose; take it out with replace or trim", fault.Quote(text.Text(row)))
		}
	}
	return nil
}

func (s *Scope) bindCast(n *Node, _ plan.Form) *Expr {
	t, err := cast.ParseType(n.Args[1].Text)
	if err != nil {
		return s.fail(n.Args[1].locate(err))
	}
	want := plan.Typed
	if vec.LayoutOf(t) == vec.Text {
		want = plan.AsText
	} else if isNumeric(t) && s.ordersAsNumbers(n.Args[0]) {
		want = plan.Ordered
	}
	e := s.bind(n.Args[0], want)
	if want == plan.Typed && e.column != nil && e.column.plan != nil {
		if err := e.column.plan.Doubt(e.column.name); err != nil {
			return s.fail(err)
		}
	}
	if isNull(e) {
		return s.null(n, t)
	}
	convert := s.conversionOf(e, t, n.IsCall("try_cast"))
	if e.column != nil && CastsByDigits(e.column.plan, t) {
		convert = func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
			return CastByDigits(a, v, t, n.IsCall("try_cast"))
		}
	}
	if n.IsCall("try_cast") {
		return s.loop(n, t, trying(convert).loop, e)
	}
	hint := "try_cast gives null for such values"
	switch {
	case n.Args[0].isLiteral():
		hint = ""
	case isNumeric(e.Type) && isNumeric(t):
		hint = "round it first, or use try_cast to get null"
	case cast.IsInstant(e.Type) && cast.IsInstant(t):
		hint = "use date_trunc first, or try_cast to get null"
	}
	return s.loop(n, t, convert.withHint(hint).loop, e)
}

// CastsByDigits reports whether t is a float, and from gives numbers whose type is only inferred. From may be nil.
func CastsByDigits(from *cells.ParsePlan, t arrow.DataType) bool {
	return from != nil && !from.IsDeclared() && isNumeric(from.Type) && arrow.IsFloating(t.ID())
}

// CastByDigits gives inferred numbers the floats that declaring t would. Their type keeps
// the digits of their cells, so 0.1 can still become a float32, which the float64 0.1 cannot.
func CastByDigits(a *mem.Arena, v *vec.Vector, t arrow.DataType, orNull bool) (*vec.Vector, error) {
	if exact, err := cast.Exact(a, v, t); err == nil {
		return exact, nil
	}
	return v.Map(a, func(flat *vec.Vector) (*vec.Vector, error) {
		floats, err := cells.Declared(t, nil).ConvertOrNull(a, format.Text(a, flat).Flat(a))
		for row := 0; row < flat.Size && err == nil && !orNull; row++ {
			if floats.At(row) < 0 && flat.At(row) >= 0 {
				err = fault.InRow(row, "%s does not fit %s exactly", fault.Quote(format.Value(flat, row)), cast.TypeName(t))
			}
		}
		return floats, err
	})
}

// trying returns convert with nulls in place of any errors that it still has. It stops
// at one bad row, so it is run on short stretches to find them all, and then again.
func trying(convert conversion) conversion {
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		converted, err := convert(a, v)
		for {
			cell, inRow := errors.AsType[*fault.Cell](err)
			if !inRow || v.At(cell.Row) < 0 {
				return converted, err
			}
			bad := mem.Zeroed[bool](a, v.Size)
			bad[cell.Row] = true
			for from, stretch := 0, 1; from < v.Size; {
				to := min(from+stretch, v.Size)
				_, err := convert(a, v.Slice(a, from, to).Flat(a))
				stretch *= 2
				if cell, inRow := errors.AsType[*fault.Cell](err); inRow {
					bad[from+cell.Row], to, stretch = true, from+cell.Row+1, 4
				}
				from = to
			}
			v = WithNulls(a, v, bad).Flat(a)
			converted, err = convert(a, v)
		}
	}
}

// commonType is a type for the values of all of args, whose nulls fit any.
func commonType(args []*Expr) (arrow.DataType, bool) {
	var types []arrow.DataType
	zone := ""
	for _, e := range args {
		if !isNull(e) {
			types, zone = append(types, e.Type), cmp.Or(zone, cast.Zone(e.Type))
		}
	}
	for i, t := range types {
		switch {
		case zone != "" && cast.IsInstant(t) && cast.Zone(t) == "":
			types[i] = &arrow.TimestampType{Unit: unitOf(t), TimeZone: zone}
		case isPeriod(t) && slices.ContainsFunc(types, func(other arrow.DataType) bool { return other.ID() != t.ID() && isPeriod(other) }):
			types[i] = intervalType
		}
	}
	return cast.Common(types...)
}

// unify gives args their common type, and returns that. Text in quotes is read as the dates or times beside it.
func (s *Scope) unify(call *Node, args []*Expr) arrow.DataType {
	at := slices.IndexFunc(args, func(e *Expr) bool { return cast.IsInstant(e.Type) || isClock(e.Type) })
	for i, e := range args {
		if at >= 0 && e.node.Kind == TextNode && vec.IsString(e.Type) {
			args[i] = s.constant(e.node, s.literalsBeside(args[at], []*Node{e.node}))
		}
	}
	t, ok := commonType(args)
	for n := 2; !ok; n++ {
		if _, fits := commonType(args[:n]); !fits {
			before, _ := commonType(args[:n-1])
			return s.fail(refuse(call, args[n-1], "values of one kind, here "+cast.TypeName(before))).Type
		}
	}
	for i, e := range args {
		if arrow.IsFloating(t.ID()) && arrow.IsDecimal(e.Type.ID()) {
			args[i] = s.asNumber(call, e, Float)
		} else {
			args[i] = s.convert(e, t)
		}
	}
	return t
}
