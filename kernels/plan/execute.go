package plan

import (
	"errors"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An execution runs a rewritten plan, in passes: one over each further input,
// one over the stage's own, and one for each node that has kept rows back.
type execution struct {
	env  *flow.Env
	plan rewritten
	// isProbe is set if only a part of the graph runs, so that more scans follow.
	isProbe bool

	operators map[*Node]Operator
	parsers   map[*Node]*parser
	// pending are the nodes that have yet to give rows of their own, in the order in which they will.
	pending []*Node
	// results has the Result of each blocking node, by its id.
	results map[int]func() (Source, error)
}

func (x *execution) run() error {
	if err := x.open(); err != nil {
		return err
	}
	for len(x.pending) > 0 {
		from := x.pending[0]
		x.pending = x.pending[1:]
		if err := x.pass(from); err != nil {
			return err
		}
	}
	for _, n := range x.plan {
		if op := x.operators[n]; op.Sink != nil && op.Rest == nil {
			if err := closeSink(op.Sink); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *execution) open() error {
	x.operators, x.parsers, x.results = map[*Node]Operator{}, map[*Node]*parser{}, map[int]func() (Source, error){}
	var rests []*Node
	for _, n := range x.plan {
		if err := n.Schema.check(); err != nil {
			return err
		}
		op := Streaming(func(b *flow.Batch, emit flow.Emit) error { return emit(b) })
		switch {
		case n.parsed != nil:
			x.parsers[n] = newParser(x.env, n)
		case n.Limit != nil:
			op = Streaming(flow.Limit(*n.Limit, n.stops))
		case n.Open != nil:
			var err error
			if op, err = n.Open(x.env); err != nil {
				return err
			}
		}
		x.operators[n], x.results[n.id] = op, op.Result
		if n.source != nil {
			x.pending = append(x.pending, n)
		} else if op.Rest != nil {
			rests = append(rests, n)
		}
	}
	// The stage's own scan is the first node, and comes after the other scans.
	x.pending = slices.Concat(x.pending[1:], x.pending[:1], rests)
	return nil
}

// pass sends the rows that from has of its own through the nodes after it.
func (x *execution) pass(from *Node) error {
	scan, err := x.scan(from)
	if err != nil {
		return err
	}
	var w wiring
	if scan != nil {
		pipeline := x.readersOf(from, &w)
		if from.source != nil {
			pipeline = x.counted(from, x.transform(from, pipeline))
		}
		err = flow.Run(x.env, scan, w.sinks, func(worker *flow.Worker) flow.Emit { return flow.SkipEmpty(pipeline(worker)) })
	}
	if errors.Is(err, flow.ErrEnough) {
		err = nil
	}
	trace.Rename("verifying types")
	if err = x.verify(x.verifySchema(from, err)); err != nil {
		return err
	}
	for _, sink := range w.ending {
		if err := closeSink(sink); err != nil {
			return err
		}
	}
	return nil
}

func closeSink(sink flow.Sink) error {
	trace.Rename(sink)
	defer trace.Rename("between passes")
	return sink.Close()
}

func (x *execution) scan(n *Node) (flow.Scan, error) {
	if op := x.operators[n]; n.source == nil {
		if op.Sink != nil {
			if err := closeSink(op.Sink); err != nil {
				return nil, err
			}
		}
		trace.Rename(op.Rest)
		return op.Rest()
	}
	if x.isCounted(n) {
		x.env.Stats.Passes.Add(1)
		x.env.Stats.RowsRead.Store(0)
		x.env.Stats.BytesRead.Store(0)
	}
	n.request.Again = x.isProbe || n.mayBeScannedAgain() || slices.ContainsFunc(n.graph.nodes, (*Node).isUnproven) ||
		slices.ContainsFunc(n.graph.nodes, (*Node).canWiden)
	return n.source.Scan(x.env, n.request)
}

// mayBeScannedAgain reports whether a guess could still fail once n has been read. Those
// about further inputs have been verified before the stage's own scan starts.
func (n *Node) mayBeScannedAgain() bool {
	return slices.ContainsFunc(n.graph.all, func(made *guess) bool {
		return !made.certain && (n.id != 0 || n.graph.nodes[made.columns[0].node].firstScan().id == 0)
	})
}

// isCounted reports whether scan reads the run's own input, whose rows go into Stats.
func (x *execution) isCounted(scan *Node) bool { return scan.id == 0 && scan.graph.stage.first }

func (x *execution) counted(scan *Node, next flow.Pipeline) flow.Pipeline {
	if !x.isCounted(scan) {
		return next
	}
	return func(w *flow.Worker) flow.Emit {
		emit := next(w)
		return func(b *flow.Batch) error {
			x.env.Stats.RowsRead.Add(int64(b.Rows))
			return emit(b)
		}
	}
}

// verify returns the error of a pass, unless a wrong guess may be its cause.
func (x *execution) verify(err error) error {
	if x.isProbe || err != nil && !isDataError(err) {
		return err
	}
	for _, n := range x.plan {
		if p := x.parsers[n]; p != nil {
			more := slices.ContainsFunc(n.ancestors(), func(above *Node) bool { return slices.Contains(x.pending, above) })
			if wrong := p.verify(more, err != nil); wrong != nil {
				return wrong
			}
			if !more {
				delete(x.parsers, n)
			}
		}
	}
	return err
}

// wiring collects the sinks of one pass. Those in ending get no rows after it.
type wiring struct{ sinks, ending []flow.Sink }

func (w *wiring) feed(sink flow.Sink) flow.Pipeline {
	w.sinks = append(w.sinks, sink)
	return flow.Feed(sink, len(w.sinks)-1)
}

// readersOf returns the pipeline that gives each batch of n to the nodes that read it.
func (x *execution) readersOf(n *Node, w *wiring) flow.Pipeline {
	var all []flow.Pipeline
	for _, reader := range x.plan.readers(n) {
		op := x.operators[reader]
		if input := slices.Index(reader.Inputs, n); input > 0 {
			all, w.ending = append(all, w.feed(op.Others[input-1])), append(w.ending, op.Others[input-1])
			continue
		}
		if reader.Aggregates {
			all = append(all, onlyData)
		}
		if op.Sink != nil {
			all = append(all, w.feed(op.Sink))
		}
		if op.Transform != nil {
			all = append(all, x.transform(reader, x.readersOf(reader, w)))
		}
	}
	return each(all)
}

func onlyData(*flow.Worker) flow.Emit { return func(b *flow.Batch) error { return b.NotData } }

func (x *execution) transform(n *Node, next flow.Pipeline) flow.Pipeline {
	return func(w *flow.Worker) flow.Emit {
		emit := flow.SkipEmpty(next(w))
		if p := x.parsers[n]; p != nil {
			return p.before(w, emit)
		}
		apply := x.operators[n].Transform()
		return func(b *flow.Batch) error { return apply(b, emit) }
	}
}

// each returns the pipeline that gives every batch to all of pipelines, in turn.
func each(pipelines []flow.Pipeline) flow.Pipeline {
	if len(pipelines) == 1 {
		return pipelines[0]
	}
	return func(w *flow.Worker) flow.Emit {
		emits := make([]flow.Emit, len(pipelines))
		for i, pipeline := range pipelines {
			emits[i] = pipeline(w)
		}
		return func(b *flow.Batch) error {
			for _, emit := range emits {
				if err := emit(b); err != nil {
					return err
				}
			}
			return nil
		}
	}
}
