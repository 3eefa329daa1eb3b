package kernels

import (
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/window"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A reach is the rows of its group that a function looks at. Each has a node of its own.
type reach uint8

const (
	earlierRows reach = iota
	laterRows
	allRows
)

// windowFunctions are those that look at other rows, besides the aggregates.
var windowFunctions = map[string]struct {
	usage       string
	least, most int
	reach       reach
}{
	"row_number":   {"row_number()", 0, 0, earlierRows},
	"lag":          {"lag(x) or lag(x, n)", 1, 2, earlierRows},
	"lead":         {"lead(x) or lead(x, n)", 1, 2, laterRows},
	"cumsum":       {"cumsum(x)", 1, 1, earlierRows},
	"fill_down":    {"fill_down(x)", 1, 1, earlierRows},
	"rolling_sum":  {"rolling_sum(x, n)", 2, 2, earlierRows},
	"rolling_mean": {"rolling_mean(x, n)", 2, 2, earlierRows},
}

// newScope returns a scope for n whose errors know the functions that look at other rows.
func newScope(n *plan.Node) *expr.Scope {
	return expr.NewScope(n, slices.Concat(aggregateNames, slices.Collect(maps.Keys(aggregateSynonyms)), slices.Collect(maps.Keys(windowFunctions)))...)
}

// reachOf reports whether n is a call that looks at other rows, and at which.
func reachOf(n *expr.Node) (_ reach, isWindow bool) {
	if n.Kind != expr.CallNode || expr.IsFunction(n.Text) {
		return 0, false
	}
	if f, ok := windowFunctions[n.Text]; ok {
		return f.reach, true
	}
	return allRows, isAggregate(n.Text)
}

// A windowCall is a call whose arguments look at no other rows, and the name of the column that it makes.
type windowCall struct {
	name string
	tree *expr.Node
	// wide makes a sum of integers a decimal, so that it cannot overflow. The expression around it hides that type.
	wide bool
}

// planWindows adds a node that gives the columns of in, and then one for each of calls, which have one reach.
func planWindows(in *plan.Node, by []int, r reach, calls []windowCall) (*plan.Node, error) {
	n := in.Then("window")
	n.Holds, n.Aggregates = r != earlierRows, r == allRows
	keys, _, err := bindKeys(n, by)
	if err != nil {
		return nil, err
	}
	b := &windowBinder{measureBinder: measureBinder{node: n, scope: newScope(n)}}
	var names []string
	var results []plan.Column
	for _, call := range calls {
		bind := b.bindFunc
		if r == allRows {
			bind = b.bindAggregate
		}
		b.wide = call.wide
		column := bind(call.tree)
		if b.err != nil {
			return nil, b.err
		}
		column.Field = meaning.Derived(column.Field)
		column.Name, column.Nullable = call.name, true
		names, results = append(names, call.tree.String()), append(results, column)
	}
	n.Mixes = true
	n.Details = joined("", names) + joined("by", columns.Pick(in.Schema.Names(), by))
	n.Schema = in.Schema.With(slices.Concat(in.Schema.Columns, results))
	n.Open = func(env *flow.Env) (plan.Operator, error) {
		b.scope.Open(env)
		switch r {
		case earlierRows:
			return window.Backward(env, in.Schema, keys, b.funcs), nil
		case laterRows:
			return window.Forward(env, in.Schema, keys, b.funcs), nil
		}
		return window.Aggregates(env, in.Schema, keys, b.measures, results, names), nil
	}
	return n, nil
}

// A windowBinder binds the calls of one node, which make either funcs or measures.
type windowBinder struct {
	measureBinder
	funcs    []window.Func
	measures []hashagg.Measure
	// wide is that of the call being bound.
	wide bool
}

func (b *windowBinder) input(i int) plan.Column { return b.node.Inputs[0].Schema.Columns[i] }

// bindFunc returns the unnamed column of a call of one of windowFunctions.
func (b *windowBinder) bindFunc(call *expr.Node) (column plan.Column) {
	if f := windowFunctions[call.Text]; len(call.Args) < f.least || len(call.Args) > f.most {
		b.fail(call.Errorf("%s has the wrong number of arguments: write %s", call.Text, f.usage))
		return column
	}
	var f window.Func
	var x hashagg.Input
	switch call.Text {
	case "row_number":
		f, column = window.RowNumber(), plan.NewColumn("", arrow.PrimitiveTypes.Int64)
	case "lag", "lead":
		x, column = b.needMoved(call.Args[0], plan.Carried)
		f = window.Lag(x, b.rowCount(call, 1, 0))
	case "fill_down":
		x, column = b.needMoved(call.Args[0], plan.Nulls)
		f = window.FillDown(x)
	case "rolling_mean":
		f, column = window.Mean(b.needAdded(call, false), b.rowCount(call, 0, 1)), plan.NewColumn("", arrow.PrimitiveTypes.Float64)
	default:
		x = b.needAdded(call, true)
		column = plan.NewColumn("", b.sumType(call, x))
		f = window.Sum(x, b.rowCount(call, 0, 1), column.Type)
	}
	f.Name = call.String()
	b.funcs = append(b.funcs, f)
	return column
}

// sumType is the type of a call that adds up x.
func (b *windowBinder) sumType(call *expr.Node, x hashagg.Input) arrow.DataType {
	return window.SumType(x.Type, b.wide || x.Type.ID() == arrow.INT64 && b.node.IsWide(call.String()))
}

// rowCount returns the n of a call, or ifNone if it has none.
func (b *windowBinder) rowCount(call *expr.Node, ifNone int32, least int64) int32 {
	if len(call.Args) < 2 {
		return ifNone
	}
	e, err := b.scope.Bind(call.Args[1], plan.Exact)
	b.fail(err)
	if v := e.Constant(); v != nil && v.Type.ID() == arrow.INT64 && v.At(0) >= 0 {
		if n := vec.Values[int64](v)[0]; n >= least && n <= math.MaxInt32 {
			return int32(n)
		}
	}
	b.fail(call.Args[1].Errorf("%s needs a number of rows here: a whole number from %d to %d, the same for every row", call.Text, least, math.MaxInt32))
	return 0
}

// needMoved binds a value that goes to another row as it is, and returns its column there.
// A cell of untyped text stays part of its column, and gets the type of that.
func (b *windowBinder) needMoved(tree *expr.Node, form plan.Form) (hashagg.Input, plan.Column) {
	o := b.operandOf(tree)
	if o.tree != nil {
		arg := b.need(o, plan.Typed)
		return arg.input, plan.Column{Field: arg.Field}
	}
	column := b.input(o.column)
	if column.Untyped == nil {
		column = column.Detached()
	}
	return b.need(o, form).input, column
}

// needAdded binds the numbers that call adds up, with one type for the whole column.
func (b *windowBinder) needAdded(call *expr.Node, takesDurations bool) hashagg.Input {
	x := b.compute(call.Args[0], plan.Exact)
	if !accum.IsNumeric(x.Type) && (x.Type.ID() != arrow.DURATION || !takesDurations) {
		b.fail(call.Args[0].Errorf("%s needs numbers, and this has the type %s; cast it first", call.Text, cast.TypeName(x.Type)))
	}
	return x
}

// bindAggregate returns the unnamed column of an aggregate. Unlike that of group, its type is fixed before the run.
func (b *windowBinder) bindAggregate(call *expr.Node) plan.Column {
	if call.IsCall("sum") && len(call.Args) == 1 {
		x := b.needAdded(call, true)
		b.measures = append(b.measures, hashagg.Measure{Input: x, Aggregate: accum.Sum(x.Type, false)})
		return plan.NewColumn("", b.sumType(call, x))
	}
	m, err := b.measureOf(call)
	if err != nil {
		b.fail(err)
		return plan.Column{}
	}
	b.measures = append(b.measures, m)
	if call.IsCall("first") || call.IsCall("last") {
		if i, isColumn := b.scope.Column(call.Args[0]); isColumn && b.input(i).Untyped != nil {
			return b.input(i)
		}
	}
	column, err := m.Column(accum.Extent{})
	b.fail(err)
	return column.Detached()
}

// measureOf binds a call for which isAggregate holds.
func (b *windowBinder) measureOf(call *expr.Node) (hashagg.Measure, error) {
	f, args := newAggregateFunc(call.Text), call.Args
	switch {
	case f.function == "count" && len(args) == 0:
		return hashagg.Measure{Aggregate: accum.Count()}, nil
	case f.function == "join" && len(args) == 2 && args[1].Kind == expr.TextNode:
		f.separator, args = args[1].Text, args[:1]
	case f.function == "quantile":
		if len(args) != 2 || args[1].Kind != expr.NumberNode || !f.setFraction(args[1].Text) {
			return hashagg.Measure{}, call.Errorf("quantile needs a number from 0 to 1, as in %s", f.usage())
		}
		args = args[:1]
	}
	operands, err := b.operands(f, call, args)
	if err != nil {
		return hashagg.Measure{}, err
	}
	m := b.bind(f, operands)
	return m, b.err
}
