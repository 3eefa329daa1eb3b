package parquet

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// A page is cut after the batch that brings it to pageBytes of values or to
	// pageEntries, so that it is still in cache when it is compressed.
	pageBytes   = 256 << 10
	pageEntries = 64 << 10
	// trialValues are enough for their repeats to tell how many different values
	// a whole chunk has.
	trialValues = 16 << 10
	// However large a row group is, a dictionary stays below mostDictionaryValues.
	mostDictionaryValues = 1 << 20
	// After a dictionary fails its trial, this many chunks are plain without one.
	chunksWithoutTrial = 3
)

// A mode is how a chunk's values are being encoded. It only moves forward.
type mode uint8

const (
	// undecided values are laid out plainly, until there is a page to judge by.
	undecided mode = iota
	interned
	plain
)

// A leafWriter encodes one leaf. It belongs to a lane.
type leafWriter struct {
	leaf
	file      *fileWriter
	primitive *schema.PrimitiveNode
	stored    arrow.DataType
	convert   converter
	sortOrder sortOrder
	// lateDictionary is set if there is no memory for an open dictionary in every
	// leaf. Values then stay plain until a page is full, even if they come as a dictionary.
	lateDictionary bool
	// byKeys and byWords tell workers which of those are likely to be needed. That saves
	// time in the lane, and has no effect on the file.
	byKeys, byWords atomic.Bool

	mode mode
	// skipTrials is the number of chunks to come that get no trial.
	skipTrials int
	// values is the number in the chunk so far, and dictionary has the different ones
	// in plain form. So has table, unless it is empty as direct has them all.
	values     int
	table      *keys.Table
	dictionary *pageBuffer
	page       *pageBuffer
	direct     directMap
	words      *wordCache
	searches   codec.Chooser
	// pageSize and dictionarySize are the bytes of the last of each.
	pageSize, dictionarySize int
	// categories is the size of the last large ordered dictionary in the chunk.
	categories int

	largestDictionary int
}

// A laneCall is what the leaves need during one call of their lane.
type laneCall struct {
	scratch *mem.Arena
	lane    *lane
	// filled is the share of its rows that the row group has.
	filled float64
	spawn  func(job func(*mem.Arena) error) error
}

// newLeafWriter returns a writer of values of type t.
func newLeafWriter(file *fileWriter, l leaf, primitive *schema.PrimitiveNode, t arrow.DataType) *leafWriter {
	return &leafWriter{leaf: l, file: file, primitive: primitive, stored: l.storedType(), convert: converterFor(t, &l), sortOrder: sortOrderOf(&l)}
}

func (l *leafWriter) add(call laneCall, s *physicalStripe) error {
	if l.page == nil {
		l.page = l.file.newPageBuffer(l.pageSize)
	}
	if l.mode == undecided && (l.dictionaryType() != nil || l.values == 0 && s.values != nil && l.mustRepeat(s.values)) {
		l.openDictionary()
	}
	l.page.addLevels(s.stripe, l.def)
	if v := s.values; v != nil {
		l.values += v.Rows()
		if s.categories != nil {
			l.internCategories(call.scratch, s.categories, v)
		}
		if l.mode == interned {
			l.intern(call.scratch, v, s.early)
		} else {
			l.page.addPlain(v.Flat(call.scratch), l.width())
		}
	}
	full := func() bool { return len(l.page.values) >= pageBytes || l.page.entries >= pageEntries }
	switch {
	case l.mode == undecided && full():
		l.chooseEncoding(call)
	case l.mode == interned && call.filled < 1 && l.values >= trialValues && !l.dictionaryPays(l.values, call.filled):
		if err := l.cutPage(call); err != nil {
			return err
		}
		l.expect(false, false)
		return l.closeDictionary(call)
	}
	if full() {
		return l.cutPage(call)
	}
	return nil
}

// mustRepeat reports whether v needs no trial, as it comes as a small dictionary
// or has more rows than its range has room for.
func (l *leafWriter) mustRepeat(v *vec.Vector) bool {
	return 2*v.Size <= len(v.Index) && l.physical != pq.Types.Boolean || !l.lateDictionary && l.spread(v, v.Size) < uint64(v.Rows()/2)
}

// spread is the distance between the least and the greatest of the first n values
// of v. It is as great as can be if they are not integers.
func (l *leafWriter) spread(v *vec.Vector, n int) uint64 {
	switch l.physical {
	case pq.Types.Int32:
		least, greatest := bulk.Extremes(vec.Values[int32](v)[:n])
		return uint64(uint32(greatest - least))
	case pq.Types.Int64:
		least, greatest := bulk.Extremes(vec.Values[int64](v)[:n])
		return uint64(greatest - least)
	}
	return math.MaxUint64
}

// dictionaryPays reports whether the first n values have few enough different ones for
// the dictionary to go on. Drawn at random from d kinds, n values show about
// n*2d/(n+2d) of them; this asks for d to be at most half of the whole chunk.
func (l *leafWriter) dictionaryPays(n int, filled float64) bool {
	whole := min(float64(l.values)/filled, mostDictionaryValues)
	return l.dictionaryType() != nil || float64(l.dictionary.present)*(float64(n)+whole) <= float64(n)*whole
}

// chooseEncoding tries a dictionary on the values of the page, and keeps it if it pays.
func (l *leafWriter) chooseEncoding(call laneCall) {
	if l.values == 0 {
		return
	}
	l.mode = plain
	if l.physical == pq.Types.Boolean {
		return
	}
	tried := l.page
	l.page = l.file.newPageBuffer(l.pageSize)
	l.openDictionary()
	pays := true
	for done, data := 0, tried.values; done < tried.present && pays; {
		n := min(trialValues, tried.present-done)
		values, _ := readPlain(call.scratch, l.stored, l.width(), data, n) // These bytes are addPlain's.
		l.intern(call.scratch, values.Vector, earlyWork{})
		done, data = done+n, data[values.size:]
		pays = l.dictionaryPays(done, call.filled)
	}
	if !pays || call.filled == 1 {
		l.expect(false, false)
	}
	if pays {
		tried.values, l.page.values, tried.arena, l.page.arena = l.page.values, tried.values, l.page.arena, tried.arena
		tried.leastID, tried.greatestID = l.page.leastID, l.page.greatestID
	} else {
		l.releaseTable()
		l.dictionary.recycle()
		l.mode, l.dictionary, l.skipTrials = plain, nil, chunksWithoutTrial
	}
	l.page.recycle()
	l.page = tried
}

func (l *leafWriter) openDictionary() {
	l.mode, l.dictionary = interned, l.file.newPageBuffer(l.dictionarySize)
	l.direct.ids, l.categories = l.direct.ids[:0], 0
	if l.words != nil {
		l.words.reset()
	}
	if l.table == nil {
		l.table = l.file.tables.get()
		l.table.Budget = l.file.env.Budget
	}
}

func (l *leafWriter) releaseTable() {
	if l.table != nil {
		l.table.Reset()
		l.file.tables.put(l.table)
		l.table = nil
	}
}

// cutPage hands the page to any worker.
func (l *leafWriter) cutPage(call laneCall) error {
	d := l.page
	if d == nil || d.entries == 0 {
		return nil
	}
	l.page = nil
	// The last page of a chunk may be short, so the size falls slowly.
	l.pageSize = max(len(d.values), l.pageSize-l.pageSize/8)
	if l.mode == interned && d.present > 0 {
		d.width = max(1, bits.Len(uint(l.dictionary.present-1)))
	}
	return l.file.submit(call, l, d, meta.DataV1)
}

func (l *leafWriter) closeDictionary(call laneCall) error {
	d := l.dictionary
	l.mode, l.dictionary, l.largestDictionary = plain, nil, max(l.largestDictionary, d.present)
	l.table.Reset()
	d.entries, l.dictionarySize = d.present, len(d.values)
	return l.file.submit(call, l, d, meta.DictionaryPage)
}

// closeChunk ends the leaf's part of a row group. Only a few leaves may keep
// the memory of their tables for the next.
func (l *leafWriter) closeChunk(call laneCall, keep bool) error {
	if l.mode == undecided && l.page != nil {
		l.chooseEncoding(call)
	}
	err := l.cutPage(call)
	if err == nil && l.mode == interned {
		err = l.closeDictionary(call)
	}
	l.mode, l.values = undecided, 0
	if l.skipTrials > 0 {
		l.mode, l.skipTrials = plain, l.skipTrials-1
	}
	if !keep {
		l.releaseTable()
	}
	return err
}
