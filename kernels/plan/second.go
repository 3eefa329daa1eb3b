package plan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// ChainWith is Chain for a step with a second input. The caller releases all three
// readers, and reads no more from in or other.
func ChainWith(ctx context.Context, in, other array.RecordReader, stepWith func(other Source) (Step, error)) (array.RecordReader, error) {
	if in == other {
		return nil, fault.Usagef("one reader cannot be both inputs; open the table twice")
	}
	source, release, err := SourceOf(ctx, other)
	if err != nil {
		return nil, fault.Respell(ctx, err)
	}
	var out array.RecordReader
	step, err := stepWith(source)
	if err == nil {
		out, err = Chain(ctx, in, step)
	}
	if err != nil {
		release()
		return nil, fault.Respell(ctx, err)
	}
	r := out.(*reader)
	releaseFirst := r.release
	r.release = func() {
		releaseFirst()
		release()
	}
	return r, nil
}

// SourceOf returns the rows of in as a source for Node.Scan, and a function to call
// after the run. A reader from NewReader, with no steps, hands over its own
// source, whose text then stays untyped. The caller releases in, and reads no more from it.
func SourceOf(ctx context.Context, in array.RecordReader) (Source, func(), error) {
	var source Source
	var release func()
	if r, ok := in.(*reader); ok && !r.started && r.job.stage.first && len(r.job.stage.steps) == 0 {
		r.job.drop()
		source, release = r.job.stage.source, r.release
		r.started, r.err, r.release = true, errTaken, func() {}
	} else {
		in.Retain()
		if ok && in.Schema().NumFields() == 0 && in.Err() != nil {
			defer in.Release()
			return nil, nil, in.Err()
		}
		source, release = Records(in, ""), in.Release
	}
	records, once := source.(*described)
	if !once {
		return source, release, nil
	}
	if err := records.findCategories(ctx); err != nil {
		release()
		return nil, nil, err
	}
	again := &rewindable{Source: records}
	return again, func() {
		if again.log != nil {
			again.log.Close()
		}
		release()
	}, nil
}

// A rewindable is a source of records that may have to be scanned again, because of
// a guess at a type of the other input. It then goes to a temporary file.
type rewindable struct {
	Source
	// log outlives attempts.
	log     *spill.Log
	batches []spool.Recording
	// err is that of filling the log, which cannot be tried twice.
	err error
}

func (s *rewindable) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	if s.log == nil && !request.Again {
		return s.Source.Scan(env, request)
	}
	if s.log == nil {
		s.log = spill.NewLog(env.TempDir, &env.Stats.BytesSpilled)
		s.err = s.record(env)
	}
	return &replay{log: s.log, batches: s.batches, used: request.Used}, s.err
}

func (s *rewindable) record(env *flow.Env) error {
	schema := s.Schema()
	scan, err := s.Source.Scan(env, Request{Used: slices.Repeat([]bool{true}, len(schema.Columns))})
	if err != nil {
		return err
	}
	dictionaries := schema.Dictionaries()
	sink := flow.Ordered(func(b *flow.Batch) (func() error, error) {
		recording, err := spool.Record(s.log, spool.Compacted(b, dictionaries))
		return func() error {
			s.batches = append(s.batches, recording)
			return nil
		}, err
	}, nil)
	return flow.Run(env, scan, []flow.Sink{sink}, flow.Feed(sink, 0))
}

type replay struct {
	log     *spill.Log
	batches []spool.Recording
	used    []bool
}

func (*replay) Close() error { return nil }

func (s *replay) Next() (flow.Morsel, error) {
	if len(s.batches) == 0 {
		return nil, nil
	}
	recording := s.batches[0]
	s.batches = s.batches[1:]
	return func(w *flow.Worker, emit flow.Emit) error {
		return recording.Play(s.log, w, func(b *flow.Batch) error {
			for i, used := range s.used {
				if !used {
					b.Cols[i] = nil
				}
			}
			return emit(b)
		})
	}, nil
}
