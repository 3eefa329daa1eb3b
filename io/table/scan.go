package table

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Scan starts a pass over the inputs, one after another.
func (in *Input) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	var files []*diskFile
	var total int64
	for _, p := range in.all {
		if p.disk != nil {
			files = append(files, p.disk)
		}
		total += p.size
	}
	if slices.ContainsFunc(in.all, func(p *part) bool { return p.size < 0 }) {
		total = 0 // unknown
	}
	env.Stats.BytesToRead.Store(total)
	in.notePassedOver(env)
	if err := enlistReading(env, files); err != nil {
		return nil, err
	}
	if in.badRowsPath != "" {
		log, err := newBadRows(env, in.badRowsPath)
		if err != nil {
			return nil, err
		}
		in.badRows.Store(log)
	}
	return &scan{in: in, env: env, request: request, waiting: in.parts, stopWatching: context.AfterFunc(env.Context, in.cancel)}, nil
}

type scan struct {
	in           *Input
	env          *flow.Env
	request      plan.Request
	stopWatching func() bool

	waiting []*part
	current *partScan
	// finished parts have given their last morsel, and are closed in order when
	// their batches are gone. Those in running still need their files.
	finished, running []*partScan
}

// A partScan counts the morsels and batches of a part that are still alive.
type partScan struct {
	flow.Scan
	part             *part
	morsels, batches atomic.Int64
}

func (s *scan) Next() (flow.Morsel, error) {
	for {
		if err := s.sweep(); err != nil {
			return nil, err
		}
		if s.current == nil {
			if len(s.waiting) == 0 {
				return nil, nil
			}
			if err := s.startPart(); err != nil {
				return nil, err
			}
		}
		morsel, err := s.current.Next()
		if err != nil {
			err = s.current.part.verify(err)
		}
		if morsel != nil {
			return s.track(s.current, morsel), err
		}
		if err != nil {
			return nil, err
		}
		s.finished, s.running, s.current = append(s.finished, s.current), append(s.running, s.current), nil
	}
}

func (s *scan) startPart() error {
	p := s.waiting[0]
	request := plan.Request{Used: make([]bool, p.ownColumns()), Again: s.request.Again}
	for i, j := range p.from {
		if j >= 0 && j < len(request.Used) {
			request.Used[j] = s.request.Used[i]
		}
	}
	started, err := p.source.Scan(s.env, request)
	if err != nil {
		p.rest()
		return p.verify(err)
	}
	s.waiting, s.current = s.waiting[1:], &partScan{Scan: started, part: p}
	return nil
}

// track counts morsel and its batches, and gives those the columns of the table.
func (s *scan) track(ps *partScan, morsel flow.Morsel) flow.Morsel {
	ps.morsels.Add(1)
	return func(w *flow.Worker, emit flow.Emit) error {
		defer ps.morsels.Add(-1)
		failedLater := false // An error of a later step is not the file's.
		err := morsel(w, func(b *flow.Batch) error {
			ps.batches.Add(1)
			b.Arena.OnRelease(func() { ps.batches.Add(-1) })
			arranged, err := s.in.arrange(ps.part, b, s.request.Used)
			if err == nil {
				err = emit(arranged)
				failedLater = err != nil
			}
			return err
		})
		if err != nil && !failedLater {
			return ps.part.verify(err)
		}
		return err
	}
}

// sweep frees what finished parts hold, so that few files are open at once.
func (s *scan) sweep() error {
	s.running = slices.DeleteFunc(s.running, func(ps *partScan) bool {
		ended := ps.morsels.Load() == 0
		if ended {
			ps.part.rest()
		}
		return ended
	})
	for len(s.finished) > 0 && s.finished[0].morsels.Load() == 0 && s.finished[0].batches.Load() == 0 {
		ps := s.finished[0]
		s.finished[0], s.finished = nil, s.finished[1:]
		if err := ps.close(); err != nil {
			return err
		}
	}
	return nil
}

func (ps *partScan) close() error {
	defer ps.part.rest()
	return ps.part.verify(ps.Close())
}

func (s *scan) Close() error {
	s.stopWatching()
	var first error
	for _, ps := range slices.Concat(s.finished, []*partScan{s.current}) {
		if ps != nil {
			first = cmp.Or(first, ps.close())
		}
	}
	if log := s.in.badRows.Swap(nil); log != nil {
		first = cmp.Or(first, log.close())
	}
	return first
}

// arrange gives a batch of p the used columns of the table, with their types.
func (in *Input) arrange(p *part, b *flow.Batch, used []bool) (*flow.Batch, error) {
	cols, own := make([]*vec.Vector, len(p.from)), p.ownColumns()
	for i, j := range p.from {
		if !used[i] {
			continue
		}
		c := &in.schema.Columns[i]
		switch {
		case j < 0:
			cols[i] = vec.Nulls(b.Arena, c.Type, b.Rows)
			continue
		case j < own:
			cols[i] = b.Cols[j]
		default:
			cols[i] = p.constants[j-own].Take(b.Arena, mem.Zeroed[int32](b.Arena, b.Rows), false)
		}
		if t := vec.ValueType(c.Type); cols[i].Type != t {
			var err error
			if cols[i], err = cast.Exact(b.Arena, cols[i], t); err != nil {
				return nil, b.Explain(c.Name, fault.WithHint(err, "give the column a type that holds it with --type, or leave it out with --select"))
			}
		}
	}
	return b.With(cols), nil
}
