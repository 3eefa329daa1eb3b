package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/internal/prefetch"
	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// A page of more than streamedBytes is expanded as its values are needed. DuckDB
	// writes pages of 100 MB, and that much fresh memory costs as much as expanding it.
	streamedBytes = 2 * morselBytes
	// streamStep bytes are expanded at a time, so that they are in cache when their values are counted.
	streamStep = 64 << 10
	// A stream is expanded up to mostAheadBytes ahead, which last while every core is busy with earlier
	// values. Those of a row group share one part in aheadShare of the memory limit.
	mostAheadBytes, aheadShare = 5 * morselBytes, 32
)

// A pageStream expands the plain values of a large page, in order. One cursor at a time uses it.
type pageStream struct {
	scan     *scan
	expanded io.Reader
	// width is that of a value, or 0 for byte arrays.
	width int
	// values and bytes remain of the page; the first of those bytes are expanded already, in spare.
	values, bytes int
	spare         []byte
	// err ends the stream for good.
	err error
}

// streams reports whether a page of l is read through a pageStream.
func (r *pageReader) streams(l *sourceLeaf, method codec.Codec, at location) bool {
	if at.RawSize <= cmp.Or(r.env.MorselSize, streamedBytes) || at.Kind == meta.DictionaryPage || at.Encoding != meta.Plain ||
		l.physical == pq.Types.Boolean || l.allNull || at.DefEncoding == meta.BitPacked && l.def > 0 || at.RepEncoding == meta.BitPacked && l.rep > 0 {
		return false
	}
	head, err := r.bytes(at.body+int64(at.RepSize+at.DefSize), 1)
	return err == nil && int64(at.Size) <= r.dataEnd-at.body && at.method(method).Streams(head, at.RawSize)
}

// fileReader reads the file from an offset on.
type fileReader struct {
	file   File
	offset int64
}

func (r *fileReader) Read(data []byte) (int, error) {
	if err := readAt(r.file, data, r.offset); err != nil {
		return 0, err
	}
	r.offset += int64(len(data))
	return len(data), nil
}

// open reads the levels of a page, and leaves its values to a stream.
func (pl pageLoader) open(method codec.Codec, body int64) error {
	r, l, p := pl.reader, pl.leaf, pl.page
	section := func(from int) io.Reader {
		return bufio.NewReaderSize(pl.section(body, from), min(pl.Size-from, preloadBytes))
	}
	if pl.HasChecksum {
		sum := crc32.NewIEEE()
		if _, err := io.Copy(sum, section(0)); err != nil {
			return err
		}
		if sum.Sum32() != pl.Checksum {
			return errChecksum
		}
	}
	inFront := pl.RepSize + pl.DefSize
	expanded, done, err := method.Open(section(inFront))
	if err != nil {
		return errExpanding(err)
	}
	// One goroutine that goes on expanding keeps its window in cache, and never waits for a worker's turn.
	ahead := prefetch.Start(int(min(mostAheadBytes, r.env.MemoryLimit/aheadShare/int64(len(r.usedLeaves)))), expanded.Read)
	p.arena.OnRelease(func() {
		ahead.Stop()
		ahead.Wait()
		done()
	})
	s := &pageStream{scan: r.scan, expanded: ahead, bytes: pl.RawSize - inFront}
	var levels []byte
	if pl.Kind == meta.DataV2 {
		levels, err = r.bytes(body, inFront)
	} else {
		// Each kind of level follows its length, as a byte array does.
		levels, err = s.expand(p.arena, min(1, int(l.rep))+min(1, int(l.def)), streamStep)
	}
	if err != nil {
		return err
	}
	if _, err := pl.readLevels(levels, levels); err != nil {
		return err
	}
	s.width, s.values, p.stream = l.width(), p.present(l.def, 0, p.entries), s
	if s.values == 0 {
		return s.checkEnd() // No read will reach the end, and damage may be why the levels have no value.
	}
	return nil
}

// read returns the next n values, in a.
func (s *pageStream) read(a *mem.Arena, n int) (values []byte, err error) {
	if s.err != nil {
		return nil, s.err
	}
	usual := int(int64(s.bytes) * int64(n) / int64(max(1, s.values)))
	values, s.err = s.expand(a, n, min(usual+usual/16, streamedBytes)+2*streamStep)
	s.values -= n
	if s.values == 0 && n > 0 && s.err == nil {
		s.err = s.checkEnd()
	}
	return values, s.err
}

// checkEnd passes over any padding after the last value.
func (s *pageStream) checkEnd() error {
	_, err := io.CopyN(io.Discard, s.expanded, int64(s.bytes-len(s.spare)))
	if err == nil {
		err = codec.CheckEnd(s.expanded)
	}
	return errExpanding(err)
}

// expand returns the bytes of n values. Its room starts at a guess, and grows only
// when it is full, so that no memory is spent on the claim of a damaged length.
func (s *pageStream) expand(a *mem.Arena, n, guess int) ([]byte, error) {
	room := mem.Make[byte](a, min(guess, s.bytes))
	filled, size := copy(room, s.spare), n*s.width
	if s.width > 0 {
		n = 0
	}
	for {
		for ; n > 0 && size+encoding.LengthBytes <= filled; n-- {
			size += encoding.LengthBytes + int(binary.LittleEndian.Uint32(room[size:]))
		}
		switch {
		case size+n*encoding.LengthBytes > s.bytes:
			return nil, encoding.ErrShort
		case n == 0 && size <= filled:
			s.spare, s.bytes = append(s.spare[:0], room[size:filled]...), s.bytes-size
			return room[:size], nil
		case filled == len(room):
			if err := s.scan.checkSize(size); err != nil {
				return nil, err
			}
			room = append(mem.Make[byte](a, min(2*filled, s.bytes))[:0], room...)[:min(2*filled, s.bytes)]
		}
		got, err := io.ReadFull(s.expanded, room[filled:min(filled+streamStep, len(room))])
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, errExpanding(err)
		}
		filled += got
	}
}

// skip passes over n values.
func (s *pageStream) skip(in *pageReader, n int) error {
	for n > 0 && s.err == nil {
		some := min(n, 1+int(int64(s.values)*preloadBytes/int64(max(1, s.bytes))))
		a := in.worker.NewArena()
		_, s.err = s.read(a, some)
		a.Release()
		n -= some
	}
	return s.err
}

// window returns a page like p, but with the next n values of its stream in place of that.
func (p *page) window(in *pageReader, n int) (*page, error) {
	w := &page{arena: in.worker.NewArena(), body: p.body, entries: p.entries, rows: p.rows, def: p.def, rep: p.rep}
	w.arena.Keep(p.arena)
	var err error
	if w.plain, err = p.stream.read(w.arena, n); err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}
