package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// readAhead bytes hold a page header, and often small pages after it.
	readAhead = 4 << 10
	// preloadBytes is the most that a morsel reads at once, for small chunks.
	preloadBytes = 1 << 20
	// smallBuffer is the most that an arena would put in a block shared with later
	// requests. Thousands of columns cannot afford a block for each small page.
	smallBuffer = 16 << 10
)

var errChecksum = errors.New("a page does not match its checksum")

// A pageReader is one morsel's access to the file.
type pageReader struct {
	*scan
	worker *flow.Worker
	// window holds the bytes of the file from windowStart, in buffer.
	window      []byte
	windowStart int64
	buffer      *mem.Arena
	// text is at least the bytes of text in the rows of the current batch.
	text int
}

func (s *scan) newPageReader(w *flow.Worker) *pageReader { return &pageReader{scan: s, worker: w} }

func (r *pageReader) release() { r.buffer.Release() }

func (r *pageReader) preload(from, to int64) error {
	to = min(to, r.dataEnd)
	if to-from > preloadBytes || to == from {
		return nil
	}
	_, err := r.bytes(from, int(to-from))
	return err
}

func (r *pageReader) holds(offset int64, n int) bool {
	return offset >= r.windowStart && offset+int64(n) <= r.windowStart+int64(len(r.window))
}

// bytes returns at least n bytes from offset. They last until the next call.
func (r *pageReader) bytes(offset int64, n int) ([]byte, error) {
	if r.holds(offset, n) {
		return r.window[offset-r.windowStart:], nil
	}
	if int64(n) > r.dataEnd-offset {
		return nil, errors.New("a page reaches past the end of the data")
	}
	if err := r.checkSize(n); err != nil {
		return nil, err
	}
	n = int(min(int64(n)+readAhead, r.dataEnd-offset))
	if n+mem.Slack > cap(r.window) {
		r.buffer.Release()
		r.buffer = r.worker.NewArena()
		r.window = mem.Make[byte](r.buffer, n+n/4)
	}
	r.window, r.windowStart = r.window[:n], offset
	if err := readAt(r.file, r.window, offset); err != nil {
		r.window = r.window[:0]
		return nil, err
	}
	return r.window, nil
}

func (s *scan) checkSize(size int) error {
	if size > s.pageLimit {
		return refusef("a page of %d bytes is more than the limit of %d (half of the memory limit); give %s, or have the file written with smaller pages", size, s.pageLimit, suggestLimit(2*int64(size)))
	}
	return nil
}

// A location is a page's header and the offset of its body.
type location struct {
	meta.PageHeader
	body int64
}

// method returns how the page is compressed, given how its chunk is.
func (at location) method(ofChunk codec.Codec) codec.Codec {
	if at.Uncompressed {
		return codec.None
	}
	return ofChunk
}

func (r *pageReader) header(offset int64) (location, error) {
	// Statistics of long values make a header long.
	for n := 1; ; {
		data, err := r.bytes(offset, n)
		if err != nil {
			return location{}, err
		}
		h, size, err := meta.ReadPageHeader(data)
		if err == nil {
			return location{h, offset + int64(size)}, nil
		}
		if left := r.dataEnd - offset; errors.Is(err, thrift.ErrShort) && int64(len(data)) < min(left, int64(r.pageLimit/4)) {
			n = int(min(4*int64(len(data)), left))
			continue
		}
		return location{}, fmt.Errorf("a page header cannot be read, as %w", err)
	}
}

// A page is an expanded page. It is shared by cursors and batches, through arena.
type page struct {
	arena *mem.Arena
	body  int64
	// entries, def and rep are as in a stripe; rows is the number that start here.
	entries, rows int
	def, rep      []uint8
	// plain has the values, unless stream gives them or positions has their places in the dictionary.
	plain     []byte
	stream    *pageStream
	positions encoding.Runs
	indexed   bool
	// dictionary has the values of a dictionary page.
	dictionary plainValues
	// hasInvalid is set if some value of dictionary is not valid.
	hasInvalid bool
	// passing marks the values of dictionary that pass the leaf's filter, once it is tested.
	tested  sync.Once
	passing []bool
}

func (p *page) retain() {
	if p != nil {
		p.arena.Retain()
	}
}

func (p *page) release() {
	if p != nil {
		p.arena.Release()
	}
}

// arenaFor returns where to allocate about size bytes for p.
func (p *page) arenaFor(size int) *mem.Arena {
	if size <= smallBuffer {
		return nil
	}
	return p.arena
}

// load reads, checks and expands a page of l.
func (r *pageReader) load(l *sourceLeaf, method codec.Codec, at location) (p *page, err error) {
	if err := method.Check(); err != nil {
		return nil, refusal{err}
	}
	p = &page{arena: r.worker.NewArena(), body: at.body, entries: at.Entries, rows: at.Entries}
	loader := pageLoader{r, l, p, at.PageHeader}
	if r.streams(l, method, at) {
		err = loader.open(at.method(method), at.body)
	} else {
		err = loader.load(at.method(method), at.body)
	}
	if err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

type pageLoader struct {
	reader *pageReader
	leaf   *sourceLeaf
	page   *page
	meta.PageHeader
}

func (pl pageLoader) alloc(size int) ([]byte, error) {
	if err := pl.reader.checkSize(size); err != nil {
		return nil, err
	}
	return mem.Make[byte](pl.page.arenaFor(size), size), nil
}

// expand returns the levels in front of a DataV2 page, and the rest of the page expanded.
func (pl pageLoader) expand(method codec.Codec, body int64) (levels, data []byte, err error) {
	r, inFront := pl.reader, pl.RepSize+pl.DefSize
	if !r.holds(body, pl.Size) && int64(pl.Size) <= r.dataEnd-body && method.ExpandsInPieces(pl.RawSize-inFront, pl.Size-inFront) {
		return pl.expandInPieces(method, body)
	}
	stored, err := r.bytes(body, pl.Size)
	if err != nil {
		return nil, nil, err
	}
	levels, packed := stored[:inFront], stored[inFront:pl.Size]
	if pl.HasChecksum && crc32.ChecksumIEEE(stored[:pl.Size]) != pl.Checksum {
		return nil, nil, errChecksum
	}
	if pl.RawSize <= r.pageLimit && !method.Plausible(packed, pl.RawSize-inFront) {
		return nil, nil, fmt.Errorf("a page of %d bytes claims to expand to %d", pl.Size, pl.RawSize)
	}
	if data, err = pl.alloc(pl.RawSize - inFront); err != nil {
		return nil, nil, err
	}
	return levels, data, errExpanding(method.Expand(data, packed))
}

// expandInPieces is expand with no copy of the whole page as it is stored.
func (pl pageLoader) expandInPieces(method codec.Codec, body int64) (levels, data []byte, err error) {
	r, inFront, sum := pl.reader, pl.RepSize+pl.DefSize, crc32.NewIEEE()
	if levels, err = r.bytes(body, inFront); err != nil {
		return nil, nil, err
	}
	if data, err = pl.alloc(pl.RawSize - inFront); err != nil {
		return nil, nil, err
	}
	packed := pl.section(body, inFront)
	if pl.HasChecksum {
		_, _ = sum.Write(levels[:inFront]) // It never fails.
		packed = io.TeeReader(packed, sum)
	}
	scratch := r.worker.NewArena()
	defer scratch.Release()
	err = method.ExpandFrom(data, packed, pl.Size-inFront, mem.Make[byte](scratch, codec.PieceBytes))
	if _, failed := errors.AsType[readError](err); pl.HasChecksum && !failed {
		// Damage may have stopped the expansion early, and the checksum is the better witness.
		if _, restErr := io.Copy(io.Discard, packed); restErr == nil && sum.Sum32() != pl.Checksum {
			return nil, nil, errChecksum
		}
	}
	return levels, data, errExpanding(err)
}

// section returns the stored bytes of the page from position from on.
func (pl pageLoader) section(body int64, from int) io.Reader {
	return io.LimitReader(&fileReader{pl.reader.file, body + int64(from)}, int64(pl.Size-from))
}

// errExpanding is nil if err is.
func errExpanding(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a page cannot be expanded (%w)", err)
}

func (pl pageLoader) load(method codec.Codec, body int64) error {
	stored, data, err := pl.expand(method, body)
	if err != nil {
		return err
	}
	if pl.Kind == meta.DictionaryPage {
		return pl.dictionary(data)
	}
	if data, err = pl.readLevels(stored, data); err != nil {
		return err
	}
	return pl.values(data, pl.page.present(pl.leaf.def, 0, pl.Entries))
}

// readLevels finds them at the front of the stored bytes of a DataV2 page, and of
// the expanded ones of any other. It returns the rest of those.
func (pl pageLoader) readLevels(stored, expanded []byte) (rest []byte, err error) {
	p, l := pl.page, pl.leaf
	if pl.Kind == meta.DataV2 {
		if p.rep, err = pl.levels(stored[:pl.RepSize], l.rep, false); err == nil {
			p.def, err = pl.levels(stored[pl.RepSize:][:pl.DefSize], l.def, true)
		}
	} else if p.rep, expanded, err = pl.levelsInFront(expanded, pl.RepEncoding, l.rep, false); err == nil {
		p.def, expanded, err = pl.levelsInFront(expanded, pl.DefEncoding, l.def, true)
	}
	if l.rep > 0 {
		p.rows = count(p.rep, 0)
	}
	return expanded, err
}

func count(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// present is the number of values among some entries; def is the leaf's level.
func (p *page) present(def uint8, from, to int) int {
	if p.def == nil {
		return to - from
	}
	return count(p.def[from:to], def)
}

// levels decodes levels up to most. If mayOmit, it gives nil where all are most.
func (pl pageLoader) levels(data []byte, most uint8, mayOmit bool) ([]uint8, error) {
	runs, err := encoding.NewRuns(data, levelWidth(most))
	if err != nil || most == 0 || mayOmit && runs.AllEqual(pl.Entries, int32(most)) {
		return nil, err
	}
	if trial := runs; pl.Entries > preloadBytes {
		if err := trial.Skip(pl.Entries); err != nil {
			return nil, err
		}
	}
	levels, err := pl.alloc(pl.Entries)
	if err != nil {
		return nil, err
	}
	return levels, runs.ReadLevels(levels, most)
}

func (pl pageLoader) levelsInFront(data []byte, form meta.Encoding, most uint8, mayOmit bool) (levels []uint8, rest []byte, err error) {
	switch size := (pl.Entries*levelWidth(most) + 7) / 8; {
	case most == 0:
		return nil, data, nil
	case form == meta.RLE:
		if data, rest, err = encoding.Section(data); err == nil {
			levels, err = pl.levels(data, most, mayOmit)
		}
		return levels, rest, err
	case form == meta.BitPacked && size <= len(data):
		if levels, err = pl.alloc(pl.Entries); err == nil {
			err = encoding.ReadOldLevels(levels, data, levelWidth(most), most)
		}
		return levels, data[size:], err
	}
	return nil, nil, errors.New("a page's levels are malformed")
}

// values readies n values to be read in order.
func (pl pageLoader) values(data []byte, n int) (err error) {
	p, physical, width := pl.page, pl.leaf.physical, pl.leaf.width()
	switch form := pl.Encoding; {
	case n == 0:
		p.plain = data[:0]
	case pl.leaf.allNull:
		return errors.New("a column has values, but its statistics say it has none")
	case form.UsesDictionary() && len(data) > 0:
		p.indexed = true
		p.positions, err = encoding.NewRuns(data[1:], int(data[0]))
	case form == meta.Plain && physical == pq.Types.Boolean && n <= 8*len(data):
		if p.plain, err = pl.alloc(n); err == nil {
			vec.UnpackBits(mem.Cast[bool](p.plain), data, 0, false)
		}
	case form == meta.Plain && physical != pq.Types.Boolean:
		p.plain = data
	case form == meta.RLE && physical == pq.Types.Boolean:
		pl.Entries = n
		p.plain, _, err = pl.levelsInFront(data, meta.RLE, 1, false)
	case form == meta.StreamSplit && physical != pq.Types.Boolean && width > 0:
		p.plain, err = encoding.FromStreams(data, n, width, pl.alloc)
	case form == meta.DeltaIntegers && physical == pq.Types.Int32:
		p.plain, err = fromDeltas[int32](data, n, pl.alloc)
	case form == meta.DeltaIntegers && physical == pq.Types.Int64:
		p.plain, err = fromDeltas[int64](data, n, pl.alloc)
	case form == meta.DeltaLengths && width == 0, form == meta.DeltaPrefixes && pl.leaf.isBytes():
		p.plain, err = encoding.FromDeltaText(data, n, width, form == meta.DeltaPrefixes, pl.alloc)
	case form > meta.StreamSplit:
		return refusef("encoding %d is not supported; rewrite the file with default settings", form)
	default:
		return errors.New("a page's values do not fit their encoding")
	}
	return err
}

func fromDeltas[T int32 | int64](data []byte, n int, alloc encoding.Allocator) ([]byte, error) {
	values, _, err := encoding.FromDeltas[T](data, n, alloc)
	return mem.Cast[byte](values), err
}

func (pl pageLoader) dictionary(data []byte) error {
	p, l := pl.page, pl.leaf
	if pl.Encoding != meta.Plain && pl.Encoding != meta.PlainDictionary {
		return errors.New("a dictionary page has the wrong encoding")
	}
	p.plain = data
	if pl.Entries > l.capacity {
		return fmt.Errorf("a dictionary of %d values is too large for its type", pl.Entries)
	}
	if l.physical == pq.Types.Boolean {
		pl.Encoding = meta.Plain
		if err := pl.values(data, pl.Entries); err != nil {
			return err
		}
	}
	a := p.arenaFor(4 * pl.Entries)
	values, err := readPlain(a, l.plainType, l.width(), p.plain, pl.Entries)
	if err != nil {
		return err
	}
	// A bad value is an error only in a row that uses it, and is reported there.
	p.dictionary = values
	if l.toArrow != nil {
		if converted, err := l.toArrow(a, values); err == nil {
			p.dictionary.Vector = converted
		} else {
			p.hasInvalid = true
		}
	}
	p.dictionary.Shared = vec.NewShared()
	return nil
}
