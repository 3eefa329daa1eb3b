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
	// FanOut streams take the state of a partition. One level of them serves a
	// job thirty times the size of memory.
	FanOut = 32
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

// Streams are FanOut hash partitions on disk, each in the order written.
type Streams struct {
	env     *flow.Env
	level   int
	log     *spill.Log
	streams [FanOut]stream
	// flushBytes are gathered for a stream before they are written.
	flushBytes         int
	entryCols, rowCols int
}

type stream struct {
	written []spill.Handle
	arena   *mem.Arena
	pending []Chunk
	size    int
	// hashes has the bits that are set, and those that are clear, in the hash of any key.
	hashes [2]uint32
}

// IsLone reports whether all the keys of stream i have one hash, so that no level can part them.
func (s *Streams) IsLone(i int) bool { return s.streams[i].hashes[0]&s.streams[i].hashes[1] == 0 }

// NewLog returns a temporary file that is closed with the attempt, if not before.
func NewLog(env *flow.Env) *spill.Log {
	log := spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)
	env.Enlist(log)
	return log
}

// NewStreams returns empty streams, which cut keys as Split does at level.
func NewStreams(env *flow.Env, level int) *Streams {
	flushBytes := min(max(env.MemoryLimit/64/int64(FanOut*env.Threads), 8<<10), 256<<10)
	return &Streams{env: env, level: level, log: NewLog(env), flushBytes: int(flushBytes)}
}

// Add copies each key of c, and its rows, to its stream. Every chunk has the
// same number of columns.
func (s *Streams) Add(a *mem.Arena, encoded keys.Encoded, c Chunk) error {
	s.entryCols, s.rowCols = len(c.Entries), len(c.Rows)
	for i, share := range Split(a, encoded, c.Of, s.level, FanOut) {
		if len(share.Entries) == 0 {
			continue
		}
		to := &s.streams[i]
		for at := 0; at < len(share.Entries) && s.IsLone(i); at++ {
			hash := encoded.Keys[share.Entries[at]].Hash()
			to.hashes = [2]uint32{to.hashes[0] | hash, to.hashes[1] | ^hash}
		}
		if len(to.pending) > 0 && !alike(to.pending[0], c) {
			if err := s.flush(a, to); err != nil {
				return err
			}
		}
		if to.arena == nil {
			to.arena = a.Sibling()
		}
		kept := Chunk{Entries: to.keep(a, c.Entries, share.Entries), Rows: to.keep(a, c.Rows, share.Rows)}
		if share.Of != nil {
			kept.Of, to.size = mem.Clone(to.arena, share.Of), to.size+4*len(share.Of)
		}
		if to.pending = append(to.pending, kept); to.size >= s.flushBytes {
			if err := s.flush(a, to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) keep(a *mem.Arena, cols []*vec.Vector, rows []int32) []*vec.Vector {
	const vectorBytes = 256
	kept := Take(a, cols, rows)
	for i, col := range kept {
		if col == nil {
			continue
		}
		if col.Layout() == vec.Text {
			col = col.Flat(a)
		}
		kept[i] = col.Clone(s.arena)
		if s.size += vectorBytes + len(kept[i].Data) + 4*len(kept[i].Starts); col.Layout() == vec.Nested {
			s.size += int(kept[i].Nested.Data().SizeInBytes())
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

func (s *Streams) flush(a *mem.Arena, from *stream) error {
	if len(from.pending) == 0 {
		return nil
	}
	scratch := a.Child()
	defer scratch.Release()
	columns, entries := make([][]*vec.Vector, 1+s.entryCols+s.rowCols), int32(0)
	for _, c := range from.pending {
		for i := range c.Of {
			c.Of[i] += entries
		}
		if entries += int32(c.Entries[0].Size); c.Of != nil {
			columns[0] = append(columns[0], vec.Of(arrow.PrimitiveTypes.Int32, c.Of, nil))
		}
		for i, col := range slices.Concat(c.Entries, c.Rows) {
			if col != nil {
				columns[1+i] = append(columns[1+i], col)
			}
		}
	}
	joined := make([]*vec.Vector, len(columns))
	var err error
	for i := 0; i < len(columns) && err == nil; i++ {
		if columns[i] != nil {
			joined[i], err = vec.Concat(scratch, columns[i]...)
		}
	}
	if err != nil {
		return err
	}
	handle, err := s.log.Append(scratch, joined)
	from.arena.Release()
	*from = stream{written: append(from.written, handle), hashes: from.hashes}
	return err
}

// Finish writes what is pending. Nothing can be added afterwards.
func (s *Streams) Finish(a *mem.Arena) error {
	for i := range s.streams {
		if err := s.flush(a, &s.streams[i]); err != nil {
			return err
		}
	}
	return nil
}

// Replay gives the chunks of stream i to visit, each in an arena that is then
// freed. Different streams may be replayed side by side.
func (s *Streams) Replay(a *mem.Arena, i int, visit func(*mem.Arena, Chunk) error) error {
	return ReadEach(s.env, a, s.log, s.streams[i].written, func(scratch *mem.Arena, cols []*vec.Vector) error {
		c := Chunk{Entries: cols[1:][:s.entryCols], Rows: cols[1+s.entryCols:]}
		if cols[0] != nil {
			c.Of = append(mem.Make[int32](scratch, cols[0].Size)[:0], vec.Values[int32](cols[0])...)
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
		if scratch.Release(); err != nil {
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
		if scratch.Release(); err != nil {
			return err
		}
	}
	return nil
}
