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
	aggregateNames = []string{
		"sum", "count", "distinct", "mean", "min", "max", "first", "last", "median", "quantile", "stddev", "var", "corr", "list", "join",
	}
	aggregateSynonyms = map[string]string{
		"avg": "mean", "std": "stddev", "stddev_samp": "stddev", "variance": "var", "var_samp": "var", "quantile_cont": "quantile", "count_distinct": "distinct",
	}
)

// isAggregate reports whether name, in lower case, is an aggregate function.
func isAggregate(name string) bool {
	return slices.Contains(aggregateNames, cmp.Or(aggregateSynonyms[name], name))
}

// An aggregateFunc is a function with its constant arguments.
type aggregateFunc struct {
	function string
	// separator belongs to join, and fraction to quantile.
	separator string
	fraction  float64
}

func newAggregateFunc(name string) aggregateFunc {
	return aggregateFunc{function: cmp.Or(aggregateSynonyms[name], name), separator: ","}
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

// A measureBinder binds the aggregates of one node.
type measureBinder struct {
	node  *plan.Node
	scope *expr.Scope
	// projection, if not nil, computes the expressions of all the measures together.
	projection *operandProjection
	// err is the first error. The binder goes on after it, with nulls for what has failed.
	err error
}

func (b *measureBinder) fail(err error) { b.err = cmp.Or(b.err, err) }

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
		operands = append(operands, b.operandOf(arg))
	}
	return operands, err
}

func (b *measureBinder) operandOf(tree *expr.Node) operand {
	if i, isColumn := b.scope.Column(tree); isColumn {
		return operand{column: i}
	}
	return operand{tree: tree}
}

// An argument is an operand in one form. Of an expression's Arg, only the Field is set.
type argument struct {
	plan.Arg
	input hashagg.Input
}

func (b *measureBinder) need(o operand, form plan.Form) argument {
	if o.tree != nil {
		input := b.compute(o.tree, form)
		return argument{plan.Arg{Field: arrow.Field{Name: input.Name, Type: input.Type, Nullable: true}}, input}
	}
	arg, err := b.node.Need(o.column, form)
	b.fail(err)
	input := inputOf(arg)
	input.Identity = fmt.Sprint(o.column, " ", form)
	return argument{arg, input}
}

// compute binds an expression. Decimals may stay narrow for the aggregates that take plan.Numbers of any type.
func (b *measureBinder) compute(tree *expr.Node, form plan.Form) hashagg.Input {
	e, err := b.scope.Bind(tree, form)
	b.fail(err)
	p := b.projection
	if p == nil {
		return hashagg.Input{Name: tree.String(), Type: e.Type, Of: e.Eval}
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
	return hashagg.Input{Name: tree.String(), Type: e.Type, Of: of, Projection: p, Identity: fmt.Sprint("expression ", at, " ", form)}
}

// inputOf gives a column to a hash aggregation.
func inputOf(arg plan.Arg) hashagg.Input {
	return hashagg.Input{Name: arg.Name, Type: arg.Type, Of: arg.Of}
}

func (b *measureBinder) bind(f aggregateFunc, operands []operand) hashagg.Measure {
	switch o := operands[0]; f.function {
	case "count":
		return hashagg.Measure{Input: b.need(o, plan.Nulls).input, Aggregate: accum.Count()}
	case "join":
		return hashagg.Measure{Input: b.need(o, plan.AsText).input, Aggregate: accum.Join(f.separator)}
	case "list":
		arg := b.need(o, plan.Typed)
		return hashagg.Measure{Input: arg.input, Aggregate: accum.List(vec.ValueType(arg.Type))}
	case "distinct":
		return hashagg.Measure{Input: b.needDistinct(o), Aggregate: accum.CountDistinct()}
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

func (b *measureBinder) needDistinct(o operand) hashagg.Input {
	if o.tree == nil {
		input, err := distinctValues(b.node, o.column)
		b.fail(err)
		return input
	}
	arg := b.need(o, plan.Typed)
	b.fail(checkKey(plan.Column{Field: arg.Field}))
	return arg.input
}

func (b *measureBinder) bindPick(choice accum.Choice, o operand) hashagg.Measure {
	if o.tree != nil {
		arg := b.need(o, plan.Typed)
		return hashagg.Measure{Input: arg.input, Aggregate: accum.Pick(choice, plan.Column{Field: arg.Field})}
	}
	arg := b.need(o, plan.Nulls)
	_, result, err := b.node.NeedKept(o.column, true)
	b.fail(err)
	return hashagg.Measure{Input: arg.input, Aggregate: accum.Pick(choice, result)}
}

func (f aggregateFunc) refuse(o operand, arg argument, needed string) error {
	name := cast.TypeName(arg.Type)
	if o.tree != nil {
		return o.tree.Errorf("%s needs %s, and this has the type %s; cast it first", f.function, needed, name)
	}
	return fault.At(fault.Place{}, arg.Name, "%s needs %s, and the column has the type %s", f.function, needed, name)
}

func (b *measureBinder) needNumbers(f aggregateFunc, o operand) argument {
	arg := b.need(o, plan.Numbers)
	if t := vec.ValueType(arg.Type); !accum.IsNumeric(t) && (t.ID() != arrow.DURATION || f.function != "sum") {
		b.fail(f.refuse(o, arg, "numbers"))
	}
	return arg
}

func (b *measureBinder) bindArithmetic(f aggregateFunc, o operand) hashagg.Measure {
	arg := b.needNumbers(f, o)
	m := hashagg.Measure{Input: arg.input}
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
	return m
}

func (b *measureBinder) bindCorr(f aggregateFunc, first, second operand) hashagg.Measure {
	x, y := b.needNumbers(f, first).input, b.needNumbers(f, second).input
	points := func(batch *flow.Batch) (*vec.Vector, error) {
		both, err := hashagg.Read(batch, []hashagg.Input{x, y})
		if err != nil {
			return nil, err
		}
		return accum.Points(batch.Arena, both[0], both[1]), nil
	}
	input := hashagg.Input{Name: x.Name, Type: accum.PointType, Of: points, Projection: cmp.Or(x.Projection, y.Projection)}
	return hashagg.Measure{Input: input, Aggregate: accum.Corr()}
}

func (b *measureBinder) bindExtreme(f aggregateFunc, o operand) hashagg.Measure {
	arg := b.need(o, plan.Ordered)
	if !order.Has(arg.Type) {
		b.fail(f.refuse(o, arg, "values that have an order"))
	}
	greatest, result := f.function == "max", plan.Column{Field: arg.Field}.Detached()
	if categories := result.Categories(); categories != nil {
		return extremeCategory(greatest, arg.Arg, result, categories)
	}
	if rules := arg.MaybeNumbers(); rules != nil {
		return hashagg.Measure{Input: arg.input, Aggregate: accum.UntypedExtreme(greatest, result, rules)}
	}
	return hashagg.Measure{Input: arg.input, Aggregate: accum.Extreme(greatest, result)}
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
