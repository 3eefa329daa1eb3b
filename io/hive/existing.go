package hive

import (
	"fmt"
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
	// Keys name its folders, from the top, and Partitions has the folders that lead to each partition.
	Keys       []string
	Partitions [][]string
	// Columns are those of its files, and nil if none has any.
	Columns []plan.Column
}

// merge returns how folders that are named by keys join e, or nil if there is no table to join.
func (e *Existing) merge(keys []plan.Column) *storage.Merge {
	if e == nil {
		return nil
	}
	return &storage.Merge{Replace: e.Replace, Canonical: func(folder string) string { return canonicalName(folder, keys) }}
}

// AddFile notes the partition of a file below root. It fails unless the folders
// between them are all of the form name=value, with the names of the other files.
func (e *Existing) AddFile(root, path string) (ok bool) {
	below, err := filepath.Rel(root, filepath.Dir(path))
	folders := strings.Split(below, string(filepath.Separator))
	var keys []string
	for _, folder := range folders {
		name, _, isKey := strings.Cut(folder, "=")
		if !isKey {
			return false
		}
		keys = append(keys, unescape(name))
	}
	if e.Keys == nil {
		e.Keys = keys
	}
	if e.Partitions == nil || !slices.Equal(folders, e.Partitions[len(e.Partitions)-1]) {
		e.Partitions = append(e.Partitions, folders)
	}
	return err == nil && slices.Equal(keys, e.Keys)
}

// AddColumns takes in the columns of one more file. The first gives their names and types,
// and the others only the types that it left null. It reports whether any are still missing.
func (e *Existing) AddColumns(more []plan.Column) (missing bool) {
	if len(e.Columns) == 0 {
		e.Columns = slices.Clone(more)
	}
	for i, c := range e.Columns {
		j := slices.IndexFunc(more, func(other plan.Column) bool { return other.Name == c.Name })
		if j >= 0 && hasNullType(c.Type) {
			if t, ok := cast.Common(c.Type, more[j].Type); ok {
				e.Columns[i].Type = t
			}
		}
		missing = missing || hasNullType(e.Columns[i].Type)
	}
	return missing || len(e.Columns) == 0
}

// hasNullType reports whether t or a part of it is null, which writers choose when they have seen no value.
func hasNullType(t arrow.DataType) bool {
	if nested, ok := t.(arrow.NestedType); ok {
		return slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return hasNullType(f.Type) })
	}
	return t.ID() == arrow.NULL
}

// conform returns a node with the columns by of in, and then those of the existing
// files, in their order and with exactly their types.
func (o partitionedOutput) conform(in *plan.Node, by []int) (*plan.Node, error) {
	differs := func(column, format string, args ...any) error {
		return fault.At(fault.Place{File: o.path}, column, format+"; make the rows fit it, with select or --type, or write another folder", args...)
	}
	names, old := in.Schema.Names(), plan.Schema{Columns: o.existing.Columns}.Names()
	for _, i := range columns.Others(len(names), by) {
		if !slices.Contains(old, names[i]) {
			return nil, differs("", "the table has no column %s, but %s", fault.Quote(names[i]), columns.List(old))
		}
	}
	n := in.Then("select")
	n.Details = "as in " + storage.Display(o.path)
	var args plan.Args
	var out []plan.Column
	// add gives the output column i of in. It gets the type of the files' column j if there is one, or else a form.
	add := func(i, j int, form plan.Form) error {
		c := in.Schema.Columns[i]
		var t arrow.DataType
		if j >= 0 && o.existing.Columns[j].Untyped == nil {
			t, form = vec.ValueType(o.existing.Columns[j].Type), plan.Typed
			if vec.IsString(t) {
				form = plan.AsText
			}
		}
		arg, err := n.Need(i, form)
		if err != nil {
			return err
		}
		field := arg.Field
		field.Nullable = true
		if t != nil {
			common, alike := cast.Common(t, arg.Type)
			field.Type = t
			switch {
			case c.AllNull || arg.ParsePlan != nil && arg.ParsePlan.IsEmpty():
			case !alike:
				return differs(c.Name, "it is %s in the table, and %s in the new rows", cast.TypeName(t), cast.TypeName(arg.Type))
			case hasNullType(t):
				field.Type = common
			}
		}
		args, out = append(args, arg), append(out, plan.Column{Field: field, DeclaredText: t != nil && vec.IsString(t)})
		return nil
	}
	for _, i := range by {
		// Polars keeps the keys in the files too, and then a folder must agree with its files.
		if err := add(i, slices.Index(old, names[i]), plan.AsText); err != nil {
			return nil, err
		}
	}
	for j, name := range old {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, differs("", "the table's files also have the column %s", fault.Quote(name))
		}
		if err := add(i, j, o.format.Form); err != nil {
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

// checkReplaced returns an error if the partitions at paths may miss those that they are to replace.
// The keys are given as the new rows came with them, and as they name the folders.
func (o partitionedOutput) checkReplaced(paths []string, given, keys []plan.Column) error {
	if o.existing == nil || !o.existing.Replace {
		return nil
	}
	written := make([][]string, len(paths))
	for i, path := range paths {
		written[i] = strings.Split(path, string(filepath.Separator))
	}
	if err := checkSpellings(treeOf(written, keys), treeOf(o.existing.Partitions, keys), given); err != nil {
		return fmt.Errorf("cannot write %s: %w", storage.Display(o.path), err)
	}
	return nil
}
