package storage

import (
	"errors"
	"io"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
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

// DecompressAhead starts on f, which is to be read after place other files, unless it is too large
// to gain much. It reports false if there is no room for a file so far ahead.
func (f *File) DecompressAhead(settings flow.Settings, place int) bool {
	const mostFiles, bytesPerThread, limitPerFile = 8, 4 << 20, 512 << 20
	if place >= min(settings.Threads/2, mostFiles, int(settings.MemoryLimit/limitPerFile)) {
		return false
	}
	room := min(settings.Threads*bytesPerThread, limitPerFile/8)
	c, _ := f.content.(compressed)
	if section, isLocal := c.onDisk(); isLocal && section.Size() <= int64(room) {
		single := c
		single.threads = 1
		if plain, err := single.open(true); err == nil { // An error will come again, in its turn.
			f.content = &startedContent{prefetchUpTo(room/prefetchBytes, plain.Read), plain, f, c}
		}
	}
	return true
}

// onDisk returns the compressed bytes, if they are a local file.
func (c compressed) onDisk() (section Section, isLocal bool) {
	section, isStored := c.inner.(Section)
	if isStored {
		file, _, _ := section.Outer()
		_, isLocal = file.(*diskFile)
	}
	return section, isLocal
}

// StopDecompressing undoes DecompressAhead, if f has not been opened since.
func (f *File) StopDecompressing() {
	if e, ok := f.content.(*startedContent); ok {
		f.content = e.usual
		_ = e.Close() // Nothing of it is used.
		f.Suspend()
	}
}

// A startedContent is the content of a file for one Open, and already under way.
type startedContent struct {
	ahead *prefetcher
	plain io.Closer
	file  *File
	usual opener
}

func (e *startedContent) open(bool) (io.ReadCloser, error) {
	e.file.content = e.usual
	return e, nil
}

func (e *startedContent) Read(data []byte) (int, error) { return e.ahead.read(data, nil) }

func (e *startedContent) Close() error {
	e.ahead.stop()
	err := e.plain.Close()
	<-e.ahead.finished
	return err
}
