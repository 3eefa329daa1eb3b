package parquet

import (
	"math"
	"math/bits"
	"slices"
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

func (l *leafWriter) add(t laneCall, s *physicalStripe) error {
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
			l.internCategories(t.scratch, s.categories, v)
		}
		if l.mode == interned {
			l.intern(t.scratch, v, s.early)
		} else {
			l.page.addPlain(v.Flat(t.scratch), l.width())
		}
	}
	full := func() bool { return len(l.page.values) >= pageBytes || l.page.entries >= pageEntries }
	switch {
	case l.mode == undecided && full():
		l.chooseEncoding(t)
	case l.mode == interned && t.filled < 1 && l.values >= trialValues && !l.dictionaryPays(l.values, t.filled):
		if err := l.cutPage(t); err != nil {
			return err
		}
		l.expect(false, false)
		return l.closeDictionary(t)
	}
	if full() {
		return l.cutPage(t)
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
func (l *leafWriter) chooseEncoding(t laneCall) {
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
		values, _ := readPlain(t.scratch, l.stored, l.width(), data, n) // These bytes are addPlain's.
		l.intern(t.scratch, values.Vector, earlyWork{})
		done, data = done+n, data[values.size:]
		pays = l.dictionaryPays(done, t.filled)
	}
	if !pays || t.filled == 1 {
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

// expect writes only what has changed, as every worker reads these.
func (l *leafWriter) expect(keys, words bool) {
	if l.byKeys.Load() != keys || l.byWords.Load() != words {
		l.byKeys.Store(keys)
		l.byWords.Store(words)
	}
}

// intern adds the dictionary positions of v's rows to the page.
func (l *leafWriter) intern(a *mem.Arena, v *vec.Vector, early earlyWork) {
	first := l.page.present == 0
	positions, base := mem.Cast[int32](l.page.extend(4*v.Rows())), v.Base()
	l.page.present += v.Rows()
	ids := positions
	if v.Index != nil {
		ids = mem.Make[int32](a, v.Size)
	}
	direct := l.internDirectly(a, ids, base)
	cached := !direct && l.internWords(a, ids, base, early.words)
	l.expect(!direct && !cached, cached)
	if !direct && !cached {
		ids = l.internByHash(a, base, early.keys)
	}
	least, greatest := bulk.Extremes(ids)
	if first {
		l.page.leastID = least
	}
	l.page.leastID, l.page.greatestID = min(l.page.leastID, least), max(l.page.greatestID, greatest)
	switch {
	case v.Index == nil && (direct || cached):
	case v.Index == nil:
		copy(positions, ids)
	case least == greatest:
		bulk.Fill(positions, least)
	case int(greatest-least) == len(ids)-1 && countsUp(ids):
		bulk.Add(positions, v.Index, ids[0])
	default:
		vec.GatherTo(positions, ids, v.Index)
	}
}

func countsUp(ids []int32) bool {
	for i, id := range ids {
		if id != ids[0]+int32(i) {
			return false
		}
	}
	return true
}

// cacheSlots is the most that a directMap may have now.
func (l *leafWriter) cacheSlots() int { return min(l.file.directSlots, directSpread*l.values) }

// internDirectly sets the ids of v, which has no Index, if its values are integers that lie close together.
func (l *leafWriter) internDirectly(a *mem.Arena, ids []int32, v *vec.Vector) bool {
	intern := func(positions []int32) []int32 {
		missing := v.Take(a, positions, false).Flat(a)
		if l.table.Len() > 0 {
			return l.internByHash(a, missing, keys.Encoded{})
		}
		l.dictionary.addPlain(missing, l.width())
		return vec.Sequence(a, l.dictionary.present-missing.Size, l.dictionary.present)
	}
	switch l.physical {
	case pq.Types.Int32:
		return mapDirectly(a, &l.direct, l.cacheSlots(), ids, vec.Values[int32](v), intern)
	case pq.Types.Int64:
		return mapDirectly(a, &l.direct, l.cacheSlots(), ids, vec.Values[int64](v), intern)
	}
	return false
}

// internWords is internDirectly for values that are few and short. Their words may be made already.
func (l *leafWriter) internWords(a *mem.Arena, ids []int32, v *vec.Vector, words []uint64) bool {
	if l.cacheSlots() < wordCacheSlots || l.dictionary.present == 0 || l.dictionary.present > mostCachedWords {
		return false
	}
	if words == nil {
		words = wordsOf(a, v, l.width())
	}
	if words == nil {
		return false
	}
	if l.words == nil {
		l.words = new(wordCache)
		l.words.reset()
	}
	l.words.mapWords(a, ids, words, func(positions []int32) []int32 {
		return l.internByHash(a, v.Take(a, positions, false).Flat(a), keys.Encoded{})
	})
	return true
}

// internByHash returns the ids of v, which has no Index. Its keys may be encoded already.
func (l *leafWriter) internByHash(a *mem.Arena, v *vec.Vector, encoded keys.Encoded) []int32 {
	if d := l.dictionary; l.table.Len() < d.present {
		l.table.Intern(a, keys.Encode(a, &vec.Vector{Type: l.stored, Size: d.present, Data: d.values}))
	}
	if encoded.Keys == nil {
		encoded = keys.Encode(a, v)
	}
	ids, fresh := l.table.Intern(a, encoded)
	if len(fresh) > 0 {
		l.dictionary.addPlain(v.Take(a, fresh, false).Flat(a), l.width())
	}
	return ids
}

// internCategories puts a large ordered dictionary into the chunk's, of which a
// batch uses some values. It is taken for the last one, or that with more at its
// end, unless one of those values or the last one's end shows otherwise.
func (l *leafWriter) internCategories(a *mem.Arena, categories, used *vec.Vector) {
	has := func(v *vec.Vector) bool { return !slices.Contains(l.table.Find(a, keys.Encode(a, v)), -1) }
	addFrom := func(first int) {
		for from := first; from < categories.Size; from += trialValues {
			own := a.Child()
			l.internByHash(own, categories.Slice(own, from, min(from+trialValues, categories.Size)), keys.Encoded{})
			own.Release()
		}
	}
	known := min(l.categories, categories.Size)
	if known > 0 && !has(categories.Slice(a, known-1, known)) {
		known = 0
	}
	addFrom(known)
	if !has(used.Base()) {
		addFrom(0)
	}
	l.categories = categories.Size
}

// cutPage hands the page to any worker.
func (l *leafWriter) cutPage(t laneCall) error {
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
	return l.file.submit(t, l, d, meta.DataV1)
}

func (l *leafWriter) closeDictionary(t laneCall) error {
	d := l.dictionary
	l.mode, l.dictionary, l.largestDictionary = plain, nil, max(l.largestDictionary, d.present)
	l.table.Reset()
	d.entries, l.dictionarySize = d.present, len(d.values)
	return l.file.submit(t, l, d, meta.DictionaryPage)
}

// closeChunk ends the leaf's part of a row group. Only a few leaves may keep
// the memory of their tables for the next.
func (l *leafWriter) closeChunk(t laneCall, keep bool) error {
	if l.mode == undecided && l.page != nil {
		l.chooseEncoding(t)
	}
	err := l.cutPage(t)
	if err == nil && l.mode == interned {
		err = l.closeDictionary(t)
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
