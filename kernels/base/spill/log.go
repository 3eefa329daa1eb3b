package spill

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Log holds batches of vectors on disk. It is safe for concurrent use.
type Log struct {
	dir     string
	spilled *atomic.Int64

	mu     sync.Mutex
	file   *File
	closed bool
	// types stay in memory; a batch refers to them by position.
	types []arrow.DataType
}

// A Handle names a batch in a Log. It holds no pointer, so it can be kept in a slab.
type Handle struct{ at, size int64 }

// Bytes is the size of the batch on disk, and about that of it in memory.
func (h Handle) Bytes() int64 { return h.size }

// NewLog returns an empty log, which makes its file in dir on the first Append.
// The bytes written are added to spilled.
func NewLog(dir string, spilled *atomic.Int64) *Log { return &Log{dir: dir, spilled: spilled} }

// Append writes the rows of cols, which may differ in length or be nil. It
// costs one system call, so batches of 16 KB and more do best.
func (l *Log) Append(scratch *mem.Arena, cols []*vec.Vector) (Handle, error) {
	file, err := l.open()
	if err != nil {
		return Handle{}, err
	}
	data := encode(l, scratch, cols)
	at, err := file.Append(data)
	return Handle{at, int64(len(data))}, err
}

// Read returns the rows that were appended under h, in memory of a. Values that
// repeated come back with an Index, and none is Shared.
func (l *Log) Read(a *mem.Arena, h Handle) ([]*vec.Vector, error) {
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	data := mem.Make[byte](a, int(h.size))
	if _, err := file.ReadAt(data, h.at); err != nil {
		return nil, err
	}
	l.mu.Lock()
	types := l.types
	l.mu.Unlock()
	return decode(a, types, data), nil
}

// Close frees the log's space. It may be called more than once.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.file.Close()
	}
	l.file, l.closed = nil, true
}

// Commit closes the log. With Abort, it lets a run own the log as a transaction.
func (l *Log) Commit() error {
	l.Close()
	return nil
}

// Abort closes the log.
func (l *Log) Abort() { l.Close() }

func (l *Log) open() (file *File, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errors.New("the spill log is closed")
	}
	if l.file == nil {
		l.file, err = Create(l.dir, l.spilled)
	}
	return l.file, err
}

func (l *Log) typeNumber(t arrow.DataType) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.types, t)
	if i < 0 {
		i = slices.IndexFunc(l.types, func(known arrow.DataType) bool { return arrow.TypeEqual(known, t, arrow.CheckMetadata()) })
	}
	if i < 0 {
		i, l.types = len(l.types), append(l.types, t)
	}
	return i
}
