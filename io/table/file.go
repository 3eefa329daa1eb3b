package table

import (
	"context"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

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
