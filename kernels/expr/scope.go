package expr

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Scope binds expressions for a node of a plan, and adds the columns that they
// read to its needs.
//
//	scope := expr.NewScope(node)
//	e, err := scope.Bind(tree, plan.Exact)
//	node.Open = func(env *flow.Env) (plan.Operator, error) { scope.Open(env); ... e.Eval(batch) ... }
type Scope struct {
	node      *plan.Node
	otherRows []string
	// columns are those of the node's input, as Define has changed them, and sources says where each comes from.
	columns []plan.Column
	sources []source
	finder  *columns.Finder
	inputs  []*input
	// divisions are the calls that may divide by zero.
	divisions []*Call
	// parts counts the nodes bound for one expression, and branches those around the present one that rows may skip.
	parts, branches int
	// onlyField is set while the struct of a name such as actor.login is bound, to the only part of it that is read.
	onlyField *plan.Part
	// err is the first error of the expression that is being bound; see fail.
	err error
	sharing
}

// A source is a position in the node's batches or, if it is not nil, an expression.
type source struct {
	position int
	defined  *Expr
}

// An input is a column in one form. Its vector is made once for each batch.
type input struct {
	source
	name string
	form plan.Form
	arg  plan.Arg
	// plan is nil unless the values are parsed from untyped text, and untyped has the rules of such text.
	plan    *cells.ParsePlan
	untyped *cells.Rules
}

// NewScope returns a scope over the columns of the first input of n. OtherRows names the
// aggregates and window functions, which it does not compute, for its errors.
func NewScope(n *plan.Node, otherRows ...string) *Scope {
	in := n.Inputs[0].Schema
	s := &Scope{node: n, otherRows: otherRows, columns: slices.Clone(in.Columns), sources: make([]source, len(in.Columns)), finder: columns.NewFinder(in.Names()), sharing: newSharing()}
	for i := range s.sources {
		s.sources[i].position = i
	}
	return s
}

// Bind checks n, which may be any part of a tree. Untyped text that becomes the
// result, as in x or coalesce(x, y), is read in the given form; Numbers counts as
// Exact. It is for the caller to check that the Type suits it. With an error, the Expr is some stand-in that must not be evaluated.
func (s *Scope) Bind(n *Node, form plan.Form) (*Expr, error) {
	if form == plan.Numbers {
		form = plan.Exact
	}
	s.parts = 0
	return s.bindWhole(n, form)
}

// Column returns the position among Columns of the one that n names, if it names one and does no more.
func (s *Scope) Column(n *Node) (position int, ok bool) {
	name, ok := dottedName(n)
	if !ok {
		return 0, false
	}
	position, err := s.finder.One(name)
	return position, err == nil
}

// dottedName is the name of the column that a or a.b.c would be.
func dottedName(n *Node) (string, bool) {
	if n.IsCall(".") && !n.Args[0].quoted {
		front, ok := dottedName(n.Args[0])
		return front + "." + n.Args[1].Text, ok
	}
	return n.Text, n.Kind == ColumnNode
}

func (s *Scope) isUntyped(n *Node) bool {
	i, ok := s.Column(n)
	return ok && s.columns[i].Untyped != nil
}

// Define adds a column at the end of Columns, or replaces the one of just that
// name. A copy of a column keeps its text, and its type is left open if that one's is.
func (s *Scope) Define(name string, n *Node) error {
	var column plan.Column
	var from source
	i, isCopy := s.Column(n)
	if isCopy {
		column, from = s.columns[i], s.sources[i]
		column.Name = name
	} else {
		e, err := s.Bind(n, plan.Typed)
		if err != nil {
			return err
		}
		column, from = plan.NewColumn(name, e.Type), source{position: len(s.inputs), defined: e}
		s.inputs = append(s.inputs, &input{source: from, name: name})
	}
	if isCopy || from.defined.constant != nil {
		clear(s.known)
	}
	if i := slices.IndexFunc(s.columns, func(c plan.Column) bool { return c.Name == name }); i >= 0 {
		s.columns[i], s.sources[i] = column, from
		return nil
	}
	s.columns, s.sources = append(s.columns, column), append(s.sources, from)
	s.finder = columns.NewFinder(plan.Schema{Columns: s.columns}.Names())
	return nil
}

// Columns describes what Eval gives.
func (s *Scope) Columns() []plan.Column { return s.columns }

// Eval returns the vectors of Columns for a batch.
func (s *Scope) Eval(b *flow.Batch) ([]*vec.Vector, error) {
	f, cols := s.frame(b), make([]*vec.Vector, len(s.sources))
	for i, from := range s.sources {
		if from.defined == nil {
			cols[i] = b.Cols[from.position]
			continue
		}
		v, err := f.input(from.position)
		if err != nil {
			return nil, err
		}
		cols[i] = Widened(b.Arena, v, from.defined.Type)
	}
	return cols, nil
}

// EvalNarrow is Expr.Eval for several expressions, which compute what they have in common once.
// In place of a decimal128 it may give a decimal64 of the same scale, whose digits are any int64.
func (s *Scope) EvalNarrow(b *flow.Batch, exprs []*Expr) ([]*vec.Vector, error) {
	f, cols := s.frame(b), make([]*vec.Vector, len(exprs))
	for i, e := range exprs {
		var err error
		cols[i], err = f.compute(e)
		if err != nil {
			return nil, b.Explain(e.columnName(), err)
		}
	}
	return cols, nil
}

func (s *Scope) frame(b *flow.Batch) *frame {
	f := &frame{arena: b.Arena, rows: b.Rows, loaded: make([]loadedInput, len(s.inputs))}
	f.load = func(i int) (*vec.Vector, error) {
		in := s.inputs[i]
		if in.defined == nil {
			return in.arg.Of(b)
		}
		v, err := f.compute(in.defined)
		return v, b.Explain(in.defined.columnName(), err)
	}
	return f
}

func (s *Scope) bindColumn(n *Node, want plan.Form) *Expr {
	i, err := s.finder.One(n.Text)
	if usage, ok := errors.AsType[*fault.Usage](err); ok {
		err = n.Errorf("%s; for text, write %s", usage.Problem, inQuotes(n.Text, "'"))
	}
	if err != nil {
		return s.fail(err)
	}
	at := s.sources[i].position
	if defined := s.sources[i].defined; defined == nil {
		at, err = s.need(i, want)
	} else if defined.constant != nil {
		return s.constant(n, defined.constant)
	}
	if err != nil {
		return s.fail(err)
	}
	in := s.inputs[at]
	e := &Expr{scope: s, node: n, column: in, inputs: []int{at}, categories: s.columns[i].Categories()}
	switch {
	case in.defined != nil:
		e.Type = in.defined.Type
	case in.plan != nil && in.plan.IsEmpty() && want != plan.Nulls:
		return s.null(n, arrow.Null)
	default:
		e.Type = vec.ValueType(in.arg.Type)
	}
	return e
}

// need returns the position among the inputs of column i in a form.
func (s *Scope) need(i int, form plan.Form) (int, error) {
	c, position := s.columns[i], s.sources[i].position
	if c.Untyped == nil {
		form = plan.Typed
	} else if form == exactOrTime {
		form = plan.Exact
		if ordered := s.node.Peek(c, plan.Ordered); isTemporal(ordered.Type) || ordered.IsEmpty() || ordered.Doubt(c.Name) != nil {
			form = plan.Ordered
		}
	}
	at := slices.IndexFunc(s.inputs, func(in *input) bool { return in.source == s.sources[i] && in.form == form })
	if at >= 0 && c.Type.ID() != arrow.STRUCT {
		return at, nil
	}
	if s.onlyField != nil {
		c = s.onlyField.Within(c)
	}
	arg, err := s.node.NeedOf(c, position, form)
	if err != nil || at >= 0 {
		return at, err
	}
	s.inputs = append(s.inputs, &input{
		source: s.sources[i], name: c.Name, form: form, arg: arg, plan: arg.ParsePlan, untyped: c.Untyped,
	})
	return len(s.inputs) - 1, nil
}

// ordersAsNumbers reports whether n is untyped numbers, which may share a unit such as $.
func (s *Scope) ordersAsNumbers(n *Node) bool {
	i, ok := s.Column(n)
	return ok && s.columns[i].Untyped != nil && isNumeric(s.node.Peek(s.columns[i], plan.Ordered).Type)
}

// ordersAsTimes reports whether n is untyped dates or times, in a spelling that may be unproven.
func (s *Scope) ordersAsTimes(n *Node) bool {
	i, ok := s.Column(n)
	if !ok || s.columns[i].Untyped == nil {
		return false
	}
	ordered := s.node.Peek(s.columns[i], plan.Ordered)
	return isTemporal(ordered.Type) || ordered.Doubt(s.columns[i].Name) != nil
}

// keepsTimesAsText reports whether those get their type only when they are ordered, as in the names of Hive folders.
func (s *Scope) keepsTimesAsText(n *Node) bool {
	i, ok := s.Column(n)
	return ok && s.columns[i].Untyped != nil && s.columns[i].Untyped.Verbatim && s.ordersAsTimes(n)
}

// isPadded reports whether n is untyped numbers that are text only because of the like of 007.
func (s *Scope) isPadded(n *Node) bool {
	i, ok := s.Column(n)
	if !ok || s.columns[i].Untyped == nil {
		return false
	}
	if p := s.node.Peek(s.columns[i], plan.Ordered); !p.IsText() || p.IsDeclared() || p.IsEmpty() {
		return false
	}
	exact := s.node.Peek(s.columns[i], plan.Exact).Type
	return isNumeric(exact) && !arrow.IsFloating(exact.ID())
}

// rules returns those of the untyped column that e is, or nil.
func (e *Expr) rules() *cells.Rules {
	if e.column == nil {
		return nil
	}
	return e.column.untyped
}

// Open starts the counts for the notes on a scan. The node's Open calls it.
func (s *Scope) Open(env *flow.Env) {
	for _, c := range s.divisions {
		c.zeroDivisions.Store(0)
	}
	if len(s.divisions) > 0 {
		env.Enlist(divisionNotes{env, s.divisions})
	}
}

// Stream is plan.Node.Stream for the scope's node, with Open.
func (s *Scope) Stream(schema plan.Schema, apply func(*flow.Batch, flow.Emit) error) *plan.Node {
	s.node.Schema = schema
	s.node.Open = func(env *flow.Env) (plan.Operator, error) {
		s.Open(env)
		return plan.Streaming(apply), nil
	}
	return s.node
}

// divisionNotes is a transaction so that it is told when the run has ended well.
type divisionNotes struct {
	env   *flow.Env
	calls []*Call
}

func (divisionNotes) Abort() {}

func (d divisionNotes) Commit() error {
	for _, c := range d.calls {
		if rows := c.zeroDivisions.Load(); rows == 1 {
			d.env.Notef("%s is null in 1 row, where it divides by zero", fault.Quote(c.node.String()))
		} else if rows > 1 {
			d.env.Notef("%s is null in %s rows, where it divides by zero", fault.Quote(c.node.String()), humanize.Comma(rows))
		}
	}
	return nil
}
