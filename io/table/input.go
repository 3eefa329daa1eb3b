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
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/io/xlsx"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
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
	// json is nil if no file is JSON.
	json *jsonInput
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

// A file is one file or pipe of a table.
type file struct {
	*storage.File
	source plan.Source
	// text is the source if its cells are untyped, or else nil.
	text untypedSource
	// reopen reads such a file again under other options. It is set if it was taken to have no header.
	reopen func(ReadOptions) (plan.Source, error)
	// isJSON is set if the source comes from the table's jsonInput.
	isJSON bool
	// members, which may be none, are to be read in the place of an archive. They are nil for any other file.
	members []*file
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

// An untypedSource is CSV or a sheet: cells with no type yet, under a header that is found.
type untypedSource interface {
	plan.Source
	plan.Sampler
	plan.Noter
	GuessedNoHeader() bool
	Dialect() csv.Dialect
}

// open finds the file's format and reads its columns. For an archive it only lists the members.
func (f *file) open(ctx context.Context, opts ReadOptions) error {
	head, err := f.Start(ctx, opts.Stdin)
	if err != nil {
		return err
	}
	members, isArchive, err := f.Unpack(ctx, head)
	if err != nil {
		return err
	}
	if isArchive {
		f.members = filesOf(members)
		return nil
	}
	f.empty = len(head) == 0
	if f.isJSON, err = isJSON(f.File, head, opts); f.isJSON || err != nil {
		return err
	}
	open := func(opts ReadOptions) (plan.Source, error) {
		opts.CSV.EmptyRowsAreData = opts.CSV.EmptyRowsAreData || hive.InPartition(f.File)
		return detectFormat(head).open(ctx, f.File, head, opts)
	}
	source, err := open(opts)
	if text, isText := source.(untypedSource); err == nil && !isText {
		source, err = plan.Describe(ctx, source)
		source = plan.WithFields(source, opts.Select)
	} else if err == nil && text.GuessedNoHeader() {
		f.reopen = open
	}
	if err == nil {
		*f = *f.with(source)
	}
	return err
}

// with returns the same bytes as read by source, not yet matched with other files.
func (f *file) with(source plan.Source) *file {
	with := &file{File: f.File, source: source, empty: f.empty, reopen: f.reopen, isJSON: f.isJSON}
	with.text, _ = source.(untypedSource)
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
