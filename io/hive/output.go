package hive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A Format says how the file of each partition is written.
type Format struct {
	Name, FileName string
	Form           plan.Form
	// NewSink returns a sink that closes w when it is closed itself.
	NewSink func(env *flow.Env, in plan.Schema, w io.WriteCloser, threads int) (Sink, error)
}

// A Sink writes one file.
type Sink interface {
	flow.Sink
	// Abandon waits for the sink's own goroutines, whether or not it was closed.
	Abandon()
}

// A partitionedOutput is the step that writes Hive folders.
type partitionedOutput struct {
	path   string
	by     []string
	format Format
	// existing is nil if the folder must be new.
	existing *Existing
}

// Output returns the step that writes a folder at path, partitioned by some
// columns, or joins the existing one if that is not nil. It reports at once a path that cannot be written.
func Output(ctx context.Context, path string, by []string, format Format, existing *Existing) (plan.Step, error) {
	return partitionedOutput{path, by, format, existing}, storage.ProbeFolder(ctx, path, existing.merge(nil))
}

func (o partitionedOutput) Plan(in *plan.Node) (*plan.Node, error) {
	by, err := columns.Resolve(in.Schema.Names(), o.by)
	if err != nil {
		return nil, fmt.Errorf("--partition-by: %w", err)
	}
	for _, c := range columns.Pick(in.Schema.Columns, by) {
		if vec.LayoutOf(c.Type) == vec.Nested || c.Name == "" {
			return nil, fault.Usagef("--partition-by: the column %s, of type %s, cannot name folders; choose one that has a name and is not nested", fault.Quote(c.Name), cast.TypeName(c.Type))
		}
	}
	if keys := columns.Pick(in.Schema.Names(), by); o.existing != nil && o.existing.Keys != nil && !slices.Equal(keys, o.existing.Keys) {
		return nil, fault.Usagef("--partition-by: %s is partitioned by %s, and not by %s", storage.Display(o.path), columns.List(o.existing.Keys), columns.List(keys))
	}
	rows, given := in, columns.Pick(in.Schema.Columns, by)
	if o.existing != nil && len(o.existing.Columns) > 0 {
		if rows, err = o.conform(in, by); err != nil {
			return nil, err
		}
		by = columns.Others(len(by))
		for i := range given {
			given[i].DeclaredText = given[i].DeclaredText || rows.Schema.Columns[i].DeclaredText
		}
	}
	n := rows.Then("write")
	n.Details = storage.Display(o.path) + " as folders of " + o.format.Name
	rest := columns.Others(len(rows.Schema.Columns), by)
	if len(rest) == 0 {
		return nil, fault.Usagef("--partition-by names every column, which leaves none for the files; leave one out")
	}
	keys, badKey := n.NeedEach(by, plan.AsText)
	values, err := n.NeedEach(rest, o.format.Form)
	n.Schema = rows.Schema.With(values.Columns())
	for i := range n.Schema.Columns {
		// The rows of a file come from many batches, so from many dictionaries.
		n.Schema.Columns[i].Type = vec.ValueType(n.Schema.Columns[i].Type)
	}
	n.Open = func(env *flow.Env) (plan.Operator, error) {
		w, err := o.open(env, n.Schema, given, keys, values)
		return plan.Operator{Sink: w}, err
	}
	return in, cmp.Or(badKey, err)
}

func (o partitionedOutput) open(env *flow.Env, schema plan.Schema, given []plan.Column, keys, values plan.Args) (w *writer, err error) {
	w = &writer{env: env, format: o.format, schema: schema, keys: keys, values: values}
	w.checkPaths = func() error { return o.checkReplaced(w.paths, given, keys.Columns()) }
	for _, key := range keys {
		w.keyNames = append(w.keyNames, key.Name)
		if strings.HasPrefix(key.Name, "_") {
			env.Notef("--partition-by: pyarrow and pandas pass over the folders of %s, whose name starts with _; rename the column if they are to read them", fault.Quote(key.Name))
		}
	}
	// A format refuses a schema before any row is read.
	probe, err := o.format.NewSink(env, w.schema, storage.Unclosed{Writer: io.Discard}, 1)
	if err != nil {
		return nil, err
	}
	w.fileLanes = probe.Lanes()
	if w.folder, err = storage.CreateFolder(env, o.path, o.existing.merge(keys.Columns())); err != nil {
		return nil, err
	}
	w.begin = sync.OnceValue(w.folder.Begin)
	w.spooled = spool.NewStreams(env, fanOut)
	w.spooled.Spawn = env.Spawn
	env.Enlist(w)
	return w, nil
}
