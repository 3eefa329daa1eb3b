package expr

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The plain form of a condition is COLUMN OP VALUE, where neither needs quotes.
// It gives the tree that the same condition would have with quotes.

var plainSyntax = sync.OnceValue(func() (syntax struct{ operator, connective, foreignConnective, keyword, call, listItem *regexp.Regexp }) {
	syntax.operator = regexp.MustCompile(`(?i)<=|>=|!=|<>|==|!~|[=<>~]|\s(?:not\s+)?in[\s(]|\sis\s+(?:not\s+)?null\s*$`)
	syntax.connective = regexp.MustCompile(`(?i)[\s)'"](?:and|or)[\s(]+(?:not[\s(]+)*`)
	syntax.foreignConnective = regexp.MustCompile(`\s(&&?|\|\|?)\s[\s(]*([^=<>!~]+)[=<>!~]`)
	syntax.keyword = regexp.MustCompile(`(?i)\s(?:not\s+)?(?:in|between|i?like|is)[\s(]`)
	syntax.call = regexp.MustCompile(`^(\w+)\(`)
	syntax.listItem = regexp.MustCompile(`^\s*(?:"(?:[^"]|"")*"\s*|'(?:[^']|'')*'\s*)?[^,]*`)
	return syntax
})

// mostOperatorsInName bounds the search for the end of a name such as "a<b=c".
const mostOperatorsInName = 32

// Condition binds an expression that is true or false, or the plain form of one.
func (s *Scope) Condition(text string) (*Expr, error) {
	s.parts = 0
	n, err := s.parseCondition(text)
	if err != nil {
		return nil, err
	}
	e, err := s.bindWhole(n, plan.Typed)
	if err != nil {
		return nil, err
	}
	if e.Type.ID() != arrow.BOOL && !isNull(e) {
		return nil, n.Errorf("a condition is true or false, such as COLUMN OP VALUE, where OP is =, !=, <, <=, >, >=, in, ~, is null or is not null")
	}
	return s.convert(e, boolType), nil
}

// A plainCondition is text cut at an operator that has a column before it.
type plainCondition struct {
	source   string
	column   *Node
	operator string
	// The operator is at source[at:], and the value is source[valueAt:].
	at, valueAt int
}

func (p *plainCondition) value() string { return strings.TrimSpace(p.source[p.valueAt:]) }

// parseCondition is Parse for text that may be in the plain form, which only the columns can tell.
func (s *Scope) parseCondition(text string) (*Node, error) {
	p, unknown := s.cutAtOperator(text)
	if p == nil {
		n, err := Parse(text)
		if err != nil && unknown != nil {
			return nil, unknown
		}
		if err == nil {
			err = s.checkNumberedColumns(n)
		}
		return n, err
	}
	if p.value() == "" && !strings.HasPrefix(p.operator, "is") {
		return nil, errorAt(text, len(text), `a value must follow %s; write '' for empty text, or use "is null"`, p.operator)
	}
	whole, err := p.asExpression()
	if err != nil {
		if foreign := s.checkForeignSyntax(p); foreign != nil {
			return nil, foreign
		}
	}
	if s.isExpression(p, whole) {
		if err == nil {
			err = s.checkNumberedColumns(whole)
		}
		return whole, err
	}
	return s.plainTree(p, whole)
}

// checkForeignSyntax refuses the operators and lists of other languages, which would pass for part of a value.
// It is for text that does not parse as an expression.
func (s *Scope) checkForeignSyntax(p *plainCondition) error {
	const orQuote = "; if it is part of the value, put that in single quotes"
	rest, value := p.source[p.valueAt:], p.value()
	// With no space on either side, as in tag=<b>, the sign does start a value.
	if strings.ContainsAny(p.operator, "=<>~") && strings.ContainsAny(rest[:1], "=<>~") && (strings.HasSuffix(p.source[:p.at], " ") || strings.HasPrefix(rest[1:], " ")) {
		return errorAt(p.source, p.at, "%s is not an operator: use =, !=, <=, >= or ~, and put a value that starts with %s in single quotes", p.source[p.at:p.valueAt+1], rest[:1])
	}
	if strings.HasSuffix(p.operator, "in") && strings.HasPrefix(value, "[") && strings.Index(value, "]") == len(value)-1 && strings.ContainsAny(value, `,'"`) {
		return errorAt(p.source, p.valueAt+strings.Index(rest, "["), "a list goes in round brackets or none, and not in [ ]"+orQuote)
	}
	for _, at := range plainSyntax().foreignConnective.FindAllStringSubmatchIndex(rest, maxChain) {
		before, sign, name := rest[:at[0]], rest[at[2]:at[3]], strings.TrimSpace(rest[at[4]:at[5]])
		// After a quote, the sign may lie in text.
		if s.isName(name) && !strings.ContainsAny(before, `'"`) {
			return errorAt(p.source, p.valueAt+at[2], `conditions are joined with "and" or "or", and not with %s`+orQuote, sign)
		}
	}
	return nil
}

// checkNumberedColumns refuses 2020 > 5 and ..., where the plain form would have meant a column.
func (s *Scope) checkNumberedColumns(whole *Node) (err error) {
	whole.Walk(func(n *Node) bool {
		if n.IsCall("and") || n.IsCall("or") || n.IsCall("not") {
			return true
		}
		if n.Kind != CallNode || n.named || n.Args[0].Kind != NumberNode || err != nil {
			return false
		}
		left := n.Args[0]
		i, unknown := s.finder.One(left.Text)
		// 1 = 1 is how programs start a list of conditions.
		pointless := !slices.ContainsFunc(n.Args[1:], func(arg *Node) bool { return !arg.isLiteral() || n.IsCall("=") && arg.Text == left.Text })
		if unknown == nil && (s.columns[i].Name == left.Text || pointless) {
			err = left.Errorf("%s could be a number or a column; write %s for the column, or put the number on the right", left.Text, inQuotes(s.columns[i].Name, `"`))
		}
		return false
	})
	return err
}

// cutAtOperator takes the first operator that has a column's name or position before it,
// so that names can hold spaces and operators. Unknown is the error for mere words there.
func (s *Scope) cutAtOperator(text string) (p *plainCondition, unknown error) {
	for i, at := range plainSyntax().operator.FindAllStringIndex(text, mostOperatorsInName+1) {
		name, written := unquote(text[:at[0]]), strings.TrimSpace(text[:at[0]])
		start := strings.Index(text, written)
		column := &Node{Kind: ColumnNode, Text: name, source: text, start: start, mark: start, end: start + len(written), quoted: true}
		_, err := s.finder.One(name)
		parsed, notExpression := Parse(text[:at[0]])
		if err != nil && notExpression == nil && parsed.IsCall(".") && s.startsWithStruct(parsed) {
			parsed.Walk(func(n *Node) bool { n.source = text; return true })
			column, err = parsed, nil
		}
		if err == nil {
			operator := strings.TrimSuffix(text[at[0]:at[1]], "(")
			return &plainCondition{text, column, usualSpelling(strings.Join(strings.Fields(strings.ToLower(operator)), " ")), at[0], at[0] + len(operator)}, nil
		}
		if i == 0 && name != "" && !strings.ContainsAny(name, `()'"`) && (notExpression != nil && !hasKeyword(written) || wordLength(name) == len(name)) {
			unknown = column.locate(err)
		}
	}
	return nil, unknown
}

func hasKeyword(text string) bool {
	return plainSyntax().keyword.MatchString(text+" ") || plainSyntax().connective.MatchString(text+" ") || strings.HasPrefix(strings.ToLower(text), "not ")
}

func (p *plainCondition) startsWithLiteral() bool {
	n, err := Parse(p.column.String())
	return err == nil && n.isLiteral()
}

// asExpression parses all of the text. A name of several words stays one, and a position becomes a number.
func (p *plainCondition) asExpression() (*Node, error) {
	if p.startsWithLiteral() || p.column.Kind != ColumnNode {
		return Parse(p.source)
	}
	return parseFrom([]token{{nameToken, p.column.Text, p.column.start, p.column.end}}, p.source, p.at)
}

// isExpression reports whether the value is more than a value. Whole is nil if the text does not parse.
func (s *Scope) isExpression(p *plainCondition, whole *Node) bool {
	value, isRegexp := p.value(), strings.HasSuffix(p.operator, "~")
	first, err := lexOne(value+" ", 0)
	isQuoted := err == nil && (first.kind == textToken || first.kind == nameToken)
	switch {
	case strings.HasPrefix(p.operator, "is"):
		return false
	case isQuoted && first.end == len(value):
		return first.kind == nameToken && s.isName(first.text) && whole != nil && !strings.HasSuffix(p.operator, "in")
	case s.goesOn(value):
		return true
	case strings.HasSuffix(p.operator, "in") && whole == nil:
		return strings.HasPrefix(value, "('") && !strings.HasSuffix(value, ")") // It is SQL's list, with a slip at its end.
	case whole == nil:
		call := plainSyntax().call.FindStringSubmatch(value)
		return !isRegexp && (isQuoted || call != nil && IsFunction(strings.ToLower(call[1])) && s.mentionsColumn(value))
	}
	if s.isName(value) {
		return p.startsWithLiteral() // 5 < n is not about the fifth column.
	}
	test := whole
	if test.IsCall("not") {
		test = test.Args[0]
	}
	if test.IsCall("in") && !slices.ContainsFunc(test.Args[1:], func(item *Node) bool { return item.Kind == NullNode || item.Kind == CallNode && s.computes(item) }) {
		return false
	}
	if isRegexp && test.IsCall("~") && !test.Args[1].named && !test.Args[1].IsCall("||") {
		return false // a.b, a+b and (a) are regular expressions.
	}
	computes := test.IsCall("in")
	whole.Walk(func(n *Node) bool {
		computes = computes || n.start >= p.valueAt && s.computes(n)
		return n.start < p.valueAt
	})
	return computes
}

// isName reports whether a column has this name, and it could not be a number or a date.
func (s *Scope) isName(name string) bool {
	_, err := s.finder.One(name)
	return err == nil && name != "" && vec.IsString(inferred(name).Type) && !isNumber(strings.TrimPrefix(name, "+"))
}

// goesOn reports whether a value has "and" or "or" in it, and then what looks like another condition.
func (s *Scope) goesOn(value string) bool {
	syntax := plainSyntax()
	// Quoted items of a list may hold anything.
	if items := splitList(value); len(items) > 1 && !slices.ContainsFunc(items, func(item string) bool { return !isWhollyQuoted(item) && syntax.connective.MatchString(item) }) {
		return false
	}
	for _, at := range syntax.connective.FindAllStringIndex(value, maxChain) {
		rest := value[at[1]:]
		if strings.ContainsAny(rest, "=<>~") {
			return true
		}
		if keyword := syntax.keyword.FindStringIndex(rest); keyword != nil && s.isName(unquote(rest[:keyword[0]])) {
			return true
		}
	}
	return false
}

func isWhollyQuoted(text string) bool {
	text = strings.TrimSpace(text)
	t, err := lexOne(text+" ", 0)
	return err == nil && t.end == len(text) && (t.kind == textToken || t.kind == nameToken)
}

func (s *Scope) mentionsColumn(text string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return wordLength(string(r)) == 0 }), s.isName)
}

// computes reports whether n mentions a column, calls a function or has text in quotes.
func (s *Scope) computes(n *Node) bool {
	switch name, ok := dottedName(n); {
	case ok:
		return s.isName(name) || n.quoted || n.IsCall(".") && s.startsWithStruct(n)
	case n.named && IsFunction(n.Text) && n.source[n.mark+wordLength(n.source[n.mark:])] == '(':
		return true
	case n.IsCall("cast"):
		return n.Args[0].isLiteral()
	case n.Kind == TextNode:
		return n.source[n.start] == '\''
	}
	return n.IsCall("interval") || slices.ContainsFunc(n.Args, s.computes)
}

// startsWithStruct tells actor.login from data.csv beside a column named data.
func (s *Scope) startsWithStruct(n *Node) bool {
	if i, ok := s.Column(n); ok {
		return vec.LayoutOf(s.columns[i].Type) == vec.Nested
	}
	return n.IsCall(".") && s.startsWithStruct(n.Args[0])
}

// plainTree returns the tree of a condition whose value has no quotes. Whole, which may be nil, is the text as an expression.
func (s *Scope) plainTree(p *plainCondition, whole *Node) (*Node, error) {
	operator, negated := p.operator, true
	switch operator {
	case "!~":
		operator = "~"
	case "not in":
		operator = "in"
	case "is not null":
		operator = "is null"
	default:
		negated = false
	}
	values := []string{p.value()}
	switch operator {
	case "in":
		values = splitList(p.value())
	case "is null":
		values = nil
	}
	args, at := []*Node{p.column}, p.valueAt
	for _, value := range values {
		value = strings.TrimSpace(value)
		at += strings.Index(p.source[at:], value)
		n := &Node{Kind: TextNode, Text: unquote(value), source: p.source, start: at, mark: at, end: at + len(value)}
		at = n.end
		// A list with no brackets is not SQL, so its words are values.
		if s.isName(n.Text) && value[0] != '\'' && (operator != "in" || p.value()[0] == '(') {
			if value[0] != '"' && s.couldBeText(p) {
				return nil, n.Errorf("%s is the name of a column and could be a value too; write %s for the column, or %s for the text", n.Text, inQuotes(n.Text, `"`), inQuotes(n.Text, "'"))
			}
			n = n.AsColumn(n.Text)
		}
		args = append(args, n)
	}
	if whole != nil && s.isArithmetic(p, whole) {
		return whole, nil
	}
	if operator == "=" || operator == "!=" || operator == "in" {
		for _, value := range args[1:] {
			if err := s.checkMistyped(p.column, value); err != nil {
				return nil, err
			}
		}
	}
	n := &Node{Kind: CallNode, Text: operator, Args: args, source: p.source, start: p.column.start, mark: p.at, end: len(p.source)}
	if negated {
		n = n.asCall("not", n)
	}
	return n, nil
}

// checkMistyped refuses the like of id = 1,5, id = 100,200 and id=>1, which would be taken as words and match nothing.
// Other words pass, as a filter for pending or <NA> must also serve the files that have none.
func (s *Scope) checkMistyped(column, value *Node) error {
	text := value.Text
	if value.Kind != TextNode || text == "" || text != value.String() || !s.isUntyped(column) {
		return nil
	}
	i, _ := s.Column(column)
	ordered := s.node.Peek(s.columns[i], plan.Ordered)
	_, isValue := ordered.Literal(text)
	mayBeList := strings.ContainsAny(text, ", ") && strings.Trim(text, "0123456789-., ") == ""
	outcome, problem := "would match nothing", `write a number such as 1.5, or a list as in "in 1,5"`
	switch {
	case mayBeList && isValue && isNumeric(ordered.Type) && !ordered.Spells(text):
		outcome = "could be a list or a number with thousands marks"
	case mayBeList && s.isPadded(column):
		outcome = "would match nothing, as each cell is one code"
	case isValue || !vec.IsString(inferred(text).Type):
		return nil
	case strings.ContainsAny(text[:1], "=<>~") && !strings.HasSuffix(text, ">"):
		problem = "the operators are =, !=, <, <=, >, >= and ~"
	case isNumeric(ordered.Type) && strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter):
	default:
		return nil
	}
	// The type may be a guess from samples. Needing it has the planner check all the cells before the error stands.
	x, err := s.bindWhole(column, plan.Ordered)
	if err != nil {
		return err
	}
	return value.Errorf("%s has the type %s, so %s %s; %s. To look for that text all the same, write %s",
		x.description(), cast.TypeName(x.Type), fault.Quote(text), outcome, problem, inQuotes(text, "'"))
}

// couldBeText reports whether the column of p is compared as text.
func (s *Scope) couldBeText(p *plainCondition) bool {
	if strings.HasSuffix(p.operator, "~") {
		return true
	}
	want := plan.Typed
	if isOrdering(p.operator) {
		want = plan.Ordered
	}
	x, err := s.bindWhole(p.column, want)
	return err == nil && vec.LayoutOf(x.Type) == vec.Text
}

// isArithmetic reports whether the value is the like of 60 * 60 or of "1 or 2", beside numbers. 2024-01-31 is not.
func (s *Scope) isArithmetic(p *plainCondition, whole *Node) bool {
	value := p.value()
	if strings.Trim(p.operator, "<=>!") != "" || p.startsWithLiteral() || isNumber(strings.TrimPrefix(value, "+")) || !vec.IsString(inferred(value).Type) ||
		whole.has(func(n *Node) bool {
			return n.start >= p.valueAt && (n.named || n.Kind != CallNode && n.Kind != NumberNode)
		}) {
		return false
	}
	x, err := s.bindWhole(p.column, plan.Typed)
	return err == nil && isNumeric(x.Type)
}

// splitList cuts a list, in brackets or not, at the commas outside quotes.
func splitList(list string) []string {
	if strings.HasPrefix(list, "(") && strings.HasSuffix(list, ")") {
		list = list[1 : len(list)-1]
	}
	var items []string
	for more := true; more; {
		item := plainSyntax().listItem.FindString(list)
		items = append(items, item)
		list, more = strings.CutPrefix(list[len(item):], ",")
	}
	return items
}
