//go:build cgo && unix

// Command libswivel is the C library that swivel.h declares; make lib builds it.
//
// A call parses its plan with package jsonplan, and runs it on other goroutines
// while the caller's thread waits, so that hooks are called only from there. No
// panic leaves an exported function, and no buffer that C sees is Go's memory.
package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/swivel-etl/swivel/cmd/internal/cli"
	"github.com/swivel-etl/swivel/cmd/libswivel/internal/jsonplan"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

func main() {}

// version is set when a wheel is linked.
var version = ""

// threads is the number of cores. Go gets a processor more: the caller's thread needs one to take
// a batch, and would otherwise get it only when a worker has stopped to wait for that very call.
var threads = sync.OnceValue(func() int { return runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

// ballast is never touched, and only lets as much garbage wait. Without it the heap of a run
// on a caller's table is so small that the collector starts every few batches.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 32<<20) })

var errCancelled = errors.New("the run was cancelled")

//export swivelGoCheck
func swivelGoCheck(text *C.char, python C.int, message **C.char) C.int {
	return status(message, caught(func() error {
		_, err := jsonplan.Parse(C.GoString(text), spelling(python))
		return err
	}))
}

//export swivelGoRun
func swivelGoRun(text *C.char, in, with *C.struct_ArrowArrayStream, count C.size_t, out *C.struct_ArrowArrayStream, hooks C.struct_SwivelHooks, python C.int, message **C.char) C.int {
	// The work may outlive this call, so it gets copies of the caller's arguments.
	plan := C.GoString(text)
	if in != nil {
		in = new(*in)
	}
	others := slices.Clone(unsafe.Slice(with, count))
	s := startStream(hooks, func(s *stream) error { return s.run(plan, spelling(python), in, others, out != nil) })
	first, err := s.next()
	s.first = first
	if err == nil && out != nil {
		s.export(out)
		return status(message, nil)
	}
	s.close()
	if !errors.Is(err, errCancelled) {
		s.showNotes()
	}
	return status(message, err)
}

//export swivelGoMain
func swivelGoMain(arguments **C.char, count C.int) {
	var args []string
	for _, argument := range unsafe.Slice(arguments, count) {
		args = append(args, C.GoString(argument))
	}
	cli.Main(args, version)
}

//export swivelGoAllocated
func swivelGoAllocated() C.int64_t { return C.int64_t(buffers.allocated.Load()) }

func spelling(python C.int) fault.Spelling {
	if python != 0 {
		return fault.Python
	}
	return fault.JSON
}

// run runs a plan to its end, and sends its rows if they are wanted.
func (s *stream) run(text string, spelling fault.Spelling, in *C.struct_ArrowArrayStream, others []C.struct_ArrowArrayStream, wanted bool) (err error) {
	ballast()
	host := jsonplan.Host{Threads: threads(), Allocator: buffers, Note: s.note}
	// Every stream is imported, and so released, even if one of them fails.
	if in != nil {
		host.Rows, err = importStream(in)
		if err == nil {
			defer host.Rows.Release()
		}
	}
	for _, other := range others {
		rows, otherErr := importStream(&other)
		if otherErr == nil {
			defer rows.Release()
		}
		host.Others, err = append(host.Others, rows), cmp.Or(err, otherErr)
	}
	if err != nil {
		return err
	}
	p, err := jsonplan.Parse(text, spelling)
	if err != nil {
		return err
	}
	if !wanted {
		return p.Write(s.ctx, host)
	}
	rows, err := p.Open(s.ctx, host)
	if err != nil {
		return err
	}
	defer rows.Release()
	return s.send(rows)
}

func importStream(in *C.struct_ArrowArrayStream) (array.RecordReader, error) {
	if in.release == nil {
		return nil, fault.Usagef("the input stream has been released, or read already")
	}
	C.bridge_mend(in)
	rows, err := cdata.ImportCRecordReader((*cdata.CArrowArrayStream)(unsafe.Pointer(in)), nil)
	if err != nil {
		return nil, fmt.Errorf("the input is not a stream of record batches that can be read: %w", err)
	}
	return rows.(array.RecordReader), nil
}

func caught(work func() error) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("internal error: %v", problem)
		}
	}()
	return work()
}

// status hands err to C.
func status(message **C.char, err error) C.int {
	if message != nil {
		var text *C.char
		if err != nil {
			text = C.CString(err.Error())
		}
		// What was there may be junk, which Go must not see as a pointer.
		*(*uintptr)(unsafe.Pointer(message)) = uintptr(unsafe.Pointer(text))
	}
	switch _, isUsage := errors.AsType[*fault.Usage](err); {
	case err == nil:
		return C.SWIVEL_OK
	case isUsage:
		return C.SWIVEL_USAGE
	case errors.Is(err, errCancelled):
		return C.SWIVEL_CANCELLED
	case errors.Is(err, fs.ErrNotExist):
		return C.SWIVEL_NOT_FOUND
	}
	return C.SWIVEL_DATA
}
