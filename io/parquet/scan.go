package parquet

import (
	"context"
	"math"
	"sync"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const (
	// morselBytes of decoded values make a morsel. It is a few usual pages, so
	// that most of those are expanded side by side and not by the lead cursors.
	morselBytes = 4 << 20
	// With more than fewLeaves, the leads have enough to do side by side, and
	// ranges are halved so that less output waits for its turn.
	fewLeaves = 8
	// morselRows bounds a morsel of narrow rows, whose output may be much wider.
	morselRows = 256 << 10
	// Row groups of fewer than tinyRows rows are read together, in full batches,
	// up to gatheredRows. The others keep their dictionaries.
	tinyRows     = 2048
	gatheredRows = 4 * flow.BatchRows
)

type scan struct {
	*source
	env  *flow.Env
	file File
	// used are positions among the columns; usedLeaves are the leaves of those.
	used, usedLeaves []int
	// hasDictionaryType is set if a used leaf has a dictionary type, whose order must be kept.
	hasDictionaryType bool
	// pageLimit is the most bytes that one part of a page may expand to.
	pageLimit int
	// running has a token for each morsel in progress. It is nil if every worker may have one.
	running chan struct{}

	// group is the next row group, and row the number of rows given to morsels.
	group int
	row   int64
	// split is the row group that is being cut into ranges, if any.
	split  *splitGroup
	splits []*splitGroup
}

func (s *source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	file, err := s.open()
	if err != nil {
		return nil, err
	}
	sc := &scan{source: s, env: env, file: file, pageLimit: int(min(env.MemoryLimit/2, vec.MaxText))}
	for i, column := range s.columns {
		if request.Used[i] {
			sc.used = append(sc.used, i)
			for k := range column.leaves {
				sc.usedLeaves = append(sc.usedLeaves, column.first+k)
				sc.hasDictionaryType = sc.hasDictionaryType || s.leaves[column.first+k].dictionaryType() != nil
			}
		}
	}
	if err := sc.planMemory(); err != nil {
		_ = file.Close() // The first error says more.
		return nil, err
	}
	return sc, nil
}

func (s *scan) Close() error {
	for _, split := range s.splits {
		split.release()
	}
	return s.file.Close()
}

// A rowRange is the rows of a morsel.
type rowRange struct {
	// first is the number of rows before it.
	first           int64
	rows, batchRows int
	// progress is its share of the file's bytes.
	progress int64
}

// decodedSize estimates the bytes of the vectors of a row group.
func (s *scan) decodedSize(group meta.RowGroup) float64 {
	size := 1.0
	for _, i := range s.usedLeaves {
		chunk, each := group.Chunks[i], 8.0
		if chunk.Dictionary {
			each = 4
		}
		size += max(float64(chunk.RawSize), each*float64(chunk.Entries))
	}
	return size
}

// shape returns the rows of a batch and of a morsel, for rows that take size bytes.
func (s *scan) shape(rows int64, size float64) (batch, morsel int) {
	if s.env.MorselSize > 0 {
		morsel = max(1, s.env.MorselSize/32)
		return min(morsel, flow.RowsPerBatch(len(s.usedLeaves))), morsel
	}
	fit := func(bytes int, most int) int {
		return int(max(1, min(float64(bytes)/size*float64(rows), float64(most))))
	}
	batch = fit(flow.BatchBytes/2, flow.RowsPerBatch(len(s.usedLeaves)))
	return batch, max(1, fit(morselBytes, morselRows)/batch) * batch
}

// take returns the range of the next rows rows.
func (s *scan) take(rows, batchRows int) rowRange {
	share := func(row int64) int64 { return int64(float64(row) / float64(s.rows) * float64(s.size)) }
	taken := rowRange{first: s.row, rows: rows, batchRows: batchRows, progress: share(s.row+int64(rows)) - share(s.row)}
	s.row += int64(rows)
	return taken
}

// Next waits for room. Tokens go to morsels in order, and no morsel waits for a
// later one, so those that hold them finish.
func (s *scan) Next() (flow.Morsel, error) {
	morsel := s.nextMorsel()
	if morsel == nil || s.running == nil {
		return morsel, nil
	}
	select {
	case s.running <- struct{}{}:
	case <-s.env.Scanning().Done():
		return nil, context.Cause(s.env.Scanning())
	}
	return func(w *flow.Worker, emit flow.Emit) error {
		defer func() { <-s.running }()
		return morsel(w, emit)
	}, nil
}

func (s *scan) nextMorsel() flow.Morsel {
	if s.split != nil && s.split.left > 0 {
		return s.nextRange()
	}
	if s.group == len(s.groups) {
		return nil
	}
	from := s.group
	rows, size := s.groups[from].Rows, s.decodedSize(s.groups[from])
	s.group++
	batchRows, most := s.shape(rows, size)
	if rows > int64(most+most/2) {
		if len(s.usedLeaves) > fewLeaves {
			most = max(1, most/batchRows/2) * batchRows
		}
		s.split = &splitGroup{rows: rows, left: rows, rangeRows: most, batchRows: batchRows, leads: make([]lead, len(s.usedLeaves))}
		for k, i := range s.usedLeaves {
			s.split.leads[k].cursor = newCursor(s.leaves[i], s.groups[from:s.group])
		}
		s.splits = append(s.splits, s.split)
		return s.nextRange()
	}
	for tiny := rows < tinyRows && !s.hasDictionaryType; tiny && s.group < len(s.groups); s.group++ {
		next := s.groups[s.group]
		if next.Rows >= tinyRows || rows+next.Rows > int64(min(most, gatheredRows)) || size+s.decodedSize(next) > morselBytes {
			break
		}
		rows, size = rows+next.Rows, size+s.decodedSize(next)
	}
	batchRows, _ = s.shape(rows, size)
	groups, taken := s.groups[from:s.group], s.take(int(rows), batchRows)
	return func(w *flow.Worker, emit flow.Emit) error {
		in := s.newPageReader(w)
		defer in.release()
		if err := in.preload(s.extent(groups)); err != nil {
			return s.explain(err, 0, "")
		}
		cursors := make([]cursor, len(s.usedLeaves))
		for k, i := range s.usedLeaves {
			cursors[k] = newCursor(s.leaves[i], groups)
		}
		return s.emit(in, cursors, taken, emit)
	}
}

// extent returns the bytes of the file that hold the used chunks of groups.
func (s *scan) extent(groups []meta.RowGroup) (from, to int64) {
	from = math.MaxInt64
	for _, group := range groups {
		for _, i := range s.usedLeaves {
			from, to = min(from, group.Chunks[i].Start), max(to, group.Chunks[i].Start+group.Chunks[i].Size)
		}
	}
	return min(from, to), to
}

// emit reads a range of rows from cursors, and releases them.
func (s *scan) emit(in *pageReader, cursors []cursor, rows rowRange, emit flow.Emit) error {
	defer func() {
		for i := range cursors {
			cursors[i].release()
		}
	}()
	for done := 0; done < rows.rows; done += rows.batchRows {
		n := min(rows.batchRows, rows.rows-done)
		if err := s.emitBatch(in, cursors, rows.first+int64(done), n, done+n == rows.rows, emit); err != nil {
			return err
		}
	}
	s.env.Stats.BytesRead.Add(rows.progress)
	return nil
}

func (s *scan) origin(first int64) func(row int) fault.Place {
	return func(row int) fault.Place { return fault.Place{File: s.name, Row: first + int64(row) + 1} }
}

func (s *scan) emitBatch(in *pageReader, cursors []cursor, first int64, rows int, last bool, emit flow.Emit) error {
	b := in.worker.NewBatch(len(s.columns))
	defer b.Release()
	b.Rows, b.Last, b.Origin = rows, last, s.origin(first)
	b.Arena.Hold(waitingLeafBytes*len(s.usedLeaves), func() {})
	in.text = 0
	for _, i := range s.used {
		column := s.columns[i]
		var err error
		if b.Cols[i], err = readColumn(in, b.Arena, column, cursors[:column.leaves], rows); err != nil {
			return s.explain(err, first+1, column.field.Name)
		}
		cursors = cursors[column.leaves:]
	}
	if in.text <= 2*flow.BatchBytes {
		return emit(b)
	}
	from := 0
	for _, to := range cutByText(b.Arena, b.Cols, rows) {
		piece := b.Piece(to == rows)
		piece.Rows, piece.Cols, piece.Origin = to-from, sliceAll(piece.Arena, b.Cols, from, to), s.origin(first+int64(from))
		err := emit(piece)
		piece.Release()
		if err != nil {
			return err
		}
		from = to
	}
	return nil
}

// A splitGroup is a row group that is read in ranges of rows.
type splitGroup struct {
	rows, left           int64
	rangeRows, batchRows int
	leads                []lead
}

// A lead runs ahead through one leaf of a splitGroup. Whichever morsel finds it
// behind moves it on.
type lead struct {
	mu     sync.Mutex
	cursor cursor
	// row is where cursor stands; forks wait there for their morsels, by first row.
	row   int64
	forks map[int64]cursor
	err   error
}

func (s *scan) nextRange() flow.Morsel {
	g := s.split
	from, taken := g.rows-g.left, s.take(int(min(g.left, int64(g.rangeRows))), g.batchRows)
	g.left -= int64(taken.rows)
	return func(w *flow.Worker, emit flow.Emit) error {
		in := s.newPageReader(w)
		defer in.release()
		cursors := make([]cursor, len(g.leads))
		// Taking the free leads first lets workers expand different columns at once.
		for i := range g.leads {
			if l := &g.leads[i]; l.mu.TryLock() {
				cursors[i] = g.forkAt(in, l, from)
			}
		}
		for i := range g.leads {
			if l := &g.leads[i]; cursors[i].leaf == nil {
				l.mu.Lock()
				cursors[i] = g.forkAt(in, l, from)
			}
		}
		return s.emit(in, cursors, taken, emit)
	}
}

// forkAt returns the cursor for the range that starts at row, and unlocks l.
func (g *splitGroup) forkAt(in *pageReader, l *lead, row int64) cursor {
	defer l.mu.Unlock()
	if l.forks == nil {
		l.forks = map[int64]cursor{}
	}
	for ; l.row <= row; l.row += int64(g.rangeRows) {
		switch {
		case l.err != nil: // An earlier range meets the same error, and at its true row.
			l.forks[l.row] = cursor{leaf: l.cursor.leaf, failed: l.err}
		case g.rows-l.row <= int64(g.rangeRows):
			l.forks[l.row], l.cursor = l.cursor, cursor{}
		default:
			l.forks[l.row], l.err = l.cursor.fork(in, g.rangeRows)
		}
	}
	fork := l.forks[row]
	delete(l.forks, row)
	return fork
}

// release frees what a scan that ended early has left.
func (g *splitGroup) release() {
	for i := range g.leads {
		g.leads[i].cursor.release()
		for _, fork := range g.leads[i].forks {
			fork.release()
		}
	}
}
