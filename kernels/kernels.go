// Package kernels reshapes Arrow tables: explode, unpivot, pivot, separate,
// flatten and split; group and distinct; and select, filter, derive, sort, unique,
// join and head. Map and RegisterFunction add a step and a scalar function of your own.
//
// Each operation takes a record reader and gives one. Nothing runs until the
// last reader is read or written out, and then all of them run as one parallel
// job, so a chain from file to file is as fast as the command. Release every
// reader, and read only the last. Threads, memory and the allocator come from
// the context; see flow.WithSettings.
//
// Wherever options take columns, each item is a name, a position from 1, a
// range "a:b", a "/regexp/" or a struct's field such as "actor.login". Errors in
// options are flow.UsageError, and errors in the data are flow.DataError.
package kernels

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/meaning"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// resolve returns the positions of the columns that a flag chooses.
func resolve(in plan.Schema, flag string, specs []string) ([]int, error) {
	positions, err := columns.Resolve(in.Names(), specs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	// A range or a pattern is not meant to take in pandas' row labels.
	return slices.DeleteFunc(positions, func(i int) bool {
		c := in.Columns[i]
		return meaning.IsRowLabel(c.Field) && !slices.Contains(specs, c.Name) && !slices.Contains(specs, strconv.Itoa(i+1))
	}), nil
}

// otherData returns the positions of the columns that are in none of lists, and are not pandas' row labels.
func otherData(in plan.Schema, lists ...[]int) []int {
	return slices.DeleteFunc(columns.Others(len(in.Columns), lists...), func(i int) bool { return meaning.IsRowLabel(in.Columns[i].Field) })
}

// A columnReader gives a column of a batch.
type columnReader = func(*flow.Batch) (*vec.Vector, error)

// converting returns what convert makes of the vectors of read. An error in a row gets its place, and the column's name.
func converting(read columnReader, name string, convert func(*mem.Arena, *vec.Vector) (*vec.Vector, error)) columnReader {
	return func(b *flow.Batch) (*vec.Vector, error) {
		v, err := read(b)
		if err == nil {
			v, err = convert(b.Arena, v)
		}
		return v, b.Explain(name, err)
	}
}

// parseText converts text, once for each value.
func parseText(a *mem.Arena, v *vec.Vector, parse *cells.ParsePlan) (*vec.Vector, error) {
	return v.Map(a, func(text *vec.Vector) (*vec.Vector, error) { return parse.Convert(a, text, nil) })
}

// joined lists options for the details of a node.
func joined(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.TrimLeft(label+" "+strings.Join(items, ", ")+" ", " ")
}

// checkNames refuses two columns of one name; hint says how to part them.
func checkNames(out []plan.Column, hint string) error {
	seen := map[string]bool{}
	for _, c := range out {
		if seen[c.Name] {
			return fault.Usagef("two columns would be named %s; %s", fault.Quote(c.Name), hint)
		}
		seen[c.Name] = true
	}
	return nil
}

func typesOf(schema plan.Schema) []arrow.DataType {
	types := make([]arrow.DataType, len(schema.Columns))
	for i, c := range schema.Columns {
		types[i] = c.Type
	}
	return types
}
