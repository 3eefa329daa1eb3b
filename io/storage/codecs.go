package storage

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/io/internal/prefetch"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Codec is a compression of a whole file.
type Codec struct {
	name, Extension string
	// matches reports whether head is the start of such a file.
	matches func(head []byte) bool
	// newReader may return an io.Closer.
	newReader func(raw *bufio.Reader, c compressed) (io.Reader, error)
}

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

var (
	gzipCodec = &Codec{"gzip", ".gz", func(head []byte) bool { return bytes.HasPrefix(head, []byte(gzipMagic)) }, newGzipSpans}
	zstdCodec = &Codec{"zstd", ".zst", isZstd, newZstdReader}
	// A Compressor writes the two above. These are only read.
	bzip2Codec = &Codec{name: "bzip2", matches: isBzip2, newReader: newBzip2Reader}
	xzCodec    = &Codec{name: "xz", matches: func(head []byte) bool { return bytes.HasPrefix(head, []byte(xzMagic)) }, newReader: newXZReader}
	codecs     = []*Codec{gzipCodec, zstdCodec, bzip2Codec, xzCodec}
)

// CutCodec takes the extension of a codec that can be written off name. The codec is nil if there is none.
func CutCodec(name string) (string, *Codec) {
	for _, c := range []*Codec{gzipCodec, zstdCodec} {
		if rest, ok := strings.CutSuffix(name, c.Extension); ok {
			return rest, c
		}
	}
	return name, nil
}

func detectCodec(head []byte) *Codec {
	for _, c := range codecs {
		if c.matches(head) {
			return c
		}
	}
	return nil
}

func isZstd(head []byte) bool {
	// pzstd starts with a frame to skip.
	skippable := len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	return skippable || bytes.HasPrefix(head, []byte(zstdMagic))
}

func newZstdReader(raw *bufio.Reader, c compressed) (io.Reader, error) {
	decoder, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(min(2*c.threads-1, 3)), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderMaxWindow(uint64(c.window)), zstd.WithDecoderMaxMemory(uint64(c.window)))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// isBzip2 also looks for the mark of a block or of the end, as BZh alone may start a header.
func isBzip2(head []byte) bool {
	return len(head) >= 10 && string(head[:3]) == "BZh" && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
}

func newBzip2Reader(raw *bufio.Reader, _ compressed) (io.Reader, error) {
	return bzip2.NewReader(raw), nil
}

// compressed opens what another opener holds in a codec.
type compressed struct {
	name  string
	inner opener
	codec *Codec
	// window is the most history that zstd or xz may ask for.
	window int64
	// threads let zstd decode one block while it expands another.
	threads int
}

// decompressed returns what inner, the bytes of f, holds in codec.
func (f *File) decompressed(inner opener, codec *Codec, settings flow.Settings) compressed {
	const leastWindow = 8 << 20
	return compressed{f.Name, inner, codec, max(leastWindow, settings.MemoryLimit/4), settings.Threads}
}

func (c compressed) open(again bool) (io.ReadCloser, error) {
	raw, err := c.inner.open(again)
	if err != nil {
		return nil, err
	}
	d := &decompressor{compressed: c, raw: errorRecorder{ReadCloser: raw}}
	d.prefetcher = prefetch.Start(prefetch.UsualBytes, d.fill)
	return d, nil
}

// An errorRecorder remembers its failure, to tell that from damage in its bytes.
type errorRecorder struct {
	io.ReadCloser
	err atomic.Pointer[error]
}

func (w *errorRecorder) Read(data []byte) (int, error) {
	n, err := w.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err.Store(new(err))
	}
	return n, err
}

type decompressor struct {
	compressed
	raw        errorRecorder
	prefetcher *prefetch.Reader
	closeOnce  sync.Once
	// plain belongs to the goroutine of the prefetcher.
	plain io.Reader
}

// fill fills all of data if it can, since each buffer costs a switch of goroutine.
func (d *decompressor) fill(data []byte) (n int, err error) {
	const rawBytes = 32 << 10
	if d.plain == nil {
		d.plain, err = d.codec.newReader(bufio.NewReaderSize(&d.raw, rawBytes), d.compressed)
	}
	if err == nil {
		n, err = blocks.ReadFully(d.plain, data)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, d.explain(err)
}

func (d *decompressor) explain(err error) error {
	place, kind := fault.Place{File: d.name}, d.codec.name
	_, largeDictionary := errors.AsType[*lzma.ErrDictSize](err)
	switch {
	case d.raw.err.Load() != nil:
		return *d.raw.err.Load()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.At(place, "", "the %s data is cut short; fetch or write it again", kind)
	case largeDictionary, errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.At(place, "", "the %s data needs a window of more than %d bytes; raise --memory-limit, or decompress it first", kind, d.window)
	}
	return fault.At(place, "", "the %s data is damaged (%v); fetch or write it again", kind, err)
}

func (d *decompressor) Read(data []byte) (int, error) { return d.prefetcher.Read(data) }

func (d *decompressor) Close() (err error) {
	d.closeOnce.Do(func() {
		d.prefetcher.Stop()
		_ = d.raw.Close() // This ends a wait for a pipe.
		d.prefetcher.Wait()
		if decoder, ok := d.plain.(io.Closer); ok {
			_ = decoder.Close() // Its errors have come from Read.
		}
		err = d.raw.Close() // A last read may have opened the file again.
	})
	return err
}
