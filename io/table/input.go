// Package table opens paths as tables, and writes tables to paths.
//
//	in, err := table.Open(ctx, []string{"sales/*.csv.gz"}, table.ReadOptions{})
//	...
//	defer in.Release()
//	err = table.Write(ctx, in, "sales.parquet", table.WriteOptions{})
//
// The first bytes of an input tell its format, and several inputs are one
// table, matched by column name. Columns that only CSV files have stay untyped
// text, so that one type comes from all their values. Files are open only while
// they are read, and one that changes meanwhile fails the run. A pipe is kept
// on disk only if another pass may follow.
//
// An output is a draft beside its place until every output of the run is
// complete, so it is whole or absent. Pipes and devices are written in place.
package table

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// ReadOptions say how inputs are read.
type ReadOptions struct {
	CSV csv.ReadOptions
	// Union lets inputs lack columns, which are then null.
	Union bool
	// SourceColumn names a column to add, with the path of each row's file.
	SourceColumn string
	// Select chooses the columns to read; by default, all.
	Select []string
	// BadRows is the path of a CSV file for rows with too few or too many fields,
	// which are otherwise an error.
	BadRows string
	// Stdin takes the place of os.Stdin. It is never closed, and a Read of it that
	// is waiting when the input is closed keeps a goroutine until it returns.
	Stdin io.Reader
}

// Open returns the rows of paths, which are files, globs, folders, or "-" for
// standard input, as is no path at all. The caller releases the reader.
func Open(ctx context.Context, paths []string, opts ReadOptions) (array.RecordReader, error) {
	in, err := NewInput(ctx, paths, opts)
	if err != nil {
		return nil, err
	}
	return plan.NewReader(ctx, in, in.Close), nil
}

// An Input is the table that some paths hold: a plan.Source, for one run at a time.
type Input struct {
	all []*part
	// parts leaves out those of all that are empty files.
	parts  []*part
	schema plan.Schema
	cancel context.CancelFunc
	// skipsLines is set if a file may be empty only because of the options.
	skipsLines bool

	badRowsPath string
	// badRows belongs to the scan that is running, if any.
	badRows atomic.Pointer[badRows]
}

// NewInput is Open for plan.Run. The caller closes the input.
func NewInput(ctx context.Context, paths []string, opts ReadOptions) (*Input, error) {
	if err := opts.CSV.Check(); err != nil {
		return nil, err
	}
	in := &Input{badRowsPath: opts.BadRows, skipsLines: opts.CSV.Skip != nil && *opts.CSV.Skip > 0}
	if opts.BadRows != "" {
		if err := probe(opts.BadRows); err != nil {
			return nil, err
		}
		opts.CSV.BadRow = in.setAside(opts.CSV.BadRow)
	}
	found, err := findFiles(paths)
	if err != nil {
		return nil, err
	}
	for _, file := range found {
		if file.info == nil && slices.ContainsFunc(in.all, func(p *part) bool { return p.info == nil }) {
			return nil, fault.Usagef("standard input is named twice, and can be read only once; name it once, or save it to a file first")
		}
		in.all = append(in.all, &part{foundFile: file})
	}
	ctx, in.cancel = context.WithCancel(ctx)
	if err = in.openParts(ctx, opts); err == nil {
		err = in.combine(ctx, opts)
	}
	if err != nil {
		defer in.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return in, nil
}

// openParts opens the parts side by side, and returns the error of the first.
func (in *Input) openParts(ctx context.Context, opts ReadOptions) error {
	errs := make([]error, len(in.all))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(in.all), flow.SettingsOf(ctx).Threads) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(errs)); i = next.Add(1) - 1 {
				p := in.all[i]
				errs[i] = cmp.Or(ctx.Err(), p.open(ctx, opts))
				if errs[i] != nil {
					errs[i] = p.verify(errs[i])
					next.Store(int64(len(errs)))
				}
				p.rest()
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// Schema returns the columns of the table.
func (in *Input) Schema() plan.Schema { return in.schema }

// Close frees what the input holds. No run may be reading it.
func (in *Input) Close() {
	in.cancel()
	for _, p := range in.all {
		p.close()
	}
}
