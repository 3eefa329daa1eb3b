package parquet

import (
	"context"
	"math"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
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
	// A batch of long text takes leafBatchBytes for each leaf, so that it stays in cache on its way.
	leafBatchBytes = 256 << 10
	// Rows of up to narrowBytes come in batches of narrowRows. Those still fit in cache,
	// and the upkeep of usual ones would be a fifth of a sum's time.
	narrowBytes, narrowRows = 24, 4 * flow.BatchRows
)

type scan struct {
	*source
	env  *flow.Env
	file File
	used []usedColumn
	// usedLeaves are positions among the file's leaves.
	usedLeaves []int
	// If there are filters, footer has the encoded row groups, for their statistics.
	filters []*filter
	footer  []byte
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
			sc.used = append(sc.used, usedColumn{i, sc.project(column, request.Fields[i])})
		}
	}
	if err = sc.planFilters(request.Conditions); err != nil {
		err = s.explain(err, 0, "")
	} else {
		err = sc.planMemory()
	}
	if err != nil {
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
	batch = fit(min(len(s.usedLeaves)*leafBatchBytes, flow.BatchBytes/2), flow.RowsPerBatch(len(s.usedLeaves)))
	if size < (narrowBytes+1)*float64(rows) {
		batch = narrowRows
	}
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
	morsel, err := s.nextMorsel()
	if morsel == nil || s.running == nil {
		return morsel, err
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

func (s *scan) nextMorsel() (flow.Morsel, error) {
	if s.split != nil && s.split.left > 0 {
		return s.nextRange(), nil
	}
	for s.group < len(s.groups) {
		group := s.groups[s.group]
		details, admitted, err := s.inspect(group)
		if err != nil {
			return nil, err
		}
		if admitted {
			return s.startGroup(details), nil
		}
		s.group++
		s.env.Stats.BytesRead.Add(s.take(int(group.Rows), 0).progress)
	}
	return nil, nil
}

// startGroup returns the first morsel of the next row group.
func (s *scan) startGroup(details []meta.ChunkDetails) flow.Morsel {
	from := s.group
	rows, size := s.groups[from].Rows, s.decodedSize(s.groups[from])
	s.group++
	batchRows, most := s.shape(rows, size)
	// Of just two ranges, the second would mostly wait while the pages that they share are expanded.
	if rows > 2*int64(most) {
		if len(s.usedLeaves) > fewLeaves {
			most = max(1, most/batchRows/2) * batchRows
		}
		s.split = s.newSplitGroup(s.groups[from:s.group], details, most, batchRows)
		s.splits = append(s.splits, s.split)
		return s.nextRange()
	}
	for tiny := rows < tinyRows && !s.hasDictionaryType; tiny && s.group < len(s.groups); s.group++ {
		next := s.groups[s.group]
		if next.Rows >= tinyRows || rows+next.Rows > int64(min(most, gatheredRows)) || size+s.decodedSize(next) > morselBytes {
			break
		}
		if _, admitted, _ := s.inspect(next); !admitted { // The next call of Next meets any error again.
			break
		}
		rows, size = rows+next.Rows, size+s.decodedSize(next)
	}
	batchRows, _ = s.shape(rows, size)
	groups, taken := s.groups[from:s.group], s.take(int(rows), batchRows)
	return func(w *flow.Worker, emit flow.Emit) error {
		r := s.newRangeReader(w, taken)
		defer r.release()
		if len(groups) == 1 {
			r.failed = r.ruledOut(groups[0], details)
		}
		if len(r.failed) == 0 {
			if err := r.preload(s.extent(groups)); err != nil {
				return s.explain(err, 0, "")
			}
		}
		for k, i := range s.usedLeaves {
			r.cursors[k] = newCursor(s.leaves[i], groups)
		}
		return r.emit(emit)
	}
}

// extent returns the bytes of the file that hold the used chunks of groups, or
// none if those are large, or too much else lies between them.
func (s *scan) extent(groups []meta.RowGroup) (from, to int64) {
	from = math.MaxInt64
	var worth int64
	for _, group := range groups {
		for _, i := range s.usedLeaves {
			from, to = min(from, group.Chunks[i].Start), max(to, group.Chunks[i].Start+group.Chunks[i].Size)
			worth += min(group.Chunks[i].Size, codec.PieceBytes) + 2*readAhead
		}
	}
	if from > to || to-from > worth {
		return 0, 0
	}
	return from, to
}
