package expr

import (
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/natural"
)

const (
	// maxDepth is the deepest that brackets, calls and prefixes may nest.
	maxDepth = 200
	// maxChain bounds a + b + c + ..., which does not nest as written but does as a tree.
	maxChain = 5000
	// maxParts bounds the work on an expression. Between, nullif and case use an
	// operand twice or more, so that nesting them multiplies it.
	maxParts     = 200_000
	tooManyParts = "the expression has more than %d parts; compute a part as a column of its own"
)

// Parse returns the tree of an expression, or a usage error that shows the place.
func Parse(text string) (*Node, error) { return parseFrom(nil, text, 0) }

// ParseAssignment reads NAME = EXPRESSION. The name may hold spaces, and in
// double quotes anything.
func ParseAssignment(text string) (name string, value *Node, err error) {
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	if strings.HasPrefix(text[start:], `"`) {
		quoted, err := lexQuoted(text, start)
		if err != nil {
			return "", nil, err
		}
		start = quoted.end
	}
	at := start + strings.IndexByte(text[start:], '=')
	if at < start || strings.TrimSpace(text[:at]) == "" || strings.ContainsAny(text[start:at], `<>!'"`) || strings.HasPrefix(text[at:], "==") ||
		strings.Count(text[start:at], "(") != strings.Count(text[start:at], ")") {
		return "", nil, errorAt(text, 0, "the column needs a name: write NAME = EXPRESSION, as in total = price * quantity")
	}
	value, err = parseFrom(nil, text, at+1)
	return unquote(text[:at]), value, err
}

// parseFrom parses the tokens in front and then source[at:].
func parseFrom(front []token, source string, at int) (*Node, error) {
	tokens, err := lex(front, source, at)
	if err != nil {
		return nil, err
	}
	p := &parser{source: source, tokens: tokens, depth: -1}
	n := p.expression(orLevel)
	if p.peek().is("over") {
		p.fail("a function that looks at other rows takes no over clause; name its groups with --by, and put sort first for an order")
	} else if p.peek().kind != endToken {
		p.fail("%s is not expected here; is an operator missing? Text goes in single quotes, and a name with spaces in double quotes", p.found())
	}
	if p.err != nil {
		return nil, p.err
	}
	return n, nil
}

// A parser keeps its first error, and from then on sees only the end.
type parser struct {
	source string
	tokens []token
	next   int
	depth  int
	err    error
}

// The levels of operators, from the loosest.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	likeLevel
	concatLevel
	addLevel
	multiplyLevel
	signLevel
	suffixLevel
)

func levelOf(t token) int {
	if t.kind != wordToken && t.kind != symbolToken {
		return 0
	}
	switch strings.ToLower(t.text) {
	case "or":
		return orLevel
	case "and":
		return andLevel
	case "is":
		return isLevel
	case "=", "!=", "<", "<=", ">", ">=":
		return compareLevel
	case "not", "in", "between", "like", "ilike", "~", "!~":
		return likeLevel
	case "||":
		return concatLevel
	case "+", "-":
		return addLevel
	case "*", "/", "//", "%":
		return multiplyLevel
	case "::", ".", "[":
		return suffixLevel
	}
	return 0
}

func (p *parser) peek() token { return p.tokens[p.next] }

func (p *parser) take() token {
	t := p.peek()
	p.next = min(p.next+1, len(p.tokens)-1)
	return t
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("%s is expected here, and not %s", fault.Quote(text), p.found())
	}
}

func (p *parser) found() string {
	if t := p.peek(); t.kind != endToken {
		return fault.Quote(p.source[t.start:t.end])
	}
	return "the end"
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(p.source, p.peek().start, format, args...)
	}
	p.next = len(p.tokens) - 1
}

// node returns a node that is marked at t and ends with the last token taken.
func (p *parser) node(kind Kind, text string, t token, args ...*Node) *Node {
	n := &Node{Kind: kind, Text: text, Args: args, source: p.source, start: t.start, mark: t.start, end: max(t.end, p.tokens[max(p.next-1, 0)].end)}
	for _, arg := range args {
		n.start, n.height, n.size = min(n.start, arg.start), max(n.height, arg.height+1), n.size+arg.size+1
	}
	if n.height > maxChain {
		p.fail("more than %d operators follow each other; compute a part as a column of its own", maxChain)
	} else if n.size > maxParts {
		p.fail(tooManyParts, maxParts)
	}
	return n
}

func (p *parser) call(name string, t token, args ...*Node) *Node {
	return p.node(CallNode, name, t, args...)
}

// expression parses operators of a level and above.
func (p *parser) expression(level int) *Node {
	n := p.operand()
	for levelOf(p.peek()) >= level {
		n = p.operator(n, p.take())
	}
	return n
}

func (p *parser) operand() *Node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail("the expression nests more than %d deep; compute a part as a column of its own", maxDepth)
	}
	t := p.peek()
	if t.kind == endToken || t.is("and") || t.is("or") || t.kind == symbolToken && !strings.Contains("(+-", t.text) {
		p.fail("a value is expected here, and not %s", p.found())
		return p.node(NullNode, "", t)
	}
	p.take()
	switch {
	case t.kind == numberToken:
		return p.node(NumberNode, t.text, t)
	case t.kind == textToken:
		return p.node(TextNode, t.text, t)
	case t.kind == nameToken:
		return p.node(ColumnNode, "", t).AsColumn(t.text)
	case t.kind == wordToken:
		return p.word(t)
	case t.is("("):
		n := p.expression(orLevel)
		n.start, n.end = t.start, p.peek().end
		p.expect(")")
		return n
	}
	x := p.expression(signLevel)
	switch {
	case t.is("+"):
		return p.call("+", t, p.node(NumberNode, "0", t), x)
	case x.Kind == NumberNode && x.Text[0] != '-':
		return p.node(NumberNode, "-"+x.Text, t)
	}
	return p.call("negate", t, x)
}

// word parses what starts with a word. Few words are reserved, so that columns
// can be named end, date or interval.
func (p *parser) word(t token) *Node {
	next := p.peek()
	switch word := strings.ToLower(t.text); {
	case word == "null":
		return p.node(NullNode, "", t)
	case word == "true" || word == "false":
		return p.node(BoolNode, word, t)
	case word == "not":
		return p.call("not", t, p.expression(notLevel))
	case word == "case" && p.startsCase():
		return p.caseWhen(t)
	case word == "interval" && (next.kind == numberToken || next.kind == textToken || next.is("(") || p.negativeAmountFollows()):
		return p.interval(t)
	case next.kind == textToken && slices.Contains([]string{"date", "time", "timestamp", "timestamptz"}, word):
		return p.call("cast", t, p.node(TextNode, next.text, p.take()), p.node(TextNode, word, t))
	case p.accept("("):
		n := p.call(word, t, p.arguments(word)...)
		if word == "extract" && len(n.Args) == 2 {
			n.Text, n.Args = strings.ToLower(n.Args[0].Text), n.Args[1:]
		}
		n.named = true
		return n
	}
	return p.node(ColumnNode, t.text, t)
}

// arguments parses up to the closing bracket. count(*) has none.
func (p *parser) arguments(function string) []*Node {
	var args []*Node
	switch {
	case function == "cast" || function == "try_cast":
		args = append(args, p.expression(orLevel))
		p.expect("as")
		args = append(args, p.typeName())
	case function == "extract":
		args = append(args, p.name("a part of a date"))
		p.expect("from")
		args = append(args, p.expression(orLevel))
	case !p.peek().is(")") && !p.accept("*"):
		args = p.list()
	}
	p.expect(")")
	return args
}

func (p *parser) list() []*Node {
	items := []*Node{p.expression(orLevel)}
	for p.accept(",") {
		items = append(items, p.expression(orLevel))
	}
	return items
}

// name parses a word that is not a column, such as a field or a unit, as text.
func (p *parser) name(what string) *Node {
	t := p.peek()
	if t.kind != wordToken && t.kind != nameToken && t.kind != textToken {
		p.fail("%s is expected here, and not %s", what, p.found())
	}
	return p.node(TextNode, t.text, p.take())
}

func (p *parser) typeName() *Node {
	n := p.name("a type")
	for _, brackets := range []string{"()", "[]"} {
		if p.peek().is(brackets[:1]) {
			for p.peek().kind != endToken && !p.peek().is(brackets[1:]) {
				p.take()
			}
			n.end = p.peek().end
			n.Text = n.String()
			p.expect(brackets[1:])
		}
	}
	return n
}

// startsCase tells the keyword from a column named case.
func (p *parser) startsCase() bool {
	next := p.peek()
	if next.is("-") || next.is("not") {
		return slices.ContainsFunc(p.tokens[p.next:], func(t token) bool { return t.is("when") })
	}
	return next.is("(") || levelOf(next) == 0 && next.kind != symbolToken && next.kind != endToken && !next.is("then") && !next.is("as")
}

func (p *parser) caseWhen(t token) *Node {
	var subject *Node
	if !p.peek().is("when") {
		subject = p.expression(orLevel)
	}
	var args []*Node
	for len(args) == 0 || p.peek().is("when") {
		when := p.peek()
		p.expect("when")
		condition := p.expression(orLevel)
		if subject != nil {
			condition = p.call("=", when, subject, condition)
		}
		p.expect("then")
		args = append(args, condition, p.expression(orLevel))
	}
	otherwise := p.node(NullNode, "", t)
	if p.accept("else") {
		otherwise = p.expression(orLevel)
	}
	p.expect("end")
	return p.call("case", t, append(args, otherwise)...)
}

// negativeAmountFollows tells interval -1 day from a column named interval, less 1.
func (p *parser) negativeAmountFollows() bool {
	rest := p.tokens[p.next:]
	return rest[0].is("-") && rest[1].kind == numberToken && isUnit(rest[2])
}

func isUnit(t token) bool {
	_, ok := unitNamed(t.text)
	return t.kind == wordToken && ok
}

// interval parses interval 7 day, interval (n) day, interval '7' day and interval '1 day 2 hours'.
func (p *parser) interval(t token) *Node {
	if p.peek().kind != textToken {
		return p.call("interval", t, p.operand(), p.name("a unit, such as day,"))
	}
	words := strings.Fields(p.peek().text)
	if isUnit(p.tokens[p.next+1]) {
		p.take()
		words = append(words, p.peek().text)
	}
	var sum *Node
	for ; len(words) >= 2 && isNumber(words[0]); words = words[2:] {
		part := p.call("interval", t, p.node(NumberNode, words[0], t), p.node(TextNode, words[1], t))
		if sum != nil {
			part = p.call("+", t, sum, part)
		}
		sum = part
	}
	if sum == nil || len(words) > 0 {
		p.fail("an interval is whole numbers with units, as in interval 7 day or interval '1 hour 30 minutes'")
		return p.node(NullNode, "", t)
	}
	sum.end = p.take().end
	return sum
}

func isNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	return natural.Digits(strings.TrimPrefix(text, ".")) > 0 && numberLength(text) == len(text)
}

// operator parses what follows an operand, from the operator t on.
func (p *parser) operator(left *Node, t token) *Node {
	switch name, level := strings.ToLower(t.text), levelOf(t); name {
	case "::":
		return p.call("cast", t, left, p.typeName())
	case ".":
		field := p.name("the name of a field")
		n := p.call(".", t, left, field)
		n.mark = field.mark
		return n
	case "[":
		p.depth++
		position := p.expression(orLevel)
		p.depth--
		p.expect("]")
		return p.call("[]", t, left, position)
	case "is":
		return p.is(left, t)
	case "!~":
		return p.call("not", t, p.call("~", t, left, p.expression(level+1)))
	case "not":
		if levelOf(p.peek()) != likeLevel || p.peek().is("not") {
			p.fail("in, between, like or ilike is expected here, and not %s", p.found())
			return left
		}
		return p.call("not", t, p.operator(left, p.take()))
	case "in":
		p.expect("(")
		p.depth++
		items := p.list()
		p.depth--
		p.expect(")")
		return p.call("in", t, append([]*Node{left}, items...)...)
	case "between":
		low := p.expression(level + 1)
		p.expect("and")
		return p.call("between", t, left, low, p.expression(level+1))
	default:
		args := []*Node{left, p.expression(level + 1)}
		if strings.HasSuffix(name, "like") && p.accept("escape") {
			args = append(args, p.operand())
		}
		if level == compareLevel && levelOf(p.peek()) == compareLevel {
			p.fail("comparisons do not chain; write a < b and b < c, or use between")
		}
		return p.call(name, t, args...)
	}
}

func (p *parser) is(left *Node, t token) *Node {
	negated := p.accept("not")
	var n *Node
	switch {
	case p.accept("true"):
		n = p.call("coalesce", t, left, p.node(BoolNode, "false", t))
	case p.accept("false"):
		n = p.call("coalesce", t, p.call("not", t, left), p.node(BoolNode, "false", t))
	default:
		p.expect("null")
		n = p.call("is null", t, left)
	}
	if negated {
		return p.call("not", t, n)
	}
	return n
}
