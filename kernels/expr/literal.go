package expr

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/natural"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// compareWithLiterals reads literals, quoted or not, as values of x's type. Only = takes several.
func (s *Scope) compareWithLiterals(n *Node, operator string, operand *Node, literals []*Node) *Expr {
	texts, want := textsOf(literals), plan.Typed
	if isOrdering(operator) {
		want = plan.Ordered
	} else if slices.ContainsFunc(texts, func(text string) bool { return s.needsColumn(operand, text) }) {
		want = plan.Ordered
	} else if s.dependsOnForm(operand) && vec.IsString(inferred(texts...).Type) {
		want = plan.AsText // No type could make a cell equal to a word.
	} else if s.ordersAsNumbers(operand) || s.keepsTimesAsText(operand) && isTemporal(inferred(texts...).Type) {
		want = plan.Ordered
	}
	x := s.bind(operand, want)
	values := vec.Strings(texts...)
	isNumber, _ := new(cells.Comparer).IsNumber([]byte(texts[0]))
	switch {
	case isNull(x):
		return s.null(n, boolType)
	case isOrdering(operator) && isNumber && x.column != nil && x.column.arg.MaybeNumbers() != nil:
		return s.loop(n, boolType, comparedAsNumbers(x.column.arg.MaybeNumbers(), operator, texts[0]), x)
	case vec.LayoutOf(x.Type) == vec.Text:
		i := slices.IndexFunc(literals, func(literal *Node) bool { return literal.Kind != TextNode })
		if i >= 0 && x.column == nil && !s.dependsOnForm(operand) {
			return s.fail(literals[i].Errorf("%s is text, and %s is not; write %s to compare as text, or cast the text", fault.Quote(operand.String()), texts[i], inQuotes(texts[i], "'")))
		}
		i = slices.IndexFunc(literals, isBareBool)
		if i >= 0 && x.column != nil && x.column.plan != nil && x.column.plan.IsYesOrNo() {
			return s.fail(literals[i].Errorf("%s is text, as %s; compare it with its own words, or use --type %s",
				x.description(), x.column.plan.Why(), cells.ShellWord(x.column.name+"=bool")))
		}
		values = values.WithType(x.Type)
	case cells.CheckDeclared(x.Type) != nil && !isOrdering(operator) && (x.column != nil || literals[0].Kind == TextNode):
		x = s.convert(x, textType)
	default:
		values = s.literalsBeside(x, literals)
	}
	if values.Size == 1 {
		return s.compare(n, operator, x, s.constant(literals[0], values))
	}
	return s.among(n, x, values)
}

// needsColumn reports whether text, a word on its own, is a value beside the untyped column x, as $9.5 may be.
// Beside dates, anything that could be a date counts, so that it is refused if the column cannot read it.
func (s *Scope) needsColumn(x *Node, text string) bool {
	if !s.isUntyped(x) || !vec.IsString(inferred(text).Type) {
		return false
	}
	i, _ := s.Column(x)
	ordered := s.node.Peek(s.columns[i], plan.Ordered)
	return ordered.Spells(text) || cast.IsInstant(ordered.Type) && couldBeDate(text)
}

// couldBeDate takes the like of 02/01/2024, 2024-01 and 2024-02-30, but no placeholder such as 0000-00-00.
func couldBeDate(text string) bool {
	_, notMonth := time.Parse("2006-01", text[:min(len(text), len("2006-01"))])
	return notMonth == nil || cells.Observed(vec.Strings(text), new(cells.Rules)).ParsePlan().Doubt("") != nil
}

func isBareBool(n *Node) bool {
	return strings.EqualFold(n.String(), "true") || strings.EqualFold(n.String(), "false")
}

func textsOf(literals []*Node) []string {
	texts := make([]string, len(literals))
	for i, literal := range literals {
		texts[i] = literal.Text
	}
	return texts
}

// inferred returns texts with the type that a column of them would have.
func inferred(texts ...string) *vec.Vector {
	// In a file 1e3 may be a code. From a user it is a number, as 1e+3 is anywhere.
	spelled := slices.Clone(texts)
	for i, text := range texts {
		if e := strings.IndexAny(text, "eE") + 1; e > 0 && isNumber(text) && natural.Digits(text[e:]) > 0 {
			spelled[i] = text[:e] + "+" + text[e:]
		}
	}
	text := vec.Strings(spelled...)
	if typed, err := cells.Observed(text, &cells.Rules{PreferDecimals: true}).ParsePlan().Convert(nil, text, nil); err == nil && typed.NullRows(nil) == nil {
		return typed.Flat(nil)
	}
	return vec.Strings(texts...)
}

// literalsBeside gives literals the type of x or, as for 2.5 beside integers, one that holds both.
func (s *Scope) literalsBeside(x *Expr, literals []*Node) *vec.Vector {
	values := []*Expr{s.null(x.node, x.Type)}
	for _, literal := range literals {
		v := readLiteral(x, literal.Text)
		if v != nil {
			values = append(values, s.constant(literal, v))
		}
		if _, alike := commonType([]*Expr{x, values[len(values)-1]}); v == nil || !alike {
			return s.fail(literal.Errorf("%s has the type %s, and %s cannot be compared with that; give a value of that type, or cast it to text first",
				x.description(), cast.TypeName(x.Type), fault.Quote(literal.Text))).constant
		}
	}
	s.unify(literals[0], values)
	parts := make([]*vec.Vector, len(literals))
	for i, e := range values[1:] {
		if e.constant == nil || s.err != nil {
			return s.fail(e.node.Errorf("this value and the others have no one type")).constant
		}
		parts[i] = e.constant
	}
	all, err := vec.Concat(nil, parts...)
	if err != nil {
		return s.fail(err).constant
	}
	return all
}

// readLiteral returns text as a value of x's type, or else of any, or else nil.
func readLiteral(x *Expr, text string) *vec.Vector {
	t := x.Type
	if x.column != nil && x.column.plan != nil {
		if v, ok := x.column.plan.Literal(text); ok {
			return v
		}
	}
	if t.ID() == arrow.FLOAT64 || t.ID() == arrow.FLOAT32 {
		nearest, err := strconv.ParseFloat(text, 8*vec.Width(t))
		if err != nil {
			return nil
		}
		v, _ := cast.Exact(nil, vec.Of(floatType, []float64{nearest}, nil), t) // It has been rounded to t.
		return v
	}
	if cells.CheckDeclared(t) == nil {
		if v, err := parsing(t, nil)(nil, vec.Strings(text)); err == nil && v.At(0) >= 0 {
			return v
		}
	}
	v := inferred(text)
	if exact, err := cast.Exact(nil, v, t); err == nil {
		return exact
	}
	if v.Type.ID() == arrow.DECIMAL128 {
		// Without the digits that it does not need, more types have room for it.
		if narrow, err := cast.Exact(nil, v, cast.Decimal(max(min(len(text), cast.Digits128), cast.Scale(v.Type)), cast.Scale(v.Type))); err == nil {
			return narrow
		}
	}
	return v
}

// comparedAsNumbers orders a column that is text for want of one type, such as one with 007 in it.
func comparedAsNumbers(rules *cells.Rules, operator, literal string) Loop {
	bound := []byte(literal)
	if rules.DecimalMark == ',' {
		bound = bytes.ReplaceAll(bytes.ReplaceAll(bound, []byte(","), nil), []byte("."), []byte(","))
	}
	outcomes := [3]bool{operator[0] == '<', strings.HasSuffix(operator, "="), operator[0] == '>'}
	return func(in *Input) (*vec.Vector, error) {
		v, comparer := in.Args[0], cells.NewComparer(rules)
		meets, null := mem.Make[bool](in.Arena, in.Rows), mem.Make[bool](in.Arena, in.Rows)
		for i := range meets {
			isNumber, missing := comparer.IsNumber(v.Text(i))
			if !isNumber && !missing {
				return nil, fault.InRow(i, "%s is not a number, so it cannot be compared with %s; use --null if it means missing, or compare as text with --type COLUMN=text", fault.Quote(v.Text(i)), literal)
			}
			meets[i], null[i] = isNumber && outcomes[comparer.Compare(v.Text(i), bound)+1], missing
		}
		return vec.Of(boolType, meets, null), nil
	}
}
