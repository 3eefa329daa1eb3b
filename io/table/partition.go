package table

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A partitionedOutput writes Hive folders. Rows are first sorted into their
// partitions, on disk if need be, and then each file is written in one go: so
// no more files and encoders are open than there are threads.
type partitionedOutput struct {
	path     string
	by       []string
	encoding encoding
}

func newPartitionedOutput(path string, by []string, enc encoding) (plan.Step, error) {
	if isInPlace(path) {
		return nil, fault.Usagef("--partition-by writes a folder; name one with -o")
	}
	ledger.Lock()
	defer ledger.Unlock()
	folder := newFolderDraft(path)
	defer folder.discard()
	return partitionedOutput{path, by, enc}, folder.create()
}

func (o partitionedOutput) Bind(env *flow.Env, in plan.Schema) (plan.Operator, error) {
	keys, err := columns.Resolve(in.Names(), o.by)
	if err != nil {
		return plan.Operator{}, fault.Usagef("--partition-by: %v", err)
	}
	for _, c := range columns.Pick(in.Columns, keys) {
		if vec.LayoutOf(c.Type) == vec.Nested || c.Name == "" {
			return plan.Operator{}, fault.Usagef("--partition-by: the column %s, of type %s, cannot name folders; choose one that has a name and is not nested", fault.Quote(c.Name), cast.TypeName(c.Type))
		}
		if strings.HasPrefix(c.Name, "_") {
			env.Notef("--partition-by: pyarrow and pandas pass over the folders of %s, whose name starts with _; rename the column if they are to read them", fault.Quote(c.Name))
		}
		c.UseAsWritten()
	}
	rest := columns.Others(len(in.Columns), keys)
	if len(rest) == 0 {
		return plan.Operator{}, fault.Usagef("--partition-by names every column, which leaves none for the files; leave one out")
	}
	w := &partitionWriter{sorter: newSorter(env), encoding: o.encoding, keyNames: columns.Pick(in.Names(), keys)}
	values, err := w.useValues(in.With(columns.Pick(in.Columns, rest)))
	if err != nil {
		return plan.Operator{}, err
	}
	// A format refuses a schema before any row is read.
	if _, err := o.encoding.newSink(env, w.schema, newInPlace(standardStream, io.Discard), 1); err != nil {
		return plan.Operator{}, err
	}
	if w.folder, err = enlistDraft(env, o.path, func() (*folderDraft, error) { return newFolderDraft(o.path), nil }); err != nil {
		return plan.Operator{}, err
	}
	w.folderOf = w.hivePath
	w.split = func(b *flow.Batch) (key, cols []*vec.Vector, err error) {
		cols, err = values(b.With(columns.Pick(b.Cols, rest)))
		return hiveKeys(env, b.Arena, w.keyNames, columns.Pick(b.Cols, keys)), cols, err
	}
	return plan.Operator{Sink: w}, nil
}

// A partitionWriter is a sorter that writes its partitions when it is closed.
type partitionWriter struct {
	*sorter
	encoding encoding
	keyNames []string
	// schema is that of the files.
	schema plan.Schema
	folder *folderDraft
}

// useValues sets the schema of the files, and returns what gives their columns.
func (w *partitionWriter) useValues(in plan.Schema) (func(*flow.Batch) ([]*vec.Vector, error), error) {
	if w.encoding.isText() {
		in.UseAsWritten()
		w.schema = in.With(nil)
		for _, c := range in.Columns {
			w.schema.Columns = append(w.schema.Columns, c.Detached())
		}
		return func(b *flow.Batch) ([]*vec.Vector, error) { return b.Cols, nil }, nil
	}
	typed, err := in.UseTyped()
	if err != nil {
		return nil, err
	}
	w.schema = plan.SchemaOf(typed.Schema)
	for i := range w.schema.Columns {
		// The rows of a file come from many batches, so from many dictionaries.
		w.schema.Columns[i].Type = vec.ValueType(w.schema.Columns[i].Type)
	}
	return typed.Of, nil
}

// hivePath returns the path of the partition of a row of b.
func (w *partitionWriter) hivePath(b *flow.Batch, key []*vec.Vector, row int) (string, error) {
	const longestName = 255
	names := make([]string, len(key))
	for i, v := range key {
		names[i] = hiveFolder(w.keyNames[i], v, row)
		if len(names[i]) > longestName {
			return "", fault.At(b.Place(row), w.keyNames[i], "%s is too long for the name of a folder; give --partition-by a column of shorter values", fault.Quote(names[i]))
		}
	}
	return filepath.Join(names...), nil
}

func (w *partitionWriter) Close() error {
	if err := w.folder.begin(); err != nil {
		return err
	}
	return w.drain(w.write)
}

// write does for one file what the driver does for a sink.
func (w *partitionWriter) write(folder string, rows rowSource) error {
	file, err := w.folder.add(folder, "part-0."+w.encoding.format+string(w.encoding.codec))
	if err != nil {
		return err
	}
	defer file.abandon()
	sink, err := w.encoding.newSink(w.env, w.schema, file, max(1, w.env.Threads/len(w.folders)))
	if err != nil {
		return err
	}
	defer sink.compressor.abandon()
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
