package plan

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A reader is a plan that runs when its schema or first batch is asked for.
// Until then it can be handed to Chain or Drain, which take over its plan: the
// steps of both then share one run, with no record batch between them.
type reader struct {
	refs   atomic.Int64
	ctx    context.Context
	source Source
	steps  []Step
	// release frees what the source holds.
	release func()

	cancel  context.CancelCauseFunc
	records chan arrow.RecordBatch
	// schema and runErr are written by the run before it sends on or closes records.
	schema *arrow.Schema
	runErr error

	started        bool
	ahead, current arrow.RecordBatch
	err            error
}

var (
	errReleased = errors.New("the reader was released")
	errTaken    = errors.New("the reader was handed to another operation, which has read it")
)

// NewReader returns the rows of source as a reader. Release, which may be nil,
// is called when the source is no longer needed.
func NewReader(ctx context.Context, source Source, release func()) array.RecordReader {
	r := &reader{ctx: ctx, source: source, release: func() {}}
	if release != nil {
		r.release = release
	}
	r.refs.Store(1)
	return r
}

// Chain returns a reader of the rows of in after steps. Nothing runs until it is
// read; its Schema method may have to read all the input, as after a pivot, and
// returns an empty schema if that fails. The caller releases both readers, and
// reads no more from in.
func Chain(ctx context.Context, in array.RecordReader, steps ...Step) (array.RecordReader, error) {
	r := takePlan(ctx, in)
	r.steps = append(r.steps, steps...)
	if err := check(r.ctx, r.source, r.steps); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// Drain runs the rows of in through steps, which end in an output.
func Drain(ctx context.Context, in array.RecordReader, steps ...Step) error {
	r := takePlan(ctx, in)
	defer r.Release()
	return Run(r.ctx, r.source, append(r.steps, steps...)...)
}

// takePlan returns a new reader of the rows of in.
func takePlan(ctx context.Context, in array.RecordReader) *reader {
	r := &reader{ctx: ctx}
	r.refs.Store(1)
	plan, ok := in.(*reader)
	if !ok || plan.started {
		in.Retain()
		r.source, r.release = Records(in, ""), in.Release
		return r
	}
	if !flow.HasSettings(ctx) && flow.HasSettings(plan.ctx) {
		ctx = flow.WithSettings(ctx, flow.SettingsOf(plan.ctx))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(plan.ctx, func() { cancel(context.Cause(plan.ctx)) })
	if plan.ctx.Err() != nil {
		cancel(context.Cause(plan.ctx))
	}
	release := plan.release
	r.ctx, r.source, r.steps = ctx, plan.source, slices.Clone(plan.steps)
	r.release = func() {
		stop()
		cancel(errReleased)
		release()
	}
	plan.started, plan.err, plan.release = true, errTaken, func() {}
	return r
}

func (r *reader) start() {
	if r.started {
		return
	}
	var ctx context.Context
	ctx, r.cancel = context.WithCancelCause(r.ctx)
	r.started, r.records = true, make(chan arrow.RecordBatch, 1)
	go func() {
		defer close(r.records)
		r.runErr = Run(ctx, r.source, append(r.steps, StepFunc(r.bind))...)
	}()
	r.ahead = r.receive()
}

func (r *reader) bind(env *flow.Env, in Schema) (Operator, error) {
	env.Irrevocable()
	typed, err := in.UseTyped()
	r.schema = typed.Schema
	send := func(record arrow.RecordBatch) error {
		record.Retain()
		select {
		case r.records <- record:
			env.Stats.RowsWritten.Add(record.NumRows())
			return nil
		case <-env.Context.Done():
			record.Release()
			return context.Cause(env.Context)
		}
	}
	return Operator{Sink: RecordSink(env, typed, send, func() error { return nil })}, err
}

func (r *reader) receive() arrow.RecordBatch {
	if r.records == nil {
		return nil
	}
	record, ok := <-r.records
	if !ok {
		r.err = r.runErr
	}
	return record
}

func (r *reader) Schema() *arrow.Schema {
	r.start()
	if r.schema == nil {
		return arrow.NewSchema(nil, nil)
	}
	return r.schema
}

func (r *reader) Next() bool {
	r.start()
	if r.current != nil {
		r.current.Release()
	}
	r.current, r.ahead = r.ahead, nil
	if r.current == nil {
		r.current = r.receive()
	}
	return r.current != nil
}

func (r *reader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *reader) Record() arrow.RecordBatch      { return r.current }
func (r *reader) Err() error                     { return r.err }
func (r *reader) Retain()                        { r.refs.Add(1) }

// Release stops the run and waits for it, if this was the last reference.
func (r *reader) Release() {
	if r.refs.Add(-1) != 0 {
		return
	}
	if r.cancel != nil {
		r.cancel(errReleased)
		for r.Next() { // Next releases each batch.
		}
	}
	r.release()
}
