package table

import (
	"bufio"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// compressed is the origin of what another one holds in a codec.
type compressed struct {
	name  string
	inner origin
	codec codec
	// window is the most history that zstd may ask for.
	window int64
	// threads let zstd decode one block while it expands another.
	threads int
}

func (c compressed) open(again bool) (io.ReadCloser, error) {
	raw, err := c.inner.open(again)
	if err != nil {
		return nil, err
	}
	d := &decompressor{compressed: c, raw: watchedReader{ReadCloser: raw}}
	d.ahead = readAhead(d.fill)
	return d, nil
}

// A watchedReader remembers its failure, to tell that from damage in its bytes.
type watchedReader struct {
	io.ReadCloser
	err atomic.Pointer[error]
}

func (w *watchedReader) Read(data []byte) (int, error) {
	n, err := w.ReadCloser.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err.Store(new(err))
	}
	return n, err
}

type decompressor struct {
	compressed
	raw       watchedReader
	ahead     *ahead
	closeOnce sync.Once
	// These belong to the goroutine of ahead.
	plain   io.Reader
	decoder *zstd.Decoder
}

func (d *decompressor) start() (err error) {
	const rawBytes = 32 << 10
	raw := bufio.NewReaderSize(&d.raw, rawBytes)
	if d.codec == gzipCodec {
		members := &gzipMembers{raw: raw}
		d.plain = members
		return members.next()
	}
	d.decoder, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(min(2*d.threads-1, 3)), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderMaxWindow(uint64(d.window)), zstd.WithDecoderMaxMemory(uint64(d.window)))
	d.plain = d.decoder
	return err
}

// gzipMembers reads the members of a gzip file in turn. Unlike gzip.Reader, it
// passes over the zeros with which tapes and block devices pad them.
type gzipMembers struct {
	raw    *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) Read(data []byte) (int, error) {
	n, err := g.member.Read(data)
	if errors.Is(err, io.EOF) {
		err = g.next()
	}
	return n, err
}

func (g *gzipMembers) next() error {
	for {
		c, err := g.raw.ReadByte()
		if err != nil {
			return err
		}
		if c != 0 {
			break
		}
	}
	_ = g.raw.UnreadByte() // It cannot fail after ReadByte.
	err := g.member.Reset(g.raw)
	g.member.Multistream(false)
	return err
}

// fill makes pieces as large as it can, since each costs a switch of goroutine.
func (d *decompressor) fill(data []byte) (n int, err error) {
	if d.plain == nil {
		err = d.start()
	}
	for n < len(data) && err == nil {
		var more int
		more, err = d.plain.Read(data[n:])
		n += more
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, d.explain(err)
}

func (d *decompressor) explain(err error) error {
	place, kind := fault.Place{File: d.name}, map[codec]string{gzipCodec: "gzip", zstdCodec: "zstd"}[d.codec]
	switch {
	case d.raw.err.Load() != nil:
		return *d.raw.err.Load()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.At(place, "", "the %s data is cut short; fetch or write it again", kind)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.At(place, "", "the zstd data needs a window of more than %d bytes; raise --memory-limit, or decompress it first", d.window)
	}
	return fault.At(place, "", "the %s data is damaged (%v); fetch or write it again", kind, err)
}

func (d *decompressor) Read(data []byte) (int, error) { return d.ahead.read(data, nil) }

func (d *decompressor) Close() (err error) {
	d.closeOnce.Do(func() {
		d.ahead.stop()
		_ = d.raw.Close() // This ends a wait for a pipe.
		<-d.ahead.finished
		if d.decoder != nil {
			d.decoder.Close()
		}
		err = d.raw.Close() // A last read may have woken a file.
	})
	return err
}
