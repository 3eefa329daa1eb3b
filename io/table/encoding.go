package table

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A codec is a compression of a whole file, named by its extension.
type codec string

const (
	noCodec   codec = ""
	gzipCodec codec = ".gz"
	zstdCodec codec = ".zst"
)

// An encoding is all that decides the bytes of an output.
type encoding struct {
	format  string
	codec   codec
	csv     csv.WriteOptions
	parquet parquet.WriteOptions
	ipc     ipc.WriteOptions
}

var (
	formatNames = []string{"csv", "tsv", "parquet", "arrow"}
	// extensions has the other usual endings of those formats.
	extensions = map[string]string{"tab": "tsv", "pq": "parquet", "feather": "arrow", "ipc": "arrow", "arrows": "arrow"}
)

func (e encoding) isText() bool { return e.format == "csv" || e.format == "tsv" }

func cutCodec(name string) (string, codec) {
	for _, c := range []codec{gzipCodec, zstdCodec} {
		if rest, ok := strings.CutSuffix(name, string(c)); ok {
			return rest, c
		}
	}
	return name, noCodec
}

func chooseEncoding(path string, opts WriteOptions) (encoding, error) {
	name, pathCodec := cutCodec(strings.ToLower(filepath.Base(path)))
	extension := strings.TrimPrefix(filepath.Ext(name), ".")
	format, formatCodec := cutCodec(strings.ToLower(opts.Format))
	e := encoding{format: format, codec: cmp.Or(formatCodec, pathCodec), csv: opts.CSV, parquet: opts.Parquet}
	inPlace := isInPlace(path)
	e.ipc.Stream = inPlace || extension == "arrows"
	switch known := cmp.Or(extensions[extension], extension); {
	case path == "":
		return e, fault.Usagef("the path of an output is empty; name a file, or - for standard output")
	case opts.Format != "":
		if !slices.Contains(formatNames, format) {
			return e, fault.Usagef("--format %s is not one of csv, tsv, parquet and arrow; .gz or .zst may follow the first two", fault.Quote(opts.Format))
		}
	case slices.Contains(formatNames, known):
		e.format = known
	case len(opts.PartitionBy) > 0:
		e.format = "parquet"
	case inPlace:
		e.format = "csv"
	default:
		return e, fault.Usagef("the name %s does not tell a format; end it in .csv, .tsv, .parquet or .arrow, or give --format", shown(path))
	}
	if e.codec != noCodec && !e.isText() {
		return e, fault.Usagef("cannot write %s: %s is for csv and tsv, not for %s; leave it off (Parquet is compressed inside, as --compression says)", shown(path), e.codec, e.format)
	}
	if e.format == "tsv" {
		e.csv.Delimiter = cmp.Or(e.csv.Delimiter, '\t')
	}
	return e, cmp.Or(e.csv.Check(), e.parquet.Check())
}
