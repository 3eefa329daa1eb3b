package hive

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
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

// A partitionedOutput writes Hive folders. Rows are first sorted into their
// partitions, on disk if need be, and then each file is written in one go: so
// no more files and encoders are open than there are threads.
type partitionedOutput struct {
	path   string
	by     []string
	format Format
}

// Output returns the step that writes a folder at path, partitioned by some
// columns. It reports at once a path that cannot be written.
func Output(path string, by []string, format Format) (plan.Step, error) {
	return partitionedOutput{path, by, format}, storage.ProbeFolder(path)
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func (o partitionedOutput) Plan(in *plan.Node) (*plan.Node, error) {
	n := in.Then("write")
	n.Details = storage.Display(o.path) + " as folders of " + o.format.Name
	by, err := columns.Resolve(in.Schema.Names(), o.by)
	if err != nil {
		return nil, fault.Usagef("--partition-by: %v", err)
	}
	for _, c := range columns.Pick(in.Schema.Columns, by) {
		if vec.LayoutOf(c.Type) == vec.Nested || c.Name == "" {
			return nil, fault.Usagef("--partition-by: the column %s, of type %s, cannot name folders; choose one that has a name and is not nested", fault.Quote(c.Name), cast.TypeName(c.Type))
		}
	}
	rest := columns.Others(len(in.Schema.Columns), by)
	if len(rest) == 0 {
		return nil, fault.Usagef("--partition-by names every column, which leaves none for the files; leave one out")
	}
	keys, badKey := n.NeedEach(by, plan.AsText)
	values, err := n.NeedEach(rest, o.format.Form)
	n.Schema = in.Schema.With(values.Columns())
	for i := range n.Schema.Columns {
		// The rows of a file come from many batches, so from many dictionaries.
		n.Schema.Columns[i].Type = vec.ValueType(n.Schema.Columns[i].Type)
	}
	n.Open = func(env *flow.Env) (plan.Operator, error) {
		w, err := o.open(env, n.Schema, keys, values)
		return plan.Operator{Sink: w}, err
	}
	return in, cmp.Or(badKey, err)
}

func (o partitionedOutput) open(env *flow.Env, schema plan.Schema, keys, values plan.Args) (w *partitionWriter, err error) {
	w = &partitionWriter{sorter: newSorter(env), format: o.format, schema: schema}
	for _, key := range keys {
		w.keyNames = append(w.keyNames, key.Name)
		if strings.HasPrefix(key.Name, "_") {
			env.Notef("--partition-by: pyarrow and pandas pass over the folders of %s, whose name starts with _; rename the column if they are to read them", fault.Quote(key.Name))
		}
	}
	// A format refuses a schema before any row is read.
	if _, err := o.format.NewSink(env, w.schema, discard{io.Discard}, 1); err != nil {
		return nil, err
	}
	w.folderOf = w.pathOf
	w.split = func(b *flow.Batch) (key, cols []*vec.Vector, err error) {
		key, badKey := keys.Of(b)
		cols, err = values.Of(b)
		return folderKeys(env, b.Arena, w.keyNames, key), cols, cmp.Or(badKey, err)
	}
	w.folder, err = storage.CreateFolder(env, o.path)
	return w, err
}

// A partitionWriter is a sorter that writes its partitions when it is closed.
type partitionWriter struct {
	*sorter
	format   Format
	keyNames []string
	// schema is that of the files.
	schema plan.Schema
	folder *storage.Folder
}

// pathOf returns the path of the partition of a row of b.
func (w *partitionWriter) pathOf(b *flow.Batch, key []*vec.Vector, row int) (string, error) {
	const longestName = 255
	names := make([]string, len(key))
	for i, v := range key {
		names[i] = folderName(w.keyNames[i], v, row)
		if len(names[i]) > longestName {
			return "", fault.At(b.Place(row), w.keyNames[i], "%s is too long for the name of a folder; give --partition-by a column of shorter values", fault.Quote(names[i]))
		}
	}
	return filepath.Join(names...), nil
}

func (w *partitionWriter) Close() error {
	if err := w.folder.Begin(); err != nil {
		return err
	}
	return w.drain(w.write)
}

// write does for one file what the driver does for a sink.
func (w *partitionWriter) write(folder string, rows rowSource) error {
	file, err := w.folder.Add(folder, w.format.FileName)
	if err != nil {
		return err
	}
	defer file.Abandon()
	sink, err := w.format.NewSink(w.env, w.schema, file, max(1, w.env.Threads/len(w.folders)))
	if err != nil {
		return err
	}
	defer sink.Abandon()
	prepare := sink.Worker()
	err = rows(func(b *flow.Batch) error {
		part, err := prepare(b)
		for lane := 0; lane < sink.Lanes() && part != nil && err == nil; lane++ {
			scratch := w.env.NewArena()
			err = part(lane, scratch)
			scratch.Release()
		}
		return err
	})
	if err != nil {
		return err
	}
	return sink.Close()
}
