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
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/base/fault"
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
	// BadRows is the path of a CSV file for rows with too few or too many fields, and
	// broken rows of JSON, which are otherwise an error.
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
	// files are those of all that have columns.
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
	// json is nil if no file is JSON.
	json *jsonInput
	// scanned is whichever of the Input and its WithHeader was scanned last, or nil.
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
	ctx, in.cancel = context.WithCancel(ctx)
	err := in.openPaths(ctx, paths, opts)
	if err == nil {
		err = in.checkSheetOptions(opts.XLSX)
	}
	if err == nil {
		in, err = in.combineAll(ctx, opts)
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

// checkSheetOptions refuses options that would have no effect, and so give other rows than were asked for.
func (in *Input) checkSheetOptions(opts xlsx.ReadOptions) error {
	isSheet := func(f *file) bool {
		_, is := f.text.(*xlsx.Source)
		return is || f.empty
	}
	if opts == (xlsx.ReadOptions{}) || slices.ContainsFunc(in.all, isSheet) {
		return nil
	}
	return fault.Usagef("--sheet and --range are for xlsx, and no input is a workbook; leave them out")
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
