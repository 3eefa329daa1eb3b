package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/trace"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A fileWriter compresses pages on any worker, and writes row groups in order.
type fileWriter struct {
	env   *flow.Env
	codec codec.Codec
	// directSlots is the most that the directMap of a leaf may have.
	directSlots int

	buffers freeList[pageBuffer]
	tables  freeList[keys.Table]

	mu sync.Mutex
	// open are the row groups that are not written yet, from number first on.
	open  []*rowGroup
	first int
	// draining is set while some worker is sure to call nextComplete again.
	draining bool

	// writing guards the rest, and is taken before mu.
	writing trace.Mutex
	to      io.Writer
	out     *bufio.Writer
	offset  int64
	footer  *meta.FooterWriter
	// indexed is set if the file gets page indexes.
	indexed bool
}

// A rowGroup collects finished pages. It is guarded by fileWriter.mu.
type rowGroup struct {
	arena  *mem.Arena
	rows   int
	chunks []chunk
	// unfinished counts the lanes that have yet to close it, and its pages that are being compressed.
	unfinished int
}

type chunk struct {
	leaf           *leafWriter
	dictionary     []byte
	pages          []dataPage
	entries, nulls int
	rawSize        int
	minMax         minMax
}

// A freeList keeps emptied values, so that their memory is used again.
type freeList[T any] struct {
	mu   sync.Mutex
	free []*T
}

func (l *freeList[T]) get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.free) == 0 {
		return new(T)
	}
	last := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	return last
}

func (l *freeList[T]) put(spare *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, spare)
}

// group returns the row group of that number, which the first lane to ask opens.
func (f *fileWriter) group(number, leaves, lanes int) *rowGroup {
	f.mu.Lock()
	defer f.mu.Unlock()
	if number == f.first+len(f.open) {
		f.open = append(f.open, &rowGroup{arena: f.env.NewArena(), chunks: make([]chunk, leaves), unfinished: lanes})
	}
	return f.open[number-f.first]
}

// submit gives a page its place in the chunk, and has a job finish it.
func (f *fileWriter) submit(call laneCall, l *leafWriter, buffer *pageBuffer, kind meta.PageKind) error {
	g := call.lane.group
	c := &g.chunks[l.first]
	described := dataPage{rows: buffer.entries, entries: buffer.entries, present: buffer.present, indexed: buffer.width > 0, leastID: int(buffer.leastID), greatestID: int(buffer.greatestID)}
	if l.rep > 0 {
		described.rows = count(buffer.rep, 0)
	}
	var hint codec.Hint
	if buffer.width == 0 {
		hint = l.searches.Hint(call.scratch, f.codec, buffer.values, l.width())
	}
	var earlier []dataPage
	f.mu.Lock()
	g.unfinished++
	place := len(c.pages)
	c.leaf = l
	if kind == meta.DataV1 {
		c.pages, c.entries, c.nulls = append(c.pages, described), c.entries+buffer.entries, c.nulls+buffer.entries-buffer.present
	} else if f.indexed {
		earlier = slices.Clone(c.pages)
	}
	f.mu.Unlock()
	return call.spawn(func(a *mem.Arena) error {
		header, body, err := f.encode(a, l, buffer, kind, hint)
		if err != nil {
			return err
		}
		var found minMax
		if buffer.width == 0 && buffer.present > 0 {
			found = l.sortOrder.minMax(buffer.values, l.width())
		}
		ofEarlier := l.boundsByDictionary(buffer, found, earlier)
		buffer.recycle()
		encoded := header.Append(make([]byte, 0, meta.MaxWrittenHeader))
		f.mu.Lock()
		stored := mem.Make[byte](g.arena, len(encoded)+len(body))
		f.mu.Unlock()
		copy(stored[copy(stored, encoded):], body)
		return f.finish(g, func() {
			c.rawSize += len(encoded) + header.RawSize
			if kind == meta.DataV1 {
				c.pages[place].data = stored
				c.pages[place].minMax.merge(found, l.sortOrder)
			} else {
				c.dictionary = stored
			}
			for i, bounds := range ofEarlier {
				c.pages[i].minMax.merge(bounds, l.sortOrder)
			}
			c.minMax.merge(found, l.sortOrder)
		})
	})
}

func (f *fileWriter) encode(a *mem.Arena, l *leafWriter, buffer *pageBuffer, kind meta.PageKind, hint codec.Hint) (h meta.PageHeader, body []byte, err error) {
	body = buffer.values
	if buffer.width > 0 && f.codec != codec.None {
		buffer.width = encoding.WidthForCycle(mem.Cast[int32](buffer.values), buffer.width)
	}
	if kind == meta.DataV1 {
		body = buffer.body(a, &l.leaf)
	}
	if codec.Bound(len(body)) > math.MaxInt32 || buffer.entries > math.MaxInt32 {
		return h, nil, fault.At(fault.Place{}, l.column, "a few rows hold %d bytes, more than a Parquet page can; write Arrow instead", len(body))
	}
	h = meta.PageHeader{Kind: kind, RawSize: len(body), Entries: buffer.entries, HasChecksum: true}
	if buffer.width > 0 {
		h.Encoding = meta.RLEDictionary
	}
	body, err = f.codec.Compress(mem.Make[byte](a, codec.Bound(len(body))), body, hint)
	h.Size, h.Checksum = len(body), crc32.ChecksumIEEE(body)
	return h, body, err
}

// finish records one of the things that g waits for, and writes whatever row
// groups that completes.
func (f *fileWriter) finish(g *rowGroup, record func()) error {
	f.mu.Lock()
	record()
	g.unfinished--
	// A group is left to the worker that is writing, unless the output is so slow that another waits already.
	left := g.unfinished > 0 || f.draining && f.open[0] == g
	f.mu.Unlock()
	if left {
		return nil
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	for g := f.nextComplete(); g != nil; g = f.nextComplete() {
		err := f.writeGroup(g)
		g.arena.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fileWriter) nextComplete() *rowGroup {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.draining = len(f.open) > 0 && f.open[0].unfinished == 0
	if !f.draining {
		return nil
	}
	g := f.open[0]
	f.open[0], f.open, f.first = nil, f.open[1:], f.first+1
	return g
}

// write leaves errors to the next Flush, which repeats the first.
func (f *fileWriter) write(data []byte) {
	if f.out == nil {
		f.out = bufio.NewWriterSize(f.to, 32<<10)
		f.write([]byte(magic))
	}
	_, _ = f.out.Write(data)
	f.offset += int64(len(data))
}

func (f *fileWriter) writeGroup(g *rowGroup) error {
	f.write(nil)
	for _, c := range g.chunks {
		info := metadata.ChunkMetaInfo{NumValues: int64(c.entries), UncompressedSize: int64(c.rawSize)}
		start := f.offset
		if c.dictionary != nil {
			info.DictPageOffset = start
			f.write(c.dictionary)
		}
		info.DataPageOffset = f.offset
		for _, page := range c.pages {
			f.write(page.data)
		}
		info.CompressedSize = f.offset - start
		stats := c.minMax.statistics(&c.leaf.leaf)
		stats.SetNullCount(int64(c.nulls))
		column := schema.NewColumn(c.leaf.primitive, int16(c.leaf.def), int16(c.leaf.rep))
		if f.indexed {
			indexes, err := c.pageIndexes(column, info.DataPageOffset)
			if err != nil {
				return err
			}
			f.footer.AddIndexes(indexes)
		}
		if err := f.footer.AddChunk(column, info, stats); err != nil {
			return err
		}
	}
	return errors.Join(f.footer.EndGroup(int64(g.rows)), f.out.Flush(), f.checkFooter(f.footer.Size()))
}

func (f *fileWriter) close(leaves int, keys, values []string) error {
	f.write(nil)
	for _, index := range f.footer.PlaceIndexes(f.offset) {
		f.write(index)
	}
	footer, err := f.footer.Finish(leaves, keys, values)
	if err != nil {
		return err
	}
	size := 0
	for _, part := range footer {
		size += len(part)
		f.write(part)
	}
	if err := f.checkFooter(int64(size)); err != nil {
		return err
	}
	f.write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
	return f.out.Flush()
}
