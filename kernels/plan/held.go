package plan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// HeldRecords is Records for a table that fits in memory. The source keeps the records that a second
// scan may need, so text that steps cut out gets a type, by the rules of text, as that of a file does.
// The caller releases records, and calls release after the run.
func HeldRecords(records array.RecordReader, text TextOptions) (source Source, release func()) {
	records.Retain()
	s := &heldSource{reader: records, text: text}
	s.refs.Store(1)
	return describe(s), s.release
}

// Lend lets the columns of a source from HeldRecords that pass through steps unchanged reach their
// reader without a copy. Nobody may then write to the buffers of the records, and the reader
// of those steps must be read, and not given further ones.
func Lend(ctx context.Context, source Source, steps ...Step) {
	held := source.(*described).Source.(*heldSource)
	fields := held.reader.Schema().Fields()
	held.lent = make([]bool, len(fields))
	if anyCutting(steps) { // Planning would read a sample.
		return
	}
	// The run itself reports any error in the steps.
	_ = dryRun(ctx, newStage(source, steps), nil, func(g *graph, err error) error {
		if err != nil || slices.ContainsFunc(g.nodes[1:], (*Node).mayCopyValues) {
			return err
		}
		used := g.rewrite()[0].request.Used
		for i, field := range fields {
			_, isText := field.Type.(arrow.BinaryDataType)
			held.lent[i] = isText && !used[i]
		}
		return nil
	})
}

// mayCopyValues reports whether n may do more to a column that it does not need than choose rows of it.
func (n *Node) mayCopyValues() bool {
	return !slices.Contains([]string{"derive", "filter", "head", "rebatch", "select", "views"}, n.Name)
}

type heldSource struct {
	reader array.RecordReader
	text   TextOptions
	// lent is that of a recordSource.
	lent []bool
	// refs counts the owner, and the reads that a scan has left behind.
	refs atomic.Int64

	// mu guards held and reader. A scan waits on it for a read that an earlier one has left behind.
	mu sync.Mutex
	// held are the first records of reader.
	held []arrow.RecordBatch
}

func (s *heldSource) Schema() Schema {
	schema := SchemaOf(s.reader.Schema())
	schema.Text = s.text
	return schema
}

func (s *heldSource) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	records := &heldReader{RecordReader: s.reader, source: s, holds: request.Again}
	return (&recordSource{records: records, lent: s.lent}).Scan(env, request)
}

func (s *heldSource) release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	for _, record := range s.held {
		record.Release()
	}
	s.reader.Release()
}

// A heldReader gives one scan the records that are held, and then the rest.
type heldReader struct {
	array.RecordReader
	source *heldSource
	// holds is set if another scan may follow.
	holds   bool
	next    int
	current arrow.RecordBatch
}

func (r *heldReader) Retain()                        { r.source.refs.Add(1) }
func (r *heldReader) Release()                       { r.source.release() }
func (r *heldReader) RecordBatch() arrow.RecordBatch { return r.current }

func (r *heldReader) Next() bool {
	s := r.source
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.next < len(s.held):
		r.current = s.held[r.next]
	case s.reader.Err() != nil || !s.reader.Next():
		return false
	default:
		r.current = s.reader.RecordBatch()
		if r.holds {
			r.current.Retain()
			s.held = append(s.held, r.current)
		}
	}
	r.next++
	return true
}
