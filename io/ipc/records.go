package ipc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// records is arrow-go's reader, with its batches validated. Their memory is on
// the Go heap, so nothing leaks when arrow-go gives up halfway through one.
//
// Several batches of a file are under way at once. Each is loaded and validated beside the others,
// and in between takes its turn with arrow-go, which has the dictionaries and copies nothing.
type records struct {
	*arrowipc.Reader
	name     string
	input    io.Closer
	messages *messages
	// encoded marks the columns that have dictionaries.
	encoded []bool

	// These belong to the batch whose turn it is.
	feed      feed
	validator validator

	// ahead are the batches under way, and largest is the most bytes that one has had.
	ahead   []*batch
	running sync.WaitGroup
	largest int
	// turn is closed when the newest batch has had its turn, and is nil once the last has been framed.
	turn chan struct{}

	record arrow.RecordBatch
	rows   int64
	err    error
}

// A batch is the messages that make one record.
type batch struct {
	dictionaries []*message
	// main is the message after those. If there is none, failure is why.
	main    *message
	failure error

	// These are set when done is closed. A nil record with no error is the end.
	done   chan struct{}
	size   int
	record arrow.RecordBatch
	err    error
}

// A feed gives arrow-go the messages of one batch.
type feed struct {
	*batch
	messages *messages
	// growing has, by column, the dictionaries whose deltas this package adds up.
	growing map[int]*growingDictionary
}

func (*feed) Retain()  {}
func (*feed) Release() {}

// Message loads dictionaries only now, so that one which is replaced is not kept.
func (f *feed) Message() (*arrowipc.Message, error) {
	next := f.main
	if len(f.dictionaries) > 0 {
		next = f.dictionaries[0]
		f.dictionaries[0], f.dictionaries = nil, f.dictionaries[1:]
		if column, ok := f.messages.schemaMessage.DictionaryColumns[next.content.Int64(dictionaryID)]; ok && f.growing[column] != nil {
			f.growing[column].intercept(next.content)
		}
		if err := f.messages.load(next, f.messages.settings.Threads); err != nil {
			return nil, err
		}
	} else if f.failure != nil {
		return nil, f.failure
	}
	return arrowipc.NewMessage(memory.NewBufferBytes(next.header), memory.NewBufferBytes(next.body)), nil
}

// A columnError is damage in one column.
type columnError struct {
	column string
	error
}

func openRecords(in Input, again bool, only *projection, settings flow.Settings, bytesRead *atomic.Int64) (*records, error) {
	input, err := in.Open(again)
	if err != nil {
		return nil, err
	}
	m := &messages{input: bufio.NewReader(input), settings: settings, bytesRead: bytesRead, projection: only}
	m.file, _ = input.(blocks.File)
	r := &records{name: in.Name, input: input, messages: m, feed: feed{messages: m}, turn: make(chan struct{})}
	close(r.turn)
	err = flatguard.Contain(func() error {
		if head, _ := m.input.Peek(len(FileMagic)); string(head) == FileMagic {
			if err := m.followFooter(); err != nil {
				return err
			}
		}
		r.feed.batch = new(batch)
		r.feed.main, r.feed.failure = m.next()
		if r.Reader, err = arrowipc.NewReaderFromMessageReader(&r.feed); err != nil {
			return err
		}
		r.feed.growing = growingDictionaries(r.Schema())
		for _, field := range r.Schema().Fields() {
			r.encoded = append(r.encoded, !arrow.TypeEqual(plainType(field.Type), field.Type))
		}
		return checkFields(r.Schema().Fields())
	})
	if err != nil {
		return nil, errors.Join(r.explain(err), input.Close())
	}
	return r, nil
}

func (r *records) Next() bool {
	// Some threads are left to the steps that follow. A pipe is not read before it is needed.
	settings, room := r.messages.settings, 1
	if r.messages.file != nil && r.largest > 0 && settings.Threads > 1 {
		room = max(1, min(1+settings.Threads/2, int(settings.MemoryLimit/16)/r.largest))
	}
	for len(r.ahead) < room && r.turn != nil {
		r.start(max(1, settings.Threads/room))
	}
	if len(r.ahead) == 0 || r.err != nil {
		return false
	}
	b := r.ahead[0]
	r.ahead[0], r.ahead = nil, r.ahead[1:]
	<-b.done
	if b.err != nil {
		r.err = r.explain(b.err)
	}
	if b.err != nil || b.record == nil {
		return false
	}
	r.record, r.rows, r.largest = b.record, r.rows+b.record.NumRows(), max(r.largest, b.size)
	return true
}

// start frames the next batch, and leaves the rest to a goroutine.
func (r *records) start(threads int) {
	b := &batch{done: make(chan struct{})}
	b.failure = flatguard.Contain(func() (err error) {
		for b.main, err = r.messages.next(); err == nil && b.main.kind == arrowipc.MessageDictionaryBatch; b.main, err = r.messages.next() {
			if !r.messages.isUnused(b.main) {
				b.dictionaries = append(b.dictionaries, b.main)
			}
		}
		return err
	})
	before, turn := r.turn, make(chan struct{})
	r.ahead, r.turn = append(r.ahead, b), turn
	if b.failure != nil {
		r.turn = nil
	}
	r.running.Go(func() {
		defer close(b.done)
		if b.failure == nil {
			b.failure = flatguard.Contain(func() error { return r.messages.load(b.main, threads) })
			b.size = len(b.main.header) + len(b.main.body)
		}
		<-before
		b.err = flatguard.Contain(func() error { return r.decode(b) })
		close(turn)
		if b.err == nil && b.record != nil {
			b.err = sideBySide(threads, b.size, len(r.encoded), func(i int) error { return r.checkColumn(b.record, i) })
		}
	})
}

// decode makes the record of b, in its turn, and validates the columns that have dictionaries.
func (r *records) decode(b *batch) error {
	r.feed.batch = b
	if !r.Reader.Next() {
		return r.Reader.Err()
	}
	record := r.Reader.RecordBatch()
	columns := slices.Clone(record.Columns())
	r.validator.nextBatch()
	for i, arr := range columns {
		err := flatguard.Contain(func() (err error) {
			if int64(arr.Len()) != record.NumRows() {
				return fmt.Errorf("it has %d rows in a batch of %d", arr.Len(), record.NumRows())
			}
			if !r.encoded[i] {
				return nil
			}
			if dictionary := r.feed.growing[i]; dictionary != nil {
				if columns[i], err = dictionary.complete(arr, &r.validator); err != nil {
					return err
				}
			}
			return r.validator.check(columns[i])
		})
		if err != nil {
			return columnError{record.ColumnName(i), err}
		}
	}
	b.record = array.NewRecordBatch(record.Schema(), columns, record.NumRows())
	return nil
}

// checkColumn does what decode has left.
func (r *records) checkColumn(record arrow.RecordBatch, i int) error {
	if !r.encoded[i] {
		var v validator
		v.nextBatch()
		if err := flatguard.Contain(func() error { return v.check(record.Column(i)) }); err != nil {
			return columnError{record.ColumnName(i), err}
		}
	}
	for _, field := range r.messages.schemaMessage.Unknown {
		if field.Path[0] == i && !fitsDecimal(record.Column(i).Data(), field.Path[1:], field.Type == flatguard.Int128) {
			return columnError{field.Column, refusal("a 128-bit integer has more than the 38 digits that can be read; write the column as text, or leave it out")}
		}
	}
	return nil
}

func (r *records) RecordBatch() arrow.RecordBatch { return r.record }

func (r *records) Err() error { return r.err }

func (r *records) close() error {
	if r.messages.file != nil { // Next may still be waiting for a pipe, and holds its own reference.
		r.running.Wait()
	}
	r.Release()
	return r.input.Close()
}
