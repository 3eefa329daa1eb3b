package expr

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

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
	case arg.constant != nil && isNumeric(arg.Type) && cast.IsInstant(inferred(written).Type):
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
		for _, rows := range groupRows(in.Arena, WithNulls(in.Arena, in.Args[i], in.Null)) {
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
