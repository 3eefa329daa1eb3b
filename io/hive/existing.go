package hive

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// An Existing describes a table that new partitions join.
type Existing struct {
	// Replace swaps the partitions that are written. Otherwise they get one more file.
	Replace bool
	// Keys name its folders, from the top. Columns are those of its files, and nil if it has none yet.
	Keys    []string
	Columns []plan.Column
}

// merge returns how folders that are named by keys join e, or nil if there is no table to join.
func (e *Existing) merge(keys []plan.Column) *storage.Merge {
	if e == nil {
		return nil
	}
	return &storage.Merge{Replace: e.Replace, Canonical: func(folder string) string { return canonicalName(folder, keys) }}
}

// KeysOf returns the names of the folders between root and a file below it. It
// fails unless they are all of the form name=value.
func KeysOf(root, path string) (keys []string, ok bool) {
	below, err := filepath.Rel(root, filepath.Dir(path))
	for folder := range strings.SplitSeq(below, string(filepath.Separator)) {
		name, _, isKey := strings.Cut(folder, "=")
		if !isKey {
			return nil, false
		}
		keys = append(keys, unescape(name))
	}
	return keys, err == nil
}

// conform returns a node with the columns by of in, and then those of the existing
// files, in their order and with exactly their types.
func (o partitionedOutput) conform(in *plan.Node, by []int) (*plan.Node, error) {
	differs := func(column, format string, args ...any) error {
		return fault.At(fault.Place{File: o.path}, column, format+"; make the rows fit it, with select or --type, or write another folder", args...)
	}
	names, old := in.Schema.Names(), plan.Schema{Columns: o.existing.Columns}.Names()
	if keys := columns.Pick(names, by); !slices.Equal(keys, o.existing.Keys) {
		return nil, fault.Usagef("--partition-by: %s is partitioned by %s, and not by %s", storage.Display(o.path), columns.List(o.existing.Keys), columns.List(keys))
	}
	for _, i := range columns.Others(len(names), by) {
		if !slices.Contains(old, names[i]) {
			return nil, differs("", "the table has no column %s, but %s", fault.Quote(names[i]), columns.List(old))
		}
	}
	n := in.Then("select")
	n.Details = "as in " + storage.Display(o.path)
	var args plan.Args
	var out []plan.Column
	// add gives the output column i of in. It gets the type of the files' column j, unless that is -1.
	add := func(i, j int) error {
		form := plan.AsText
		if j >= 0 && !vec.IsString(vec.ValueType(o.existing.Columns[j].Type)) && o.format.Form != plan.AsText {
			form = plan.Typed
		}
		arg, err := n.Need(i, form)
		if err != nil {
			return err
		}
		field := arg.Field
		field.Nullable = true
		if j >= 0 && o.format.Form != plan.AsText {
			field.Type = vec.ValueType(o.existing.Columns[j].Type)
			if !fits(arg, in.Schema.Columns[i], field.Type) {
				return differs(names[i], "it is %s in the table, and %s in the new rows", cast.TypeName(field.Type), cast.TypeName(arg.Type))
			}
		}
		args, out = append(args, arg), append(out, plan.Column{Field: field})
		return nil
	}
	for _, i := range by {
		// Polars keeps the keys in the files too, and then a folder must agree with its files.
		if err := add(i, slices.Index(old, names[i])); err != nil {
			return nil, err
		}
	}
	for j, name := range old {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, differs("", "the table's files also have the column %s", fault.Quote(name))
		}
		if err := add(i, j); err != nil {
			return nil, err
		}
	}
	schema := in.Schema.With(out)
	schema.Headerless = false // The old files have a header, as the names were found in it.
	return n.Stream(schema, func(b *flow.Batch, emit flow.Emit) error {
		cols, err := args.Of(b)
		for i := 0; i < len(cols) && err == nil; i++ {
			t := vec.ValueType(out[i].Type)
			if vec.Count(cols[i].NullRows(b.Arena)) == b.Rows {
				cols[i] = vec.Nulls(b.Arena, t, b.Rows)
				continue
			}
			cols[i], err = cast.Exact(b.Arena, cols[i], t)
			err = b.Explain(out[i].Name, fault.WithHint(err, "that is its type in "+storage.Display(o.path)+", so write another folder"))
		}
		if err != nil {
			return err
		}
		return emit(b.With(cols))
	}), nil
}

// fits reports whether the values of arg are of the kind of t, so that an exact cast may be tried.
func fits(arg plan.Arg, c plan.Column, t arrow.DataType) bool {
	_, alike := cast.Common(arg.Type, t)
	return alike || c.AllNull || arg.ParsePlan != nil && arg.ParsePlan.IsEmpty()
}
