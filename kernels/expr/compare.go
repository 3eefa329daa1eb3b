package expr

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/natural"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

func comparisonOperators() []Function {
	return []Function{
		{
			Name: "=", Aliases: []string{"!="}, Usage: "x = y, x != y", bindNode: (*Scope).bindComparison,
			Doc: "Whether they are equal, or differ. `==` and `<>` say the same.", Example: "1.50 = 1.5",
		},
		{
			Name: "<", Aliases: []string{"<=", ">", ">="}, Usage: "x < y, x <= y, x > y, x >= y", bindNode: (*Scope).bindComparison,
			Doc: "Their order. Text goes by its bytes, and NaN is above every number.", Example: "date '2024-01-31' < '2024-02-01'",
		},
		{
			Name: "between", Usage: "x [not] between low and high", bindNode: (*Scope).bindBetween,
			Doc: "Whether x is at least low and at most high.", Example: "5 between 1 and 5",
		},
		{
			Name: "in", Usage: "x [not] in (a, ...)", bindNode: (*Scope).bindIn,
			Doc: "Whether x equals one of them; null if it equals none and one is null.", Example: "'Q2' in ('Q1', 'Q2')",
		},
	}
}

func isOrdering(operator string) bool { return operator[0] == '<' || operator[0] == '>' }

// mirrored is the operator for the same operands in the other order.
func mirrored(operator string) string {
	switch operator[0] {
	case '<':
		return ">" + operator[1:]
	case '>':
		return "<" + operator[1:]
	}
	return operator
}

func (s *Scope) bindBetween(n *Node, want plan.Form) *Expr {
	return s.bind(n.asCall("and", n.asCall(">=", n.Args[0], n.Args[1]), n.asCall("<=", n.Args[0], n.Args[2])), want)
}

func (s *Scope) bindIn(n *Node, want plan.Form) *Expr {
	x, items := n.Args[0], n.Args[1:]
	var literals, tests []*Node
	for _, item := range items {
		if item.isLiteral() {
			literals = append(literals, item)
		} else {
			tests = append(tests, item.asCall("=", x, item))
		}
	}
	lists := s.splitWords(x, literals)
	if len(tests) == 0 && len(lists) == 1 {
		return s.compareWithLiterals(n, "=", x, literals)
	}
	for _, list := range lists {
		tests = append(tests, n.asCall("in", append([]*Node{x}, list...)...))
	}
	for len(tests) > 1 {
		tests = append(tests[2:], n.asCall("or", tests[0], tests[1]))
	}
	return s.bind(tests[0], want)
}

// splitWords returns the lists, none of them empty, in which x is sought. Untyped text is compared
// with words as written and with the rest by value, so 2.0 is in (2, 'NA') just as it equals 2.
func (s *Scope) splitWords(x *Node, literals []*Node) [][]*Node {
	var words, values []*Node
	mayMix := len(literals) > 1 && s.dependsOnForm(x) && vec.IsString(inferred(textsOf(literals)...).Type)
	for _, literal := range literals {
		if mayMix && vec.IsString(inferred(literal.Text).Type) {
			words = append(words, literal)
		} else {
			values = append(values, literal)
		}
	}
	return slices.DeleteFunc([][]*Node{words, values}, func(list []*Node) bool { return len(list) == 0 })
}

func textsOf(literals []*Node) []string {
	texts := make([]string, len(literals))
	for i, literal := range literals {
		texts[i] = literal.Text
	}
	return texts
}

func (s *Scope) bindComparison(n *Node, _ plan.Form) *Expr {
	operator, x, y := n.Text, n.Args[0], n.Args[1]
	switch {
	case y.isLiteral() && !x.isLiteral():
		return s.compareWithLiterals(n, operator, x, []*Node{y})
	case x.isLiteral() && !y.isLiteral():
		return s.compareWithLiterals(n, mirrored(operator), y, []*Node{x})
	}
	want := plan.Typed
	if isOrdering(operator) {
		want = plan.Ordered
		if s.isPadded(x) && (s.isPadded(y) || s.ordersAsNumbers(y)) || s.ordersAsNumbers(x) && s.isPadded(y) {
			want = plan.Exact
		}
	}
	args := s.bindAlike(n.Args, want)
	return s.compare(n, operator, args[0], args[1])
}

// compareWithLiterals reads literals, quoted or not, as values of x's type. Only = takes several.
func (s *Scope) compareWithLiterals(n *Node, operator string, operand *Node, literals []*Node) *Expr {
	texts, want := textsOf(literals), plan.Typed
	if isOrdering(operator) {
		want = plan.Ordered
	} else if s.dependsOnForm(operand) && vec.IsString(inferred(texts...).Type) {
		want = plan.AsText // No type could make a cell equal to a word.
	} else if s.ordersAsNumbers(operand) {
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

func (e *Expr) description() string {
	if e.column != nil {
		return "column " + fault.Quote(e.column.name)
	}
	return fault.Quote(e.node.String())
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

// compare binds an operator to operands of any types.
func (s *Scope) compare(n *Node, operator string, x, y *Expr) *Expr {
	if isNull(x) || isNull(y) {
		return s.null(n, boolType)
	}
	if x.constant != nil && y.constant == nil {
		operator, x, y = mirrored(operator), y, x
	}
	if _, alike := commonType([]*Expr{x, y}); alike && y.constant != nil && cast.Zone(x.Type) == cast.Zone(y.Type) {
		// The column is then left as it is, and a source can use the condition.
		if v, err := cast.Exact(nil, y.constant, x.Type); err == nil && !arrow.IsFloating(x.Type.ID()) {
			y = s.constant(y.node, v)
		}
	}
	args := []*Expr{x, y}
	if isOrdering(operator) {
		s.rankCategories(args)
	}
	t := comparableType(s.unify(n, args))
	s.convertAll(args, t)
	if isOrdering(operator) && (lessLoop(t) == nil || t.ID() == arrow.STRING && vec.LayoutOf(x.Type) == vec.Nested) {
		return s.fail(refuse(n, x, "values that have an order"))
	}
	f := &Function{Returns: boolType, Loop: comparison(operator, t)}
	if arrow.IsDecimal(t.ID()) {
		f.narrow = comparison(operator, intType)
	}
	e := s.call(n, f, args...)
	if operator != "!=" && args[1].constant != nil && args[1].constant.At(0) >= 0 {
		op := plan.Comparison(operator)
		if operator == "=" {
			op = plan.In
		}
		e.setCondition(args[0], op, args[1].constant)
	}
	return e
}

// comparison returns the loop of an operator for two values of type t.
func comparison(operator string, t arrow.DataType) Loop {
	test := equalLoop(t)
	if isOrdering(operator) {
		test = lessLoop(t)
	}
	swap, negate := operator == ">" || operator == "<=", operator == "!=" || operator == "<=" || operator == ">="
	return func(in *Input) (*vec.Vector, error) {
		out := mem.Make[bool](in.Arena, in.Rows)
		test(out, in.Args[bit[int32](swap)], in.Args[bit[int32](!swap)])
		if negate {
			out = arith.Not(in.Arena, out)
		}
		return bools(out), nil
	}
}

// setCondition records that e is true just where a column meets a condition, if x is a column.
func (e *Expr) setCondition(x *Expr, op plan.Comparison, values *vec.Vector) {
	if x.column != nil && x.column.defined == nil && x.column.untyped == nil {
		e.conditions = []plan.Condition{{Column: x.column.position, Op: op, Values: values}}
	}
}

// Conditions are simple ones that every row meets for which e is true.
func (e *Expr) Conditions() []plan.Condition { return e.conditions }

// comparableType is the type in which values of type t are compared.
func comparableType(t arrow.DataType) arrow.DataType {
	switch {
	case vec.LayoutOf(t) == vec.Nested:
		return textType
	case t.ID() == arrow.FLOAT16:
		return floatType
	case isPeriod(t) && t.ID() != arrow.DURATION:
		return arrow.FixedWidthTypes.Duration_us
	}
	return t
}

// rankCategories replaces operands by their positions, if one has ordered categories.
func (s *Scope) rankCategories(args []*Expr) {
	ordered := withCategories(args)
	if ordered == nil {
		return
	}
	categories := ordered.categories
	set := setOf(vec.Strings(categories...))
	for i, e := range args {
		if !vec.IsString(e.Type) {
			s.fail(e.node.Errorf("%s is ordered by its categories, and %s is not text; put it in single quotes", ordered.description(), fault.Quote(e.node.String())))
		} else if e.categories != nil && !slices.Equal(e.categories, categories) {
			s.fail(e.node.Errorf("%s and %s have different categories, so they have no order; cast them to text to compare their bytes", ordered.description(), e.description()))
		}
		args[i] = s.loop(e.node, arrow.PrimitiveTypes.Int32, func(in *Input) (*vec.Vector, error) {
			ranks := set.Find(in.Arena, keys.Encode(in.Arena, in.Args[0]))
			for row, rank := range ranks {
				if rank < 0 && !in.IsNull(row) {
					return nil, fault.InRow(row, "%s is not one of the categories of %s, which are %s", fault.Quote(in.Args[0].Text(row)), ordered.description(), columns.List(categories))
				}
			}
			return vec.Of(arrow.PrimitiveTypes.Int32, ranks, nil), nil
		}, e)
	}
}

// withCategories returns the first of args that has ordered categories, or nil.
func withCategories(args []*Expr) *Expr {
	if i := slices.IndexFunc(args, func(e *Expr) bool { return e.categories != nil }); i >= 0 {
		return args[i]
	}
	return nil
}

func setOf(values *vec.Vector) *keys.Table {
	set := new(keys.Table)
	set.Intern(nil, keys.Encode(nil, values))
	return set
}

// among tests whether x is one of values, whose type holds x's.
func (s *Scope) among(n *Node, x *Expr, values *vec.Vector) *Expr {
	args := []*Expr{x, s.null(n, values.Type)}
	s.unify(n, args)
	// Up to so many values, comparing with each is faster than hashing.
	fewValues := 4
	if width := vec.Width(values.Type); width == 4 || width == 8 {
		fewValues = 12
	}
	hashes := values.Size > fewValues || values.Type.ID() == arrow.FLOAT16
	args = args[:1]
	for i := 0; i < values.Size && !hashes; i++ {
		args = append(args, s.constant(n, values.Slice(nil, i, i+1)))
	}
	set, equal := setOf(values), equalLoop(values.Type)
	e := s.loop(n, boolType, func(in *Input) (*vec.Vector, error) {
		a, v := in.Arena, in.Args[0]
		if hashes {
			found := mem.Make[bool](a, in.Rows)
			for row, id := range set.Find(a, keys.Encode(a, v)) {
				found[row] = id >= 0
			}
			return bools(found), nil
		}
		var found []bool
		for _, value := range in.Args[1:] {
			same := mem.Make[bool](a, in.Rows)
			equal(same, v, value)
			found = arith.Or(a, found, same)
		}
		return bools(found), nil
	}, args...)
	e.setCondition(args[0], plan.In, values)
	return e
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
