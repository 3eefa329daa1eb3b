package hashjoin

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// spilled is the state of a join whose right side is on disk.
type spilled struct {
	*join
	// log has the left batches, and then the runs of matches.
	log     *spill.Log
	batches []*loggedBatch
	// entries has the key of each left entry and its number, which counts on through all the batches.
	entries  *spool.HashStreams
	numbered int64

	merger *spool.Merger[[]*vec.Vector]
}

// A loggedBatch is a probe on disk. Its last column is of.
type loggedBatch struct {
	spool.Recording
	// Its entries have the numbers from first on.
	first   int64
	entries int
	// matches is how many the runs still have for it. Under Many, perPiece of them make a batch,
	// and the rows below done have been given.
	matches        atomic.Int64
	perPiece, done int
}

func newSpilled(j *join) *spilled {
	s := &spilled{join: j, log: spool.NewLog(j.env), entries: spool.NewHashStreams(j.env, 0)}
	s.entries.Spawn = j.env.Spawn
	return s
}

func (s *spilled) merge(handles [][]spill.Handle) (*spool.Merger[[]*vec.Vector], error) {
	runs := make([]spool.Run[[]*vec.Vector], len(handles))
	for i := range runs {
		runs[i] = spool.Logged(s.log, handles[i])
	}
	return spool.NewMerger(runs)
}

// A leftSink logs the left rows, if the right side is on disk.
type leftSink struct{ *join }

func (leftSink) Lanes() int { return 1 }

func (l leftSink) Close() error {
	if l.spilled == nil {
		return nil
	}
	return l.spilled.entries.Flush()
}

func (l leftSink) Worker() func(*flow.Batch) (flow.Part, error) {
	return func(b *flow.Batch) (flow.Part, error) {
		if l.spilled == nil {
			return nil, nil
		}
		var parts []func(*mem.Arena) error
		err := l.probes(b, func(p probe) error {
			part, err := l.spilled.logProbe(b.Arena, p)
			parts = append(parts, part)
			return err
		})
		return func(_ int, scratch *mem.Arena) error {
			for _, part := range parts {
				if err := part(scratch); err != nil {
					return err
				}
			}
			return nil
		}, err
	}
}

// logProbe logs p, and returns the work that needs order, whose data lies in a.
func (s *spilled) logProbe(a *mem.Arena, p probe) (func(*mem.Arena) error, error) {
	key, err := s.Left.keyOf(p.entries)
	if err != nil {
		return nil, err
	}
	logged := new(loggedBatch)
	var of *vec.Vector
	switch {
	case s.Many:
		logged.perPiece = s.pieceMatches(p.Batch)
		if p.of != nil {
			key = key.Take(p.Arena, p.of, false)
		}
	case p.of != nil:
		of = vec.Of(arrow.PrimitiveTypes.Int32, p.of, nil)
	}
	logged.entries = key.Rows()
	var present []int32
	if null := key.NullRows(p.Arena); null != nil {
		present = vec.Where(a, null, false)
		key = key.Take(p.Arena, present, false)
	}
	key = key.Flat(p.Arena).Clone(a)
	encoded := keys.Encode(a, key)
	logged.Recording, err = spool.Record(s.log, p.With(append(slices.Clip(p.Cols), of)))
	return func(scratch *mem.Arena) error {
		logged.first = s.numbered
		s.batches, s.numbered = append(s.batches, logged), s.numbered+int64(logged.entries)
		return s.entries.Add(scratch, encoded, spool.Chunk{Entries: []*vec.Vector{key, numbered(scratch, logged.first, present, key.Size)}})
	}, err
}

// lookUpAll turns the partitions of both sides into runs of matches.
func (s *spilled) lookUpAll() error {
	defer s.entries.Close()
	runs := make([][]spill.Handle, s.entries.Len())
	err := s.env.Parallel(len(runs), func(i int, a *mem.Arena) (err error) {
		runs[i], err = s.lookUp(a, s.right.table, s.entries, i)
		return err
	})
	if err == nil {
		s.merger, err = s.merge(runs)
	}
	return err
}

// lookUp joins partition i of parent and of entries. It returns a run: blocks that have the number of
// the entry of each match, in order, and then its stored columns.
func (s *spilled) lookUp(a *mem.Arena, parent *table, entries *spool.HashStreams, i int) (run []spill.Handle, err error) {
	t := newTable(s.right, parent.level+1)
	defer t.free()
	if parent.streams.HasOneHash(i) {
		t.level = spool.MaxLevel + 1
	}
	err = parent.streams.Replay(a, i, func(scratch *mem.Arena, c spool.Chunk) error {
		cols := s.right.upgrade(scratch, c)
		cols[0] = cols[0].Flat(scratch)
		return t.add(scratch, cols, s.right.version)
	})
	if err != nil || t.rows == 0 {
		return nil, err
	}
	if t.streams != nil {
		return s.lookUpRepartitioned(a, t, entries, i)
	}
	if err := t.buildIndex(1, func(_ int, job func(int, *mem.Arena) error) error { return job(0, a) }); err != nil {
		return nil, err
	}
	n := s.blockRows()
	err = entries.Replay(a, i, func(scratch *mem.Arena, c spool.Chunk) error {
		pairs := pairing{table: t, rows: t.find(scratch, c.Entries[0].Flat(scratch)), each: s.mostMatches()}
		numbers := c.Entries[1].Flat(scratch)
		for pairs.at < len(pairs.rows) {
			handle, err := s.writeMatches(scratch.Child(), &pairs, numbers, n)
			if err != nil {
				return err
			}
			if handle.Bytes() > 0 {
				run = append(run, handle)
			}
		}
		return nil
	})
	return run, err
}

// blockRows is the size of the blocks of a run, one of which is in memory for each run.
func (s *spilled) blockRows() int {
	const numberBytes = 16
	bytes := min(max(int(s.env.MemoryLimit>>11), 16<<10), 256<<10)
	return max(1, bytes/(numberBytes+s.right.meanBytes()))
}

// writeMatches writes the next n matches as a block, and releases a.
func (s *spilled) writeMatches(a *mem.Arena, pairs *pairing, numbers *vec.Vector, n int) (spill.Handle, error) {
	defer a.Release()
	entries, rows := pairs.next(a, n)
	if len(rows) == 0 {
		return spill.Handle{}, nil
	}
	numbers = numbers.Take(a, entries, false).Flat(a)
	s.count(vec.Values[int64](numbers))
	cols, err := pairs.table.matches(a, rows)
	if err != nil {
		return spill.Handle{}, err
	}
	return s.log.Append(a, slices.Insert(cols, 0, numbers))
}

// count tells the batches of their matches, whose entries have numbers.
func (s *spilled) count(numbers []int64) {
	for len(numbers) > 0 {
		b := s.batches[sort.Search(len(s.batches), func(i int) bool { return s.batches[i].first > numbers[0] })-1]
		n, _ := slices.BinarySearch(numbers, b.first+int64(b.entries))
		b.matches.Add(int64(n))
		numbers = numbers[n:]
	}
}

// lookUpRepartitioned is lookUp for a partition whose rows, in t, have had to be cut again.
func (s *spilled) lookUpRepartitioned(a *mem.Arena, t *table, entries *spool.HashStreams, i int) (run []spill.Handle, err error) {
	if err := t.streams.Flush(); err != nil {
		return nil, err
	}
	parts := spool.NewHashStreams(s.env, t.level)
	defer parts.Close()
	err = entries.Replay(a, i, func(scratch *mem.Arena, c spool.Chunk) error {
		return parts.Add(scratch, keys.Encode(scratch, c.Entries[0]), c)
	})
	if err == nil {
		err = parts.Flush()
	}
	runs := make([][]spill.Handle, parts.Len())
	for k := 0; k < len(runs) && err == nil; k++ {
		runs[k], err = s.lookUp(a, t, parts, k)
	}
	if err != nil {
		return nil, err
	}
	m, err := s.merge(runs)
	if err != nil {
		return nil, err
	}
	for {
		next, err := m.Cut(s.blockRows())
		if err != nil || next.Rows == 0 {
			return run, err
		}
		scratch := a.Child()
		var handle spill.Handle
		cols, err := spool.Columns(scratch, next, 0)
		if err == nil {
			handle, err = s.log.Append(scratch, cols)
		}
		scratch.Release()
		if err != nil {
			return nil, err
		}
		run = append(run, handle)
	}
}

// next returns the morsel that joins the next left batch or, under Many, the next piece of it.
func (s *spilled) next() (flow.Morsel, error) {
	if len(s.batches) == 0 {
		return nil, nil
	}
	logged := s.batches[0]
	n, done, last := int(logged.matches.Load()), logged.done, true
	if s.Many && n >= logged.perPiece {
		n, last = logged.perPiece, false
	}
	next, err := s.merger.Cut(n)
	if err != nil {
		return nil, err
	}
	if last {
		s.batches[0], s.batches = nil, s.batches[1:]
	} else {
		logged.matches.Add(int64(-n))
		logged.done = int(next.Last-logged.first) + 1
	}
	s.marking.Add(1)
	return func(w *flow.Worker, emit flow.Emit) error {
		// A morsel is done with marking when it emits. It may then wait for others.
		marked := sync.OnceFunc(s.marking.Done)
		defer marked()
		a := w.NewArena()
		defer a.Release()
		cols, err := spool.Columns(a, next, 0)
		if err != nil {
			return s.unmatched.observe(err)
		}
		return s.unmatched.observe(logged.Play(s.log, w, func(b *flow.Batch) error {
			b.Arena.Keep(a)
			return s.emitLogged(b, logged, cols, done, last, func(b *flow.Batch) error {
				marked()
				return emit(b)
			})
		}))
	}, nil
}

// emitLogged joins b with its matches, which cols has as a block does, or is nil.
func (s *spilled) emitLogged(b *flow.Batch, logged *loggedBatch, cols []*vec.Vector, done int, last bool, emit flow.Emit) error {
	a, p := b.Arena, probe{Batch: b}
	if of := b.Cols[len(b.Cols)-1]; of != nil {
		p.of = vec.Values[int32](of)
	}
	b.Cols = b.Cols[:len(b.Cols)-1]
	var entries []int32
	if cols != nil {
		entries = mem.Make[int32](a, cols[0].Rows())
		for i, number := range vec.Values[int64](cols[0]) {
			entries[i] = int32(number - logged.first)
		}
	}
	m := func(a *mem.Arena, positions []int32) ([]*vec.Vector, error) {
		return spool.Take(a, cols[1:], positions), nil
	}
	if s.Many {
		return s.emitMany(b, m, entries, vec.Sequence(a, 0, len(entries)), done, last, emit)
	}
	found, repeated := mem.Filled[int32](a, logged.entries, -1), -1
	for i, entry := range entries {
		if found[entry] >= 0 && repeated < 0 {
			repeated = int(entry)
		}
		found[entry] = int32(i)
	}
	return s.emitOne(p, m, found, repeated, emit)
}
