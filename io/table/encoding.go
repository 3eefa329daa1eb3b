package table

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An encoding is all that decides the bytes of an output.
type encoding struct {
	WriteOptions
	format *format
	// codec is nil if the file is not compressed as a whole.
	codec *storage.Codec
	// extension and inPlace describe the path.
	extension string
	inPlace   bool
}

// extensionOf returns the extension of path in lower case and with no point, and the compression that follows it, if any.
func extensionOf(path string) (string, *storage.Codec) {
	name, codec := storage.CutCodec(strings.ToLower(path))
	return strings.TrimPrefix(filepath.Ext(name), "."), codec
}

// NamesFormat reports whether the extension of path tells the format or the compression of an output.
func NamesFormat(path string) bool {
	extension, codec := extensionOf(path)
	return codec != nil || formatOf(extension) != nil
}

func chooseEncoding(path string, opts WriteOptions) (encoding, error) {
	extension, pathCodec := extensionOf(filepath.Base(path))
	asked, askedCodec := storage.CutCodec(strings.ToLower(opts.Format))
	e := encoding{WriteOptions: opts, codec: cmp.Or(askedCodec, pathCodec), extension: extension, inPlace: storage.IsInPlace(path)}
	e.format = formatOf(e.extension)
	switch {
	case path == "":
		return e, fault.Usagef("the path of an output is empty; name a file, or - for standard output")
	case opts.Format != "":
		e.format = formatOf(asked)
		if e.format == nil || e.format.extensions[0] != asked {
			return e, fault.Usagef("--format %s is not one of %s; .gz or .zst may follow csv, tsv, jsonl and json", fault.Quote(opts.Format), formatNames("", "and"))
		}
	case e.format != nil:
	case len(opts.PartitionBy) > 0:
		e.format = formatOf("parquet")
	case e.inPlace:
		e.format = formatOf("csv")
	default:
		return e, fault.Usagef("the name %s does not tell a format; end it in %s, or give --format", storage.Display(path), formatNames(".", "or"))
	}
	if e.codec != nil && !e.format.isText {
		return e, fault.Usagef("cannot write %s: %s is for csv, tsv and JSON, not for %s; leave it off (Parquet is compressed inside, as --compression says)", storage.Display(path), e.codec.Extension, e.format.extensions[0])
	}
	if opts.Parquet.RowGroupSize != 0 && e.format != formatOf("parquet") {
		return e, fault.Usagef("--row-group-size is for Parquet, and not for %s; leave it out", e.format.extensions[0])
	}
	return e, cmp.Or(opts.CSV.Check(), opts.Parquet.Check())
}

// noteUnused tells of the options that are for another format. They are no error, as
// the outputs of split share them.
func (e encoding) noteUnused(env *flow.Env) {
	name := e.format.extensions[0]
	isDelimited := name == "csv" || name == "tsv"
	note := func(unused bool, flag, formats, hint string) {
		if unused {
			env.Notef("%s is for %s, and has no effect on %s%s", flag, formats, name, hint)
		}
	}
	hint := ""
	if e.format.isText && e.codec == nil {
		hint = "; to compress that, end its name or --format in .gz or .zst"
	}
	note(e.Parquet.Compression != "" && name != "parquet", "--compression", "Parquet", hint)
	note(e.CSV.Excel && !isDelimited, "--excel", "csv and tsv", "")
	note(e.CSV.Delimiter != 0 && !isDelimited, "--out-delimiter", "csv and tsv", "")
	note(e.CSV.Header != nil && !isDelimited && name != "xlsx", "--write-header", "csv, tsv and xlsx", "")
}

// forHive returns e as the format of the files in Hive folders.
func (e encoding) forHive() hive.Format {
	name := "part-0." + e.format.extensions[0]
	if e.codec != nil {
		name += e.codec.Extension
	}
	return hive.Format{Name: e.format.extensions[0], FileName: name, Form: e.format.form, NewSink: e.newSink}
}
