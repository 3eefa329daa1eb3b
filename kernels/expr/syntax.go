// Package expr is the language of derive, filter and the arguments of
// aggregates: the scalar part of SQL, with DuckDB's names and results.
//
//	text --Parse--> Node --Scope.Bind--> Expr --Eval--> a vector for each batch
//
// A Node is plain data. Operators are calls too, so a step that has functions of
// its own (aggregates, windows) finds them with Walk, computes them, and puts
// references to their results in their place, in a copy, with AsColumn.
//
// Binding goes from the top down, because a CSV column has no type until it is
// asked for: length(zip) asks for the cells as written, and price * 2 for exact
// numbers. It folds constants, and picks one loop for each call.
//
// Evaluation goes a vector at a time. A part of an expression whose columns
// share one Index runs once per value, and a branch runs only on the rows that
// take it, so that the others can raise no error in it.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A Kind says what a Node is.
type Kind uint8

// The kinds of Node, and what Node.Text is in each.
const (
	ColumnNode Kind = iota // the name
	NumberNode             // the number as written
	TextNode               // the text, without its quotes
	BoolNode               // true or false
	NullNode
	// CallNode has the name of a function, in lower case, or of an operator:
	//
	//	+ - * / // % || = != < <= > >= ~ and or not like ilike
	//	negate(x)   is null(x)   in(x, item...)   between(x, low, high)
	//	case(condition, value, ..., otherwise)   cast(x, 'type')   interval(n, 'unit')
	//	.(x, 'field')   [](x, position)
	CallNode
)

// A Node is a part of a parsed expression. Nodes are not changed once made.
type Node struct {
	Kind Kind
	Text string
	Args []*Node

	// source[start:end] is the node as written, and errors point at source[mark].
	source           string
	start, mark, end int
	// quoted is set on a name in double quotes, and named on a call written as name(...).
	quoted, named bool
	// height and size count the levels and the nodes below.
	height, size int
}

// String returns the node as it was written.
func (n *Node) String() string { return n.source[n.start:n.end] }

// IsCall reports whether n calls the function or operator name.
func (n *Node) IsCall(name string) bool { return n.Kind == CallNode && n.Text == name }

func (n *Node) isLiteral() bool {
	return n.Kind == NumberNode || n.Kind == TextNode || n.Kind == BoolNode
}

// Walk visits n and then, if visit returns true, its arguments in order.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, arg := range n.Args {
			arg.Walk(visit)
		}
	}
}

// AsColumn returns a reference to the column name, which errors show in n's place.
func (n *Node) AsColumn(name string) *Node {
	column := n.as(ColumnNode, name)
	column.quoted = true
	return column
}

// asCall returns a call, which errors show in n's place.
func (n *Node) asCall(name string, args ...*Node) *Node { return n.as(CallNode, name, args...) }

func (n *Node) as(kind Kind, text string, args ...*Node) *Node {
	return &Node{Kind: kind, Text: text, Args: args, source: n.source, start: n.start, mark: n.mark, end: n.end}
}

// has reports whether n or any node below it passes test.
func (n *Node) has(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.has(test) })
}

// Errorf returns a usage error that shows the expression, with a mark under n.
func (n *Node) Errorf(format string, args ...any) error {
	return errorAt(n.source, n.mark, format, args...)
}

// locate puts the expression, with a mark under n, below an error of usage or in a row.
func (n *Node) locate(err error) error {
	if cell, ok := errors.AsType[*fault.Cell](err); ok {
		return fault.InRow(cell.Row, "%s%s", cell.Problem, excerpt(n.source, n.mark))
	}
	if usage, ok := errors.AsType[*fault.Usage](err); ok {
		return n.Errorf("%s", usage.Problem)
	}
	return err
}

func errorAt(source string, at int, format string, args ...any) error {
	return &fault.Usage{Problem: fmt.Sprintf(format, args...) + excerpt(source, at)}
}

// excerpt is two lines: the source around a position, and a mark under that.
func excerpt(source string, at int) string {
	const reach = 70
	before, after := []rune(printable(source[:at])), []rune(printable(source[at:]))
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	return fmt.Sprintf("\n  %s%s\n  %s^", string(before), string(after), strings.Repeat(" ", runewidth.StringWidth(string(before))))
}

// printable keeps text on one line, and from acting on a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// inQuotes spells text as a literal or, with a double quote, as a name.
func inQuotes(text, quote string) string {
	return quote + strings.ReplaceAll(printable(text), quote, quote+quote) + quote
}
