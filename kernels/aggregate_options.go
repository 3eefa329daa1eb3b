package kernels

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// This file reads the aggregates that group and pivot take as options. What is in
// the brackets is a choice of columns if it can be, and otherwise an expression.

var (
	aggregateSyntax = regexp.MustCompile(`(?s)^\s*(?:("(?:[^"]|"")*"|.*?)\s*=\s*)??(\w+)\s*\((.*)\)\s*$`)
	separatorSyntax = regexp.MustCompile(`(?s)^(.*?),\s*(?:'((?:[^']|'')*)'|"((?:[^"]|"")*)")\s*$`)
)

// An aggregate is a parsed [NAME=]FUNC(ARGUMENTS), whose arguments lack the constant ones.
type aggregate struct {
	aggregateFunc
	name, arguments string
}

func parseAggregates(texts []string) ([]aggregate, error) {
	aggregates := make([]aggregate, len(texts))
	for i, text := range texts {
		var err error
		aggregates[i], err = parseAggregate(text)
		if err != nil {
			return nil, err
		}
	}
	return aggregates, nil
}

const combineHint = "to compute with the results of aggregates, name them and add: then derive -e 'NAME = EXPRESSION'"

func parseAggregate(text string) (aggregate, error) {
	match := aggregateSyntax.FindStringSubmatch(text)
	if match == nil {
		return aggregate{}, fault.Usagef("--agg %s is not of the form FUNC(COLUMN) or NAME=FUNC(COLUMN), such as sum(sales)", fault.Quote(text))
	}
	a := aggregate{aggregateFunc: newAggregateFunc(strings.ToLower(match[2])), name: columns.Unquote(match[1]), arguments: match[3]}
	if found := separatorSyntax.FindStringSubmatch(a.arguments); found != nil && a.function == "join" {
		a.arguments, a.separator = found[1], strings.ReplaceAll(found[2], "''", "'")+strings.ReplaceAll(found[3], `""`, `"`)
	}
	if a.function == "quantile" {
		comma := strings.LastIndexByte(a.arguments, ',')
		if comma < 0 || !a.setFraction(strings.TrimSpace(a.arguments[comma+1:])) {
			return a, fault.Usagef("--agg %s needs a number from 0 to 1, as in %s", fault.Quote(text), a.usage())
		}
		a.arguments = a.arguments[:comma]
	}
	a.arguments = strings.TrimSpace(a.arguments)
	if a.function == "count" && a.arguments == "*" {
		a.arguments = ""
	}
	switch known := isAggregate(a.function); {
	case !known && expr.IsFunction(a.function):
		return a, fault.Usagef("--agg %s: %s is not an aggregate; %s", fault.Quote(text), a.function, combineHint)
	case !known:
		return a, fault.Usagef("--agg %s: there is no function %s; there are %s", fault.Quote(text), fault.Quote(match[2]), strings.Join(aggregateNames, ", "))
	case a.arguments == "" && a.function != "count":
		return a, fault.Usagef("--agg %s needs a column, as in %s", fault.Quote(text), a.usage())
	}
	return a, nil
}

// A measure is an aggregate that is bound to its operands.
type measure struct {
	hashagg.Measure
	label string
	// column is the first column that it reads, or -1, and otherColumns are the rest.
	column       int
	otherColumns []int
}

// bindAggregates gives a measure for each expression, and for each column that an aggregate chooses.
func bindAggregates(n *plan.Node, aggregates []aggregate) ([]measure, error) {
	n.Aggregates = len(aggregates) > 0
	scope := newScope(n)
	b := &measureBinder{node: n, scope: scope, projection: &operandProjection{Scope: scope}}
	var measures []measure
	for _, a := range aggregates {
		if a.arguments == "" {
			measures = append(measures, measure{Measure: hashagg.Measure{Aggregate: accum.Count()}, label: cmp.Or(a.name, "count"), column: -1})
			continue
		}
		all, err := b.choose(a)
		if err != nil {
			return nil, cmp.Or(b.err, err)
		}
		for operands := range slices.Chunk(all, a.arity()) {
			m := b.describe(a, operands)
			m.Measure = b.bind(a.aggregateFunc, operands)
			measures = append(measures, m)
		}
	}
	return measures, b.err
}

// describe returns a measure with only its label and columns.
func (b *measureBinder) describe(a aggregate, operands []operand) measure {
	in, label, read := b.node.Inputs[0].Schema.Columns, a.function, []int(nil)
	for _, o := range operands {
		if o.tree == nil {
			label, read = label+"_"+in[o.column].Name, append(read, o.column)
			continue
		}
		label += "_" + o.tree.String()
		o.tree.Walk(func(n *expr.Node) bool {
			i, isColumn := b.scope.Column(n)
			if isColumn {
				read = append(read, i)
			}
			return !isColumn
		})
	}
	if len(read) == 0 {
		return measure{label: cmp.Or(a.name, label), column: -1}
	}
	return measure{label: cmp.Or(a.name, label), column: read[0], otherColumns: read[1:]}
}

// choose returns the operands of all the measures that a stands for.
func (b *measureBinder) choose(a aggregate) ([]operand, error) {
	in := b.node.Inputs[0].Schema
	chosen, notColumns := a.chooseColumns(in)
	if notColumns == nil {
		operands := make([]operand, len(chosen))
		for nth, i := range chosen {
			operands[nth].column = i
		}
		return operands, nil
	}
	call, err := expr.Parse(a.function + "(" + a.arguments + ")")
	computes := func(n *expr.Node) bool { return n.Kind == expr.CallNode }
	switch {
	case slices.ContainsFunc(in.Columns, func(c plan.Column) bool { return strings.EqualFold(strings.TrimSpace(c.Name), a.arguments) }):
		return nil, notColumns // Several have that name.
	case err != nil && a.function == "count" && strings.HasPrefix(strings.ToLower(a.arguments), "distinct "):
		return nil, fault.Usagef("--agg: to count different values, write distinct(%s)", a.arguments[len("distinct "):])
	case err != nil && (a.arguments[0] == '/' || !strings.ContainsAny(a.arguments, "+*/(<>=|'")):
		return nil, notColumns // It is more like a misspelt name than a broken expression.
	case err != nil:
		return nil, err
	case !call.IsCall(a.function):
		return nil, call.Errorf("--agg takes one aggregate; %s", combineHint)
	case !slices.ContainsFunc(call.Args, computes):
		return nil, notColumns
	}
	return b.operands(a.aggregateFunc, call, call.Args)
}

func (a aggregate) chooseColumns(in plan.Schema) ([]int, error) {
	specs, badList := columns.Split(a.arguments)
	if a.arity() == 1 {
		chosen, err := resolve(in, "--agg", []string{a.arguments})
		if err != nil && badList == nil && !slices.Equal(specs, []string{a.arguments}) {
			return resolve(in, "--agg", specs)
		}
		return chosen, err
	}
	// Resolved one by one, a column can be both operands.
	var chosen []int
	for _, spec := range specs {
		found, err := resolve(in, "--agg", []string{spec})
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, found...)
	}
	if len(chosen) != a.arity() {
		return nil, fault.Usagef("--agg: %s needs two columns, as in %s", a.function, a.usage())
	}
	return chosen, nil
}

// picked returns the measure that takes one of the values of column i as it is.
func picked(n *plan.Node, choice accum.Choice, i int, someDropped bool) (measure, error) {
	arg, result, err := n.NeedKept(i, someDropped)
	return measure{Measure: hashagg.Measure{Input: inputOf(arg), Aggregate: accum.Pick(choice, result)}, label: arg.Name, column: i}, err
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
