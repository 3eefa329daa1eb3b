package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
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
	bindNode func(s *Scope, n *Node, want plan.Form) *Expr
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

func (s *Scope) unknownFunction(n *Node) error {
	if slices.Contains(s.otherRows, n.Text) {
		return n.Errorf("%s looks at other rows, so it cannot stand here; make a column of it first, with derive", n.Text)
	}
	names := slices.Collect(maps.Keys(lockTable()))
	table.Unlock()
	names = append(slices.DeleteFunc(names, func(name string) bool { return !IsFunction(name) }), s.otherRows...)
	slices.Sort(names)
	nearest, least := "", len(n.Text)/2+1
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(n.Text, name); distance < least {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return n.Errorf("there is no function %s; docs/expressions.md lists them", fault.Quote(n.Text))
	}
	return n.Errorf("there is no function %s; did you mean %s?", fault.Quote(n.Text), nearest)
}
