package table

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions say how a table is written.
type WriteOptions struct {
	// Format is csv, tsv, parquet or arrow; a text format may end in .gz or .zst.
	// By default the extension of the path decides.
	Format  string
	CSV     csv.WriteOptions
	Parquet parquet.WriteOptions
	// PartitionBy chooses columns, and makes the path a folder with a Hive
	// folder for each of their values. Its default format is parquet.
	PartitionBy []string
	// Stdout takes the place of os.Stdout.
	Stdout io.Writer
}

// Write writes the rows of in to path, whole or not at all; "-" is standard
// output. If in comes from Open or from package kernels, all runs as one job.
func Write(ctx context.Context, in array.RecordReader, path string, opts WriteOptions) error {
	output, err := Output(path, opts)
	if err != nil {
		return err
	}
	return plan.Drain(ctx, in, output)
}

// Output returns the step that writes to path. It reports at once a path that
// cannot be written.
func Output(path string, opts WriteOptions) (plan.Step, error) {
	enc, err := chooseEncoding(path, opts)
	if err != nil {
		return nil, err
	}
	if len(opts.PartitionBy) > 0 {
		return newPartitionedOutput(path, opts.PartitionBy, enc)
	}
	if err := probe(path); err != nil {
		return nil, err
	}
	form := plan.Typed
	if enc.isText() {
		form = plan.AsText
	}
	details := shownOr(path, "standard output") + " as " + enc.format
	return plan.Output{Details: details, Form: form, Irrevocable: isInPlace(path), Open: func(env *flow.Env, in plan.Schema) (flow.Sink, error) {
		target, err := openTarget(env, path, opts.Stdout)
		if err != nil {
			return nil, err
		}
		sink, err := enc.newSink(env, in, target, env.Threads)
		if err != nil {
			return nil, err
		}
		env.Enlist(cleanup(sink.compressor.abandon))
		return sink, nil
	}}, nil
}

// probe tries whether a file can be made at path.
func probe(path string) error {
	if isInPlace(path) {
		return nil
	}
	ledger.Lock()
	defer ledger.Unlock()
	d, err := newFileDraft(path)
	if err == nil {
		d.discard()
	}
	return err
}

// writeFile writes data to path, whole or not at all; "-" is standard output.
func writeFile(path string, data []byte) error {
	if isInPlace(path) {
		return writeAndClose(newInPlace(path, nil), data)
	}
	ledger.Lock()
	defer ledger.Unlock()
	d, err := newFileDraft(path)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := writeAndClose(d, data); err != nil {
		return err
	}
	return publishAll(d)
}

func writeAndClose(target io.WriteCloser, data []byte) error {
	_, err := target.Write(data)
	return cmp.Or(err, target.Close())
}

// openTarget returns where the bytes for path go. Close must succeed before the run commits.
func openTarget(env *flow.Env, path string, stdout io.Writer) (io.WriteCloser, error) {
	if isInPlace(path) {
		target := newInPlace(path, stdout)
		env.Enlist(cleanup(target.abandon))
		return target, nil
	}
	return enlistDraft(env, path, func() (*fileDraft, error) { return newFileDraft(path) })
}
