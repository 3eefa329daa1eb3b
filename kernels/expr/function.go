package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agnivade/levenshtein"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Param says what a function takes in one position, and so how a CSV column is read for it.
type Param uint8

// The kinds of Param.
const (
	Any     Param = iota // a value with its own type
	Text                 // a string: a CSV cell as written, and any other value as it prints
	Integer              // an int64
	Float                // a float64, the nearest to any number
	Number               // an int64, a decimal128, a decimal256 or a float64
	Bool
	Time // a date32, a timestamp or a time64
	List
)

// A Function is an entry of the table that serves binding and the reference alike.
// The same arguments must always give it the same result.
type Function struct {
	Name    string
	Aliases []string
	// Usage is a call as the reference shows it. Each [argument] in it is optional,
	// and "..." lets the last one repeat.
	Usage string
	Takes []Param
	// Returns and Loop are set outright, or else by Bind for each call.
	Returns arrow.DataType
	Loop    Loop
	Bind    func(c *Call) error
	// SeesNulls is set unless a null argument makes the result null.
	SeesNulls bool
	// Doc is one sentence, and Example an expression of constants.
	Doc, Example string

	// bindNode takes the place of Takes and Bind where one argument decides how another is read.
	bindNode func(s *Scope, n *Node, want form) *Expr
	// narrow is that of each Call.
	narrow Loop
	// isOperator is set if the parser gives the call its arguments, and it cannot be written as name(...).
	isOperator bool
}

// A section is a heading of the reference, with its functions.
type section struct {
	title     string
	functions []Function
}

func builtins() []section {
	operators := slices.Concat(arithmeticOperators(), comparisonOperators(), patternOperators(), logicOperators(), nestedOperators())
	for i := range operators {
		operators[i].isOperator = true
	}
	return []section{
		{"Operators", operators},
		{"Nulls, choices and casts", slices.Concat(choiceFunctions(), castFunctions())},
		{"Numbers", mathFunctions()},
		{"Text", slices.Concat(textFunctions(), buildingFunctions(), patternFunctions())},
		{"Dates and times", timeFunctions()},
		{"Lists", listFunctions()},
	}
}

// table is filled on first use, so that it adds nothing to start-up.
var table struct {
	sync.Mutex
	byName map[string]*Function
}

// lockTable returns the table, locked.
func lockTable() map[string]*Function {
	table.Lock()
	if table.byName == nil {
		table.byName = map[string]*Function{}
		for _, s := range builtins() {
			for _, f := range s.functions {
				enter(f)
			}
		}
	}
	return table.byName
}

func enter(f Function) {
	for _, name := range f.names() {
		table.byName[name] = &f
	}
}

func (f *Function) names() []string { return append([]string{f.Name}, f.Aliases...) }

func lookUp(name string) *Function {
	defer table.Unlock()
	return lockTable()[name]
}

// Register adds a function for every later expression to call. Its names are
// words in lower case that are not yet taken.
func Register(f Function) error {
	if f.Bind == nil && (f.Loop == nil || f.Returns == nil) {
		return fmt.Errorf("function %q needs Returns and Loop, or Bind", f.Name)
	}
	if least, _ := f.arity(); least < 0 || len(f.Takes) == 0 && strings.Contains(f.Usage, "...") {
		return fmt.Errorf("the usage of function %q shows more arguments than it takes", f.Name)
	}
	known := lockTable()
	defer table.Unlock()
	for _, name := range f.names() {
		if call, err := Parse(name + "()"); err != nil || !call.IsCall(name) || known[name] != nil {
			return fmt.Errorf("the name %q is taken, or is not a word in lower case", name)
		}
	}
	enter(f)
	return nil
}

// IsFunction reports whether name, in lower case, is a scalar function.
func IsFunction(name string) bool {
	f := lookUp(name)
	return f != nil && !f.isOperator
}

// arity is the least and the most arguments.
func (f *Function) arity() (least, most int) {
	least = len(f.Takes) - strings.Count(f.Usage, " [")
	if strings.Contains(f.Usage, "...") {
		return least, maxParts
	}
	return least, len(f.Takes)
}

func unknownFunction(n *Node) error {
	names := slices.Sorted(maps.Keys(lockTable()))
	table.Unlock()
	nearest, least := "", len(n.Text)/2+1
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(n.Text, name); distance < least && IsFunction(name) {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return n.Errorf("there is no function %s for a single row; docs/expressions.md lists them, and one that looks at other rows needs a column made by derive", fault.Quote(n.Text))
	}
	return n.Errorf("there is no function %s; did you mean %s?", fault.Quote(n.Text), nearest)
}

// A Call is a function with its arguments, for Function.Bind to complete.
type Call struct {
	// Args are as Function.Takes says.
	Args    []*Expr
	Returns arrow.DataType
	Loop    Loop

	scope     *Scope
	node      *Node
	seesNulls bool
	// narrow, if set, is tried before Loop. It takes exact numbers in their narrowType, and may
	// give a decimal128 so. It returns nil for a batch that needs more room.
	narrow Loop
	// taken lists the arguments that the loop needs no vector of.
	taken         []int
	zeroDivisions atomic.Int64
}

// Constant returns the value of argument i, or nil if it varies or is null. The
// loop then gets no vector for it.
func (c *Call) Constant(i int) *vec.Vector {
	v := c.Args[i].constant
	if v == nil || v.At(0) < 0 {
		return nil
	}
	c.taken = append(c.taken, i)
	return v
}

// constantText is Constant for text that has to be one. It is "" if it is left out.
func (c *Call) constantText(i int, what string) string {
	if i >= len(c.Args) {
		return ""
	}
	v := c.Constant(i)
	if v == nil {
		c.scope.fail(c.Args[i].node.Errorf("%s must be the same for every row: write it in single quotes", what))
		return ""
	}
	return string(v.Text(0))
}

// Convert gives argument i the type t, exactly or with an error in its row. If there is no such cast, the call fails.
func (c *Call) Convert(i int, t arrow.DataType) { c.Args[i] = c.scope.convert(c.Args[i], t) }

// Refuse returns the error for argument i, which is not what is wanted.
func (c *Call) Refuse(i int, wanted string) error { return refuse(c.node, c.Args[i], wanted) }

func refuse(call *Node, arg *Expr, wanted string) error {
	hint := "cast it first"
	switch written := arg.node.String(); {
	case arg.node.Kind == TextNode:
		hint = "text is in single quotes, and a column's name in double quotes or none"
	case arg.constant != nil && isNumeric(arg.Type) && isInstant(inferred(written).Type):
		hint = "for the date, write " + inQuotes(written, "'")
	case arg.column != nil && arg.column.plan != nil && arg.column.plan.IsText():
		hint = "that is because " + arg.column.plan.Why() + "; use --null or --type, or try_cast"
	}
	return arg.node.Errorf("%s needs %s, and %s has the type %s; %s", operatorName(call), wanted, fault.Quote(arg.node.String()), cast.TypeName(arg.Type), hint)
}

func operatorName(call *Node) string {
	if call.IsCall("negate") {
		return "-"
	}
	return call.Text
}

// compiled sets the loop of a call that has to prepare something, such as a
// pattern, from the text of argument i: once if that is a constant, and
// otherwise for each different text in a batch.
func (c *Call) compiled(i int, compile func(text string) (Loop, error)) (err error) {
	if v := c.Constant(i); v != nil {
		c.Loop, err = compile(string(v.Text(0)))
		return c.Args[i].node.locate(err)
	}
	c.Loop = func(in *Input) (*vec.Vector, error) {
		result := newMerger(in.Arena, in.Rows)
		for _, rows := range groupRows(in.Arena, withNulls(in.Arena, in.Args[i], in.Null)) {
			if in.IsNull(int(rows[0])) {
				result.put(rows, vec.Nulls(in.Arena, c.Returns, 1))
				continue
			}
			loop, err := compile(string(in.Args[i].Text(int(rows[0]))))
			if err != nil {
				return nil, fault.InRow(int(rows[0]), "%v", err)
			}
			v, err := loop(in.take(rows))
			if err != nil {
				return nil, amongRows(err, rows)
			}
			result.put(rows, v)
		}
		return result.vector()
	}
	return nil
}

// take returns some rows of in, none of which is null.
func (in *Input) take(rows []int32) *Input {
	some := &Input{Arena: in.Arena, Rows: len(rows), Args: make([]*vec.Vector, len(in.Args))}
	for i, v := range in.Args {
		if v != nil {
			some.Args[i] = v.Take(in.Arena, rows, false).Flat(in.Arena)
		}
	}
	return some
}

// groupRows returns the rows of each different value of v.
func groupRows(a *mem.Arena, v *vec.Vector) [][]int32 {
	var seen keys.Table
	ids, _ := seen.Intern(a, keys.Encode(a, v))
	starts, rows := mem.Zeroed[int32](a, seen.Len()), mem.Make[int32](a, len(ids))
	vec.SortedStarts(starts, ids)
	groups := make([][]int32, len(starts))
	for id, start := range starts {
		groups[id] = rows[start:start]
	}
	for row, id := range ids {
		groups[id] = append(groups[id], int32(row))
	}
	return groups
}
