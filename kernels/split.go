package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/internal/accum"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// SplitOptions are the options of Split.
type SplitOptions struct {
	// Key are the columns that every table gets.
	Key []string
	// Tables has the other columns of each table.
	Tables [][]string
	// OnConflict says what to keep of different rows for one key: "first", "last"
	// or "all". By default, or with "error", they are an error.
	OnConflict string
}

// Split makes several tables of one, each with one row for each key, in
// first-seen order.
//
//	id  name  phone        id  name      id  phone
//	1   Ann   555     ->   1   Ann       1   555
//	1   Ann   555
//
// It reads all of in, and holds the tables in memory; the caller releases them.
// To write them straight to files, give the step from StepTo to plan.Drain.
func Split(ctx context.Context, in array.RecordReader, options SplitOptions) ([]array.RecordReader, error) {
	tables := make([]collector, len(options.Tables))
	outputs := make([]plan.Step, len(tables))
	for i := range tables {
		outputs[i] = &tables[i]
		defer tables[i].Abort()
	}
	step, err := options.StepTo(outputs...)
	if err == nil {
		err = plan.Drain(ctx, in, step)
	}
	if err != nil {
		return nil, fault.Respell(ctx, err)
	}
	readers := make([]array.RecordReader, len(tables))
	for i, table := range tables {
		readers[i], _ = array.NewRecordReader(table.schema, table.records) // They have that schema.
	}
	return readers, nil
}

var conflictChoices = map[string]accum.Choice{"": accum.Same, "error": accum.Same, "first": accum.FirstRow, "last": accum.LastRow}

// StepTo returns a step that sends each table to its output, and passes its own input on.
func (o SplitOptions) StepTo(outputs ...plan.Step) (plan.Step, error) {
	switch _, known := conflictChoices[o.OnConflict]; {
	case len(o.Key) == 0:
		return nil, fault.Usagef("split needs the key that every table gets: --key COLUMNS")
	case len(o.Tables) == 0 || len(outputs) != len(o.Tables):
		return nil, fault.Usagef("split needs an output for each table: --to PATH=COLUMNS")
	case !known && o.OnConflict != "all":
		return nil, fault.Usagef("--on-conflict is error, first, last or all, and not %s", fault.Quote(o.OnConflict))
	}
	return plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		key, err := resolve(in.Schema, "--key", o.Key)
		tables := make([][]int, len(o.Tables))
		for i := 0; i < len(tables) && err == nil; i++ {
			tables[i], err = resolve(in.Schema, "--to", o.Tables[i])
			tables[i] = slices.DeleteFunc(tables[i], func(column int) bool { return slices.Contains(key, column) })
		}
		if err != nil {
			return nil, err
		}
		if o.OnConflict != "all" {
			return in, o.shareKeys(in.Then("split"), key, tables, outputs)
		}
		for i := 0; i < len(tables) && err == nil; i++ {
			err = o.finish(in.Then("split"), grouping{by: slices.Concat(key, tables[i])}, outputs[i])
		}
		return in, err
	}), nil
}

// finish makes n the grouping, and gives its result to steps.
func (o SplitOptions) finish(n *plan.Node, g grouping, steps ...plan.Step) error {
	n.Details, g.hint = joined("by", o.Key), "rename one first, with select --rename"
	if err := g.fill(n); err != nil {
		return err
	}
	_, err := plan.Sequence(steps...).Plan(n)
	return err
}

// shareKeys groups once for all the tables, and gives each its columns of the result.
func (o SplitOptions) shareKeys(n *plan.Node, key []int, tables [][]int, outputs []plan.Step) error {
	g := grouping{by: key, conflict: func(key, _ string, c *accum.Conflict) string {
		return fmt.Sprintf("the key %s has two values, %s and %s; choose with --on-conflict first, last or all", key, fault.Quote(c.Kept), fault.Quote(c.Next))
	}}
	steps, places, choice := make([]plan.Step, len(tables)), map[int]int{}, conflictChoices[o.OnConflict]
	for i, table := range tables {
		kept := columns.Others(len(key))
		for _, column := range table {
			if places[column] == 0 {
				m, err := picked(n, choice, column, choice != accum.Same)
				if err != nil {
					return err
				}
				places[column], g.measures = len(key)+len(g.measures), append(g.measures, m)
			}
			kept = append(kept, places[column])
		}
		steps[i] = plan.Branch(plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
			return in.Then("select").Project(in.Schema.Parts(kept)), nil
		}), outputs[i])
	}
	return o.finish(n, g, steps...)
}
