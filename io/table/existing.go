package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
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
	if err != nil || len(files) == 0 {
		return table, err
	}
	for i, f := range files {
		keys, ok := hive.KeysOf(path, f.Path)
		if !ok || i > 0 && !slices.Equal(keys, table.Keys) {
			return nil, fmt.Errorf("cannot write %s: %s is not in the folders of one partitioned table; move it, or name another folder", storage.Display(path), storage.Display(f.Path))
		}
		table.Keys = keys
	}
	// The first file stands for all, as they were held to one another when they were added.
	text := csv.ReadOptions{Delimiter: e.CSV.Delimiter, Header: true, Skip: new(0)}
	first, err := NewInput(ctx, []string{files[0].Path}, ReadOptions{CSV: text})
	if err != nil {
		return nil, err
	}
	defer first.Close()
	extension, _ := extensionOf(files[0].Path)
	if old := formatOf(extension); old != nil && old != e.format {
		return nil, fault.Usagef("the files of %s are %s; give --format %[2]s", storage.Display(path), old.extensions[0])
	}
	if first.files[0].text != nil && e.CSV.Header != nil && !*e.CSV.Header {
		return nil, fault.Usagef("--if-exists matches columns by the header of each file; leave out --write-header=false")
	}
	table.Columns = first.Schema().Columns
	return table, nil
}
