// Package readahead hides the latency of a remote file, by fetching ranges of
// it side by side before they are read.
//
// A Reader keeps blocks of its file, which never overlap. It learns what to
// fetch in one of two ways. A format that knows its reads gives a plan. For any
// other, each block remembers the length of the forward reading that led to
// it, and the longer that is, the further its reader looks ahead. Both start
// small, so that a job which stops early has fetched little.
//
// All the readers of an input share a Pool, which bounds their memory and their
// requests. It never makes a read wait for memory: it drops the oldest blocks,
// which are fetched again if they are needed after all.
package readahead

import (
	"container/list"
	"context"
	"slices"
	"sync"
)

const (
	mostRequests = 64
	// A block is worth a request from leastBlock bytes, and beyond mostBlock it is sooner fetched in two.
	leastBlock, mostBlock = 64 << 10, 2 << 20
	// streamBytes of forward reading set off the reading ahead.
	streamBytes = 256 << 10
	// growth is how many bytes are fetched ahead for each that has been read.
	growth = 6
)

// A Range is the bytes of a file from Start, up to but without End.
type Range struct{ Start, End int64 }

func (r Range) size() int64 { return r.End - r.Start }

// A Pool holds up to two windows of blocks that are yet to be read, but usually one, and a window of others.
type Pool struct {
	ctx context.Context
	// window is the furthest that a reader looks ahead.
	window int64

	// mu guards what follows, and the blocks and plans of all readers. Nothing waits while it is held.
	mu           sync.Mutex
	unread, read shelf
	// queue has the blocks that no request has taken yet, in the order in which they are needed.
	queue    []*block
	fetchers int
}

// NewPool returns a pool that takes at most an eighth of memoryLimit. Its requests end with ctx.
func NewPool(ctx context.Context, memoryLimit int64, threads int) *Pool {
	window := max(min(memoryLimit/24, int64(max(4, threads))*8<<20), 1<<20)
	return &Pool{ctx: ctx, window: window}
}

// weight counts a small range as more than its bytes, so that a window holds a bounded number.
func (p *Pool) weight(r Range) int64 { return max(r.size(), p.window/(4*mostRequests)) }

func (p *Pool) blockBytes() int64 { return min(mostBlock, p.window/8) }

func (p *Pool) enqueue(b *block) {
	p.queue = append(p.queue, b)
	if p.fetchers < mostRequests {
		p.fetchers++
		go p.fetchQueued()
	}
}

func (p *Pool) fetchQueued() {
	for b := p.dequeue(); b != nil; b = p.dequeue() {
		b.err = context.Cause(p.ctx)
		if b.err == nil {
			b.data = make([]byte, b.size())
			b.err = b.owner.fetch(p.ctx, b.data, b.Start)
		}
		close(b.done)
	}
}

// dequeue puts the blocks that a read waits for first, and forgets those that
// were dropped before any did. It returns nil when its fetcher is to end.
func (p *Pool) dequeue() *block {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = slices.DeleteFunc(p.queue, func(b *block) bool { return b.shelf == nil && !b.awaited })
	if len(p.queue) == 0 {
		p.fetchers--
		return nil
	}
	i := max(0, slices.IndexFunc(p.queue, func(b *block) bool { return b.awaited }))
	b := p.queue[i]
	p.queue = slices.Delete(p.queue, i, i+1)
	return b
}

// A shelf has blocks, oldest first.
type shelf struct {
	blocks list.List
	bytes  int64
}

// put moves b to the new end of s, and drops what does not fit in room.
func (s *shelf) put(b *block, room int64) {
	b.unshelve()
	b.shelf, b.place = s, s.blocks.PushBack(b)
	s.bytes += b.size()
	for s.bytes > room && s.blocks.Len() > 1 {
		oldest := s.blocks.Front().Value.(*block)
		oldest.unshelve()
		i := oldest.owner.search(oldest.Start)
		oldest.owner.blocks = slices.Delete(oldest.owner.blocks, i, i+1)
	}
}

type block struct {
	Range
	owner *Reader
	shelf *shelf
	place *list.Element
	// streak is the length of the forward reading that ends with this block.
	streak int64
	// awaited is set once a read has asked for the block.
	awaited bool

	// data and err are set before done is closed.
	done chan struct{}
	data []byte
	err  error
}

func (b *block) unshelve() {
	if b.shelf != nil {
		b.shelf.blocks.Remove(b.place)
		b.shelf.bytes -= b.size()
		b.shelf = nil
	}
}

// A Fetch fills data with the bytes of a file from at, or fails.
type Fetch func(ctx context.Context, data []byte, at int64) error

// A Reader reads one file. Its methods may be called from many goroutines.
type Reader struct {
	pool  *Pool
	size  int64
	fetch Fetch
	// blocks are in the order of the file.
	blocks []*block
	// plan is nil while the reader has to guess.
	plan *plan
}

// NewReader returns a reader of size bytes, of which head is already known.
func (p *Pool) NewReader(size int64, head []byte, fetch Fetch) *Reader {
	r := &Reader{pool: p, size: size, fetch: fetch}
	if len(head) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		b := r.add(Range{0, int64(len(head))}, 0)
		b.data = head
		close(b.done)
	}
	return r
}

// search returns the position of the first block that ends after at.
func (r *Reader) search(at int64) int {
	i, _ := slices.BinarySearchFunc(r.blocks, at+1, func(b *block, end int64) int { return int(min(max(b.End-end, -1), 1)) })
	return i
}

func (r *Reader) add(bytes Range, streak int64) *block {
	b := &block{Range: bytes, owner: r, streak: streak + bytes.size(), done: make(chan struct{})}
	r.blocks = slices.Insert(r.blocks, r.search(bytes.Start), b)
	r.pool.unread.put(b, 2*r.pool.window)
	return b
}

// blockAt returns the block that holds the byte at wanted.Start. If there is none, it
// fetches as much of wanted as lies before the next block.
func (r *Reader) blockAt(wanted Range) *block {
	i, streak := r.search(wanted.Start), int64(0)
	if i < len(r.blocks) {
		if r.blocks[i].Start <= wanted.Start {
			return r.blocks[i]
		}
		wanted.End = min(wanted.End, r.blocks[i].Start)
	}
	if i > 0 && r.blocks[i-1].End == wanted.Start {
		streak = r.blocks[i-1].streak
	}
	b := r.add(Range{wanted.Start, min(wanted.End, wanted.Start+r.pool.blockBytes(), r.size)}, streak)
	r.pool.enqueue(b)
	return b
}

// cover starts to fetch what is missing of bytes.
func (r *Reader) cover(bytes Range) {
	for bytes.Start < min(bytes.End, r.size) {
		bytes.Start = r.blockAt(bytes).End
	}
}

// WillRead starts to fetch size bytes from at.
func (r *Reader) WillRead(at, size int64) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.cover(Range{at, at + size})
}

// ReadAt fills data, which must lie within the file.
func (r *Reader) ReadAt(data []byte, at int64) (n int, err error) {
	// A long read goes a window at a time, or it would hold all its bytes twice.
	for n < len(data) {
		start := at + int64(n)
		for _, b := range r.take(Range{start, min(at+int64(len(data)), start+r.pool.window)}) {
			<-b.done
			if b.err != nil {
				return n, b.err
			}
			n += copy(data[n:], b.data[at+int64(n)-b.Start:])
		}
	}
	return n, nil
}

// take returns the blocks of a read, and looks ahead of it.
func (r *Reader) take(read Range) (blocks []*block) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	end := max(read.End, read.Start+leastBlock)
	switch {
	case r.plan != nil:
		r.reach(read)
		end = read.End
	case read.Start == 0 && r.size > leastBlock/2:
		end = read.End // The first bytes may show a format that wants none of the next.
	}
	if last := len(r.blocks) - 1; read.End == r.size && read.size() < leastBlock && (last < 0 || r.blocks[last].End < r.size) {
		// The last few bytes tell the length of a footer, which is longer in a longer file.
		r.cover(Range{max(0, r.size-min(max(r.size/512, 8<<10), r.pool.blockBytes())), r.size})
	}
	for at := read.Start; at < read.End; at = blocks[len(blocks)-1].End {
		b := r.blockAt(Range{at, end})
		b.awaited = true
		room := r.pool.window
		if r.plan == nil && b.streak > room {
			room /= 4 // A second pass over so long a file would find nothing of use.
		}
		r.pool.read.put(b, room)
		blocks = append(blocks, b)
	}
	if last := blocks[len(blocks)-1]; r.plan != nil {
		r.advance()
	} else if last.streak >= streamBytes && read.Start <= last.Start {
		r.stream(last)
	}
	return blocks
}

// stream fetches what follows b, in whole blocks.
func (r *Reader) stream(b *block) {
	horizon, step := min(b.End+min(growth*b.streak, r.pool.window), r.size), max(streamBytes, b.streak/2)
	for at := b.End; at < horizon; {
		at = r.blockAt(Range{at, at + step}).End
	}
}
