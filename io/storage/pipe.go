package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/swivel-etl/swivel/io/internal/prefetch"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// prefixBytes is the most of a pipe that is kept in memory. It holds what a
// format reads to learn its columns, so that a single pass needs no disk.
const prefixBytes = 4 << 20

// A pipe is an input that comes once. While another pass may follow, it keeps
// what has come: in memory at first, and then in a temporary file.
type pipe struct {
	name       string
	settings   flow.Settings
	prefetcher *prefetch.Reader
	// closer is nil for a reader of the caller's.
	closer io.Closer

	mu     sync.Mutex
	prefix []byte
	spool  *spill.File
	kept   int64
	// lost is set once bytes have passed without being kept.
	lost bool
}

func newPipe(name string, r io.Reader, closer io.Closer, settings flow.Settings) *pipe {
	return &pipe{name: name, settings: settings, closer: closer, prefetcher: prefetch.Start(prefetch.UsualBytes, func(data []byte) (int, error) {
		n, err := r.Read(data)
		if err != nil && !errors.Is(err, io.EOF) {
			err = readError{cannotRead(name, err)}
		}
		return n, err
	})}
}

// A readError is a failure that no reader can take for the end of the input.
type readError struct{ error }

func (e readError) Is(target error) bool {
	return target != io.EOF && target != io.ErrUnexpectedEOF && errors.Is(e.error, target)
}

func (p *pipe) open(again bool) (io.ReadCloser, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lost {
		return nil, fmt.Errorf("%s can be read only once; save it to a file first", Display(p.name))
	}
	return &pipeReader{pipe: p, keep: again, closed: make(chan struct{})}, nil
}

type pipeReader struct {
	pipe      *pipe
	keep      bool
	at        int64
	closeOnce sync.Once
	closed    chan struct{}
}

func (r *pipeReader) Read(data []byte) (n int, err error) {
	p := r.pipe
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.at < p.kept:
		n, err = p.stored().ReadAt(data[:min(int64(len(data)), p.kept-r.at)], r.at)
	case r.keep:
		n, err = p.prefetcher.ReadUnless(data, r.closed)
		if n > 0 {
			err = p.store(data[:n])
		}
	default:
		n, err = p.prefetcher.ReadUnless(data, r.closed)
		p.lost = p.lost || n > 0
	}
	r.at += int64(n)
	return n, err
}

// Close ends a Read that is waiting.
func (r *pipeReader) Close() error {
	r.closeOnce.Do(func() { close(r.closed) })
	return nil
}

func (p *pipe) stored() io.ReaderAt {
	if p.spool != nil {
		return p.spool
	}
	return bytes.NewReader(p.prefix)
}

func (p *pipe) store(data []byte) error {
	if p.spool == nil && len(p.prefix)+len(data) <= prefixBytes {
		p.prefix = append(p.prefix, data...)
	} else if err := p.spill(data); err != nil {
		// Every later read fails alike, so that no pass can miss these bytes.
		p.kept = 0
		p.prefetcher.Fail(err)
		return err
	}
	p.kept += int64(len(data))
	return nil
}

// spill adds data to the spool, which starts with the prefix.
func (p *pipe) spill(data []byte) (err error) {
	if p.spool == nil {
		if p.spool, err = spill.Create(p.settings.TempDir, &p.settings.Stats.BytesSpilled); err != nil {
			return err
		}
		if _, err = p.spool.Append(p.prefix); err != nil {
			return err
		}
		p.prefix = nil
	}
	_, err = p.spool.Append(data)
	return err
}

// whole reads the pipe to its end, for a format that starts there.
func (p *pipe) whole() (*io.SectionReader, error) {
	r := &pipeReader{pipe: p, keep: true, at: p.kept}
	buffer := make([]byte, prefetch.BufferBytes)
	for {
		if _, err := r.Read(buffer); errors.Is(err, io.EOF) {
			return io.NewSectionReader(p.stored(), 0, p.kept), nil
		} else if err != nil {
			return nil, err
		}
	}
}

// stopReading does not wait for a read of the caller's reader, which cannot be interrupted.
func (p *pipe) stopReading() {
	p.prefetcher.Stop()
	if p.closer != nil {
		_ = p.closer.Close() // It was only read.
	}
}

func (p *pipe) close() {
	p.stopReading()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spool != nil {
		p.spool.Close()
	}
}

// A namedPipe is opened by its first Read, since that waits for a writer.
type namedPipe struct {
	path   string
	mu     sync.Mutex
	file   *os.File
	closed bool
}

func (n *namedPipe) Read(data []byte) (int, error) {
	if n.file == nil {
		file, err := os.Open(n.path)
		if err != nil {
			return 0, err
		}
		widenPipe(file)
		n.mu.Lock()
		n.file = file
		if n.closed {
			_ = file.Close() // The read below reports it.
		}
		n.mu.Unlock()
	}
	return n.file.Read(data)
}

func (n *namedPipe) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	return n.file.Close()
}
