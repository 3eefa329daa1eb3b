package storage

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// blockBytes is the text that is compressed on its own. Blocks are cut by count
// alone, so threads have no effect on the bytes; one costs under 1% in size.
const blockBytes = 1 << 20

// Deflate is the data of a zip member: gzip with no header and no trailer.
var Deflate = &Codec{name: "deflate"}

// A Compressor compresses blocks side by side and writes them in order: for
// zstd as frames, and for gzip as stretches of a single member.
type Compressor struct {
	out     io.WriteCloser
	codec   *Codec
	threads int

	filling *block
	running []*block
	started bool
	// sum and size are for the trailer of gzip.
	sum, size uint32
}

// NewCompressor returns a writer to out that uses up to threads goroutines.
func NewCompressor(out io.WriteCloser, codec *Codec, threads int) *Compressor {
	return &Compressor{out: out, codec: codec, threads: threads}
}

type block struct {
	text, packed []byte
	done         chan struct{}
	err          error
	deflate      *flate.Writer
	zstd         *zstd.Encoder
}

// blockPool keeps encoders, which are costly to make, for the next of many small files.
var blockPool = sync.Pool{New: func() any { return new(block) }}

func (b *block) compress(c *Codec) (err error) {
	if c == zstdCodec {
		if b.zstd == nil {
			b.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes), zstd.WithZeroFrames(true))
			if err != nil {
				return err
			}
		}
		b.packed = b.zstd.EncodeAll(b.text, b.packed[:0])
		return nil
	}
	if b.deflate == nil {
		if b.deflate, err = flate.NewWriter(nil, flate.DefaultCompression); err != nil {
			return err
		}
	}
	packed := bytes.NewBuffer(b.packed[:0])
	b.deflate.Reset(packed)
	if _, err = b.deflate.Write(b.text); err == nil {
		err = b.deflate.Flush() // It ends on a whole byte, so the next block can follow.
	}
	b.packed = packed.Bytes()
	return err
}

func (c *Compressor) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		b := c.block()
		n := min(len(rest), blockBytes-len(b.text))
		b.text, rest = append(b.text, rest[:n]...), rest[n:]
		if len(b.text) == blockBytes {
			if err := c.launch(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (c *Compressor) block() *block {
	if c.filling == nil {
		c.filling = blockPool.Get().(*block)
		c.filling.text = c.filling.text[:0]
	}
	return c.filling
}

func (c *Compressor) launch() error {
	b := c.block()
	c.filling, c.running = nil, append(c.running, b)
	b.done = make(chan struct{})
	trace.Go("compressing", func() {
		b.err = b.compress(c.codec)
		trace.Signal(b.done, 0)
		close(b.done)
	})
	if c.codec == gzipCodec {
		c.sum, c.size = crc32.Update(c.sum, crc32.IEEETable, b.text), c.size+uint32(len(b.text))
	}
	if c.threads == 1 {
		return c.drain(0)
	}
	return c.drain(c.threads)
}

// drain writes blocks until no more than keep are running.
func (c *Compressor) drain(keep int) error {
	const gzipHeader = gzipMagic + "\x00\x00\x00\x00\x00\x00\xff" // no name, time or system
	for len(c.running) > keep {
		if !c.started && c.codec == gzipCodec {
			if _, err := io.WriteString(c.out, gzipHeader); err != nil {
				return err
			}
		}
		b := c.running[0]
		<-b.done
		trace.Waited(b.done, 0)
		if b.err != nil {
			return b.err
		}
		if _, err := c.out.Write(b.packed); err != nil {
			return err
		}
		c.started, c.running = true, c.running[1:]
		blockPool.Put(b)
	}
	return nil
}

// Close writes what is left and the end of the format, and closes the output.
func (c *Compressor) Close() error {
	const emptyLastBlock = "\x03\x00"
	err := c.launch()
	if err == nil {
		err = c.drain(0)
	}
	if err == nil && c.codec != zstdCodec {
		trailer := []byte(emptyLastBlock)
		if c.codec == gzipCodec {
			trailer = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(trailer, c.sum), c.size)
		}
		_, err = c.out.Write(trailer)
	}
	if err != nil {
		return err
	}
	return c.out.Close()
}

// Abandon waits for the blocks that are still being compressed.
func (c *Compressor) Abandon() {
	for _, b := range c.running {
		<-b.done
	}
}
