// Package spill keeps on disk what does not fit in memory.
//
// Its files have no name, or lose it at once, so that nobody else can open
// them and the system frees them however the process ends. A Log puts batches
// of vectors into one such file. It knows nothing of streams: a stream is the
// handles that its owner keeps, so any number of them cost one open file.
package spill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// A File is a temporary file that only grows. It is safe for concurrent use.
type File struct {
	file    *os.File
	dir     string
	size    atomic.Int64
	spilled *atomic.Int64
}

// Create makes an empty file in dir. The bytes written to it are added to spilled.
func Create(dir string, spilled *atomic.Int64) (*File, error) {
	file, err := createNameless(dir)
	if err != nil {
		return nil, failure("create", dir, err)
	}
	return &File{file: file, dir: dir, spilled: spilled}, nil
}

// Append adds data at the end, and returns where it starts.
func (f *File) Append(data []byte) (int64, error) {
	size := int64(len(data))
	at := f.size.Add(size) - size
	if _, err := f.file.WriteAt(data, at); err != nil {
		return 0, failure("write", f.dir, err)
	}
	f.spilled.Add(size)
	return at, nil
}

// Write is Append as an io.Writer.
func (f *File) Write(data []byte) (int, error) {
	if _, err := f.Append(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// ReadAt reads bytes that were appended earlier.
func (f *File) ReadAt(data []byte, at int64) (int, error) {
	n, err := f.file.ReadAt(data, at)
	if err != nil && !errors.Is(err, io.EOF) {
		err = failure("read", f.dir, err)
	}
	return n, err
}

// Size is the number of bytes appended.
func (f *File) Size() int64 { return f.size.Load() }

// Close frees the file's space.
func (f *File) Close() {
	_ = f.file.Close() // Nothing in it is needed any more.
}

func failure(action, dir string, err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return fmt.Errorf("cannot %s a temporary file in %s: %w; name a writable folder with enough room in --temp-dir", action, dir, err)
}
