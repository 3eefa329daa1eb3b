//go:build cgo && unix

package main

// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A stream is a run behind an ArrowArrayStream. That of package cdata would let
// panics through, and call every error one of I/O.
type stream struct {
	hooks  C.struct_SwivelHooks
	cancel context.CancelCauseFunc
	rows   array.RecordReader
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

func (s *stream) close() {
	s.cancel(nil)
	C.free(unsafe.Pointer(s.lastError))
	if s.rows != nil {
		_ = caught(func() error { // There is nobody left to tell.
			s.rows.Release()
			return nil
		})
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
		if !s.ahead && !s.rows.Next() {
			s.showNotes()
			return s.rows.Err()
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
