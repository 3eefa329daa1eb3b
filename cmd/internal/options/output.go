package options

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/swivel-etl/swivel/io/table"
)

// Output says where a step writes, and how.
type Output struct {
	// Path is empty if none was given.
	Path string
	table.WriteOptions
}

// Flags returns the flags of an output of rows.
func (o *Output) Flags() []Flag {
	return []Flag{
		path(&o.Path, "output", "PATH", "write to a .csv, .tsv, .parquet, .arrow, .jsonl, .json or .xlsx file; text may end in .gz or .zst (default: standard output)").WithShort("o"),
		Choice(&o.Format, "format", "csv, tsv, parquet, arrow, jsonl, json or xlsx, whatever the extension; text may end in .gz or .zst", "csv", "tsv", "parquet", "arrow", "jsonl", "xlsx", "json"),
		ColumnList(&o.PartitionBy, "partition-by", "make the output a folder, with a Hive folder for each value of these columns"),
		Choice(&o.IfExists, "if-exists", "if that folder holds a table: append files to it, or replace the partitions that are written (default: error)", "error", "append", "replace"),
		Choice(&o.Parquet.Compression, "compression", "for Parquet: snappy (default), zstd, gzip, lz4 or none", "snappy", "zstd", "gzip", "lz4", "none"),
		Count("row-group-size", "for Parquet: the rows in each row group (default: as many as suit the columns)", 1, func(n int64) { o.Parquet.RowGroupSize = n }),
		char(&o.CSV.Delimiter, "out-delimiter", "the delimiter to write (default: comma)"),
		boolean("write-header", "write the header, or with =false do not (default: if the input has one)", func(on bool) { o.CSV.Header = &on }),
		Toggle(&o.CSV.Excel, "excel", "write CSV for spreadsheets: a byte-order mark, CRLF, and formulas made text"),
	}
}

// SchemaOutput returns the flag that says where to save a schema.
func SchemaOutput(target *string) Flag {
	f := path(target, "output", "PATH", "save the schema as JSON").WithShort("o")
	setPath := f.Set
	f.Set = func(text string) error {
		if table.NamesFormat(text) && !strings.EqualFold(filepath.Ext(text), ".json") {
			return errors.New("it takes a name such as schema.json, as a schema is saved as JSON")
		}
		return setPath(text)
	}
	return f
}
