// Package codec compresses and expands the pages of Parquet, into buffers that
// the caller owns.
//
// Libraries do the work, but for Snappy, and for writing Zstd, on pages of numbers
// and text: there they spend their time on mispredicted branches. What is written
// in their place is still plain Snappy and Zstandard.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A Codec is a compression method, by its code in the footer.
type Codec int32

// The codecs.
const (
	None Codec = iota
	Snappy
	Gzip
	LZO
	Brotli
	HadoopLZ4
	Zstd
	LZ4
)

// Check returns an error if pages in c cannot be expanded.
func (c Codec) Check() error {
	switch {
	case c == LZO:
		return errors.New("LZO compression is not supported; rewrite the file with another codec")
	case c < None || c > LZ4:
		return fmt.Errorf("compression method %d is unknown", c)
	}
	return nil
}

func newZstdDecoder(goroutines int) *zstd.Decoder {
	// The options are constant and valid, so there is no error.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(goroutines), zstd.WithDecodeAllCapLimit(true),
		zstd.WithDecoderMaxWindow(1<<27), zstd.WithDecoderLowmem(false))
	return decoder
}

var (
	zstdDecoders = sync.Pool{New: func() any { return newZstdDecoder(1) }}
	// A stream's matches are decoded apart from being copied. That shares out the work, and lets
	// the copies' waits for a window that has left the cache overlap.
	zstdStreams  = sync.Pool{New: func() any { return newZstdDecoder(3) }}
	zstdEncoders = sync.Pool{New: func() any {
		// Pages have a checksum of their own.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true),
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20))
		return encoder
	}}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

	errSize = errors.New("it does not expand to the size in its header")
)

// snappyRatio is above the most that a byte of Snappy expands to.
const snappyRatio = 22

// Plausible reports whether memory should be spent on the claim that src
// expands to size bytes. An extreme claim is tried without keeping the result.
func (c Codec) Plausible(src []byte, size int) bool {
	const modest, lz4Ratio = 1 << 20, 255
	switch {
	case c == None:
		return size == len(src)
	case size <= modest+snappyRatio*len(src):
		return true
	case c == Snappy:
		return false
	case c == LZ4 || c == HadoopLZ4:
		return size <= lz4Ratio*len(src)
	}
	return c.stream(src, func(r io.Reader) error {
		_, err := io.CopyN(io.Discard, r, int64(size))
		return err
	}) == nil
}

// Expand fills dst exactly from src. It may overwrite the spare capacity of dst.
func (c Codec) Expand(dst, src []byte) error {
	size, err := len(dst), error(nil)
	switch {
	case len(dst) == 0: // Writers disagree on how nothing is compressed.
	case c == None:
		copy(dst, src)
		size = len(src)
	case c == Snappy:
		err = expandSnappy(dst, src)
	case c == Zstd:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		var expanded []byte
		expanded, err = decoder.DecodeAll(src, dst[:0])
		size = len(expanded)
		if size > 0 && &expanded[0] != &dst[0] {
			copy(dst, expanded)
		}
	case c == HadoopLZ4 && expandHadoop(dst, src):
	case c == HadoopLZ4 || c == LZ4: // Early writers put a bare block under Hadoop's code.
		size, err = lz4.UncompressBlock(src, dst)
	default:
		err = c.stream(src, func(r io.Reader) error { return readExactly(r, dst) })
	}
	if err == nil && size != len(dst) {
		return errSize
	}
	return err
}

// PieceBytes of a page stay in cache between being read and being expanded.
const PieceBytes = 64 << 10

// ExpandsInPieces reports whether ExpandFrom is the quicker way to size bytes from so many stored
// ones. If so, the claim is Plausible.
func (c Codec) ExpandsInPieces(size, stored int) bool {
	return stored > PieceBytes && (c == None && size == stored || c == Snappy && hasExpandCommon && size > 0 && size/snappyRatio <= stored)
}

// ExpandFrom is Expand for the stored bytes of src, in None or Snappy. Those that are not compressed
// are read straight to their place, and the others by way of room, which has over peekBytes.
func (c Codec) ExpandFrom(dst []byte, src io.Reader, stored int, room []byte) error {
	if c == None {
		_, err := io.ReadFull(src, dst)
		return err
	}
	rest := &unread{src, stored, room}
	head, err := rest.after(nil, peekBytes)
	if err != nil {
		return err
	}
	return expandLong(dst, head, rest)
}

func readExactly(r io.Reader, dst []byte) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	return CheckEnd(r)
}

// CheckEnd returns an error unless a stream has no more bytes. That also verifies its checksum.
func CheckEnd(stream io.Reader) error {
	_, err := io.ReadFull(stream, make([]byte, 1))
	switch {
	case err == nil:
		return errSize
	case errors.Is(err, io.EOF):
		return nil
	}
	return err
}

func (c Codec) stream(src []byte, read func(io.Reader) error) error {
	r, done, err := c.Open(bytes.NewReader(src))
	if err != nil {
		return err
	}
	defer done()
	return read(r)
}

// Streams reports whether Open takes a page that starts with head, and needs
// much less memory for it than the size to which it expands.
func (c Codec) Streams(head []byte, size int) bool {
	if c != Zstd {
		return c == None || c == Gzip || c == Brotli
	}
	var frame zstd.Header
	if frame.Decode(head) != nil {
		return false
	}
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	return frame.WindowSize <= uint64(max(size/4, 1<<20))
}

// Open returns the expansion of src, in None, Gzip, Brotli or Zstd. The caller calls done after its last read.
func (c Codec) Open(src io.Reader) (expanded io.Reader, done func(), err error) {
	switch c {
	case Brotli:
		return brotli.NewReader(src), func() {}, nil
	case Zstd:
		decoder := zstdStreams.Get().(*zstd.Decoder)
		return decoder, func() {
			_ = decoder.Reset(nil) // This only ends its goroutines, and lets go of src.
			zstdStreams.Put(decoder)
		}, decoder.Reset(src)
	case Gzip:
		reader := gzipReaders.Get().(*gzip.Reader)
		return reader, func() { gzipReaders.Put(reader) }, reader.Reset(src)
	}
	return src, func() {}, nil
}

// expandHadoop reads blocks. Each is its expanded size and one or more chunks,
// and each chunk follows its compressed size.
func expandHadoop(dst, src []byte) bool {
	size := func() (n int64, ok bool) {
		if len(src) < 4 {
			return 0, false
		}
		n, src = int64(binary.BigEndian.Uint32(src)), src[4:]
		return n, true
	}
	for len(src) > 0 {
		left, ok := size()
		if !ok || left > int64(len(dst)) {
			return false
		}
		for left > 0 {
			chunk, ok := size()
			if !ok || chunk > int64(len(src)) {
				return false
			}
			n, err := lz4.UncompressBlock(src[:chunk], dst[:left:left])
			if err != nil {
				return false
			}
			dst, src, left = dst[n:], src[chunk:], left-int64(n)
		}
	}
	return len(dst) == 0
}

// Bound is the room that Compress needs for size bytes.
func Bound(size int) int { return size + size/6 + 128 }

// A Hint says that a page ends in Size bytes of plain values, of Width bytes
// each, or byte arrays if that is 0. It affects only speed and size.
type Hint struct {
	Size, Width int
	search      Search
}

// Compress returns src compressed, in room, which has Bound(len(src)) bytes. It
// writes None, Snappy, Gzip, Zstd and LZ4.
func (c Codec) Compress(room, src []byte, hint Hint) ([]byte, error) {
	switch c {
	case Snappy:
		if hint.search.anchors != everywhere {
			return hint.search.snappy(room, src, len(src)-hint.Size), nil
		}
		if hint.Width >= 4 {
			return compressNumbers(room, src), nil
		}
		return s2.EncodeSnappy(room, src), nil
	case Zstd:
		if hint.search.anchors != everywhere {
			return hint.search.zstd(room, src, len(src)-hint.Size), nil
		}
		encoder := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(encoder)
		return encoder.EncodeAll(src, room[:0]), nil
	case LZ4:
		size, err := lz4.CompressBlock(src, room, nil)
		return room[:size], err
	case Gzip:
		writer, out := gzipWriters.Get().(*gzip.Writer), bytes.NewBuffer(room[:0])
		defer gzipWriters.Put(writer)
		writer.Reset(out)
		_, err := writer.Write(src)
		err = errors.Join(err, writer.Close())
		return out.Bytes(), err
	}
	return append(room[:0], src...), nil
}
