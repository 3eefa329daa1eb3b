package table

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// WriteOptions say how a table is written.
type WriteOptions struct {
	// Format is csv, tsv, parquet, arrow, jsonl, json or xlsx; a text format may end
	// in .gz or .zst. By default the extension of the path decides.
	Format  string
	CSV     csv.WriteOptions
	Parquet parquet.WriteOptions
	// PartitionBy chooses columns, and makes the path a folder with a Hive
	// folder for each of their values. Its default format is parquet.
	PartitionBy []string
	// IfExists says what to do if that folder holds a table: "error", the default;
	// "append" a file to each partition; or "replace" the partitions that are written.
	IfExists string
	// Stdout takes the place of os.Stdout.
	Stdout io.Writer
}

// Write writes the rows of in to path, whole or not at all; "-" is standard
// output. If in comes from Open or from package kernels, all runs as one job.
func Write(ctx context.Context, in array.RecordReader, path string, opts WriteOptions) error {
	output, err := Output(ctx, path, opts)
	if err != nil {
		return fault.Respell(ctx, err)
	}
	return plan.Drain(ctx, in, output)
}

// Output returns the step that writes to path. It reports at once a path that
// cannot be written.
func Output(ctx context.Context, path string, opts WriteOptions) (plan.Step, error) {
	enc, err := chooseEncoding(path, opts)
	if err != nil {
		return nil, err
	}
	existing, err := enc.existing(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(opts.PartitionBy) > 0 {
		return hive.Output(ctx, path, opts.PartitionBy, enc.forHive(), existing)
	}
	if err := storage.Probe(ctx, path); err != nil {
		return nil, err
	}
	details := storage.Display(path) + " as " + enc.format.extensions[0]
	if path == "-" {
		details = enc.format.extensions[0] + " to standard output"
	}
	return plan.Output{Details: details, Form: enc.format.form, Irrevocable: enc.inPlace, Open: func(env *flow.Env, in plan.Schema) (flow.Sink, error) {
		target, err := storage.Create(env, path, opts.Stdout)
		if err != nil {
			return nil, err
		}
		sink, err := enc.newSink(env, in, target, env.Threads)
		if err != nil {
			return nil, err
		}
		env.Enlist(storage.Cleanup(sink.Abandon))
		return sink, nil
	}}, nil
}
