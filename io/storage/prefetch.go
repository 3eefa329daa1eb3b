package storage

import (
	"errors"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

const (
	prefetchBytes = 256 << 10
	// prefetchBuffers covers the time that a worker spends on one morsel.
	prefetchBuffers = 4
)

var (
	errClosed  = errors.New("the input was closed")
	bufferPool = sync.Pool{New: func() any { return new([prefetchBytes]byte) }}
)

// A prefetcher reads in a goroutine of its own: so a pipe is drained, or a file
// decompressed, beside the workers, and a wait for it can be given up.
type prefetcher struct {
	filled   chan filledBuffer
	current  filledBuffer
	stopOnce sync.Once
	stopped  chan struct{}
	// finished is closed when the goroutine has made its last read.
	finished chan struct{}
}

type filledBuffer struct {
	buffer *[prefetchBytes]byte
	data   []byte
	err    error
	number int
}

func prefetch(read func([]byte) (int, error)) *prefetcher { return prefetchUpTo(prefetchBuffers, read) }

func prefetchUpTo(buffers int, read func([]byte) (int, error)) *prefetcher {
	p := &prefetcher{filled: make(chan filledBuffer, buffers), stopped: make(chan struct{}), finished: make(chan struct{})}
	trace.Go("reading ahead or decompressing", func() {
		defer close(p.finished)
		for next := (filledBuffer{}); next.err == nil; next.number++ {
			next.buffer = bufferPool.Get().(*[prefetchBytes]byte)
			n, err := read(next.buffer[:])
			next.data, next.err = next.buffer[:n], err
			trace.Signal(p.filled, next.number)
			select {
			case p.filled <- next:
				trace.Waited(p, next.number-buffers)
			case <-p.stopped:
				return
			}
		}
	})
	return p
}

// read is for one goroutine at a time. Giving up by cancel loses no bytes.
func (p *prefetcher) read(data []byte, cancel <-chan struct{}) (int, error) {
	for len(p.current.data) == 0 {
		if p.current.buffer != nil {
			bufferPool.Put(p.current.buffer)
			p.current.buffer = nil
		}
		if p.current.err != nil {
			return 0, p.current.err
		}
		select {
		case p.current = <-p.filled:
			trace.Waited(p.filled, p.current.number)
			trace.Signal(p, p.current.number)
		case <-p.stopped:
			return 0, errClosed
		case <-cancel:
			return 0, errClosed
		}
	}
	n := copy(data, p.current.data)
	p.current.data = p.current.data[n:]
	return n, nil
}

func (p *prefetcher) stop() { p.stopOnce.Do(func() { close(p.stopped) }) }
