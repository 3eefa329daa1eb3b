// Package table opens paths as tables, and writes tables to paths.
//
//	in, err := table.Open(ctx, []string{"sales/*.csv.gz"}, table.ReadOptions{})
//	...
//	defer in.Release()
//	err = table.Write(ctx, in, "sales.parquet", table.WriteOptions{})
//
// The first bytes of an input tell its format, and several inputs are one
// table, matched by column name. Columns that only CSV files have stay untyped
// text, so that one type comes from all their values. Outputs are whole or absent.
//
// Package storage finds, reads and commits the bytes, and package hive deals
// with partitions. The formats are listed in formats.go.
package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// ReadOptions say how inputs are read.
type ReadOptions struct {
	CSV  csv.ReadOptions
	JSON json.ReadOptions
	XLSX xlsx.ReadOptions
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
		return nil, fault.Respell(ctx, err)
	}
	return plan.NewReader(ctx, in, in.Close), nil
}

// An Input is the table that some paths hold: a plan.Source, for one run at a time.
type Input struct {
	*inputState
	all []*file
	// files leaves out those of all that are empty files.
	files  []*file
	schema plan.Schema
	// headed returns the table that WithHeader does, or nil.
	headed func() *Input
}

// inputState is what an Input shares with its WithHeader.
type inputState struct {
	cancel context.CancelFunc
	// skipsLines is set if a file may be empty only because of the options.
	skipsLines bool

	badRowsPath string
	// badRows belongs to the scan that is running, if any.
	badRows atomic.Pointer[badRows]
	// scanned is the one of the two that was scanned last, if either was.
	scanned *Input
}

// NewInput is Open for plan.Run. The caller closes the input.
func NewInput(ctx context.Context, paths []string, opts ReadOptions) (*Input, error) {
	if err := opts.CSV.Check(); err != nil {
		return nil, err
	}
	in := &Input{inputState: &inputState{badRowsPath: opts.BadRows, skipsLines: opts.CSV.Skip != nil && *opts.CSV.Skip > 0}}
	if opts.BadRows != "" {
		if err := storage.Probe(ctx, opts.BadRows); err != nil {
			return nil, err
		}
		opts.CSV.BadRow = in.setAside(opts.CSV.BadRow)
	}
	found, err := storage.Find(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, stored := range found {
		in.all = append(in.all, &file{File: stored})
	}
	ctx, in.cancel = context.WithCancel(ctx)
	err = in.openFiles(ctx, opts)
	if err == nil {
		in, err = in.combineWithHeaders(ctx, opts)
		// No run will show the notes, and they may name the cause.
		if notes := in.Notes(); err != nil && len(notes) > 0 {
			err = fmt.Errorf("%w\nnote: %s", err, strings.Join(notes, "\nnote: "))
		}
	}
	if err != nil {
		defer in.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return in, nil
}

// openFiles opens the files side by side, and returns the error of the first.
func (in *Input) openFiles(ctx context.Context, opts ReadOptions) error {
	errs := make([]error, len(in.all))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(in.all), flow.SettingsOf(ctx).Threads) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(errs)); i = next.Add(1) - 1 {
				f := in.all[i]
				errs[i] = cmp.Or(ctx.Err(), f.open(ctx, opts))
				if errs[i] != nil {
					errs[i] = f.Verify(errs[i])
					next.Store(int64(len(errs)))
				}
				f.Suspend()
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// Schema returns the columns of the table.
func (in *Input) Schema() plan.Schema { return in.schema }

// Notes implements plan.Noter, with the notes of the first file that has any.
func (in *Input) Notes() []string {
	for _, f := range in.all {
		if f.text != nil && len(f.text.Notes()) > 0 {
			return f.text.Notes()
		}
	}
	return nil
}

// Close frees what the input holds. No run may be reading it.
func (in *Input) Close() {
	in.cancel()
	for _, f := range in.all {
		f.Close()
	}
}

// A file is one file or pipe of a table.
type file struct {
	*storage.File
	source plan.Source
	// text is the source as CSV, or nil.
	text *csv.Source
	// empty is set if there are no bytes, after any decompression.
	empty bool

	// columns are those of the source, and then one for each of constants.
	columns   []plan.Column
	constants []*vec.Vector
	// from has the position in columns of each column of the table, or -1.
	from []int
	// number is the file's position in the table.
	number int
}

// open finds the file's format and reads its columns.
func (f *file) open(ctx context.Context, opts ReadOptions) error {
	head, err := f.Start(ctx, opts.Stdin)
	if err != nil {
		return err
	}
	f.empty = len(head) == 0
	source, err := detectFormat(head).open(ctx, f.File, head, opts)
	if _, isText := source.(*csv.Source); err == nil && !isText {
		source, err = plan.Describe(ctx, source)
		source = plan.WithFields(source, opts.Select)
	}
	if err == nil {
		*f = *f.with(source)
	}
	return err
}

// with returns the same bytes as read by source, not yet matched with other files.
func (f *file) with(source plan.Source) *file {
	with := &file{File: f.File, source: source, empty: f.empty}
	with.text, _ = source.(*csv.Source)
	if !f.empty {
		with.columns = slices.Clone(source.Schema().Columns)
	}
	return with
}

// rules returns those of column i of the table, if the file has it untyped.
func (f *file) rules(i int) *cells.Rules {
	if f.from[i] < 0 {
		return nil
	}
	return f.columns[f.from[i]].Untyped
}

// ownColumns is the number of columns that come from the source.
func (f *file) ownColumns() int { return len(f.columns) - len(f.constants) }

func (f *file) addConstant(name string, value *vec.Vector) {
	value.Shared = vec.NewShared()
	f.columns, f.constants = append(f.columns, plan.NewColumn(name, value.Type)), append(f.constants, value)
}

func stored(files []*file) []*storage.File {
	all := make([]*storage.File, len(files))
	for i, f := range files {
		all[i] = f.File
	}
	return all
}
