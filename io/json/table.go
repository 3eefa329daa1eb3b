package json

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Table is files of JSON with one schema, which holds the values of them all. It
// is a plan.Inferrer, for one run at a time.
type Table struct {
	path    string
	options SharedOptions
	limits  limits
	sources []*Source

	// known is the evidence that rows comes from, and holds at least the first provenRows.
	known      *tree
	rows       *column
	provenRows int64

	// read is rows as the last scan was asked for it, and misfit is set once a scan has refuted that.
	read    *column
	request plan.Request
	misfit  atomic.Bool

	// mu guards workers, and is held for nothing else.
	mu sync.Mutex
	// workers last from one file to the next, and hold what has been learnt since known.
	workers map[int]*worker
}

// A Source is the rows of one file of a table.
type Source struct {
	table  *Table
	input  Input
	number int
	// provenBytes is how much of the file's start is among the table's proven rows.
	provenBytes int64
	// seen is set once all its values are in the table's evidence or in a worker's.
	seen bool
}

// NewTable reads the first rows of some inputs, for a guess at the schema.
func NewTable(ctx context.Context, inputs []Input, options ReadOptions, shared SharedOptions) (*Table, error) {
	const firstBlocks, mostFiles = 8, 8
	t := &Table{path: options.Path, options: shared, limits: limitsOf(flow.SettingsOf(ctx))}
	for i, input := range inputs {
		t.sources = append(t.sources, &Source{table: t, input: input, number: i})
	}
	env := flow.NewEnv(ctx, flow.SettingsOf(ctx))
	defer env.Budget.Close()
	t.known = newTree(&t.options)
	sampled := t.sampleStart(env, firstBlocks*int64(cmp.Or(env.MorselSize, blockBytes)), 0)
	if rest := t.sources[sampled:]; len(rest) > 0 {
		count := min(len(rest), mostFiles)
		for k := range count {
			rest[(k+1)*len(rest)/count-1].sample(env, 0, 1)
		}
	}
	t.decide()
	return t, context.Cause(ctx)
}

// sampleStart learns from at least so many bytes and rows at the start of the
// table, and returns the number of files that it has looked at.
func (t *Table) sampleStart(env *flow.Env, leastBytes, leastRows int64) int {
	const bytesPerFile = 16 << 10 // Opening a file takes as long as reading these.
	var rows int64
	for i, s := range t.sources {
		sampled := s.sample(env, leastBytes, leastRows-rows)
		s.provenBytes, rows, leastBytes = sampled.end, rows+sampled.rows, leastBytes-sampled.bytes-bytesPerFile
		t.provenRows = max(t.provenRows, rows, leastRows)
		if !s.seen || leastBytes <= 0 && rows >= leastRows {
			return i + 1
		}
	}
	return len(t.sources)
}

type sampled struct{ rows, bytes, end int64 }

// sample adds the start of a file to the table's evidence. It ends at a fault, which a scan reports if it gets that far.
func (s *Source) sample(env *flow.Env, leastBytes, leastRows int64) (got sampled) {
	t := s.table
	f, err := s.open(env, blockBytes, true)
	if err != nil {
		return got
	}
	defer f.blocks.Close() //nolint:errcheck // It was only read.
	p := &parser{tree: t.known, limits: t.limits}
	for err == nil && !f.chunker.ended && (got.bytes < leastBytes || got.rows < max(leastRows, 1)) {
		c := f.chunker.take(f.blocks.Next(env)(env.NewArena))
		for r := p.open(c); err == nil && r.more(); {
			err = r.read(math.MaxInt, math.MaxInt64)
			got.rows += int64(len(p.root.values))
			newBatch(p.tree, c.arena, c, true).finish()
		}
		err, got.bytes = cmp.Or(err, c.err), got.bytes+int64(len(c.text))
		c.arena.Release()
	}
	got.end, s.seen = got.bytes, s.seen || f.chunker.ended && err == nil
	if f.chunker.ended || err != nil {
		got.end = math.MaxInt64
	}
	return got
}

// decide makes the schema that of the evidence.
func (t *Table) decide() {
	t.rows, t.read = t.known.decide(t.known.root), nil
	if len(t.unseen()) == 0 && len(t.workers) == 0 {
		t.provenRows = plan.AllRows
	}
}

func (t *Table) unseen() (sources []*Source) {
	for _, s := range t.sources {
		if !s.seen {
			sources = append(sources, s)
		}
	}
	return sources
}

// Source returns the rows of input i.
func (t *Table) Source(i int) *Source { return t.sources[i] }

// Schema is that of the table, until Prove changes it.
func (s *Source) Schema() plan.Schema { return s.table.rows.schema() }

// Fields names the fields below the columns, as options do: actor.id, or commits.sha inside a list.
func (t *Table) Fields() (paths []string) {
	for _, c := range t.known.root.fields {
		c.walk(func(n *node) {
			for _, field := range n.fields {
				paths = append(paths, field.path)
			}
		})
	}
	return paths
}

// Proven implements plan.Inferrer.
func (t *Table) Proven(rows int64) bool { return rows <= t.provenRows }

// Prove implements plan.Inferrer.
func (t *Table) Prove(env *flow.Env, rows int64) (plan.SchemaChange, error) {
	guess, read := t.rows, t.read
	if rows < plan.AllRows {
		t.sampleStart(env, 0, rows)
	} else if err := t.learnAll(env); err != nil {
		return plan.Unchanged, err
	}
	t.decide()
	switch {
	case t.misfit.Load() || read != nil && !read.readsAs(t.rows):
		return plan.ReadChanged, context.Cause(env.Context)
	case !guess.readsAs(t.rows):
		return plan.UnreadChanged, context.Cause(env.Context)
	}
	return plan.Unchanged, context.Cause(env.Context)
}

// learnAll reads the files that no scan has seen to their end, and gathers the workers' evidence.
func (t *Table) learnAll(env *flow.Env) error {
	if unseen := t.unseen(); len(unseen) > 0 {
		env.Stats.Passes.Add(1)
		env.Stats.BytesRead.Store(0)
		err := flow.Run(env, &evidenceScan{env: env, waiting: unseen}, nil, func(*flow.Worker) flow.Emit { return nil })
		if err != nil {
			return err
		}
	}
	for _, w := range t.workers {
		t.known.merge(t.known.root, w.root)
	}
	for _, s := range t.sources {
		s.seen = true
	}
	t.workers = nil
	if t.known.size > t.limits.nodes+1 {
		return fault.At(fault.Place{File: t.sources[0].input.Name}, "", tooManyFields+"; raise --memory-limit", t.limits.nodes)
	}
	return nil
}

// An evidenceScan reads files for their types alone.
type evidenceScan struct {
	env     *flow.Env
	waiting []*Source
	current *fileScan
	closers []func() error
}

func (s *evidenceScan) Next() (_ flow.Morsel, err error) {
	if s.current == nil || s.current.blocks.Ended {
		if len(s.waiting) == 0 {
			return nil, nil
		}
		if s.current, err = s.waiting[0].start(s.env, nil, true); err != nil {
			return nil, err
		}
		s.waiting, s.closers = s.waiting[1:], append(s.closers, s.current.blocks.Close)
	}
	return s.current.Next()
}

func (s *evidenceScan) Close() (first error) {
	for _, closeFile := range s.closers {
		first = cmp.Or(first, closeFile())
	}
	return first
}
