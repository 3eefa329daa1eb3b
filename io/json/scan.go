package json

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dustin/go-humanize/english"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A worker is what one thread keeps from chunk to chunk.
type worker struct {
	parser
	nulls map[*column]arrow.ArrayData
}

func (t *Table) worker(id int) *worker {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.workers == nil {
		t.workers = map[int]*worker{}
	}
	if t.workers[id] == nil {
		own := newTree(&t.options)
		own.merge(own.root, t.known.root)
		t.workers[id] = &worker{parser{tree: own, limits: t.limits}, map[*column]arrow.ArrayData{}}
	}
	return t.workers[id]
}

// An openFile is a source that is being read.
type openFile struct {
	blocks  blocks.Reader
	chunker chunker
}

func (s *Source) open(env *flow.Env, size int, again bool) (*openFile, error) {
	r, err := s.input.Open(again)
	if err != nil {
		return nil, err
	}
	f := &openFile{
		blocks:  blocks.Reader{Input: s.input, Stream: r, Close: sync.OnceValue(r.Close), Size: cmp.Or(env.MorselSize, size)},
		chunker: chunker{limits: s.table.limits, cursor: cursor{file: s, line: 1}, nextTry: len(byteOrderMark)},
	}
	f.blocks.File, _ = r.(blocks.File)
	if s.table.path != "" {
		f.chunker.envelope = &envelope{path: s.table.path}
	}
	return f, nil
}

// A fileScan is a pass over one file.
type fileScan struct {
	*Source
	*openFile
	env *flow.Env
	// chunked is closed when the last of morsels so far has had its turn at the chunker.
	chunked chan struct{}
	morsels int
	// read is nil if the scan gives no rows.
	read      *column
	batchRows int

	// unfinished counts the chunks that have not been read to their end.
	unfinished, goodRows atomic.Int64
	badRows              int
	firstBadRow          badRow
}

// Scan starts a pass over the rows. If they do not fit a schema that is not
// proven, it gives no more of them, and reads on for their types.
func (s *Source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	const shown = 10
	t, notes := s.table, 0
	if t.read == nil || !reflect.DeepEqual(t.request, request) {
		t.read, t.request = t.rows.requested(request), request
	}
	t.read.each(func(c *column) {
		if c.note != "" {
			notes++
			if notes <= shown {
				env.Notef("%s", c.note)
			}
		}
	})
	if notes > shown {
		env.Notef("%d more fields are JSON text; swivel schema shows them", notes-shown)
	}
	return s.start(env, t.read, request.Again)
}

func (s *Source) start(env *flow.Env, read *column, again bool) (_ *fileScan, err error) {
	// The chunks of a wide table still hold a few hundred rows.
	const bytesPerColumn, mostBlockBytes = 2 << 10, 4 << 20
	scan, size := &fileScan{Source: s, env: env, read: read, batchRows: math.MaxInt}, blockBytes
	if read != nil {
		width := read.width()
		scan.batchRows, size = flow.RowsPerBatch(width), min(max(size, width*bytesPerColumn), mostBlockBytes)
	}
	scan.openFile, err = s.open(env, size, again)
	return scan, err
}

func (s *fileScan) Next() (flow.Morsel, error) {
	if s.blocks.Ended {
		return nil, nil
	}
	read := s.blocks.Next(s.env)
	before, after, number := s.chunked, make(chan struct{}), s.morsels
	s.chunked, s.morsels = after, number+1
	s.unfinished.Add(1)
	chunkOf := func(w *flow.Worker) *chunk {
		defer close(after)
		b := read(w.NewArena)
		s.env.Stats.BytesRead.Add(int64(len(b.Bytes)))
		if before != nil {
			<-before
			trace.Waited(s, number)
		}
		defer trace.Signal(s, number+1)
		if b.Last {
			_ = s.blocks.Close() // Every read is done.
		}
		return s.chunker.take(b)
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		c := chunkOf(w)
		defer c.arena.Release()
		own := s.table.worker(w.ID)
		for r := own.open(c); r.more(); {
			if err := s.nextBatch(w, own, r, s.batchRows, emit); err != nil {
				return err
			}
		}
		if c.err == nil {
			s.unfinished.Add(-1)
		}
		return c.err
	}, nil
}

func (s *fileScan) nextBatch(w *flow.Worker, own *worker, r *rowReader, mostRows int, emit flow.Emit) error {
	const bytesPerSlot, leastMemory = 16, 128 << 20
	t, c := s.table, r.chunk
	// A batch of proven rows has no others, so that those are given even if the guess is wrong.
	proven, before := t.Proven(plan.AllRows), int64(math.MaxInt64)
	isSure := c.offset+int64(r.span.from) < s.provenBytes
	if isSure {
		before = s.provenBytes
	}
	start := r.progress
	broken := r.read(mostRows, before)

	out := w.NewBatch(len(t.rows.children))
	defer out.Release()
	out.Arena.Keep(c.arena)
	b := newBatch(own.tree, out.Arena, c, !proven)
	out.Rows, out.Origin, out.Last = len(b.rows), b.place, !r.more()
	s.goodRows.Add(int64(out.Rows))
	if s.read == nil || !proven && !isSure && t.misfit.Load() {
		b.finish()
		return broken
	}
	build := builder{batch: b, room: max(s.env.MemoryLimit, leastMemory) / bytesPerSlot, nulls: own.nulls}
	err := build.columns(s.read, out.Cols)
	b.finish()
	if build.goodRows > 0 {
		// Those rows may be all that is needed, or have an earlier fault in a later column.
		r.progress = start
		return cmp.Or(s.nextBatch(w, own, r, build.goodRows, emit), err)
	}
	if errors.Is(err, errMisfit) && !proven {
		t.misfit.Store(true)
		return broken
	}
	if err == nil {
		err = flow.SkipEmpty(emit)(out)
	}
	return cmp.Or(s.setAside(w, out, r.bad, err), err, broken)
}

// setAside hands on the bad rows of a batch, as far as the error of its emit lets it count as read.
func (s *fileScan) setAside(w *flow.Worker, out *flow.Batch, bad []badRow, emitted error) error {
	if last, stopped := flow.StoppedAt(emitted); stopped {
		for len(bad) > 0 {
			rows := bad[len(bad)-1].rowsBefore
			if rows < out.Rows && out.Place(rows).Line <= last.Line && out.Place(rows).Row <= last.Row {
				break
			}
			bad = bad[:len(bad)-1]
		}
	}
	if len(bad) == 0 {
		return nil
	}
	return w.InOrder(out.Arena, func() error {
		s.firstBadRow, s.badRows = cmp.Or(s.firstBadRow, bad[0]), s.badRows+len(bad)
		for _, row := range bad {
			if err := s.table.options.BadRow(row.place, row.reason, row.text); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *fileScan) Close() error {
	whole := s.blocks.Ended && s.unfinished.Load() == 0
	s.seen = s.seen || whole
	err := s.blocks.Close()
	if first := s.firstBadRow; s.badRows > 0 && whole && s.goodRows.Load() == 0 && len(s.table.sources) == 1 {
		return fault.At(first.place, "", "every row is bad, so --bad-rows would leave nothing; here %s", first.reason)
	}
	if s.badRows > 0 {
		s.env.Notef("%s: set aside %d %s; see the --bad-rows file", s.input.Name, s.badRows, english.PluralWord(s.badRows, "row", ""))
	}
	return err
}
