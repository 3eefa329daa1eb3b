package plan

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A reader is a job that runs when its first batch is asked for. Until then it
// can be handed to Chain or Drain, which take over the job: the steps of both
// then share one run, with no record batch between them. Schema runs only the
// stages before the last, so looking at it changes no answer. Its errors and
// notes name options as its caller does; see fault.Spelling.
type reader struct {
	refs   atomic.Int64
	job    *job
	cancel context.CancelCauseFunc
	// release frees what the source holds.
	release func()

	records chan arrow.RecordBatch
	// planned and runErr are written by the run before it sends on or closes records.
	planned *arrow.Schema
	runErr  error

	started        bool
	schema         *arrow.Schema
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
	if release == nil {
		release = func() {}
	}
	return newReader(ctx, newStage(source, nil), release)
}

func newReader(ctx context.Context, s *stage, release func()) *reader {
	if flow.HasSettings(ctx) && flow.SettingsOf(ctx).Note != nil {
		settings, callerCtx := flow.SettingsOf(ctx), ctx
		note := settings.Note
		settings.Note = func(text string) { note(fault.RespellNote(callerCtx, text)) }
		ctx = flow.WithSettings(ctx, settings)
	}
	r := &reader{job: &job{stage: s}, release: release}
	r.job.ctx, r.cancel = context.WithCancelCause(ctx)
	r.refs.Store(1)
	return r
}

// Chain returns a reader of the rows of in after steps. Nothing runs until it is
// read; its Schema method may have to read all the input, as after a pivot, and
// returns an empty schema if that fails. The caller releases both readers, and
// reads no more from in.
func Chain(ctx context.Context, in array.RecordReader, steps ...Step) (array.RecordReader, error) {
	r := takeOver(ctx, in, steps)
	if err := r.job.check(); err != nil {
		r.Release()
		return nil, fault.Respell(ctx, err)
	}
	return r, nil
}

// Drain runs the rows of in through steps, which end in an output.
func Drain(ctx context.Context, in array.RecordReader, steps ...Step) error {
	r := takeOver(ctx, in, steps)
	defer r.Release()
	return fault.Respell(ctx, r.job.run(nil))
}

// takeOver returns a new reader of the rows of in after steps. It ends when either context does.
func takeOver(ctx context.Context, in array.RecordReader, steps []Step) *reader {
	old, ok := in.(*reader)
	if !ok || old.started {
		in.Retain()
		return newReader(ctx, newStage(Records(in, ""), steps), in.Release)
	}
	if !flow.HasSettings(ctx) && flow.HasSettings(old.job.ctx) {
		ctx = flow.WithSettings(ctx, flow.SettingsOf(old.job.ctx))
	}
	r := newReader(ctx, old.job.stage.with(steps...), nil)
	oldCtx, oldCancel, release := old.job.ctx, old.cancel, old.release
	if old.job.stage.first {
		old.job.drop()
	}
	// The stages that have run stay with their Env, and so with its context.
	r.job.env, old.job.env = old.job.env, nil
	stopForward := context.AfterFunc(oldCtx, func() { r.cancel(context.Cause(oldCtx)) })
	stopBack := context.AfterFunc(r.job.ctx, func() { oldCancel(context.Cause(r.job.ctx)) })
	if oldCtx.Err() != nil {
		r.cancel(context.Cause(oldCtx))
	}
	r.release = func() {
		stopForward()
		stopBack()
		oldCancel(errReleased)
		release()
	}
	old.started, old.err, old.cancel, old.release = true, errTaken, func(error) {}, func() {}
	return r
}

func (r *reader) start() {
	if r.started {
		return
	}
	r.started, r.records = true, make(chan arrow.RecordBatch, 1)
	go func() {
		defer close(r.records)
		r.runErr = r.job.run(StepFunc(r.output))
	}()
	r.ahead = r.receive()
	if r.ahead != nil || r.err == nil {
		r.schema = r.planned
	}
}

// output is the step that sends the rows to the reader.
func (r *reader) output(in *Node) (*Node, error) {
	n, err := Output{Details: "to the caller", Form: Typed, Irrevocable: true, Open: r.sink}.node(in)
	if err == nil {
		r.planned = n.Schema.Arrow()
	}
	return in, err
}

func (r *reader) sink(env *flow.Env, schema Schema) (flow.Sink, error) {
	return RecordSink(env, schema.Arrow(), func(record arrow.RecordBatch) error {
		record.Retain()
		select {
		case r.records <- record:
			env.Stats.RowsWritten.Add(record.NumRows())
			return nil
		case <-env.Context.Done():
			record.Release()
			return context.Cause(env.Context)
		}
	}), nil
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
	if !r.started && r.schema == nil {
		if r.err = r.job.advance(StepFunc(r.output), true); r.err == nil {
			r.schema = r.planned
		} else {
			r.started = true
			r.job.close()
		}
	}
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
func (r *reader) Err() error                     { return fault.Respell(r.job.ctx, r.err) }
func (r *reader) Retain()                        { r.refs.Add(1) }

// Release stops the run and waits for it, if this was the last reference.
func (r *reader) Release() {
	if r.refs.Add(-1) != 0 {
		return
	}
	r.cancel(errReleased)
	for r.started && r.Next() { // Next releases each batch.
	}
	r.job.close()
	r.release()
}
