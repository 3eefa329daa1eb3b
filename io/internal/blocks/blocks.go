// Package blocks cuts an input into blocks of one size, wherever they fall, for the
// formats whose workers then find the rows in them.
package blocks

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An Input is bytes that can be read, perhaps more than once.
type Input struct {
	// Name is how messages refer to it.
	Name string
	// Open returns the bytes from the start; again says that another Open may
	// follow. A reader that also has ReadAt and Size is read in parallel. Any other
	// may be closed during a Read, which should then end.
	Open func(again bool) (io.ReadCloser, error)
	// Once says that Open fails after a call without again, as for a pipe.
	Once bool
}

// Explain gives an error in reading, which may be nil, the name of the input.
func (in Input) Explain(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("the file became shorter while it was being read; run again when it is complete")
	}
	if _, located := errors.AsType[*fault.Data](err); err == nil || located {
		return err
	}
	return fmt.Errorf("%s: %w", in.Name, err)
}

// A File is an open input that can be read at any offset.
type File interface {
	io.ReaderAt
	Size() int64
}

// ReadFully is io.ReadFull with the reader's own error, however much was read. So
// compressed input that is cut short is not taken for a short read.
func ReadFully(r io.Reader, data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		var more int
		more, err = r.Read(data[n:])
		n += more
	}
	return n, err
}

// Fill returns the part of data that it could read before the input ended.
func Fill(r io.Reader, data []byte) ([]byte, error) {
	n, err := ReadFully(r, data)
	if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end of the input.
		err = nil
	}
	return data[:n], err
}

// headroom before a block takes the start of a row from the one before.
const headroom = 4 << 10

// A Block is some bytes of an input, with a spare byte after them. Its user releases Arena.
type Block struct {
	Arena *mem.Arena
	Bytes []byte
	// Last is set at the end of the input, or at Err, which comes after Bytes.
	Last bool
	Err  error

	buffer []byte
}

func newBlock(a *mem.Arena, size int) Block {
	buffer := mem.Make[byte](a, headroom+size+1)
	return Block{Arena: a, Bytes: buffer[headroom:][:size], buffer: buffer}
}

// Behind returns tail followed by the block's bytes, and by a spare one.
func (b Block) Behind(tail []byte) []byte {
	size := len(tail) + len(b.Bytes)
	if len(tail) > headroom {
		return append(append(mem.Make[byte](b.Arena, size+1)[:0], tail...), b.Bytes...)
	}
	copy(b.buffer[headroom-len(tail):], tail)
	return b.buffer[headroom-len(tail):][:size]
}

// A Reader gives the blocks of an open input.
type Reader struct {
	Input Input
	// File is read from Offset on. If it is nil, Stream is read from where it stands.
	File   File
	Offset int64
	Stream io.Reader
	// Close may be called more than once, and during a read.
	Close func() error
	Size  int
	Ended bool
}

// Next returns a function that gives the next block. Of a file, it is that function
// which reads, into an arena from its argument. A stream is read at once.
func (r *Reader) Next(env *flow.Env) func(newArena func() *mem.Arena) Block {
	if r.File == nil {
		defer context.AfterFunc(env.Scanning(), func() { _ = r.Close() })() // The next Close reports the error.
		b := newBlock(env.NewArena(), r.Size)
		b.Bytes, b.Err = Fill(r.Stream, b.Bytes)
		b.Last, b.Err = len(b.Bytes) < r.Size || b.Err != nil, r.Input.Explain(b.Err)
		r.Ended = b.Last
		return func(func() *mem.Arena) Block { return b }
	}
	offset, size := r.Offset, min(int64(r.Size), max(r.File.Size()-r.Offset, 0))
	last := offset+size >= r.File.Size()
	r.Offset, r.Ended = offset+size, last
	return func(newArena func() *mem.Arena) Block {
		b := newBlock(newArena(), int(size))
		if n, err := r.File.ReadAt(b.Bytes, offset); n < len(b.Bytes) {
			b.Bytes, b.Err = b.Bytes[:n], r.Input.Explain(err)
		}
		b.Last = last || b.Err != nil
		return b
	}
}
