package table

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// WriteOptions say how a table is written.
type WriteOptions struct {
	// Format is csv, tsv, parquet or arrow; a text format may end in .gz or .zst.
	// By default the extension of the path decides.
	Format  string
	CSV     csv.WriteOptions
	Parquet parquet.WriteOptions
	// PartitionBy chooses columns, and makes the path a folder with a Hive
	// folder for each of their values. Its default format is parquet.
	PartitionBy []string
	// Stdout takes the place of os.Stdout.
	Stdout io.Writer
}

// Write writes the rows of in to path, whole or not at all; "-" is standard
// output. If in comes from Open or from package kernels, all runs as one job.
func Write(ctx context.Context, in array.RecordReader, path string, opts WriteOptions) error {
	output, err := Output(path, opts)
	if err != nil {
		return err
	}
	return flow.Drain(ctx, in, output)
}

// Output returns the step that writes to path. It reports at once a path that
// cannot be written.
func Output(path string, opts WriteOptions) (flow.Step, error) {
	enc, err := chooseEncoding(path, opts)
	if err != nil {
		return nil, err
	}
	if len(opts.PartitionBy) > 0 {
		return newPartitionedOutput(path, opts.PartitionBy, enc)
	}
	if err := probe(path); err != nil {
		return nil, err
	}
	return flow.StepFunc(func(env *flow.Env, in flow.Schema) (flow.Operator, error) {
		target, err := openTarget(env, path, opts.Stdout)
		if err != nil {
			return flow.Operator{}, err
		}
		sink, err := enc.newSink(env, in, target, env.Threads)
		if err != nil {
			return flow.Operator{}, err
		}
		env.Enlist(cleanup(sink.compressor.abandon))
		return flow.Operator{Sink: sink}, nil
	}), nil
}

// probe tries whether a file can be made at path.
func probe(path string) error {
	if isInPlace(path) {
		return nil
	}
	ledger.Lock()
	defer ledger.Unlock()
	d, err := newFileDraft(path)
	if err == nil {
		d.discard()
	}
	return err
}

// WriteFile writes data to path, whole or not at all; "-" is standard output.
func WriteFile(path string, data []byte) error {
	if isInPlace(path) {
		return writeAndClose(newInPlace(path, nil), data)
	}
	ledger.Lock()
	defer ledger.Unlock()
	d, err := newFileDraft(path)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := writeAndClose(d, data); err != nil {
		return err
	}
	return publishAll(d)
}

func writeAndClose(target io.WriteCloser, data []byte) error {
	_, err := target.Write(data)
	return cmp.Or(err, target.Close())
}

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
			return e, fault.Usagef("--format %s is not one of csv, tsv, parquet and arrow", fault.Quote(opts.Format))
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
		return e, fault.Usagef("%s is for csv and tsv, not for %s; Parquet is compressed inside, as --compression says", e.codec, e.format)
	}
	if e.format == "tsv" {
		e.csv.Delimiter = cmp.Or(e.csv.Delimiter, '\t')
	}
	return e, cmp.Or(e.csv.Check(), e.parquet.Check())
}

// A fileSink is the sink of a format, with the writers between it and its target.
type fileSink struct {
	flow.Sink
	rows       *atomic.Int64
	compressor compressor
	buffer     *bufio.Writer
	target     io.Closer
}

func (e encoding) newSink(env *flow.Env, in flow.Schema, target io.WriteCloser, threads int) (*fileSink, error) {
	// The buffer gathers headers and padding; the bulk is written in larger pieces, which pass it by.
	const bufferBytes = 16 << 10
	s := &fileSink{rows: &env.Stats.RowsWritten, target: target}
	var w io.Writer = countingWriter{target, &env.Stats.BytesWritten}
	if e.codec != noCodec {
		s.compressor = compressor{out: w, codec: e.codec, threads: threads}
		w = &s.compressor
	} else if !e.isText() {
		s.buffer = bufio.NewWriterSize(w, bufferBytes)
		w = s.buffer
	}
	var err error
	switch e.format {
	case "parquet":
		s.Sink, err = parquet.NewSink(env, in, w, e.parquet)
	case "arrow":
		s.Sink, err = ipc.NewSink(env, in, w, e.ipc)
	default:
		s.Sink, err = csv.NewSink(env, in, w, e.csv)
	}
	return s, err
}

func (s *fileSink) Worker() func(*flow.Batch) (flow.Part, error) {
	prepare := s.Sink.Worker()
	return func(b *flow.Batch) (flow.Part, error) {
		s.rows.Add(int64(b.Rows))
		return prepare(b)
	}
}

func (s *fileSink) Close() error {
	err := s.Sink.Close()
	if err == nil && s.buffer != nil {
		err = s.buffer.Flush()
	}
	if err == nil && s.compressor.codec != noCodec {
		err = s.compressor.finish()
	}
	if err != nil {
		return err
	}
	return s.target.Close()
}

type countingWriter struct {
	io.Writer
	count *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	w.count.Add(int64(n))
	return n, err
}
