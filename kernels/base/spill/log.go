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
	// budget, if set, is charged for blocks. Those never move, and their lengths are what is taken of them.
	budget *mem.Budget
	blocks [][]byte
	// filling are the positions of the blocks that have room, about one for each worker that appends.
	filling []int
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
	const leastBlock, mostBlock = 64 << 10, 4<<20 - 2*mem.Slack
	// Packing text overwrites the slack, so that cannot be another batch, written beside this one.
	taken := size + mem.Slack
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.budget == nil {
		return nil, Handle{}
	}
	room := func(i int) int { return cap(l.blocks[i]) - len(l.blocks[i]) }
	l.filling = slices.DeleteFunc(l.filling, func(i int) bool { return room(i) < taken })
	if len(l.filling) == 0 {
		budget := l.budget
		blockSize := max(taken, int(min(max(budget.State()/4, leastBlock), mostBlock)))
		// The log counts double, as it is still there while its reader needs memory.
		if budget.Exceeded(1, budget.State()+int64(blockSize)) {
			return nil, Handle{}
		}
		block := l.newBlock(budget, blockSize)
		l.filling, l.blocks = append(l.filling, len(l.blocks)), append(l.blocks, block)
	}
	i := l.filling[len(l.filling)-1]
	at := len(l.blocks[i])
	l.blocks[i] = l.blocks[i][:at+taken]
	return l.blocks[i][at:][:size], Handle{at: int64(at), size: int64(size), block: int32(i + 1)}
}

// newBlock lets go of l.mu while it waits for fresh pages. No Append may be under way when the log is closed.
func (l *Log) newBlock(budget *mem.Budget, size int) []byte {
	l.mu.Unlock()
	defer l.mu.Lock()
	var block mem.Slab[byte]
	block.Grow(budget, size)
	return block.Items[:0:size]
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
	types, block := l.types, []byte(nil)
	if h.block > 0 && !l.closed {
		block = l.blocks[h.block-1]
	}
	l.mu.Unlock()
	if block != nil {
		return decode(a, types, block[h.at:][:h.size]), nil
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
	l.file, l.budget, l.blocks, l.filling, l.closed = nil, nil, nil, nil, true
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
