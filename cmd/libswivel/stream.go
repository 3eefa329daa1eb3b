//go:build cgo && unix

package main

// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
	"sync"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A stream is a run behind an ArrowArrayStream. That of package cdata would let
// panics through, and call every error one of I/O.
type stream struct {
	hooks  C.struct_SwivelHooks
	ctx    context.Context
	cancel context.CancelCauseFunc
	// batches come from the run's goroutine, which closes it when it has ended. After
	// cancelling, that may take for as long as the input stays blocked.
	batches chan arrow.RecordBatch
	// schema is written before the first batch is sent, and err before batches is closed.
	schema *arrow.Schema
	err    error
	// first is the batch that swivel_run has waited for, until it is handed over.
	first     arrow.RecordBatch
	poll      *time.Ticker
	lastError *C.char

	mu    sync.Mutex
	notes []string
}

func (s *stream) export(out *C.struct_ArrowArrayStream) {
	C.bridge_stream(out, C.uintptr_t(cgo.NewHandle(s)))
}

func streamOf(handle C.uintptr_t) *stream { return cgo.Handle(handle).Value().(*stream) }

func (s *stream) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, text)
}

func (s *stream) showNotes() {
	s.mu.Lock()
	notes := s.notes
	s.notes = nil
	s.mu.Unlock()
	for _, note := range notes {
		text := C.CString(note)
		C.bridge_note(s.hooks, text)
		C.free(unsafe.Pointer(text))
	}
}

// readAhead is how many batches may wait for the caller, so that no worker has to.
const readAhead = 4

// startStream does work, which may call send, on a goroutine of its own.
func startStream(hooks C.struct_SwivelHooks, work func(*stream) error) *stream {
	s := &stream{hooks: hooks, batches: make(chan arrow.RecordBatch, readAhead), poll: time.NewTicker(50 * time.Millisecond)}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	go func() {
		defer close(s.batches)
		s.err = caught(func() error { return work(s) })
	}()
	return s
}

// send makes rows the batches of s. It ends after close too, as that cancels rows and takes what is sent.
func (s *stream) send(rows array.RecordReader) error {
	more := rows.Next()
	s.schema = rows.Schema()
	for ; more; more = rows.Next() {
		rows.RecordBatch().Retain()
		s.batches <- rows.RecordBatch()
	}
	return rows.Err()
}

// next returns a batch for the caller to release, or nil at the end. While it waits it asks
// the caller whether to stop. It does not wait for a run that is cancelled.
func (s *stream) next() (batch arrow.RecordBatch, err error) {
	if s.ctx.Err() != nil {
		return nil, errCancelled
	}
	if s.first != nil {
		batch, s.first = s.first, nil
		return batch, nil
	}
	for {
		select {
		case batch = <-s.batches:
			if batch == nil {
				return nil, s.err
			}
			return batch, nil
		case <-s.poll.C:
			if C.bridge_cancelled(s.hooks) != 0 {
				s.cancel(errCancelled)
				return nil, errCancelled
			}
		}
	}
}

// longestClose bounds the wait for a run to end. A run that is blocked outside
// the engine, as in opening a pipe, is left to end by itself.
const longestClose = time.Second

// close stops the run, which then removes its unfinished files and releases its input.
func (s *stream) close() {
	s.cancel(nil)
	C.free(unsafe.Pointer(s.lastError))
	closed := make(chan error, 1) // There is nobody left to tell of an error.
	go func() {
		closed <- caught(func() error {
			if s.first != nil {
				s.first.Release()
			}
			for batch := range s.batches {
				batch.Release()
			}
			return nil
		})
	}()
	select {
	case <-closed:
	case <-time.After(longestClose):
	}
}

// errno does work for a callback, and returns its code.
func (s *stream) errno(work func() error) C.int {
	err := caught(work)
	if err == nil {
		return 0
	}
	C.free(unsafe.Pointer(s.lastError))
	s.lastError = C.CString(err.Error())
	if _, inData := errors.AsType[*fault.Data](err); inData {
		return C.EINVAL
	}
	if errors.Is(err, errCancelled) {
		return C.ECANCELED
	}
	return C.EIO
}

//export swivelGoSchema
func swivelGoSchema(handle C.uintptr_t, out unsafe.Pointer) C.int {
	s := streamOf(handle)
	return s.errno(func() error {
		cdata.ExportArrowSchema(s.schema, (*cdata.CArrowSchema)(out))
		return nil
	})
}

//export swivelGoNext
func swivelGoNext(handle C.uintptr_t, out unsafe.Pointer) C.int {
	s := streamOf(handle)
	return s.errno(func() error {
		batch, err := s.next()
		if batch == nil {
			if !errors.Is(err, errCancelled) {
				s.showNotes()
			}
			return err
		}
		defer batch.Release()
		cdata.ExportArrowRecordBatch(batch, (*cdata.CArrowArray)(out), nil)
		return nil
	})
}

//export swivelGoLastError
func swivelGoLastError(handle C.uintptr_t) *C.char { return streamOf(handle).lastError }

//export swivelGoRelease
func swivelGoRelease(handle C.uintptr_t) {
	streamOf(handle).close()
	cgo.Handle(handle).Delete()
}
