package kernels

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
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
func bindAggregates(in plan.Schema, aggregates []aggregate) ([]measure, error) {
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
			m, err := a.bind(in.Columns[i], i)
			if err != nil {
				return nil, err
			}
			measures = append(measures, measure{m, cmp.Or(a.name, a.function+"_"+in.Columns[i].Name), i})
		}
	}
	return measures, nil
}

func viewed(view plan.View, i int) hashagg.Input {
	return hashagg.Input{Name: view.Name, Type: view.Type, Of: func(b *flow.Batch) (*vec.Vector, error) { return view.Of(b, i) }}
}

func asWritten(c plan.Column, i int) hashagg.Input {
	c.UseAsWritten()
	return viewed(plan.View{Field: c.Field}, i)
}

func (a aggregate) bind(c plan.Column, i int) (hashagg.Measure, error) {
	switch a.function {
	case "sum", "mean", "median", "stddev":
		return a.bindArithmetic(c, i)
	case "min", "max":
		return a.bindExtreme(c, i)
	case "join":
		return hashagg.Measure{Input: asWritten(c, i), Aggregate: accum.Join(a.separator)}, nil
	case "list":
		view, err := c.UseTyped()
		return hashagg.Measure{Input: viewed(view, i), Aggregate: accum.List(vec.ValueType(view.Type))}, err
	case "distinct":
		input, err := distinctValues(c, i)
		return hashagg.Measure{Input: input, Aggregate: accum.CountDistinct()}, err
	}
	view, err := c.UseNulls()
	if a.function == "count" || err != nil {
		return hashagg.Measure{Input: viewed(view, i), Aggregate: accum.Count()}, err
	}
	result, err := c.UseSome()
	choice := map[string]accum.Choice{"first": accum.First, "last": accum.Last}[a.function]
	return hashagg.Measure{Input: viewed(view, i), Aggregate: accum.Pick(choice, result)}, err
}

func (a aggregate) refuse(c plan.Column, t arrow.DataType, needed string) error {
	return fault.At(fault.Place{}, c.Name, "%s needs %s, and the column has the type %s", a.function, needed, cast.TypeName(t))
}

func (a aggregate) bindArithmetic(c plan.Column, i int) (hashagg.Measure, error) {
	view, err := c.UseNumbers()
	if err != nil {
		return hashagg.Measure{}, err
	}
	m, t := hashagg.Measure{Input: viewed(view, i)}, vec.ValueType(view.Type)
	if !accum.IsNumeric(t) && (t.ID() != arrow.DURATION || a.function != "sum") {
		return m, a.refuse(c, t, "numbers")
	}
	switch parsed := view.ParsePlan != nil && !view.ParsePlan.IsDeclared(); a.function {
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

func (a aggregate) bindExtreme(c plan.Column, i int) (hashagg.Measure, error) {
	view, err := c.UseTyped()
	if err == nil && view.ParsePlan != nil {
		err = view.ParsePlan.Doubt(c.Name)
	}
	if err == nil && !order.Has(view.Type) {
		err = a.refuse(c, view.Type, "values that have an order")
	}
	result := plan.Column{Field: view.Field}.Detached()
	m := hashagg.Measure{Input: viewed(view, i), Aggregate: accum.Extreme(a.function == "max", result)}
	if rules := view.MaybeNumbers(c); rules != nil {
		m.Aggregate = accum.UntypedExtreme(a.function == "max", result, rules)
	}
	return m, err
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

// distinctValues returns the values of c as keys, with null words as nulls.
func distinctValues(c plan.Column, i int) (hashagg.Input, error) {
	use := c.UseTyped
	if !hasUsersType(c) {
		c.UseAsWritten()
		use = c.UseNulls
	}
	view, err := use()
	return viewed(view, i), cmp.Or(err, checkKey(c))
}

// bindKeys returns the inputs for the key columns at positions, and the columns
// that they make in a result. Untyped keys are compared as written.
func bindKeys(in plan.Schema, positions []int) (inputs []hashagg.Input, out []plan.Column, err error) {
	for _, i := range positions {
		c := in.Columns[i]
		if err := checkKey(c); err != nil {
			return nil, nil, err
		}
		if hasUsersType(c) {
			view, err := c.UseTyped()
			if err != nil {
				return nil, nil, err
			}
			inputs, out = append(inputs, viewed(view, i)), append(out, plan.Column{Field: view.Field}.Detached())
			continue
		}
		result, err := resultOf(c, in.RowsDropped)
		if err != nil {
			return nil, nil, err
		}
		if result.Untyped != nil {
			result.Untyped = new(*result.Untyped)
			result.Untyped.Key = true
		}
		inputs, out = append(inputs, asWritten(c, i)), append(out, result)
	}
	return inputs, out, nil
}

// resultOf returns the column that c's cells make in a result. Unless some are
// dropped, they can be typed there, and only if a later step wants their type.
func resultOf(c plan.Column, someDropped bool) (plan.Column, error) {
	if someDropped {
		return c.UseSome()
	}
	return c.Detached(), nil
}

// moved returns the measure that takes one of the values of column i as it is.
func moved(choice accum.Choice, in plan.Schema, i int, someDropped bool) (measure, error) {
	c := in.Columns[i]
	result, err := resultOf(c, someDropped || in.RowsDropped)
	return measure{hashagg.Measure{Input: asWritten(c, i), Aggregate: accum.Pick(choice, result)}, c.Name, i}, err
}

func tableMeasures(measures []measure) []hashagg.Measure {
	all := make([]hashagg.Measure, len(measures))
	for i, m := range measures {
		all[i] = m.Measure
	}
	return all
}

// grouped returns the table of a closed grid with no On: the keys, then a
// column for each measure.
func grouped(g *hashagg.Table, in plan.Schema, keys []plan.Column, labels []string) (plan.Source, error) {
	layout := hashagg.Layout{Schema: in.With(slices.Clone(keys))}
	for i, label := range labels {
		column, err := g.Column(i)
		if err != nil {
			return nil, measureError(label, err)
		}
		column.Name = label
		layout.Schema.Columns = append(layout.Schema.Columns, column)
		layout.Measures, layout.Cells = append(layout.Measures, hashagg.MeasureLayout{Type: column.Type}), append(layout.Cells, hashagg.Cell{Measure: i})
	}
	return g.Result(layout), nil
}

func measureError(label string, err error) error {
	return fmt.Errorf("%s: %w", fault.Quote(label), err)
}

func labelsOf(measures []measure) []string {
	labels := make([]string, len(measures))
	for i, m := range measures {
		labels[i] = m.label
	}
	return labels
}

func checkLabels(keys []plan.Column, labels []string, hint string) error {
	out := slices.Clone(keys)
	for _, label := range labels {
		out = append(out, plan.NewColumn(label, arrow.Null))
	}
	return checkNames(out, hint)
}
