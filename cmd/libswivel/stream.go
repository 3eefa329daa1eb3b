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
	// busy holds a token while a goroutine works on rows and ahead. After
	// cancelling, that may be for as long as the input stays blocked.
	busy chan struct{}
	rows array.RecordReader
	// ahead is set while the current batch of rows has not been handed over.
	ahead     bool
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

// await does work, and meanwhile asks the caller whether to stop it. It does not wait for work that is cancelled.
func (s *stream) await(work func() error) error {
	if s.ctx.Err() != nil {
		return errCancelled
	}
	done := make(chan error, 1)
	s.busy <- struct{}{}
	go func() {
		done <- caught(work)
		<-s.busy
	}()
	for poll := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-poll:
			if C.bridge_cancelled(s.hooks) != 0 {
				s.cancel(errCancelled)
				return errCancelled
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
		s.busy <- struct{}{}
		closed <- caught(func() error {
			if s.rows != nil {
				s.rows.Release()
			}
			return nil
		})
	}()
	select {
	case <-closed:
	case <-time.After(longestClose):
	}
}

// advance makes a batch ready, unless one is or the rows have ended.
func (s *stream) advance() error {
	s.ahead = s.ahead || s.rows.Next()
	if s.ahead {
		return nil
	}
	return s.rows.Err()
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
		cdata.ExportArrowSchema(s.rows.Schema(), (*cdata.CArrowSchema)(out))
		return nil
	})
}

//export swivelGoNext
func swivelGoNext(handle C.uintptr_t, out unsafe.Pointer) C.int {
	s := streamOf(handle)
	return s.errno(func() error {
		// The first batch is ready, and needs no other goroutine.
		if s.ctx.Err() != nil || !s.ahead {
			if err := s.await(s.advance); errors.Is(err, errCancelled) {
				return err
			} else if err != nil || !s.ahead {
				s.showNotes()
				return err
			}
		}
		s.ahead = false
		cdata.ExportArrowRecordBatch(s.rows.RecordBatch(), (*cdata.CArrowArray)(out), nil)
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
