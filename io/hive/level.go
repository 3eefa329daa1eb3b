package hive

import (
	"cmp"
	"context"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	bucketBits = 7
	buckets    = 1 << bucketBits
	// pileBytes is near the size of a cache, and gives each bucket a chunk worth a write.
	pileBytes = 2 << 20
)

// A level sorts rows into buckets by one digit of their last column, which
// numbers their partitions. Rows pile up; a full pile is sorted, on any worker,
// and logged as chunks. The last one stays in memory.
type level struct {
	env   *flow.Env
	shift int
	log   *spill.Log
	pile  *pile
	// logged has the chunks of each bucket, for each full pile.
	logged []*[buckets][]spill.Handle
	last   sortedPile

	mu    sync.Mutex
	spare []*pile
}

func newLevel(env *flow.Env, shift int) *level {
	return &level{env: env, shift: shift, pile: new(pile), log: spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)}
}

// add takes vectors with no Index, and hands the work on a full pile to spawn.
func (l *level) add(scratch *flow.Arena, cols []*vec.Vector, spawn func(func(*flow.Arena) error) error) error {
	digits := mem.Clone(scratch, vec.Values[int32](cols[len(cols)-1]))
	for row := range digits {
		digits[row] = digits[row] >> l.shift & (buckets - 1)
	}
	full := l.pile
	full.add(scratch, digits, cols)
	if int64(full.bytes) < min(pileBytes, l.env.MemoryLimit/32) {
		return nil
	}
	chunks := new([buckets][]spill.Handle)
	l.logged, l.pile = append(l.logged, chunks), new(pile)
	l.mu.Lock()
	if n := len(l.spare); n > 0 {
		l.pile, l.spare = l.spare[n-1], l.spare[:n-1]
	}
	l.mu.Unlock()
	return spawn(func(scratch *flow.Arena) error { return l.spill(scratch, full, chunks) })
}

func (l *level) spill(scratch *flow.Arena, p *pile, chunks *[buckets][]spill.Handle) error {
	sorted, err := p.sort(scratch)
	if err != nil {
		return err
	}
	for bucket := range chunks {
		for rows := range sorted.pieces(bucket) {
			a := scratch.Child()
			handle, err := l.log.Append(a, sorted.take(a, rows))
			a.Release()
			if err != nil {
				return err
			}
			chunks[bucket] = append(chunks[bucket], handle)
		}
	}
	p.reset()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spare = append(l.spare, p)
	return nil
}

// read ends the adding, runs use, which may call replay, and frees the level.
func (l *level) read(use func() error) (err error) {
	defer l.log.Close()
	arena := l.env.NewArena()
	defer arena.Release()
	l.spare = nil
	if l.last, err = l.pile.sort(arena); err != nil {
		return err
	}
	return use()
}

func (l *level) handles(bucket int) []spill.Handle {
	var handles []spill.Handle
	for _, chunks := range l.logged {
		handles = append(handles, chunks[bucket]...)
	}
	return handles
}

// replay emits the chunks of a bucket and then its rows in the last pile,
// joined into batches of a useful size.
func (l *level) replay(bucket int, emit flow.Emit) error {
	const enoughBytes = 256 << 10
	j := joiner{env: l.env, arena: l.env.NewArena(), emit: emit}
	defer func() { j.arena.Release() }()
	var size int64
	for _, handle := range l.handles(bucket) {
		cols, err := l.log.Read(j.arena, handle)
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
	for rows := range l.last.pieces(bucket) {
		j.pieces = append(j.pieces, l.last.take(j.arena, rows))
		if err := j.flush(); err != nil {
			return err
		}
	}
	return j.flush()
}

// A joiner makes one batch of pieces, which each have every column.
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
