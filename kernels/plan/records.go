package plan

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// recordBytes bounds the text of one column of a batch cut from a record, far
// below what a vector can hold.
const recordBytes = 64 << 20

// A batch of many columns is cut to recordCells, but not below leastRows, so that
// it stays in cache. That took 15% off an unpivot of 24 columns.
const recordCells, leastRows = 4 * flow.BatchRows, 1024

// A batch of a source that lends is as long as lentBatches others. With nothing to decode
// and little to copy, much of the time goes to handing each batch over.
const lentBatches = 8

// Records returns a source that reads records once. Errors in their rows name
// file, which may be empty. The caller releases the reader after the run.
func Records(records array.RecordReader, file string) Source {
	return describe(&recordSource{records: records, file: file})
}

type recordSource struct {
	records array.RecordReader
	file    string
	// lent is nil unless the result of a run may share the buffers of the records. It marks
	// the columns that need not even be imported.
	lent []bool
	// first is the first record that has rows, while it is the reader's current one.
	// A scan that stops there, to look at its dictionaries, can be made again.
	first arrow.RecordBatch
}

func (s *recordSource) Schema() Schema { return SchemaOf(s.records.Schema()) }

func (s *recordSource) Scan(env *flow.Env, request Request) (flow.Scan, error) {
	used := vec.Count(request.Used)
	rows := min(flow.RowsPerBatch(len(request.Used)), max(leastRows, recordCells/max(1, used)))
	if s.lent != nil {
		rows = lentBatches * flow.RowsPerBatch(len(request.Used))
	}
	// A lent column may keep its whole record alive, so a scan of only a few columns lends none.
	lending := s.lent != nil && 2*used >= len(request.Used)
	if env.MorselSize > 0 {
		rows = max(1, env.MorselSize/32)
	}
	return &recordScan{recordSource: s, env: env, importers: make([]vec.Importer, len(request.Used)), record: s.first, used: request.Used, lending: lending, batchRows: int64(rows)}, nil
}

type recordScan struct {
	*recordSource
	env       *flow.Env
	importers []vec.Importer
	used      []bool
	lending   bool
	batchRows int64
	// record belongs to the reader; at rows of it, and row of all, are taken.
	record  arrow.RecordBatch
	at, row int64
}

func (s *recordScan) Close() error {
	for i := range s.importers {
		s.importers[i].Release()
	}
	return nil
}

// patience is how long a record that is no longer needed is waited for, so that
// a reader which is not blocked is idle when the run returns.
const patience = 250 * time.Millisecond

// read moves to the next record. A reader cannot be interrupted, so one that is
// blocked is left behind, with a reference of its own until it returns.
func (s *recordScan) read() (more bool, err error) {
	done := make(chan error, 1)
	s.records.Retain()
	go func() {
		err := flow.Guard(func() error {
			if s.records.Next() {
				return nil
			}
			return cmp.Or(s.records.Err(), errEnded)
		})
		s.records.Release()
		done <- err
	}()
	scanning := s.env.Scanning()
	select {
	case err = <-done:
	case <-scanning.Done():
		select {
		case <-done:
		case <-time.After(patience):
		}
		err = context.Cause(scanning)
	}
	if errors.Is(err, errEnded) {
		return false, nil
	}
	return err == nil, err
}

var errEnded = errors.New("there are no more records")

func (s *recordScan) Next() (flow.Morsel, error) {
	for s.record == nil || s.at == s.record.NumRows() {
		if more, err := s.read(); !more {
			return nil, err
		}
		s.record, s.at, s.first = s.records.RecordBatch(), 0, nil
		if s.row == 0 {
			s.first = s.record
		}
	}
	record, from, firstRow := s.record, s.at, s.row
	to := min(from+s.batchRows, record.NumRows())
	for i, used := range s.used {
		for used && to-from > 1 && textBytes(record.Column(i), from, to) > recordBytes {
			to = from + (to-from)/2
		}
	}
	s.at, s.row = to, s.row+to-from
	record.Retain()
	return func(w *flow.Worker, emit flow.Emit) error {
		b := w.NewBatch(len(s.used))
		defer b.Release()
		b.Arena.OnRelease(record.Release)
		b.Rows, b.Last = int(to-from), true
		b.Origin = func(row int) fault.Place { return fault.Place{File: s.file, Row: firstRow + int64(row) + 1} }
		for i, used := range s.used {
			if used {
				slice := array.NewSlice(record.Column(i), from, to)
				b.Arena.OnRelease(slice.Release)
				b.Cols[i] = s.vectorOf(b.Arena, i, slice)
			}
		}
		return emit(b)
	}, nil
}

// allRows is the index of an unread column.
var allRows = sync.OnceValue(func() []int32 { return vec.Sequence(nil, 0, lentBatches*flow.BatchRows) })

func (s *recordScan) vectorOf(a *mem.Arena, column int, slice arrow.Array) *vec.Vector {
	switch {
	case !s.lending:
		return s.importers[column].FromArrow(a, slice)
	case s.lent[column] && slice.Len() <= len(allRows()):
		return vec.Unread(slice, allRows()[:slice.Len()])
	}
	return s.importers[column].FromArrow(a, slice).LentBy(slice)
}

// textBytes measures rows of the types that can hold more than a vector.
func textBytes(arr arrow.Array, from, to int64) int64 {
	switch text := arr.(type) {
	case interface{ ValueOffsets() []int64 }:
		return text.ValueOffsets()[to] - text.ValueOffsets()[from]
	case array.ViewLike:
		size := 0
		for _, buffer := range arr.Data().Buffers()[2:] {
			size += buffer.Len()
		}
		if size > recordBytes {
			size = 0
			views := mem.Cast[arrow.ViewHeader](arr.Data().Buffers()[1].Bytes())[arr.Data().Offset():][from:to]
			for i := range views {
				size += views[i].Len()
			}
		}
		return int64(size)
	}
	return 0
}
