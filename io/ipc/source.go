// Package ipc reads and writes Arrow IPC, in its stream and file formats.
//
// arrow-go decodes the messages, but it believes what they claim. So this
// package frames them itself and gives memory only to bytes that are there,
// checks the counts in each header before arrow-go allocates by them, and
// validates every column before the unchecked loops of package
// vec see it. A file is read as the stream that its footer describes, and without the
// buffers of the columns that are not used.
//
// Most programs want package table, which opens paths.
package ipc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The first bytes of the two formats.
const (
	FileMagic   = "ARROW1\x00\x00"
	StreamMagic = "\xff\xff\xff\xff"
)

// An Input is Arrow IPC data. For the file format, what it opens must also have the ReadAt and Size of an io.SectionReader.
type Input = blocks.Input

type source struct {
	Input
	schema *arrow.Schema
}

// NewSource reads the schema of in. The source holds nothing open between scans.
func NewSource(ctx context.Context, in Input) (plan.Source, error) {
	r, err := openRecords(in, true, nil, flow.SettingsOf(ctx), new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	return &source{in, r.Schema()}, r.close()
}

func (s *source) Schema() plan.Schema { return plan.SchemaOf(s.schema) }

func (s *source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	var only *projection
	if slices.Contains(request.Used, false) {
		only = &projection{s.schema, request.Used}
	}
	r, err := openRecords(s.Input, request.Again, only, env.Settings, &env.Stats.BytesRead)
	if err != nil {
		return nil, err
	}
	positions := slices.DeleteFunc(columns.Others(len(request.Used)), func(i int) bool { return !request.Used[i] })
	if !slices.EqualFunc(r.Schema().Fields(), columns.Pick(s.schema.Fields(), positions), arrow.Field.Equal) {
		return nil, errors.Join(fmt.Errorf("%s changed while it was being read; run again when it is complete", s.Name), r.close())
	}
	rows, err := plan.Records(r, s.Name).Scan(env, plan.Request{Used: columns.Pick(request.Used, positions)})
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return scan{flow.MapScan(rows, func(b *flow.Batch) (*flow.Batch, error) {
		cols := make([]*vec.Vector, len(request.Used))
		for i, at := range positions {
			cols[at] = b.Cols[i]
		}
		return b.With(cols), nil
	}), r}, nil
}

type scan struct {
	flow.Scan
	records *records
}

func (s scan) Close() error { return errors.Join(s.Scan.Close(), s.records.close()) }

// A refusal is a problem that needs no word about damage.
type refusal string

func (r refusal) Error() string { return string(r) }

// A readFailure is an error of the input itself, which passes unchanged.
type readFailure struct{ error }

func (r *records) explain(err error) error {
	column := ""
	if inColumn, ok := errors.AsType[columnError](err); ok {
		column, err = inColumn.column, inColumn.error
	}
	if failure, ok := errors.AsType[readFailure](err); ok {
		return failure.error
	}
	place := fault.Place{File: r.name}
	if problem, ok := errors.AsType[refusal](err); ok {
		return fault.At(place, column, "%s", problem)
	}
	where := ""
	if r.rows > 0 {
		where = fmt.Sprintf(" after row %d", r.rows)
	}
	// arrow-go's messages may hold bytes of the input.
	detail := strings.NewReplacer("arrow/ipc: ", "", "arrow/array: ", "", "unknown error while reading: ", "").Replace(err.Error())
	return fault.At(place, column, "the Arrow data is damaged%s (%s); fetch or write it again", where, strings.Trim(fmt.Sprintf("%.200q", detail), `"`))
}
