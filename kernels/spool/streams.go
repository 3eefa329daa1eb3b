package spool

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Chunk is some entries, such as keys, and rows that refer to them. A plain table is entries alone.
type Chunk struct {
	// Entries are columns with a row for each entry. The first is not nil.
	Entries []*vec.Vector
	// Of is the entry of each row; nil means one row for each entry.
	Of []int32
	// Rows are columns, or nil, with a row for each of Of.
	Rows []*vec.Vector
	// Tag is the caller's, and comes back with the rows.
	Tag int
}

// Streams are numbered streams of rows, each in the order written. Chunks are gathered whole
// and cut together, so that each stream's share is worth a write. One goroutine at a time adds to them.
type Streams struct {
	// Spawn, if set, is given the work of cutting and writing, as Env.Spawn takes it.
	// Its jobs must be done before the streams are read.
	Spawn func(job func(*mem.Arena) error) error

	env         *flow.Env
	n           int
	log         *spill.Log
	gatherBytes int
	written     []flushed

	// pending chunks, and the stream of each of their entries, lie in arena.
	arena        *mem.Arena
	pending      []Chunk
	to           []uint8
	pendingBytes int
}

// flushed is what one Flush wrote: a batch for each stream, or the zero Handle.
type flushed struct {
	handles        []spill.Handle
	tag, entryCols int
}

// NewStreams returns n empty streams, 256 at most, which stay in memory while the budget
// allows. The chunks that they give back depend on those added and on the memory limit,
// and not on the threads or on what went to disk.
func NewStreams(env *flow.Env, n int) *Streams {
	log := NewLog(env)
	log.KeepInMemory(env.Budget)
	return &Streams{env: env, n: n, log: log, gatherBytes: gatherBytes(env, 1)}
}

// gatherBytes is how much each of some Streams, open side by side, gathers before it writes.
func gatherBytes(env *flow.Env, peers int) int {
	const least, most = 256 << 10, 3 << 20
	return int(min(max(env.MemoryLimit/48/int64(peers), least), most))
}

// Len is the number of streams.
func (s *Streams) Len() int { return s.n }

// Add copies entry i of c, and its rows, to the stream to[i]. Chunks with one tag have
// the same entry columns.
func (s *Streams) Add(a *mem.Arena, to []uint8, c Chunk) error {
	if len(to) == 0 {
		return nil
	}
	if len(s.pending) > 0 && !alike(s.pending[0], c) {
		if err := s.Flush(); err != nil {
			return err
		}
	}
	if s.arena == nil {
		s.arena = a.Sibling()
	}
	kept := Chunk{Entries: s.keep(a, c.Entries), Rows: s.keep(a, c.Rows), Tag: c.Tag}
	if c.Of != nil {
		kept.Of = mem.Clone(s.arena, c.Of)
	}
	s.pending, s.to = append(s.pending, kept), append(s.to, to...)
	s.pendingBytes += 4*len(c.Of) + 5*len(to)
	if s.pendingBytes < s.gatherBytes {
		return nil
	}
	return s.Flush()
}

// keep copies cols, and counts their size. The arena cannot tell it, as the
// blocks that it gets differ from run to run.
func (s *Streams) keep(a *mem.Arena, cols []*vec.Vector) []*vec.Vector {
	const vectorBytes = 256
	kept := make([]*vec.Vector, len(cols))
	for i, col := range cols {
		if col == nil {
			continue
		}
		if col.Layout() == vec.Text {
			col = col.Flat(a)
		}
		kept[i] = col.Clone(s.arena)
		s.pendingBytes += vectorBytes + len(kept[i].Null) + ValueBytes(kept[i])
	}
	return kept
}

// ValueBytes is the size of the values of v, which has no Index.
func ValueBytes(v *vec.Vector) int {
	switch v.Layout() {
	case vec.Text:
		return v.TextSize() + 4*v.Size
	case vec.Nested:
		return int(v.Nested.Data().SizeInBytes())
	}
	return v.Size * vec.Width(v.Type)
}

// alike reports whether two chunks can be concatenated.
func alike(x, y Chunk) bool {
	return x.Tag == y.Tag && (x.Of == nil) == (y.Of == nil) && slices.EqualFunc(x.Rows, y.Rows, func(v, w *vec.Vector) bool {
		return v == nil && w == nil || v != nil && w != nil && (v.Type == w.Type || arrow.TypeEqual(v.Type, w.Type))
	})
}

// Flush writes what is pending. It must come before the streams are read.
func (s *Streams) Flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	a, chunks, to := s.arena, s.pending, mem.Clone(s.arena, s.to)
	s.arena, s.pending, s.to, s.pendingBytes = nil, nil, s.to[:0], 0
	handles := make([]spill.Handle, s.n)
	s.written = append(s.written, flushed{handles, chunks[0].Tag, len(chunks[0].Entries)})
	write := func(scratch *mem.Arena) error {
		defer a.Release()
		return s.write(scratch, chunks, to, handles)
	}
	if s.Spawn != nil {
		return s.Spawn(write)
	}
	return write(a)
}

// write logs each stream's share of chunks, as Of, the entries and the rows.
func (s *Streams) write(a *mem.Arena, chunks []Chunk, to []uint8, handles []spill.Handle) error {
	all, err := concat(a, chunks)
	if err != nil {
		return err
	}
	cut := SplitBy(a, to, all.Of, s.n)
	for i := range s.n {
		share := cut.Partition(i)
		if len(share.Entries) == 0 {
			continue
		}
		scratch := a.Child()
		cols := slices.Concat([]*vec.Vector{nil}, Take(scratch, all.Entries, share.Entries), Take(scratch, all.Rows, share.Rows))
		if share.Of != nil {
			cols[0] = vec.Of(arrow.PrimitiveTypes.Int32, share.Of, nil)
		}
		handles[i], err = s.log.Append(scratch, cols)
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// concat makes one chunk of some that are alike.
func concat(a *mem.Arena, chunks []Chunk) (all Chunk, err error) {
	all.Tag = chunks[0].Tag
	columns, rows := make([][]*vec.Vector, len(chunks[0].Entries)+len(chunks[0].Rows)), 0
	for _, c := range chunks {
		for i, col := range slices.Concat(c.Entries, c.Rows) {
			if col != nil {
				columns[i] = append(columns[i], col)
			}
		}
		rows += len(c.Of)
	}
	if chunks[0].Of != nil {
		all.Of = mem.Make[int32](a, rows)
		row, entries := 0, 0
		for _, c := range chunks {
			bulk.Add(all.Of[row:][:len(c.Of)], c.Of, int32(entries))
			row, entries = row+len(c.Of), entries+c.Entries[0].Rows()
		}
	}
	cols := make([]*vec.Vector, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		if columns[i] != nil {
			cols[i], err = vec.Concat(a, columns[i]...)
		}
	}
	all.Entries, all.Rows = cols[:len(chunks[0].Entries)], cols[len(chunks[0].Entries):]
	return all, err
}

// read returns stream i's share of f, in memory that lasts as long as a and the streams do.
func (s *Streams) read(a *mem.Arena, f flushed, i int) (Chunk, error) {
	if err := context.Cause(s.env.Context); err != nil {
		return Chunk{}, err
	}
	cols, err := s.log.Read(a, f.handles[i])
	if err != nil {
		return Chunk{}, err
	}
	c := Chunk{Entries: cols[1:][:f.entryCols], Rows: cols[1+f.entryCols:], Tag: f.tag}
	if cols[0] != nil {
		c.Of = vec.Values[int32](cols[0])
	}
	return c, nil
}

// Replay gives the rows of stream i to visit, as chunks that each lie in an arena that is
// then freed. Small shares that are alike come concatenated. Different streams may be replayed side by side.
func (s *Streams) Replay(a *mem.Arena, i int, visit func(*mem.Arena, Chunk) error) error {
	enoughBytes := min(256<<10, s.env.MemoryLimit/64)
	written := slices.DeleteFunc(slices.Clone(s.written), func(f flushed) bool { return f.handles[i].Bytes() == 0 })
	for len(written) > 0 {
		n, size := 1, written[0].handles[i].Bytes()
		for ; n < len(written) && size+written[n].handles[i].Bytes() <= enoughBytes; n++ {
			size += written[n].handles[i].Bytes()
		}
		if err := s.replayTogether(a.Child(), written[:n], i, visit); err != nil {
			return err
		}
		written = written[n:]
	}
	return nil
}

// replayTogether replays some flushes in as few chunks as it can, and releases a.
func (s *Streams) replayTogether(a *mem.Arena, written []flushed, i int, visit func(*mem.Arena, Chunk) error) error {
	defer a.Release()
	chunks := make([]Chunk, len(written))
	for k, f := range written {
		var err error
		if chunks[k], err = s.read(a, f, i); err != nil {
			return err
		}
	}
	for len(chunks) > 0 {
		n := 1
		for n < len(chunks) && alike(chunks[0], chunks[n]) {
			n++
		}
		all, err := concat(a, chunks[:n])
		if err == nil {
			err = visit(a, all)
		}
		if err != nil {
			return err
		}
		chunks = chunks[n:]
	}
	return nil
}

// Close frees the streams' memory and disk space.
func (s *Streams) Close() { s.log.Close() }
