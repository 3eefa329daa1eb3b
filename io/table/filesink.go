package table

import (
	"bufio"
	"io"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/ipc"
	"github.com/swivel-etl/swivel/io/parquet"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A fileSink is the sink of a format, with the writers between it and its target.
type fileSink struct {
	flow.Sink
	rows       *atomic.Int64
	compressor compressor
	buffer     *bufio.Writer
	target     io.Closer
}

func (e encoding) newSink(env *flow.Env, in plan.Schema, target io.WriteCloser, threads int) (*fileSink, error) {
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
