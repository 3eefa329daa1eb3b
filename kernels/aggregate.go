package kernels

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var (
	functions        = []string{"sum", "count", "distinct", "mean", "min", "max", "first", "last", "median", "stddev", "list", "join"}
	functionSynonyms = map[string]string{"avg": "mean", "std": "stddev", "count_distinct": "distinct"}

	aggregateSyntax = regexp.MustCompile(`(?s)^\s*(?:(.*?)\s*=\s*)??(\w+)\s*\((.*)\)\s*$`)
	separatorSyntax = regexp.MustCompile(`(?s)^(.*?),\s*(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)")\s*$`)
)

// An aggregate is a parsed [NAME=]FUNC(COLUMN).
type aggregate struct{ name, function, column, separator string }

func parseAggregates(texts []string) ([]aggregate, error) {
	aggregates := make([]aggregate, len(texts))
	for i, text := range texts {
		var err error
		if aggregates[i], err = parseAggregate(text); err != nil {
			return nil, err
		}
	}
	return aggregates, nil
}

func parseAggregate(text string) (aggregate, error) {
	match := aggregateSyntax.FindStringSubmatch(text)
	if match == nil {
		return aggregate{}, fault.Usagef("--agg %s is not of the form FUNC(COLUMN) or NAME=FUNC(COLUMN), such as sum(sales)", fault.Quote(text))
	}
	function := strings.ToLower(match[2])
	a := aggregate{name: match[1], function: cmp.Or(functionSynonyms[function], function), column: match[3], separator: ","}
	if found := separatorSyntax.FindStringSubmatch(a.column); found != nil && a.function == "join" {
		a.column, a.separator = found[1], strings.ReplaceAll(found[2], "''", "'")+strings.ReplaceAll(found[3], `""`, `"`)
	}
	a.column = strings.TrimSpace(a.column)
	if a.function == "count" && a.column == "*" {
		a.column = ""
	}
	switch {
	case !slices.Contains(functions, a.function):
		return a, fault.Usagef("--agg %s: there is no function %s; there are %s", fault.Quote(text), fault.Quote(match[2]), strings.Join(functions, ", "))
	case a.column == "" && a.function != "count":
		return a, fault.Usagef("--agg %s needs a column, as in %s(sales)", fault.Quote(text), a.function)
	}
	return a, nil
}

// A measure is an aggregate bound to a column, which is -1 for count().
type measure struct {
	hashagg.Measure
	label  string
	column int
}

// bindAggregates gives a measure for each column that each aggregate chooses.
func bindAggregates(n *plan.Node, aggregates []aggregate) ([]measure, error) {
	in := n.Inputs[0].Schema
	n.Aggregates = len(aggregates) > 0
	var measures []measure
	for _, a := range aggregates {
		if a.column == "" {
			measures = append(measures, measure{hashagg.Measure{Aggregate: accum.Count()}, cmp.Or(a.name, "count"), -1})
			continue
		}
		chosen, err := resolve(in, "--agg", []string{a.column})
		if specs, badList := columns.Split(a.column); err != nil && badList == nil && !slices.Equal(specs, []string{a.column}) {
			chosen, err = resolve(in, "--agg", specs)
		}
		if err != nil {
			return nil, err
		}
		for _, i := range chosen {
			m, err := a.bind(n, i)
			if err != nil {
				return nil, err
			}
			measures = append(measures, measure{m, cmp.Or(a.name, a.function+"_"+in.Columns[i].Name), i})
		}
	}
	return measures, nil
}

// inputOf gives a column to a hash aggregation.
func inputOf(arg plan.Arg) hashagg.Input {
	return hashagg.Input{Name: arg.Name, Type: arg.Type, Of: arg.Of}
}

func (a aggregate) bind(n *plan.Node, i int) (hashagg.Measure, error) {
	switch a.function {
	case "sum", "mean", "median", "stddev":
		return a.bindArithmetic(n, i)
	case "min", "max":
		return a.bindExtreme(n, i)
	case "join":
		return hashagg.Measure{Input: inputOf(n.NeedText(i)), Aggregate: accum.Join(a.separator)}, nil
	case "list":
		arg, err := n.Need(i, plan.Typed)
		return hashagg.Measure{Input: inputOf(arg), Aggregate: accum.List(vec.ValueType(arg.Type))}, err
	case "distinct":
		input, err := distinctValues(n, i)
		return hashagg.Measure{Input: input, Aggregate: accum.CountDistinct()}, err
	}
	arg, err := n.Need(i, plan.Nulls)
	if a.function == "count" || err != nil {
		return hashagg.Measure{Input: inputOf(arg), Aggregate: accum.Count()}, err
	}
	_, result, err := n.NeedKept(i, true)
	choice := map[string]accum.Choice{"first": accum.First, "last": accum.Last}[a.function]
	return hashagg.Measure{Input: inputOf(arg), Aggregate: accum.Pick(choice, result)}, err
}

func (a aggregate) refuse(arg plan.Arg, needed string) error {
	return fault.At(fault.Place{}, arg.Name, "%s needs %s, and the column has the type %s", a.function, needed, cast.TypeName(vec.ValueType(arg.Type)))
}

func (a aggregate) bindArithmetic(n *plan.Node, i int) (hashagg.Measure, error) {
	arg, err := n.Need(i, plan.Numbers)
	if err != nil {
		return hashagg.Measure{}, err
	}
	m, t := hashagg.Measure{Input: inputOf(arg)}, vec.ValueType(arg.Type)
	if !accum.IsNumeric(t) && (t.ID() != arrow.DURATION || a.function != "sum") {
		return m, a.refuse(arg, "numbers")
	}
	switch parsed := arg.ParsePlan != nil && !arg.ParsePlan.IsDeclared(); a.function {
	case "sum":
		m.Aggregate = accum.Sum(t, parsed)
	case "mean":
		m.Aggregate = accum.Mean(parsed)
	case "median":
		m.Aggregate = accum.Median()
	default:
		m.Aggregate = accum.Stddev()
	}
	return m, nil
}

func (a aggregate) bindExtreme(n *plan.Node, i int) (hashagg.Measure, error) {
	arg, err := n.Need(i, plan.Ordered)
	if err == nil && !order.Has(arg.Type) {
		err = a.refuse(arg, "values that have an order")
	}
	result := plan.Column{Field: arg.Field}.Detached()
	m := hashagg.Measure{Input: inputOf(arg), Aggregate: accum.Extreme(a.function == "max", result)}
	if categories := result.Categories(); categories != nil {
		return extremeCategory(a.function == "max", arg, result, categories), err
	}
	if rules := arg.MaybeNumbers(); rules != nil {
		m.Aggregate = accum.UntypedExtreme(a.function == "max", result, rules)
	}
	return m, err
}

// extremeCategory compares ordered categories by their positions.
func extremeCategory(greatest bool, arg plan.Arg, result plan.Column, categories []string) hashagg.Measure {
	rank, texts, positions := meaning.Ranker(categories), vec.Strings(categories...).WithType(result.Type), arrow.PrimitiveTypes.Int32
	m := hashagg.Measure{Aggregate: accum.Extreme(greatest, plan.NewColumn("", positions))}
	m.Input = hashagg.Input{Name: arg.Name, Type: positions, Of: func(b *flow.Batch) (*vec.Vector, error) {
		v, err := arg.Of(b)
		if err == nil {
			v, err = rank(b.Arena, v)
		}
		return v, b.Explain(arg.Name, err)
	}}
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

func checkKey(c plan.Column) error {
	if vec.LayoutOf(c.Type) == vec.Nested {
		return fault.Usagef("column %s has the type %s, which cannot be a key; explode it, or cast it to text with select --cast", fault.Quote(c.Name), cast.TypeName(c.Type))
	}
	return nil
}

// hasUsersType reports whether the user has said what an untyped column's values are.
func hasUsersType(c plan.Column) bool {
	return c.Untyped != nil && (c.Untyped.Declared != nil || c.Untyped.DatesOnly)
}

// distinctValues returns the values of column i as keys, with null words as nulls.
func distinctValues(n *plan.Node, i int) (hashagg.Input, error) {
	c, form := n.Inputs[0].Schema.Columns[i], plan.Typed
	if !hasUsersType(c) {
		n.NeedText(i)
		form = plan.Nulls
	}
	arg, err := n.Need(i, form)
	return inputOf(arg), cmp.Or(err, checkKey(c))
}

// bindKeys returns the inputs for the key columns at positions, and the columns
// that they make in a result. Untyped keys are compared as written.
func bindKeys(n *plan.Node, positions []int) (inputs []hashagg.Input, out []plan.Column, err error) {
	for _, i := range positions {
		c := n.Inputs[0].Schema.Columns[i]
		var arg plan.Arg
		var key plan.Column
		if hasUsersType(c) {
			arg, err = n.Need(i, plan.Typed)
			key = plan.Column{Field: arg.Field}.Detached()
		} else {
			arg, key, err = n.NeedKept(i, false)
		}
		if err = cmp.Or(checkKey(c), err); err != nil {
			return nil, nil, err
		}
		if key.Untyped != nil {
			key.Untyped = new(*key.Untyped)
			key.Untyped.Key = true
		}
		inputs, out = append(inputs, inputOf(arg)), append(out, key)
	}
	return inputs, out, nil
}

// picked returns the measure that takes one of the values of column i as it is.
func picked(n *plan.Node, choice accum.Choice, i int, someDropped bool) (measure, error) {
	arg, result, err := n.NeedKept(i, someDropped)
	return measure{hashagg.Measure{Input: inputOf(arg), Aggregate: accum.Pick(choice, result)}, arg.Name, i}, err
}

func tableMeasures(measures []measure) []hashagg.Measure {
	all := make([]hashagg.Measure, len(measures))
	for i, m := range measures {
		all[i] = m.Measure
	}
	return all
}

func measureError(label string, err error) error {
	return fmt.Errorf("%s: %w", fault.Quote(label), err)
}
