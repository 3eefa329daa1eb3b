package table

import (
	"errors"
	"sync"
)

const (
	aheadBytes = 256 << 10
	// aheadBuffers covers the time that a worker spends on one morsel.
	aheadBuffers = 4
)

var (
	errStopped = errors.New("the input was closed")
	aheadPool  = sync.Pool{New: func() any { return new([aheadBytes]byte) }}
)

// An ahead reads in a goroutine of its own: so a pipe is drained, or a file
// decompressed, beside the workers, and a wait for it can be given up.
type ahead struct {
	pieces   chan piece
	current  piece
	stopOnce sync.Once
	stopped  chan struct{}
	// finished is closed when the goroutine has made its last read.
	finished chan struct{}
}

type piece struct {
	buffer *[aheadBytes]byte
	data   []byte
	err    error
}

func readAhead(read func([]byte) (int, error)) *ahead {
	a := &ahead{pieces: make(chan piece, aheadBuffers), stopped: make(chan struct{}), finished: make(chan struct{})}
	go func() {
		defer close(a.finished)
		for p := (piece{}); p.err == nil; {
			p.buffer = aheadPool.Get().(*[aheadBytes]byte)
			n, err := read(p.buffer[:])
			p.data, p.err = p.buffer[:n], err
			select {
			case a.pieces <- p:
			case <-a.stopped:
				return
			}
		}
	}()
	return a
}

// read is for one goroutine at a time. Giving up by cancel loses no bytes.
func (a *ahead) read(data []byte, cancel <-chan struct{}) (int, error) {
	for len(a.current.data) == 0 {
		if a.current.buffer != nil {
			aheadPool.Put(a.current.buffer)
			a.current.buffer = nil
		}
		if a.current.err != nil {
			return 0, a.current.err
		}
		select {
		case a.current = <-a.pieces:
		case <-a.stopped:
			return 0, errStopped
		case <-cancel:
			return 0, errStopped
		}
	}
	n := copy(data, a.current.data)
	a.current.data = a.current.data[n:]
	return n, nil
}

func (a *ahead) stop() { a.stopOnce.Do(func() { close(a.stopped) }) }
