package table

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// A pile is sorted while it is small enough for cache, unless there are so
	// many partitions that each would get less than chunkBytes of it.
	smallestPile, largestPile = 2 << 20, 24 << 20
	chunkBytes                = 8 << 10
	// indexedBytes is the memory of one chunk's handle, with room to grow.
	indexedBytes = 32
)

// A sorter is a sink that gathers the rows of each key, in input order. Its lane
// piles rows up; a full pile goes to any worker, which sorts it by partition
// and logs a chunk for each, and then an index of the chunks.
type sorter struct {
	env      *flow.Env
	split    func(*flow.Batch) (key, cols []*vec.Vector, err error)
	folderOf func(b *flow.Batch, key []*vec.Vector, row int) (string, error)

	table keys.Table
	// folders has the path of each partition, in first-seen order.
	folders []string
	pile    *pile
	log     *spill.Log
	indexes []*spill.Handle

	mu     sync.Mutex
	spare  []*pile
	chunks int
}

func newSorter(env *flow.Env) *sorter {
	s := &sorter{env: env, pile: new(pile), log: spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)}
	env.Enlist(s.log)
	return s
}

func (*sorter) Lanes() int { return 1 }

func (s *sorter) Worker() func(*flow.Batch) (flow.Part, error) {
	var compactor keys.Compactor
	return func(b *flow.Batch) (flow.Part, error) {
		key, cols, err := s.split(b)
		if err != nil {
			return nil, err
		}
		entries := compactor.Compact(b.Arena, b.Rows, asWritten(b.Arena, key), false)
		flat := make([]*vec.Vector, len(cols))
		for i, v := range cols {
			flat[i] = v.Flat(b.Arena)
		}
		return func(_ int, scratch *flow.Arena) error {
			ids, fresh := s.table.Intern(scratch, entries.Encoded)
			if entries.Of != nil {
				ids, fresh = vec.Gather(scratch, ids, entries.Of), vec.Gather(scratch, entries.First, fresh)
			}
			for _, row := range fresh {
				folder, err := s.folderOf(b, key, int(row))
				if err != nil {
					return err
				}
				s.folders = append(s.folders, folder)
			}
			s.pile.add(scratch, ids, flat)
			return s.spillIfFull()
		}, nil
	}
}

// asWritten makes text of floats, since 0 and -0 are one key but two folders.
func asWritten(a *flow.Arena, key []*vec.Vector) []*vec.Vector {
	key = slices.Clone(key)
	for i, v := range key {
		if arrow.IsFloating(v.Type.ID()) {
			key[i] = format.Text(a, v)
		}
	}
	return key
}

func (s *sorter) spillIfFull() error {
	full, partitions := s.pile, len(s.folders)
	room := s.env.MemoryLimit / 32
	if int64(full.bytes) < min(max(smallestPile, int64(partitions)*chunkBytes), largestPile, room) {
		return nil
	}
	index := new(spill.Handle)
	s.indexes, s.pile = append(s.indexes, index), new(pile)
	s.mu.Lock()
	if n := len(s.spare); n > 0 {
		s.pile, s.spare = s.spare[n-1], s.spare[:n-1]
	}
	s.mu.Unlock()
	return s.env.Spawn(func(scratch *flow.Arena) (err error) {
		*index, err = s.spill(scratch, full, partitions)
		return err
	})
}

// A chunk is some rows of one partition, in the log.
type chunk struct {
	partition int64
	handle    spill.Handle
}

var chunkType = &arrow.FixedSizeBinaryType{ByteWidth: len(mem.Cast[byte]([]chunk{{}}))}

func (s *sorter) spill(scratch *flow.Arena, p *pile, partitions int) (spill.Handle, error) {
	sorted, err := p.sort(scratch, partitions)
	if err != nil {
		return spill.Handle{}, err
	}
	var chunks []chunk
	for partition := range partitions {
		for rows := range sorted.pieces(partition) {
			a := scratch.Child()
			handle, err := s.log.Append(a, sorted.take(a, rows))
			if a.Release(); err != nil {
				return spill.Handle{}, err
			}
			chunks = append(chunks, chunk{int64(partition), handle})
		}
	}
	p.reset()
	s.mu.Lock()
	s.spare, s.chunks = append(s.spare, p), s.chunks+len(chunks)
	s.mu.Unlock()
	return s.log.Append(scratch, []*vec.Vector{vec.Of(chunkType, chunks, nil)})
}

// A rowSource gives the rows of one partition to emit.
type rowSource func(emit flow.Emit) error

// drain calls write for each partition, side by side. Partitions are taken in
// groups whose handles fit in a small part of the memory.
func (s *sorter) drain(write func(folder string, rows rowSource) error) error {
	defer s.log.Close()
	arena := s.env.NewArena()
	defer arena.Release()
	s.spare = nil
	last, err := s.pile.sort(arena, len(s.folders))
	if err != nil {
		return err
	}
	groups := 1 + int(int64(s.chunks)*indexedBytes/max(s.env.MemoryLimit/8, 1<<20))
	for group := range groups {
		from, to := group*len(s.folders)/groups, (group+1)*len(s.folders)/groups
		handles, err := s.handles(from, to)
		if err != nil {
			return err
		}
		err = s.env.Parallel(to-from, func(i int, _ *flow.Arena) error {
			return write(s.folders[from+i], func(emit flow.Emit) error { return s.replay(handles[i], last, from+i, emit) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// handles returns the chunks of the partitions from, up to but without to.
func (s *sorter) handles(from, to int) ([][]spill.Handle, error) {
	handles := make([][]spill.Handle, to-from)
	for _, index := range s.indexes {
		a := s.env.NewArena()
		cols, err := s.log.Read(a, *index)
		if err != nil {
			a.Release()
			return nil, err
		}
		for _, c := range vec.Values[chunk](cols[0]) {
			if i := int(c.partition) - from; i >= 0 && i < len(handles) {
				handles[i] = append(handles[i], c.handle)
			}
		}
		a.Release()
	}
	return handles, nil
}

// replay emits the chunks of a partition and then its rows in the last pile,
// joined into batches of a useful size.
func (s *sorter) replay(handles []spill.Handle, last sortedPile, partition int, emit flow.Emit) error {
	const enoughBytes = 256 << 10
	j := joiner{env: s.env, arena: s.env.NewArena(), emit: emit}
	defer func() { j.arena.Release() }()
	var size int64
	for _, handle := range handles {
		cols, err := s.log.Read(j.arena, handle)
		if err != nil {
			return err
		}
		j.pieces, size = append(j.pieces, cols), size+handle.Bytes()
		if size >= enoughBytes {
			if err := j.flush(); err != nil {
				return err
			}
			size = 0
		}
	}
	for rows := range last.pieces(partition) {
		j.pieces = append(j.pieces, last.take(j.arena, rows))
		if err := j.flush(); err != nil {
			return err
		}
	}
	return j.flush()
}

type joiner struct {
	env    *flow.Env
	arena  *flow.Arena
	pieces [][]*vec.Vector
	emit   flow.Emit
}

func (j *joiner) flush() error {
	if len(j.pieces) == 0 {
		return nil
	}
	b := &flow.Batch{Cols: make([]*vec.Vector, len(j.pieces[0])), Arena: j.arena}
	column := make([]*vec.Vector, len(j.pieces))
	for i := range b.Cols {
		for k, piece := range j.pieces {
			column[k] = piece[i]
		}
		var err error
		if b.Cols[i], err = vec.Concat(j.arena, column...); err != nil {
			return err
		}
	}
	b.Rows = b.Cols[0].Rows()
	err := cmp.Or(context.Cause(j.env.Context), j.emit(b))
	j.arena.Release()
	j.arena, j.pieces = j.env.NewArena(), j.pieces[:0]
	return err
}
