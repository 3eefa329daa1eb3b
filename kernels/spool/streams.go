package spool

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// The first streams serve a job dozens of times the size of memory. One that
	// is still too large is rarely so by much.
	firstFanOut, laterFanOut = 128, 16
	// MaxLevel is where cutting stops, should keys refuse to part.
	MaxLevel = 5
)

// A Chunk is some keys, and rows that refer to them.
type Chunk struct {
	// Entries are columns with a row for each key.
	Entries []*vec.Vector
	// Of is the key of each row; nil means one row for each key.
	Of []int32
	// Rows are columns, or nil, with a row for each of Of.
	Rows []*vec.Vector
}

// Streams are hash partitions on disk, each in the order written. Chunks are
// gathered whole and cut together, so that each stream's part is worth a write.
type Streams struct {
	env     *flow.Env
	salt    int
	log     *spill.Log
	streams []stream

	// pending chunks, and the stream of each of their entries, lie in arena.
	arena      *mem.Arena
	pending    []Chunk
	partitions []uint8
	size       int64

	entryCols int
}

type stream struct {
	written []spill.Handle
	// set and unset have the bits that are so in the hash of any key.
	set, unset uint32
}

// Len is the number of streams.
func (s *Streams) Len() int { return len(s.streams) }

// IsLone reports whether all the keys of stream i have one hash, so that no level can part them.
func (s *Streams) IsLone(i int) bool { return s.streams[i].set&s.streams[i].unset == 0 }

// NewLog returns a temporary file that is closed with the attempt, if not before.
func NewLog(env *flow.Env) *spill.Log {
	log := spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)
	env.Enlist(log)
	return log
}

// NewStreams returns empty streams for rows that have been cut level times before.
func NewStreams(env *flow.Env, level int) *Streams {
	fanOut := laterFanOut
	if level == 0 {
		fanOut = firstFanOut
	}
	return &Streams{env: env, salt: level, log: NewLog(env), streams: make([]stream, fanOut)}
}

// Add copies each key of c, and its rows, to its stream. Every chunk has the
// same number of columns.
func (s *Streams) Add(a *mem.Arena, encoded keys.Encoded, c Chunk) error {
	if len(encoded.Keys) == 0 {
		return nil
	}
	if len(s.pending) > 0 && !alike(s.pending[0], c) {
		if err := s.Flush(); err != nil {
			return err
		}
	}
	if s.arena == nil {
		s.arena, s.entryCols = a.Sibling(), len(c.Entries)
	}
	kept := Chunk{Entries: s.keep(a, c.Entries), Rows: s.keep(a, c.Rows)}
	if c.Of != nil {
		kept.Of = mem.Make[int32](s.arena, len(c.Of))
		for row, entry := range c.Of {
			kept.Of[row] = entry + int32(len(s.partitions))
		}
	}
	for _, key := range encoded.Keys {
		partition := key.Partition(s.salt, len(s.streams))
		s.partitions = append(s.partitions, uint8(partition))
		to := &s.streams[partition]
		to.set, to.unset = to.set|key.Hash(), to.unset|^key.Hash()
	}
	s.pending = append(s.pending, kept)
	const leastBytes, mostBytes = 256 << 10, 3 << 20
	s.size += int64(s.arena.Claim())
	if s.size < min(max(s.env.MemoryLimit/32/int64(s.env.Threads), leastBytes), mostBytes) {
		return nil
	}
	return s.Flush()
}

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
		s.size += vectorBytes
		if col.Layout() == vec.Nested {
			s.size += int64(kept[i].Nested.Data().SizeInBytes())
		}
	}
	return kept
}

// alike reports whether two chunks can be joined into one.
func alike(x, y Chunk) bool {
	return (x.Of == nil) == (y.Of == nil) && slices.EqualFunc(x.Rows, y.Rows, func(v, w *vec.Vector) bool {
		return v == nil && w == nil || v != nil && w != nil && (v.Type == w.Type || arrow.TypeEqual(v.Type, w.Type))
	})
}

// Flush writes what is pending. It must come before Replay.
func (s *Streams) Flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	a := s.arena
	defer a.Release()
	all, err := join(a, s.pending)
	shares := split(a, s.partitions, all.Of, len(s.streams))
	s.arena, s.pending, s.partitions, s.size = nil, nil, s.partitions[:0], 0
	for i := 0; i < len(shares) && err == nil; i++ {
		share := shares[i]
		if len(share.Entries) == 0 {
			continue
		}
		scratch := a.Child()
		cols := slices.Concat([]*vec.Vector{nil}, Take(scratch, all.Entries, share.Entries), Take(scratch, all.Rows, share.Rows))
		if share.Of != nil {
			cols[0] = vec.Of(arrow.PrimitiveTypes.Int32, share.Of, nil)
		}
		var handle spill.Handle
		handle, err = s.log.Append(scratch, cols)
		s.streams[i].written = append(s.streams[i].written, handle)
		scratch.Release()
	}
	return err
}

// join makes one chunk of some that are alike, and whose Of count through them all.
func join(a *mem.Arena, chunks []Chunk) (all Chunk, err error) {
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
		all.Of = mem.Make[int32](a, rows)[:0]
		for _, c := range chunks {
			all.Of = append(all.Of, c.Of...)
		}
	}
	joined := make([]*vec.Vector, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		if columns[i] != nil {
			joined[i], err = vec.Concat(a, columns[i]...)
		}
	}
	all.Entries, all.Rows = joined[:len(chunks[0].Entries)], joined[len(chunks[0].Entries):]
	return all, err
}

// Replay gives the chunks of stream i to visit, each in an arena that is then
// freed. Different streams may be replayed side by side.
func (s *Streams) Replay(a *mem.Arena, i int, visit func(*mem.Arena, Chunk) error) error {
	return ReadEach(s.env, a, s.log, s.streams[i].written, func(scratch *mem.Arena, cols []*vec.Vector) error {
		c := Chunk{Entries: cols[1:][:s.entryCols], Rows: cols[1+s.entryCols:]}
		if cols[0] != nil {
			c.Of = vec.Values[int32](cols[0])
		}
		return visit(scratch, c)
	})
}

// ReadEach gives batches of a log to visit, each in an arena that is then freed.
func ReadEach(env *flow.Env, a *mem.Arena, log *spill.Log, handles []spill.Handle, visit func(*mem.Arena, []*vec.Vector) error) error {
	for _, handle := range handles {
		if err := context.Cause(env.Context); err != nil {
			return err
		}
		scratch := a.Child()
		cols, err := log.Read(scratch, handle)
		if err == nil {
			err = visit(scratch, cols)
		}
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// Close frees the disk space.
func (s *Streams) Close() { s.log.Close() }

// InPieces calls visit for the ids below n, a batch at a time, each in an arena
// that is then freed.
func InPieces(a *mem.Arena, n int, visit func(scratch *mem.Arena, ids []int32) error) error {
	for from := 0; from < n; from += flow.BatchRows {
		scratch := a.Child()
		err := visit(scratch, vec.Sequence(scratch, from, min(from+flow.BatchRows, n)))
		scratch.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
