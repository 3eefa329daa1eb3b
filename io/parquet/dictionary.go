package parquet

import (
	"slices"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// This file turns the values of a leaf into positions in the dictionary of its chunk.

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
