// Package prefetch reads a stream in a goroutine of its own: so a pipe is drained, or a file
// decompressed, beside the workers, and a wait for it can be given up.
package prefetch

import (
	"errors"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

const (
	// BufferBytes are read at a time.
	BufferBytes = 256 << 10
	// UsualBytes ahead cover the time that a worker spends on one morsel of text.
	UsualBytes = 4 * BufferBytes
)

var (
	errClosed  = errors.New("the input was closed")
	bufferPool = sync.Pool{New: func() any { return new([BufferBytes]byte) }}
)

// A Reader gives what its goroutine has read.
type Reader struct {
	filled   chan filledBuffer
	current  filledBuffer
	stopOnce sync.Once
	stopped  chan struct{}
	// finished is closed when the goroutine has made its last read.
	finished chan struct{}
}

type filledBuffer struct {
	buffer *[BufferBytes]byte
	data   []byte
	err    error
	number int
}

// Start calls read, up to aheadBytes ahead of the result's reader, until it fails or Stop is called.
func Start(aheadBytes int, read func([]byte) (int, error)) *Reader {
	buffers := aheadBytes / BufferBytes
	r := &Reader{filled: make(chan filledBuffer, buffers), stopped: make(chan struct{}), finished: make(chan struct{})}
	trace.Go("reading ahead or decompressing", func() {
		defer close(r.finished)
		for next := (filledBuffer{}); next.err == nil; next.number++ {
			next.buffer = bufferPool.Get().(*[BufferBytes]byte)
			n, err := read(next.buffer[:])
			next.data, next.err = next.buffer[:n], err
			trace.Signal(r.filled, next.number)
			select {
			case r.filled <- next:
				trace.Waited(r, next.number-buffers)
			case <-r.stopped:
				return
			}
		}
	})
	return r
}

// Read is for one goroutine at a time.
func (r *Reader) Read(data []byte) (int, error) { return r.ReadUnless(data, nil) }

// ReadUnless is Read, but gives up its wait when cancel is closed. That loses no bytes.
func (r *Reader) ReadUnless(data []byte, cancel <-chan struct{}) (int, error) {
	for len(r.current.data) == 0 {
		if r.current.buffer != nil {
			bufferPool.Put(r.current.buffer)
			r.current.buffer = nil
		}
		if r.current.err != nil {
			return 0, r.current.err
		}
		select {
		case r.current = <-r.filled:
			trace.Waited(r.filled, r.current.number)
			trace.Signal(r, r.current.number)
		case <-r.stopped:
			return 0, errClosed
		case <-cancel:
			return 0, errClosed
		}
	}
	n := copy(data, r.current.data)
	r.current.data = r.current.data[n:]
	return n, nil
}

// Fail makes every later Read return err.
func (r *Reader) Fail(err error) { r.current = filledBuffer{err: err} }

// Stop ends the reading, though not a call of read that is under way.
func (r *Reader) Stop() { r.stopOnce.Do(func() { close(r.stopped) }) }

// Wait returns when the last call of read has.
func (r *Reader) Wait() { <-r.finished }
