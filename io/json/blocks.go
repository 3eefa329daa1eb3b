package json

import (
	"errors"
	"fmt"
	"io"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// blockBytes and what is made of it stay in a core's own cache.
	blockBytes = 256 << 10
	// headroom before a block takes the start of a row from the one before.
	headroom = 4 << 10
)

// A block is some bytes of a file, wherever they fall, with headroom before and a spare byte after.
type block struct {
	arena  *mem.Arena
	buffer []byte
	// last is set at the end of the file, or at err.
	last bool
	err  error
}

func newBlock(a *mem.Arena, size int) block {
	return block{arena: a, buffer: mem.Make[byte](a, headroom+size+1)[:headroom+size]}
}

// A blockReader cuts a file into blocks of one size, and a smaller one at the end.
type blockReader struct {
	reader io.Reader
	name   string
	size   int
	offset int64
	ended  bool
}

type sizedFile interface {
	io.ReaderAt
	Size() int64
}

// next returns a function that gives the next block. If the file can be read at any
// offset, it is that function which reads, into the arena that it asks its argument
// for. Otherwise the block is read now, into one from newArena.
func (r *blockReader) next(newArena func() *mem.Arena) func(newArena func() *mem.Arena) block {
	file, isSized := r.reader.(sizedFile)
	if !isSized {
		b := r.fill(newBlock(newArena(), r.size))
		return func(func() *mem.Arena) block { return b }
	}
	offset, size := r.offset, int(min(int64(r.size), file.Size()-r.offset))
	r.offset, r.ended = offset+int64(size), size < r.size
	return func(newArena func() *mem.Arena) block {
		b := newBlock(newArena(), size)
		if n, err := file.ReadAt(b.buffer[headroom:], offset); n < size {
			b.buffer, b.err = b.buffer[:headroom+n], r.located(err)
		}
		b.last = size < r.size || b.err != nil
		return b
	}
}

func (r *blockReader) fill(b block) block {
	n := headroom
	var err error
	// io.ReadFull would hide the error of compressed input that is cut short.
	for n < len(b.buffer) && err == nil {
		var more int
		more, err = r.reader.Read(b.buffer[n:])
		n += more
	}
	if err != nil && err != io.EOF { // Only a bare EOF is the end of the text.
		b.err = r.located(err)
	}
	r.ended = n < len(b.buffer) || b.err != nil
	b.buffer, b.last = b.buffer[:n], r.ended
	return b
}

func (r *blockReader) located(err error) error {
	if _, located := errors.AsType[*fault.Data](err); located {
		return err
	}
	return fmt.Errorf("%s: %w", r.name, err)
}
