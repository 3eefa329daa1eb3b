package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// existing describes the folder at path, if e is to add to it or to replace parts of it.
func (e encoding) existing(ctx context.Context, path string) (*hive.Existing, error) {
	switch {
	case !slices.Contains([]string{"", "error", "append", "replace"}, e.IfExists):
		return nil, fault.Usagef("--if-exists is error, append or replace, and not %s", fault.Quote(e.IfExists))
	case e.IfExists != "" && len(e.PartitionBy) == 0:
		return nil, fault.Usagef("--if-exists is for the folders of --partition-by; a file is always replaced")
	case e.IfExists == "" || e.IfExists == "error":
		return nil, nil
	}
	table := &hive.Existing{Replace: e.IfExists == "replace"}
	files, err := storage.FilesIn(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if !table.AddFile(path, f.Path) {
			return nil, fmt.Errorf("cannot write %s: %s is not in the folders of one partitioned table; move it, or name another folder", storage.Display(path), storage.Display(f.Path))
		}
	}
	// The first file that tells a type stands for all, as they were held to one another when they were added.
	for _, f := range files {
		columns, err := e.columnsOf(ctx, path, f.Path)
		if err != nil || !table.AddColumns(columns) {
			return table, err
		}
	}
	return table, nil
}

// columnsOf returns the columns of one file of the table at path. An empty file has none.
func (e encoding) columnsOf(ctx context.Context, path, file string) ([]plan.Column, error) {
	extension, _ := extensionOf(file)
	if old := formatOf(extension); old != nil && old != e.format {
		return nil, fault.Usagef("the files of %s are %s; give --format %[2]s", storage.Display(path), old.extensions[0])
	}
	text := csv.ReadOptions{Delimiter: e.CSV.Delimiter, Header: true, Skip: new(0)}
	in, err := NewInput(ctx, []string{file}, ReadOptions{CSV: text})
	if _, isEmpty := errors.AsType[emptyError](err); isEmpty {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	if in.all[0].text != nil && e.CSV.Header != nil && !*e.CSV.Header {
		return nil, fault.Usagef("--if-exists matches columns by the header of each file; leave out --write-header=false")
	}
	return in.Schema().Columns, nil
}
