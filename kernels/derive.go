package kernels

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// DeriveOptions are the options of Derive.
type DeriveOptions struct {
	// Expressions has each column as NAME = EXPRESSION; see package expr. A later one may use an earlier one.
	Expressions []string
	// By are the columns within whose groups a function looks at other rows.
	By []string
}

// Derive adds computed columns at the end, or replaces those of the same names in their places.
//
//	price  units      total = price * units      price  units  total
//	19.99  3                   ->                19.99  3      59.97
//
// The functions row_number, lag, lead, cumsum, fill_down, rolling_sum, rolling_mean and the
// aggregates of Group look at other rows, in input order. Rows keep their order.
func Derive(ctx context.Context, in array.RecordReader, options DeriveOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// An assignment is a column to derive.
type assignment struct {
	text, name string
	value      *expr.Node
}

// Step implements Options.
func (o DeriveOptions) Step() (plan.Step, error) {
	if len(o.Expressions) == 0 {
		return nil, fault.Usagef("derive needs a column to compute, such as -e 'total = price * units'")
	}
	assignments := make([]assignment, len(o.Expressions))
	for i, text := range o.Expressions {
		name, value, err := expr.ParseAssignment(text)
		if err != nil {
			return nil, err
		}
		assignments[i] = assignment{text, name, value}
	}
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) { return o.plan(in, assignments) }), nil
}

func (o DeriveOptions) plan(in *plan.Node, assignments []assignment) (*plan.Node, error) {
	d := &deriver{by: o.By, in: in, tail: planRebatch(in, assignments), isHidden: map[string]bool{}}
	for _, name := range in.Schema.Names() {
		d.isHidden[name] = false
	}
	for _, a := range assignments {
		d.isHidden[a.name] = false
	}
	for _, a := range assignments {
		var err error
		a.value, err = d.liftAll(a.value, false, false)
		if err != nil {
			return nil, err
		}
		d.waiting = append(d.waiting, a)
	}
	if err := d.flush(); err != nil {
		return nil, err
	}
	if err := d.findKeys(); err != nil {
		return nil, err
	}
	if visible := d.visible(); len(visible) < len(d.tail.Schema.Columns) {
		n := d.tail.Then("select")
		n.Details = "without the windows' own columns"
		return n.Project(d.tail.Schema.Parts(visible)), nil
	}
	return d.tail, nil
}

// A deriver plans assignments as rounds of nodes. A round computes some calls that look
// at other rows, as hidden columns, and then the assignments, which refer to those.
// A call that needs a column of the present round starts the next.
//
//	a = x - lag(x), b = lag(y), c = cumsum(a)   window lag(x), lag(y); derive a, b; window cumsum(a); derive c
type deriver struct {
	by       []string
	in, tail *plan.Node
	// isHidden has every name that is taken.
	isHidden map[string]bool
	// keys are the positions that by chose for the first call. No column moves until the end.
	keys []int
	// calls and waiting are the present round.
	calls   []windowCall
	waiting []assignment
}

// takesAnyNumber reports whether the result is the same for an integer argument of n as for a decimal of that value.
// Where a float is wanted, that holds through a product too; elsewhere its factor may be an interval.
func takesAnyNumber(n *expr.Node, floatWanted bool) (anyNumber, float bool) {
	float = slices.Contains([]string{"/", "sign", "sqrt", "pow", "power", "exp", "ln", "log10"}, n.Text) ||
		floatWanted && slices.Contains([]string{"*", "negate", "abs"}, n.Text)
	return float || slices.Contains([]string{"=", "!=", "<", "<=", ">", ">=", "between", "in", "cast", "try_cast"}, n.Text), float
}

// liftAll lifts the calls in n, arguments first. The flags are what takesAnyNumber said of the call around n.
func (d *deriver) liftAll(n *expr.Node, anyNumber, floatWanted bool) (_ *expr.Node, err error) {
	anyWithin, floatWithin := takesAnyNumber(n, floatWanted)
	lifted := *n
	lifted.Args = slices.Clone(n.Args)
	for i, arg := range n.Args {
		lifted.Args[i], err = d.liftAll(arg, anyWithin, floatWithin)
		if err != nil {
			return nil, err
		}
	}
	return d.lift(&lifted, anyNumber && slices.Contains([]string{"sum", "cumsum", "rolling_sum"}, n.Text))
}

// lift replaces a call that looks at other rows with its hidden column.
func (d *deriver) lift(n *expr.Node, wide bool) (*expr.Node, error) {
	if _, isWindow := reachOf(n); !isWindow {
		return n, nil
	}
	// Assignments before the first call go first, while errors still have their place in the input.
	if len(d.calls) == 0 || d.needsRound(n) {
		if err := d.flush(); err != nil {
			return nil, err
		}
	}
	if err := d.findKeys(); err != nil {
		return nil, err
	}
	name := n.String()
	if i := slices.IndexFunc(d.calls, func(c windowCall) bool { return c.tree.String() == name && c.wide == wide }); i >= 0 {
		return n.AsColumn(d.calls[i].name), nil
	}
	for _, taken := d.isHidden[name]; taken; _, taken = d.isHidden[name] {
		name += "'"
	}
	d.isHidden[name], d.calls = true, append(d.calls, windowCall{name, n, wide})
	return n.AsColumn(name), nil
}

// needsRound reports whether call, or its keys, may refer to a column of the present round.
func (d *deriver) needsRound(call *expr.Node) bool {
	used := columns.Pick(d.tail.Schema.Names(), d.keys)
	call.Walk(func(n *expr.Node) bool {
		if n.Kind == expr.ColumnNode {
			used = append(used, n.Text)
		}
		return true
	})
	return slices.ContainsFunc(used, func(name string) bool {
		// The name may differ in letter case, or be the start of one with dots.
		prefix := strings.ToLower(name) + "."
		return slices.ContainsFunc(d.calls, func(c windowCall) bool { return c.name == name }) ||
			slices.ContainsFunc(d.waiting, func(a assignment) bool { return strings.HasPrefix(strings.ToLower(a.name)+".", prefix) })
	})
}

// findKeys resolves --by among the columns of the input or, failing that, with those derived so far.
func (d *deriver) findKeys() (err error) {
	if d.keys != nil {
		return nil
	}
	d.keys, err = resolve(d.in.Schema, "--by", d.by)
	if err == nil {
		return nil
	}
	visible := d.visible()
	d.keys, err = resolve(d.in.Schema.With(columns.Pick(d.tail.Schema.Columns, visible)), "--by", d.by)
	d.keys = columns.Pick(visible, d.keys)
	return err
}

// visible returns the positions of the columns that are not hidden.
func (d *deriver) visible() []int {
	all := d.tail.Schema.Columns
	return slices.DeleteFunc(columns.Others(len(all)), func(i int) bool { return d.isHidden[all[i].Name] })
}

// flush adds the nodes of the present round.
func (d *deriver) flush() error {
	for r := range allRows + 1 {
		calls := slices.DeleteFunc(slices.Clone(d.calls), func(c windowCall) bool {
			own, _ := reachOf(c.tree)
			return own != r
		})
		if len(calls) == 0 {
			continue
		}
		var err error
		d.tail, err = planWindows(d.tail, d.keys, r, calls)
		if err != nil {
			return err
		}
	}
	assignments := d.waiting
	d.calls, d.waiting = nil, nil
	if len(assignments) == 0 {
		return nil
	}
	var err error
	d.tail, err = planAssignments(d.tail, assignments)
	return err
}

// planAssignments adds a node for assignments that look at no other rows.
func planAssignments(in *plan.Node, assignments []assignment) (*plan.Node, error) {
	n := in.Then("derive")
	scope := newScope(n)
	var texts []string
	for _, a := range assignments {
		if err := scope.Define(a.name, a.value); err != nil {
			return nil, err
		}
		texts = append(texts, a.text)
	}
	n.Details, n.RowWise, n.SameRows = joined("", texts), true, true
	return scope.Stream(in.Schema.With(scope.Columns()), func(b *flow.Batch, emit flow.Emit) error {
		cols, err := scope.Eval(b)
		if err != nil {
			return err
		}
		return emit(b.With(cols))
	}), nil
}
