package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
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
		return nil, err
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
	return plan.StepFunc(func(_ *flow.Env, in plan.Schema) (plan.Operator, error) {
		key, err := resolve(in, "--key", o.Key)
		tables := make([][]int, len(o.Tables))
		for i := 0; i < len(tables) && err == nil; i++ {
			tables[i], err = resolve(in, "--to", o.Tables[i])
			tables[i] = slices.DeleteFunc(tables[i], func(column int) bool { return slices.Contains(key, column) })
		}
		if err != nil {
			return plan.Operator{}, err
		}
		if o.OnConflict != "all" {
			step, err := o.shareKeys(in, key, tables, outputs)
			return plan.Operator{Steps: []plan.Step{step}}, err
		}
		var op plan.Operator
		for i, table := range tables {
			op.Steps = append(op.Steps, plan.Branch(grouping{by: slices.Concat(key, table), hint: renameFirst}, outputs[i]))
		}
		return op, nil
	}), nil
}

const renameFirst = "rename one first, with select --rename"

// shareKeys groups once for all the tables, and gives each its columns of the result.
func (o SplitOptions) shareKeys(in plan.Schema, key []int, tables [][]int, outputs []plan.Step) (plan.Step, error) {
	g := grouping{by: key, hint: renameFirst, conflict: func(key, _ string, c *accum.Conflict) string {
		return fmt.Sprintf("the key %s has two values, %s and %s; choose with --on-conflict first, last or all", key, fault.Quote(c.Kept), fault.Quote(c.Next))
	}}
	steps, places := make([]plan.Step, 1), map[int]int{}
	for i, table := range tables {
		var kept []int
		for place := range key {
			kept = append(kept, place)
		}
		for _, column := range table {
			if places[column] == 0 {
				choice := conflictChoices[o.OnConflict]
				m, err := moved(choice, in, column, choice != accum.Same)
				g.measures = append(g.measures, m)
				if err != nil {
					return nil, err
				}
			}
			places[column] = cmp.Or(places[column], len(key)+len(g.measures)-1)
			kept = append(kept, places[column])
		}
		steps = append(steps, plan.Branch(projection(kept), outputs[i]))
	}
	steps[0] = g
	return plan.Branch(steps...), nil
}

// A projection keeps the columns at some positions.
type projection []int

func (p projection) Bind(_ *flow.Env, in plan.Schema) (plan.Operator, error) {
	return transform(in.With(columns.Pick(in.Columns, p)), func(b *flow.Batch, emit flow.Emit) error { return emit(b.With(columns.Pick(b.Cols, p))) }), nil
}
