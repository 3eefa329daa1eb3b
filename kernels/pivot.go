package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/internal/hashagg"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// DefaultMaxColumns is the most columns that a pivot makes unless told otherwise.
const DefaultMaxColumns = 10_000

// PivotOptions are the options of Pivot.
type PivotOptions struct {
	// On hold the values that become columns; those of several are joined by "_".
	On []string
	// By are the keys of the rows. If nil, they are all the columns not otherwise used.
	By []string
	// Aggregates fill the cells; see GroupOptions. Values, instead, are columns
	// whose only value in each cell is taken; a second one is an error.
	Aggregates, Values []string
	// In declares the new columns, each as VALUE or VALUE=NAME. Rows with other
	// values are counted in a note, and their keys still get a row.
	In []string
	// InValues declares more of them, with each value and name taken whole.
	InValues []PivotValue
	// ColumnOrder is "sorted", the default, or "first-seen".
	ColumnOrder string
	// Fill, if not nil, is the value of cells that had no row.
	Fill *string
	// Name is the template of the new names, with {on} and {agg}.
	Name string
	// MaxColumns is DefaultMaxColumns if it is 0.
	MaxColumns int
	// Totals adds a column and a row named total, aggregated from the data. The keys become text.
	Totals bool
}

// A PivotValue declares one new column of a pivot.
type PivotValue struct {
	// Value is as it prints, or nil for null.
	Value *string
	// Name is that of the value if it is empty.
	Name string
}

// Pivot turns the values of some columns into columns.
//
//	year  quarter  sales                     year  Q1  Q2
//	2024  Q2       5      -- sum(sales) ->   2024  3   5
//	2024  Q1       3                         2025  7   null
//	2025  Q1       7
//
// Rows come in first-seen order, and a null key is a row. New columns are
// sorted by value, text naturally, with "null" last. A cell without data is
// null, or 0 for a count. The schema is known only when all of in has been read.
func Pivot(ctx context.Context, in array.RecordReader, options PivotOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// Step implements Options.
func (o PivotOptions) Step() (plan.Step, error) {
	unknown := strings.NewReplacer("{on}", "", "{agg}", "").Replace(o.Name)
	switch {
	case len(o.On) == 0:
		return nil, fault.Usagef("pivot needs the columns whose values become columns: --on COLUMNS")
	case (len(o.Aggregates) == 0) == (len(o.Values) == 0):
		return nil, fault.Usagef("pivot needs either --agg, such as --agg 'sum(sales)', or --values COLUMNS")
	case !slices.Contains([]string{"", "sorted", "first-seen"}, o.ColumnOrder):
		return nil, fault.Usagef("--column-order is sorted or first-seen, and not %s", fault.Quote(o.ColumnOrder))
	case o.Totals && len(o.Values) > 0:
		return nil, fault.Usagef("--totals needs --agg, as --values cannot make one value of many")
	case o.MaxColumns < 0:
		return nil, fault.Usagef("--max-columns cannot be negative")
	case strings.Contains(unknown, "{") && strings.Contains(unknown, "}"):
		return nil, fault.Usagef("--name %s can hold only {on} and {agg}", fault.Quote(o.Name))
	}
	aggregates, err := parseAggregates(o.Aggregates)
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n := in.Then("pivot")
		p := &pivoter{PivotOptions: o}
		err := p.bind(n, aggregates)
		n.Details = joined("on", o.On) + joined("by", o.By) + joined("with", slices.Concat(o.Aggregates, o.Values))
		n.Blocking, n.Open, n.Schema = true, p.open, plan.Schema{Columns: p.keys}
		return n, err
	}), err
}

type pivoter struct {
	PivotOptions
	env      *flow.Env
	keys, on []plan.Column
	measures []measure
	declared []heading
	matches  matches
	config   hashagg.Config
	// note is shown when the run starts.
	note  string
	table *hashagg.Table
}

func (p *pivoter) bind(n *plan.Node, aggregates []aggregate) error {
	in, declared := n.Inputs[0].Schema, p.declaredValues()
	on, badOn := resolve(in, "--on", p.On)
	by, badBy := resolve(in, "--by", p.By)
	used, badValues := resolve(in, "--values", p.Values)
	if err := cmp.Or(badOn, badBy, badValues); err != nil {
		return err
	}
	var err error
	if p.measures, err = bindAggregates(n, aggregates); err != nil {
		return err
	}
	for _, i := range used {
		m, err := picked(n, accum.Only, i, len(declared) > 0)
		p.measures = append(p.measures, m)
		if err != nil {
			return err
		}
	}
	if p.By == nil {
		for _, m := range p.measures {
			if m.column >= 0 {
				used = append(append(used, m.column), m.otherColumns...)
			}
		}
		by = otherData(in, on, used)
		if len(by) > 0 {
			p.note = fmt.Sprintf("pivot has a row for each %s; --by chooses other keys", columns.List(columns.Pick(in.Names(), by)))
		}
	}

	config := &p.config
	*config = hashagg.Config{Measures: tableMeasures(p.measures), Filled: p.Fill != nil, Totals: p.Totals, CheckColumns: p.checkColumns, Conflict: secondValue}
	if config.By, p.keys, err = bindKeys(n, by); err != nil {
		return err
	}
	if config.On, p.on, err = bindKeys(n, on); err != nil {
		return err
	}
	if len(declared) == 0 {
		return nil
	}
	return cmp.Or(p.declare(declared), p.checkColumns(len(declared)))
}

func (p *pivoter) open(env *flow.Env) (plan.Operator, error) {
	if p.note != "" {
		env.Notef("%s", p.note)
	}
	p.env, p.table = env, hashagg.New(env, p.config)
	return plan.Operator{Sink: p.table, Result: p.result}, nil
}

func (p *pivoter) checkColumns(values int) error {
	most := cmp.Or(p.MaxColumns, DefaultMaxColumns)
	if values*len(p.measures) <= min(most, flow.MaxColumns) {
		return nil
	}
	if most > flow.MaxColumns {
		return fault.At(fault.Place{}, p.on[0].Name, "the pivot would have more than the limit of %d columns; choose some with --in", flow.MaxColumns)
	}
	return fault.At(fault.Place{}, p.on[0].Name, "the pivot would have more than %d columns; check --on, choose some with --in, or raise --max-columns", most)
}

func secondValue(key, column string, c *accum.Conflict) string {
	if key != "" {
		column = key + " and " + column
	}
	return fmt.Sprintf("the cell for %s has two values, %s and %s; combine them with --agg in place of --values, or add a key to --by", column, fault.Quote(c.Kept), fault.Quote(c.Next))
}
