package parquet

import (
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

const (
	// A row group closes after the batch that brings it to groupRows rows or to
	// groupBytes of values. Larger ones push dictionaries out of cache.
	groupRows  = 256 << 10
	groupBytes = 16 << 20
	// A table of thousands of columns gets chunkBytes for each, up to
	// wideGroupBytes but at least leastChunkBytes, or its footer would rival its data.
	chunkBytes      = 8 << 10
	leastChunkBytes = 1 << 10
	wideGroupBytes  = 32 << 20
	maxLanes        = 32
	// Up to mostPagedLeaves, there is room for a full page in every leaf. What a row
	// group then holds is finished pages, in which small integers are small.
	mostPagedLeaves = 128
	pagedGroupBytes = 24 << 20
)

// WriteOptions say how a Parquet file is written.
type WriteOptions struct {
	// Compression is snappy (the default), zstd, gzip, lz4 or none.
	Compression string
	// RowGroupSize, if not 0, is the number of rows in each row group but the last.
	// It is an error if they take more than a quarter of the memory limit.
	RowGroupSize int64
}

// Check returns a usage error if the options are not valid.
func (o WriteOptions) Check() error {
	if o.RowGroupSize < 0 {
		return fault.Usagef("--row-group-size %d is not a number of rows; give 1 or more", o.RowGroupSize)
	}
	_, err := o.codec()
	return err
}

func (o WriteOptions) codec() (codec.Codec, error) {
	switch strings.ToLower(o.Compression) {
	case "", "snappy":
		return codec.Snappy, nil
	case "zstd":
		return codec.Zstd, nil
	case "gzip":
		return codec.Gzip, nil
	case "lz4":
		return codec.LZ4, nil
	case "none", "uncompressed":
		return codec.None, nil
	}
	return 0, fault.Usagef("--compression %s is not one of snappy, zstd, gzip, lz4 and none", fault.Quote(o.Compression))
}

type sink struct {
	env    *flow.Env
	schema *arrow.Schema
	// columns and leaves are in the order of the file.
	columns  []*node
	leaves   []*leafWriter
	fieldIDs map[int64]bool
	lanes    []lane
	file     *fileWriter
	// mostRows and mostBytes close a row group. If exact is set, only rows do, and more bytes are an error.
	mostRows, mostBytes int
	exact               bool
	// paged is set if there is room for a full page in every leaf.
	paged bool
}

// A lane writes every len(lanes)th leaf. All lanes count the same rows and
// bytes, so they close row groups at the same rows with no need to confer.
type lane struct {
	group       *rowGroup
	groups      int
	rows, bytes int
}

// NewSink returns a sink that writes rows of in to w as a Parquet file. It
// writes nothing before it gets rows or is closed, and does not close w.
func NewSink(env *flow.Env, in plan.Schema, w io.Writer, opts WriteOptions) (flow.Sink, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	method, _ := opts.codec() // Check has seen it.
	s := &sink{env: env, schema: in.Arrow(), fieldIDs: map[int64]bool{}, mostRows: groupRows}
	s.file = &fileWriter{env: env, to: w, codec: method}
	// Planning takes memory too, so the columns alone are checked first.
	if need := writerBaseBytes + int64(len(in.Columns))*writerLeafBytes; !fitsLimit(need, env.MemoryLimit) {
		return nil, errTooWide(len(in.Columns), need)
	}
	root, err := s.planSchema()
	if err != nil {
		return nil, err
	}
	if err := s.planMemory(); err != nil {
		return nil, err
	}
	s.file.footer, s.file.indexed = meta.NewFooterWriter(root, method), len(s.leaves) <= mostIndexedLeaves
	s.file.directSlots = int(min(mostDirectSlots, env.MemoryLimit/directShare/4/int64(max(1, len(s.leaves)))))
	s.lanes = make([]lane, max(1, min(len(s.leaves), maxLanes, 8*env.Cores)))
	// From roomyLimit up, a table of a few dozen columns gets the same row groups as with no limit.
	const roomyLimit = 256e6
	room := env.MemoryLimit / 16
	if env.MemoryLimit >= roomyLimit {
		room = env.MemoryLimit / 10
	}
	s.mostBytes = int(min(int64(min(max(groupBytes, chunkBytes*len(s.leaves)), max(wideGroupBytes, leastChunkBytes*len(s.leaves)))), room))
	s.paged = len(s.leaves) <= mostPagedLeaves && int64(len(s.leaves))*2*pageBytes <= env.MemoryLimit/8
	if s.paged {
		s.mostBytes = int(min(int64(min(max(groupBytes, 2*pageBytes*len(s.leaves)), pagedGroupBytes)), room))
	}
	if env.MorselSize > 0 {
		s.mostRows = min(groupRows, env.MorselSize)
	}
	if opts.RowGroupSize > 0 {
		s.exact, s.mostRows, s.mostBytes = true, int(opts.RowGroupSize), int(env.MemoryLimit/exactGroupShare)
	}
	if s.serial() {
		s.lanes = s.lanes[:1]
	}
	return s, nil
}

func (s *sink) serial() bool { return s.exact && s.mostRows < leastParallelRows }

func (s *sink) Lanes() int { return len(s.lanes) }

// shreddedRows are some rows, as a stripe for each leaf.
type shreddedRows struct {
	rows, bytes int
	leaves      []physicalStripe
}

func (s *sink) Worker() func(*flow.Batch) (flow.Part, error) {
	add := s.add
	if s.exact {
		add = s.addExactly
	}
	return func(b *flow.Batch) (flow.Part, error) {
		slices, err := s.prepare(b, b.Cols)
		b.Arena.Hold(waitingLeafBytes*len(s.leaves), func() {})
		return func(lane int, scratch *flow.Arena) error {
			for i := range slices {
				if err := add(lane, scratch, &slices[i]); err != nil {
					return err
				}
			}
			return nil
		}, err
	}
}

// prepare shreds a batch: whole, unless its text would make oversized pages.
func (s *sink) prepare(b *flow.Batch, cols []*vec.Vector) ([]shreddedRows, error) {
	whole, text, err := s.shred(b, cols, 0, b.Rows)
	if err != nil || text <= 4*flow.BatchBytes {
		return []shreddedRows{whole}, err
	}
	var slices []shreddedRows
	from := 0
	for _, to := range cutByText(b.Arena, cols, b.Rows) {
		part, _, err := s.shred(b, spool.Slice(b.Arena, cols, from, to), from, to)
		if err != nil {
			return nil, err
		}
		slices, from = append(slices, part), to
	}
	return slices, nil
}

// shred also returns a bound on the text of any one leaf.
func (s *sink) shred(b *flow.Batch, cols []*vec.Vector, from, to int) (out shreddedRows, text int, err error) {
	out = shreddedRows{rows: to - from, leaves: make([]physicalStripe, len(s.leaves))}
	sh := shredder{arena: b.Arena, leaves: s.leaves, out: out.leaves, paged: s.paged}
	for i, column := range s.columns {
		if err := sh.column(column, cols[i]); err != nil {
			return out, 0, b.Explain(column.field.Name, shiftRow(err, func(row int) int { return from + row }))
		}
	}
	for i := range out.leaves {
		out.bytes, text = out.bytes+out.leaves[i].size, max(text, out.leaves[i].mostText)
	}
	return out, text, nil
}

func (s *sink) add(number int, scratch *mem.Arena, rows *shreddedRows) error {
	l := &s.lanes[number]
	if l.group == nil {
		l.group = s.file.group(l.groups, len(s.leaves), len(s.lanes))
	}
	l.rows, l.bytes = l.rows+rows.rows, l.bytes+rows.bytes
	filled := min(1, max(float64(l.rows)/float64(s.mostRows), float64(l.bytes)/float64(s.mostBytes)))
	if s.exact && l.bytes >= s.mostBytes {
		return s.errLargeGroup(l)
	}
	call := laneCall{scratch: scratch, lane: l, filled: filled, spawn: s.env.Spawn}
	if s.serial() {
		call.spawn = runHere(scratch)
	}
	for i := number; i < len(s.leaves); i += len(s.lanes) {
		if err := s.leaves[i].add(call, &rows.leaves[i]); err != nil {
			return err
		}
	}
	if filled < 1 {
		return nil
	}
	return s.closeGroup(number, call)
}

func (s *sink) closeGroup(number int, call laneCall) error {
	l, scratch := call.lane, call.scratch
	for i := number; i < len(s.leaves); i += len(s.lanes) {
		call.scratch = scratch.Child()
		err := s.leaves[i].closeChunk(call, s.paged || len(s.leaves) <= maxLanes)
		call.scratch.Release()
		if err != nil {
			return err
		}
	}
	group, rows := l.group, l.rows
	l.group, l.groups, l.rows, l.bytes = nil, l.groups+1, 0, 0
	return s.file.finish(group, func() { group.rows = rows })
}

// runHere returns a stand-in for Env.Spawn that runs each job at once.
func runHere(scratch *mem.Arena) func(job func(*mem.Arena) error) error {
	return func(job func(*mem.Arena) error) error {
		own := scratch.Child()
		defer own.Release()
		return job(own)
	}
}

func (s *sink) Close() error {
	err := s.env.Parallel(len(s.lanes), func(number int, scratch *mem.Arena) error {
		l := &s.lanes[number]
		if l.group == nil {
			return nil
		}
		return s.closeGroup(number, laneCall{scratch: scratch, lane: l, filled: 1, spawn: runHere(scratch)})
	})
	for _, l := range s.leaves {
		l.releaseTable()
		l.direct.ids, l.words = nil, nil
	}
	for _, table := range s.file.tables.free {
		table.Free()
	}
	s.file.tables.free, s.file.buffers.free = nil, nil
	if err != nil {
		return err
	}
	return s.writeFooter()
}
