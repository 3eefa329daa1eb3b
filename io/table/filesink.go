package table

import (
	"bufio"
	"cmp"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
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

// NamesFormat reports whether the extension of path tells the format or the compression of an output.
func NamesFormat(path string) bool {
	name, codec := storage.CutCodec(strings.ToLower(path))
	return codec != nil || formatOf(strings.TrimPrefix(filepath.Ext(name), ".")) != nil
}

func chooseEncoding(path string, opts WriteOptions) (encoding, error) {
	name, pathCodec := storage.CutCodec(strings.ToLower(filepath.Base(path)))
	asked, askedCodec := storage.CutCodec(strings.ToLower(opts.Format))
	e := encoding{WriteOptions: opts, codec: cmp.Or(askedCodec, pathCodec), extension: strings.TrimPrefix(filepath.Ext(name), "."), inPlace: storage.IsInPlace(path)}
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

// forHive returns e as the format of the files in Hive folders.
func (e encoding) forHive() hive.Format {
	name := "part-0." + e.format.extensions[0]
	if e.codec != nil {
		name += e.codec.Extension
	}
	return hive.Format{Name: e.format.extensions[0], FileName: name, Form: e.format.form, NewSink: e.newSink}
}

// A fileSink is the sink of a format, with the writers between it and its target.
type fileSink struct {
	flow.Sink
	rows *atomic.Int64
	// buffer is nil for text, whose sinks write large blocks.
	buffer *bufio.Writer
	target io.WriteCloser
}

func (e encoding) newSink(env *flow.Env, in plan.Schema, target io.WriteCloser, threads int) (hive.Sink, error) {
	// The buffer gathers headers and padding; the bulk is written in larger blocks, which pass it by.
	const bufferBytes = 16 << 10
	s := &fileSink{rows: &env.Stats.RowsWritten, target: countingWriter{target, &env.Stats.BytesWritten}}
	if e.codec != nil {
		s.target = storage.NewCompressor(s.target, e.codec, threads)
	}
	var w io.Writer = s.target
	if !e.format.isText {
		s.buffer = bufio.NewWriterSize(w, bufferBytes)
		w = s.buffer
	}
	var err error
	s.Sink, err = e.format.newSink(env, in, w, e)
	return s, err
}

func (s *fileSink) Abandon() {
	if compressor, ok := s.target.(*storage.Compressor); ok {
		compressor.Abandon()
	}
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
	if err != nil {
		return err
	}
	return s.target.Close()
}

type countingWriter struct {
	io.WriteCloser
	count *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	n, err := w.WriteCloser.Write(data)
	w.count.Add(int64(n))
	return n, err
}
