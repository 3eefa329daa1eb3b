package table

import (
	"bufio"
	"io"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/hive"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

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
	e.noteUnused(env)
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
