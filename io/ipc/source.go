// Package ipc reads and writes Arrow IPC, in its stream and file formats.
//
// arrow-go decodes the messages, but it believes what they claim. So this
// package frames them itself and gives memory only to bytes that are there,
// checks the counts in each header before arrow-go allocates by them, and
// validates every column that is used before the unchecked loops of package
// vec see it. A file is read as the stream that its footer describes.
//
// Most programs want package table, which opens paths.
package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// The first bytes of the two formats.
const (
	FileMagic   = "ARROW1\x00\x00"
	StreamMagic = "\xff\xff\xff\xff"
)

// An Input is Arrow IPC data that can be read from its start.
type Input struct {
	Name string
	// Open is told whether another call may follow. For the file format, what it
	// returns must also have the ReadAt and Size of an io.SectionReader.
	Open func(again bool) (io.ReadCloser, error)
}

type source struct {
	Input
	schema *arrow.Schema
}

// NewSource reads the schema of in. The source holds nothing open between scans.
func NewSource(ctx context.Context, in Input) (plan.Source, error) {
	r, err := openRecords(in, true, flow.SettingsOf(ctx), new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	return &source{in, r.Schema()}, r.close()
}

func (s *source) Schema() plan.Schema { return plan.SchemaOf(s.schema) }

func (s *source) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	r, err := openRecords(s.Input, request.Again, env.Settings, &env.Stats.BytesRead)
	if err != nil {
		return nil, err
	}
	if !r.Schema().Equal(s.schema) {
		return nil, errors.Join(fmt.Errorf("%s changed while it was being read; run again when it is complete", s.Name), r.close())
	}
	r.used = request.Used
	rows, err := plan.Records(r, s.Name).Scan(env, request)
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return scan{rows, r}, nil
}

type scan struct {
	flow.Scan
	records *records
}

func (s scan) Close() error { return errors.Join(s.Scan.Close(), s.records.close()) }

// records is arrow-go's reader, with its batches validated. Their memory is on
// the Go heap, so nothing leaks when arrow-go gives up halfway through one.
type records struct {
	*arrowipc.Reader
	name      string
	input     io.Closer
	used      []bool
	validator validator
	messages  *messages
	record    arrow.RecordBatch
	rows      int64
	err       error
}

func openRecords(in Input, again bool, settings flow.Settings, bytesRead *atomic.Int64) (*records, error) {
	input, err := in.Open(again)
	if err != nil {
		return nil, err
	}
	r := &records{name: in.Name, input: input}
	err = flatguard.Contain(func() error {
		stream := &messages{input: bufio.NewReader(input), settings: settings, bytesRead: bytesRead}
		if head, _ := stream.input.Peek(len(FileMagic)); string(head) == FileMagic {
			if err := stream.followFooter(input); err != nil {
				return err
			}
		}
		if r.Reader, err = arrowipc.NewReaderFromMessageReader(stream); err != nil {
			return err
		}
		r.messages, stream.growing = stream, growingDictionaries(r.Schema())
		return checkFields(r.Schema().Fields())
	})
	if err != nil {
		return nil, errors.Join(r.explain("", err), input.Close())
	}
	return r, nil
}

func (r *records) Next() bool {
	column, more := "", false
	err := flatguard.Contain(func() error {
		more = r.Reader.Next()
		if !more {
			return r.Reader.Err()
		}
		record := r.Reader.RecordBatch()
		columns := slices.Clone(record.Columns())
		r.validator.nextBatch()
		for i, arr := range record.Columns() {
			column = record.ColumnName(i)
			if int64(arr.Len()) != record.NumRows() {
				return fmt.Errorf("it has %d rows in a batch of %d", arr.Len(), record.NumRows())
			}
			if !r.used[i] {
				continue
			}
			if dictionary := r.messages.growing[i]; dictionary != nil {
				whole, err := dictionary.complete(arr, &r.validator)
				if err != nil {
					return err
				}
				arr, columns[i] = whole, whole
			}
			if err := r.validator.check(arr); err != nil {
				return err
			}
		}
		for _, field := range r.messages.schemaMessage.Unknown {
			column = field.Column
			if i := field.Path[0]; r.used[i] && !fitsDecimal(record.Column(i).Data(), field.Path[1:], field.Type == flatguard.Int128) {
				return refusal("a 128-bit integer has more than the 38 digits that can be read; write the column as text, or leave it out")
			}
		}
		r.record = array.NewRecordBatch(record.Schema(), columns, record.NumRows())
		r.rows += record.NumRows()
		return nil
	})
	if err != nil {
		r.err = r.explain(column, err)
	}
	return more && err == nil
}

func (r *records) RecordBatch() arrow.RecordBatch { return r.record }

func (r *records) Err() error { return r.err }

func (r *records) close() error {
	r.Release()
	return r.input.Close()
}

// A refusal is a problem that needs no word about damage.
type refusal string

func (r refusal) Error() string { return string(r) }

// A readFailure is an error of the input itself, which passes unchanged.
type readFailure struct{ error }

func (r *records) explain(column string, err error) error {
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
