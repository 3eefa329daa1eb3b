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

// A Log holds batches of vectors, on disk unless it is told otherwise. It is safe for concurrent use.
type Log struct {
	dir     string
	spilled *atomic.Int64

	mu     sync.Mutex
	file   *File
	closed bool
	// budget, if set, is charged for blocks. Those never move; used bytes of the last are taken.
	budget *mem.Budget
	blocks [][]byte
	used   int
	// types stay in memory; a batch refers to them by position.
	types []arrow.DataType
}

// A Handle names a batch in a Log. It holds no pointer, so it can be kept in a slab.
type Handle struct {
	// at is a place in the file or, if block is above 0, in that block counting from 1.
	at, size int64
	block    int32
}

// Bytes is the size of the batch on disk, and about that of it in memory.
func (h Handle) Bytes() int64 { return h.size }

// NewLog returns an empty log, which makes its file in dir on the first Append.
// The bytes written are added to spilled.
func NewLog(dir string, spilled *atomic.Int64) *Log { return &Log{dir: dir, spilled: spilled} }

// KeepInMemory lets batches stay in memory for as long as budget has room. It comes before any Append.
func (l *Log) KeepInMemory(budget *mem.Budget) { l.budget = budget.Part() }

// reserve returns memory for a batch of size bytes, or nil if that must go to disk.
func (l *Log) reserve(size int) ([]byte, Handle) {
	const leastBlock, mostBlock = 64 << 10, 2 << 20
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.budget == nil || l.closed {
		return nil, Handle{}
	}
	// Packing text overwrites the slack, so that cannot be another batch, written beside this one.
	taken := size + mem.Slack
	if len(l.blocks) == 0 || l.used+taken > len(l.blocks[len(l.blocks)-1]) {
		blockSize := max(taken, int(min(max(l.budget.State(), leastBlock), mostBlock)))
		// The log counts double, as it is still there while its reader needs memory.
		if l.budget.Exceeded(1, l.budget.State()+int64(blockSize)) {
			return nil, Handle{}
		}
		var block mem.Slab[byte]
		block.Grow(l.budget, blockSize)
		l.blocks, l.used = append(l.blocks, block.Items), 0
	}
	h := Handle{at: int64(l.used), size: int64(size), block: int32(len(l.blocks))}
	l.used += taken
	return l.blocks[h.block-1][h.at:][:size], h
}

// Append writes the rows of cols, which may differ in length or be nil. It
// costs one system call, so batches of 16 KB and more do best.
func (l *Log) Append(scratch *mem.Arena, cols []*vec.Vector) (Handle, error) {
	e := newEncoder(l, scratch, cols)
	if data, h := l.reserve(e.bytesInAll()); data != nil {
		e.writeTo(data)
		return h, nil
	}
	file, err := l.open()
	if err != nil {
		return Handle{}, err
	}
	data := mem.Make[byte](scratch, e.bytesInAll())
	e.writeTo(data)
	at, err := file.Append(data)
	return Handle{at: at, size: int64(len(data))}, err
}

// Read returns the rows that were appended under h, in memory of a or of the log, which must
// not be changed. Values that repeated come back with an Index, and none is Shared.
func (l *Log) Read(a *mem.Arena, h Handle) ([]*vec.Vector, error) {
	l.mu.Lock()
	types, blocks := l.types, l.blocks
	l.mu.Unlock()
	if h.block > 0 && blocks != nil {
		return decode(a, types, blocks[h.block-1][h.at:][:h.size]), nil
	}
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	data := mem.Make[byte](a, int(h.size))
	if _, err := file.ReadAt(data, h.at); err != nil {
		return nil, err
	}
	return decode(a, types, data), nil
}

// Close frees the log's space. It may be called more than once.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.file.Close()
	}
	if l.budget != nil {
		l.budget.Close()
	}
	l.file, l.budget, l.blocks, l.closed = nil, nil, nil, true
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
