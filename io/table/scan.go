package table

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// Scan starts a pass over the inputs, one after another.
func (in *Input) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	in.scanned = in
	var total int64
	for _, f := range in.all {
		total += f.Size
	}
	if slices.ContainsFunc(in.all, func(f *file) bool { return f.Size < 0 }) {
		total = 0 // unknown
	}
	env.Stats.BytesToRead.Store(total)
	in.notePassedOver(env)
	if err := storage.RegisterInputs(env, stored(in.all)); err != nil {
		return nil, err
	}
	if in.badRowsPath != "" {
		log, err := newBadRows(env, in.badRowsPath)
		if err != nil {
			return nil, err
		}
		in.badRows.Store(log)
	}
	return &scan{in: in, env: env, request: request, waiting: in.filesToScan(env, request.Conditions), stopWatching: context.AfterFunc(env.Context, in.cancel)}, nil
}

type scan struct {
	in           *Input
	env          *flow.Env
	request      plan.Request
	stopWatching func() bool

	waiting []*file
	ahead   readAhead
	current *fileScan
	// finished files have given their last morsel, and are closed in order when
	// their batches are gone. Those in running still need their files.
	finished, running []*fileScan
}

// A fileScan counts the morsels and batches of a file that are still alive. A morsel
// lives until its effects have run, as the notes of Close count what they do.
type fileScan struct {
	flow.Scan
	file             *file
	morsels, batches atomic.Int64
}

func (s *scan) Next() (flow.Morsel, error) {
	for {
		if err := s.closeFinished(); err != nil {
			return nil, err
		}
		if s.current == nil {
			if len(s.waiting) == 0 {
				return nil, nil
			}
			if err := s.startFile(); err != nil {
				return nil, err
			}
		}
		morsel, err := s.current.Next()
		if err != nil {
			err = s.current.file.Verify(err)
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

func (s *scan) startFile() error {
	f := s.waiting[0]
	started, err := f.source.Scan(s.env, s.in.requestFor(f, s.request))
	if err != nil {
		f.Suspend()
		return f.Verify(err)
	}
	s.waiting, s.current = s.waiting[1:], &fileScan{Scan: started, file: f}
	s.ahead.advance(s)
	for place, next := range s.waiting {
		if !next.DecompressAhead(s.env.Settings, place) {
			break
		}
	}
	return nil
}

// A readAhead fetches the first bytes of the next remote files, so that many small
// ones do not cost a round trip each. It has the share of the room that each takes.
type readAhead []float64

// advance is called when s has started another file.
func (a *readAhead) advance(s *scan) {
	*a = (*a)[min(1, len(*a)):]
	var taken float64
	for _, share := range *a {
		taken += share
	}
	for _, f := range s.waiting[len(*a):] {
		reader := f.Remote()
		if reader == nil || taken >= 1 {
			return
		}
		// A format that plans its reads does so when a scan starts. The real scan reports any error.
		if reader.Planned() {
			if planned, err := f.source.Scan(s.env, s.in.requestFor(f, s.request)); err == nil {
				_ = planned.Close()
			}
		}
		share := reader.Warm()
		*a, taken = append(*a, share), taken+share
	}
}

// track counts morsel and its batches, and gives those the columns of the table.
func (s *scan) track(fs *fileScan, morsel flow.Morsel) flow.Morsel {
	fs.morsels.Add(1)
	return func(w *flow.Worker, emit flow.Emit) error {
		defer w.AfterEffects(func() { fs.morsels.Add(-1) })
		failedLater := false // An error of a later step is not the file's.
		err := morsel(w, func(b *flow.Batch) error {
			fs.batches.Add(1)
			b.Arena.OnRelease(func() { fs.batches.Add(-1) })
			arranged, err := s.in.arrange(fs.file, b, s.request.Used)
			if err == nil {
				err = emit(arranged)
				failedLater = err != nil
			}
			return err
		})
		if err != nil && !failedLater {
			return fs.file.Verify(err)
		}
		return err
	}
}

// closeFinished frees what finished files hold, so that few files are open at once.
func (s *scan) closeFinished() error {
	s.running = slices.DeleteFunc(s.running, func(fs *fileScan) bool {
		ended := fs.morsels.Load() == 0
		if ended {
			fs.file.Suspend()
		}
		return ended
	})
	for len(s.finished) > 0 && s.finished[0].morsels.Load() == 0 && s.finished[0].batches.Load() == 0 {
		fs := s.finished[0]
		s.finished[0], s.finished = nil, s.finished[1:]
		if err := fs.close(); err != nil {
			return err
		}
	}
	return nil
}

func (fs *fileScan) close() error {
	defer fs.file.Suspend()
	return fs.file.Verify(fs.Close())
}

func (s *scan) Close() error {
	s.stopWatching()
	for _, f := range s.in.all {
		f.StopDecompressing()
	}
	var first error
	for _, fs := range slices.Concat(s.finished, []*fileScan{s.current}) {
		if fs != nil {
			first = cmp.Or(first, fs.close())
		}
	}
	if log := s.in.badRows.Swap(nil); log != nil {
		first = cmp.Or(first, log.close())
	}
	return first
}

// arrange gives a batch of f the used columns of the table, with their types.
func (in *Input) arrange(f *file, b *flow.Batch, used []bool) (*flow.Batch, error) {
	cols, own := make([]*vec.Vector, len(f.from)), f.ownColumns()
	for i, j := range f.from {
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
			cols[i] = f.constants[j-own].Take(b.Arena, mem.Zeroed[int32](b.Arena, b.Rows), false)
		}
		if t := vec.ValueType(c.Type); cols[i].Type != t {
			var err error
			if cols[i], err = cast.Exact(b.Arena, cols[i], t); err != nil {
				return nil, b.Explain(c.Name, fault.WithHint(err, "give the column a type that holds it with --type, or leave it out with --select"))
			}
		}
	}
	b = b.With(cols)
	b.File = f.number
	return b, nil
}
