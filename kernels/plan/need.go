package plan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Form is how a node wants a column. Only Numbers does anything to a column that has a type.
type Form uint8

const (
	// Carried values are moved and not looked at. They may be text, or have the type that a later node needs.
	Carried Form = iota
	// AsText is the cell as written.
	AsText
	// AsList is AsText for a cell that is cut into items, to which a declared type then belongs.
	AsList
	// Nulls is Carried, with words such as NA among numbers made null.
	Nulls
	// Typed has the type that holds every value.
	Typed
	// Ordered has a type in which values compare as people mean them.
	Ordered
	// Numbers are for adding up: exact decimals whose scale varies from batch to
	// batch, or floats where those cannot hold them. Stored text is parsed too.
	Numbers
	// Exact is Numbers with one type for the whole column.
	Exact
)

func (f Form) String() string {
	return [...]string{"carried", "text", "list", "nulls", "typed", "ordered", "numbers", "exact"}[f]
}

// A Need is a column that a node reads, and its form.
type Need struct {
	Name string
	Form Form

	from []columnID
	// path, if not nil, leads to the only field of from that is read.
	path []string
	// guess is set if the form depends on the type of untyped text.
	guess *guess
}

// An Arg gives the vectors of a column in the form that a node needs.
type Arg struct {
	// Field has the type of that form.
	arrow.Field
	// ParsePlan is how text is read; it is nil if none is.
	ParsePlan *cells.ParsePlan

	position int
	form     Form
	untyped  *cells.Rules
}

// Need adds a column of the first input to the needs of n.
func (n *Node) Need(column int, form Form) (Arg, error) {
	return n.NeedOf(n.Inputs[0].Schema.Columns[column], column, form)
}

// NeedOf is Need for c, which is at position in the batches of any input.
func (n *Node) NeedOf(c Column, position int, form Form) (Arg, error) {
	need, arg := Need{Name: c.Name, Form: form, from: c.from}, Arg{Field: c.Field, position: position, form: form, untyped: c.Untyped}
	if c.path != nil {
		need.from, need.path = c.within, c.path
	}
	var err error
	switch {
	case c.Untyped != nil && form >= Nulls:
		need.guess = n.graph.guessFor(c, form)
		arg.ParsePlan, err = need.guess.plan, need.guess.plan.Refusal(c.Name)
	case form == Numbers && vec.IsString(c.Type):
		arg.ParsePlan = cells.PlainNumbers(nil)
	}
	// Text keeps its layout, unless the user chose another.
	if p := arg.ParsePlan; p != nil && form != Nulls && (!p.IsText() || p.IsDeclared()) {
		arg.Type = p.Type
	}
	n.Needs = append(n.Needs, need)
	return arg, err
}

// NeedText is Need for AsText, which cannot fail.
func (n *Node) NeedText(column int) Arg {
	arg, _ := n.Need(column, AsText)
	return arg
}

// NeedKept is NeedText for a blocking node that keeps the cells. It returns their
// column in the result. If some are dropped, that still gets the type of them all.
func (n *Node) NeedKept(column int, someDropped bool) (Arg, Column, error) {
	in := n.Inputs[0].Schema
	kept := in.Columns[column].Detached()
	if kept.Untyped != nil && (someDropped || in.RowsDropped || n.graph.spansFiles(in.Columns[column])) {
		all, err := n.Need(column, Nulls)
		if err != nil {
			return all, kept, err
		}
		kept.Untyped = all.ParsePlan.Rules()
	}
	return n.NeedText(column), kept, nil
}

// At returns the arg for another column that is pooled with its own.
func (a Arg) At(position int) Arg {
	a.position = position
	return a
}

// MaybeNumbers returns the column's rules if it is text only because nothing
// made it numbers. Otherwise it returns nil.
func (a Arg) MaybeNumbers() *cells.Rules {
	if a.ParsePlan != nil && a.ParsePlan.IsText() && !a.ParsePlan.IsDeclared() {
		return a.untyped
	}
	return nil
}

// Of returns the column's vector in b.
func (a Arg) Of(b *flow.Batch) (*vec.Vector, error) {
	col := b.Cols[a.position]
	// A parse node has done the work already if no other node needs another form.
	if a.ParsePlan == nil || col.Layout() != vec.Text || a.ParsePlan.IsText() {
		return col, nil
	}
	col, err := col.Map(b.Arena, func(text *vec.Vector) (*vec.Vector, error) {
		if a.form == Nulls {
			return cells.MarkNulls(b.Arena, text), nil
		}
		return a.ParsePlan.Convert(b.Arena, text, nil)
	})
	return col, b.Explain(a.Name, err)
}

// Args are several columns.
type Args []Arg

// NeedEach is Need for several columns.
func (n *Node) NeedEach(columns []int, form Form) (args Args, err error) {
	args = make(Args, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		args[i], err = n.Need(columns[i], form)
	}
	return args, err
}

// Columns describes what Of gives.
func (args Args) Columns() []Column {
	columns := make([]Column, len(args))
	for i, arg := range args {
		columns[i].Field = arg.Field
	}
	return columns
}

// Of returns the vectors of the columns in b.
func (args Args) Of(b *flow.Batch) (cols []*vec.Vector, err error) {
	cols = make([]*vec.Vector, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		cols[i], err = args[i].Of(b)
	}
	return cols, err
}
