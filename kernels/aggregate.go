package kernels

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var (
	functions = []string{
		"sum", "count", "distinct", "mean", "min", "max", "first", "last", "median", "quantile", "stddev", "var", "corr", "list", "join",
	}
	functionSynonyms = map[string]string{
		"avg": "mean", "std": "stddev", "stddev_samp": "stddev", "variance": "var", "var_samp": "var", "quantile_cont": "quantile", "count_distinct": "distinct",
	}
)

// isAggregate reports whether name, in lower case, is an aggregate function.
func isAggregate(name string) bool {
	return slices.Contains(functions, cmp.Or(functionSynonyms[name], name))
}

// An aggregateFunc is a function with its constant arguments.
type aggregateFunc struct {
	function string
	// separator belongs to join, and fraction to quantile.
	separator string
	fraction  float64
}

func newAggregateFunc(name string) aggregateFunc {
	return aggregateFunc{function: cmp.Or(functionSynonyms[name], name), separator: ","}
}

// usage is a call of f, for messages.
func (f aggregateFunc) usage() string {
	return f.function + cmp.Or(map[string]string{"quantile": "(sales, 0.9)", "corr": "(price, sales)", "join": "(name, ';')"}[f.function], "(sales)")
}

// arity is the number of operands that vary from row to row.
func (f aggregateFunc) arity() int {
	if f.function == "corr" {
		return 2
	}
	return 1
}

// setFraction reports whether text is a number from 0 to 1.
func (f *aggregateFunc) setFraction(text string) bool {
	var err error
	f.fraction, err = strconv.ParseFloat(text, 64)
	return err == nil && f.fraction >= 0 && f.fraction <= 1
}

// bindAggregateCall binds a call for which isAggregate holds. Scope is one of n, in
// which nothing was defined. The caller opens it, and sets n.Aggregates.
func bindAggregateCall(n *plan.Node, scope *expr.Scope, call *expr.Node) (hashagg.Measure, error) {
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
	b := &measureBinder{node: n, scope: scope}
	operands, err := b.operands(f, call, args)
	if err != nil {
		return hashagg.Measure{}, err
	}
	return b.bind(f, operands)
}

// A measureBinder binds the aggregates of one node.
type measureBinder struct {
	node  *plan.Node
	scope *expr.Scope
	// projection, if not nil, computes the expressions of all the measures together.
	projection *operandProjection
}

// An operandProjection is a hashagg.Projection that gives the columns of the input, and then one for each of some expressions.
type operandProjection struct {
	*expr.Scope
	exprs []*expr.Expr
}

func (p *operandProjection) Eval(b *flow.Batch) ([]*vec.Vector, error) {
	computed, err := p.EvalNarrow(b, p.exprs)
	return slices.Concat(b.Cols, computed), err
}

// An operand is a column of the input or, if tree is not nil, an expression.
type operand struct {
	column int
	tree   *expr.Node
}

// operands checks the arguments of a call, less the constant ones.
func (b *measureBinder) operands(f aggregateFunc, call *expr.Node, args []*expr.Node) (operands []operand, err error) {
	if len(args) != f.arity() {
		return nil, call.Errorf("%s has the wrong number of arguments: write %s", call.Text, f.usage())
	}
	for _, arg := range args {
		arg.Walk(func(n *expr.Node) bool {
			if n.Kind == expr.CallNode && isAggregate(n.Text) && !expr.IsFunction(n.Text) {
				err = n.Errorf("an aggregate cannot hold another; make a column of this one first, with derive")
			}
			return err == nil
		})
		if i, isColumn := b.scope.Column(arg); isColumn {
			operands = append(operands, operand{column: i})
		} else {
			operands = append(operands, operand{tree: arg})
		}
	}
	return operands, err
}

// An argument is an operand in one form. Of an expression's Arg, only the Field is set.
type argument struct {
	plan.Arg
	input hashagg.Input
}

func (b *measureBinder) need(o operand, form plan.Form) (argument, error) {
	if o.tree == nil {
		arg, err := b.node.Need(o.column, form)
		input := inputOf(arg)
		input.Identity = fmt.Sprint(o.column, " ", form)
		return argument{arg, input}, err
	}
	input, err := b.compute(o.tree, form)
	if err != nil {
		return argument{}, err
	}
	return argument{plan.Arg{Field: arrow.Field{Name: input.Name, Type: input.Type, Nullable: true}}, input}, nil
}

// compute binds an expression. Decimals may stay narrow for the aggregates that take plan.Numbers of any type.
func (b *measureBinder) compute(tree *expr.Node, form plan.Form) (hashagg.Input, error) {
	e, err := b.scope.Bind(tree, form)
	if err != nil {
		return hashagg.Input{}, err
	}
	p := b.projection
	if p == nil {
		return hashagg.Input{Name: tree.String(), Type: e.Type, Of: e.Eval}, nil
	}
	at := slices.IndexFunc(p.exprs, e.Same)
	if at < 0 {
		at, p.exprs = len(p.exprs), append(p.exprs, e)
	}
	of := func(projected *flow.Batch) (*vec.Vector, error) {
		v := projected.Cols[len(projected.Cols)-len(p.exprs)+at]
		if form == plan.Numbers {
			return v, nil
		}
		return expr.Widened(projected.Arena, v, e.Type), nil
	}
	return hashagg.Input{Name: tree.String(), Type: e.Type, Of: of, Projection: p, Identity: fmt.Sprint("expression ", at, " ", form)}, nil
}

// inputOf gives a column to a hash aggregation.
func inputOf(arg plan.Arg) hashagg.Input {
	return hashagg.Input{Name: arg.Name, Type: arg.Type, Of: arg.Of}
}

func (b *measureBinder) bind(f aggregateFunc, operands []operand) (hashagg.Measure, error) {
	switch o := operands[0]; f.function {
	case "count":
		arg, err := b.need(o, plan.Nulls)
		return hashagg.Measure{Input: arg.input, Aggregate: accum.Count()}, err
	case "join":
		arg, err := b.need(o, plan.AsText)
		return hashagg.Measure{Input: arg.input, Aggregate: accum.Join(f.separator)}, err
	case "list":
		arg, err := b.need(o, plan.Typed)
		if err != nil {
			return hashagg.Measure{}, err
		}
		return hashagg.Measure{Input: arg.input, Aggregate: accum.List(vec.ValueType(arg.Type))}, nil
	case "distinct":
		return b.bindDistinct(o)
	case "first":
		return b.bindPick(accum.First, o)
	case "last":
		return b.bindPick(accum.Last, o)
	case "min", "max":
		return b.bindExtreme(f, o)
	case "corr":
		return b.bindCorr(f, o, operands[1])
	default:
		return b.bindArithmetic(f, o)
	}
}

func (b *measureBinder) bindDistinct(o operand) (hashagg.Measure, error) {
	if o.tree == nil {
		input, err := distinctValues(b.node, o.column)
		return hashagg.Measure{Input: input, Aggregate: accum.CountDistinct()}, err
	}
	arg, err := b.need(o, plan.Typed)
	if err == nil {
		err = checkKey(plan.Column{Field: arg.Field})
	}
	return hashagg.Measure{Input: arg.input, Aggregate: accum.CountDistinct()}, err
}

func (b *measureBinder) bindPick(choice accum.Choice, o operand) (hashagg.Measure, error) {
	form := plan.Nulls
	if o.tree != nil {
		form = plan.Typed
	}
	arg, err := b.need(o, form)
	result := plan.Column{Field: arg.Field}
	if err == nil && o.tree == nil {
		_, result, err = b.node.NeedKept(o.column, true)
	}
	if err != nil {
		return hashagg.Measure{}, err
	}
	return hashagg.Measure{Input: arg.input, Aggregate: accum.Pick(choice, result)}, nil
}

func (f aggregateFunc) refuse(o operand, arg argument, needed string) error {
	name := cast.TypeName(vec.ValueType(arg.Type))
	if o.tree != nil {
		return o.tree.Errorf("%s needs %s, and this has the type %s; cast it first", f.function, needed, name)
	}
	return fault.At(fault.Place{}, arg.Name, "%s needs %s, and the column has the type %s", f.function, needed, name)
}

func (b *measureBinder) needNumbers(f aggregateFunc, o operand) (argument, error) {
	arg, err := b.need(o, plan.Numbers)
	if err != nil {
		return arg, err
	}
	if t := vec.ValueType(arg.Type); !accum.IsNumeric(t) && (t.ID() != arrow.DURATION || f.function != "sum") {
		return arg, f.refuse(o, arg, "numbers")
	}
	return arg, nil
}

func (b *measureBinder) bindArithmetic(f aggregateFunc, o operand) (hashagg.Measure, error) {
	arg, err := b.needNumbers(f, o)
	m := hashagg.Measure{Input: arg.input}
	if err != nil {
		return m, err
	}
	switch parsed := arg.ParsePlan != nil && !arg.ParsePlan.IsDeclared(); f.function {
	case "sum":
		m.Aggregate = accum.Sum(vec.ValueType(arg.Type), parsed)
	case "mean":
		m.Aggregate = accum.Mean(parsed)
	case "median":
		m.Aggregate = accum.Median()
	case "quantile":
		m.Aggregate = accum.Quantile(f.fraction)
	case "var":
		m.Aggregate = accum.Variance()
	default:
		m.Aggregate = accum.Stddev()
	}
	return m, nil
}

func (b *measureBinder) bindCorr(f aggregateFunc, first, second operand) (hashagg.Measure, error) {
	x, badX := b.needNumbers(f, first)
	y, badY := b.needNumbers(f, second)
	m := hashagg.Measure{Input: x.input, Aggregate: accum.Corr()}
	m.Identity, m.Projection = "", cmp.Or(x.input.Projection, y.input.Projection)
	m.Type, m.Of = accum.PointType, func(batch *flow.Batch) (*vec.Vector, error) {
		xs, badX := x.input.Of(batch)
		ys, badY := y.input.Of(batch)
		if err := cmp.Or(badX, badY); err != nil {
			return nil, err
		}
		return accum.Points(batch.Arena, xs, ys), nil
	}
	return m, cmp.Or(badX, badY)
}

func (b *measureBinder) bindExtreme(f aggregateFunc, o operand) (hashagg.Measure, error) {
	arg, err := b.need(o, plan.Ordered)
	if err == nil && !order.Has(arg.Type) {
		err = f.refuse(o, arg, "values that have an order")
	}
	if err != nil {
		return hashagg.Measure{}, err
	}
	greatest, result := f.function == "max", plan.Column{Field: arg.Field}.Detached()
	if categories := result.Categories(); categories != nil {
		return extremeCategory(greatest, arg.Arg, result, categories), nil
	}
	if rules := arg.MaybeNumbers(); rules != nil {
		return hashagg.Measure{Input: arg.input, Aggregate: accum.UntypedExtreme(greatest, result, rules)}, nil
	}
	return hashagg.Measure{Input: arg.input, Aggregate: accum.Extreme(greatest, result)}, nil
}

// extremeCategory compares ordered categories by their positions.
func extremeCategory(greatest bool, arg plan.Arg, result plan.Column, categories []string) hashagg.Measure {
	rank, texts, positions := meaning.Ranker(categories), vec.Strings(categories...).WithType(result.Type), arrow.PrimitiveTypes.Int32
	m := hashagg.Measure{Aggregate: accum.Extreme(greatest, plan.NewColumn("", positions))}
	m.Input = hashagg.Input{Name: arg.Name, Type: positions, Of: converting(arg.Of, arg.Name, rank)}
	m.Column = func(accum.Extent) (plan.Column, error) { return result, nil }
	m.Finish = func(a *mem.Arena, results []*vec.Vector, _ arrow.DataType) (*vec.Vector, error) {
		rows := mem.Filled[int32](a, results[0].Rows(), -1)
		for row := range rows {
			if at := results[0].At(row); at >= 0 {
				rows[row] = vec.Values[int32](results[0])[at]
			}
		}
		return texts.Take(a, rows, true).Flat(a), nil
	}
	return m
}
