package order

import (
	"math/bits"
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// Up to fewRows are sorted by comparing their keys, and up to fewWords by comparing words.
	fewRows, fewWords = 6, 96
	// digitBits are sorted in one pass. The lines that it writes to stay in the second cache.
	digitBits = 11
	// mostKeyBits tell nearly all rows apart, if anything does.
	mostKeyBits = 4 * digitBits
	// Text is read prefixBytes at a time. Their number follows in lengthBits, to tell its end from zero bytes.
	prefixBytes, lengthBits = 7, 3
)

// Sort returns the rows of k in order. Rows that tie keep their order.
//
// The leading bits in which the keys differ are packed into one word for each row, above
// its position, and the words are radix sorted. Rows that still tie go round again.
func (k Keys) Sort(a *mem.Arena) []int32 {
	rows, scratch := vec.Sequence(a, 0, k[0].Size), a.Sibling()
	defer scratch.Release()
	tieGroup{k, 0, rows, mem.Make[uint64](scratch, len(rows)), mem.Make[uint64](scratch, len(rows))}.sort()
	return rows
}

// A tieGroup is some rows, in ascending order, that tie on all that comes before keys.
type tieGroup struct {
	keys Keys
	// depth is the bytes of the first key, if that is text, on which they tie too.
	depth int
	rows  []int32
	// words and spare are scratch space, as long as rows.
	words, spare []uint64
}

func (s tieGroup) sort() {
	if len(s.rows) <= fewRows {
		slices.SortStableFunc(s.rows, func(i, j int32) int { return s.keys.Compare(int(i), s.keys, int(j)) })
		return
	}
	rowBits := bits.Len(uint(len(s.rows) - 1))
	keyBits := s.pack(min(64-rowBits, mostKeyBits))
	if keyBits == 0 {
		return
	}
	for i, word := range s.words {
		s.words[i] = word<<(rowBits&63) | uint64(i)
	}
	if !slices.IsSorted(s.words) {
		s.words, s.spare = sortWords(s.words, s.spare, rowBits, keyBits)
		before, rows, mask := mem.Cast[int32](s.spare), s.rows[:len(s.words)], uint64(1)<<rowBits-1
		copy(before, rows)
		for i, word := range s.words {
			rows[i] = before[word&mask]
		}
	}
	for from, to := 0, 1; len(s.keys) > 0 && from < len(s.words); from, to = to, to+1 {
		for to < len(s.words) && (s.words[to]^s.words[from])>>(rowBits&63) == 0 {
			to++
		}
		if to-from > 1 {
			tieGroup{s.keys, s.depth, s.rows[from:to], s.words[from:to], s.spare[from:to]}.sort()
		}
	}
}

// pack fills words with up to room bits of the keys, and returns how many; none if the rows
// are all equal. It moves keys and depth past what rows with equal words have in common.
func (s *tieGroup) pack(room int) (used int) {
	const leastRoom = 1 + 8 + lengthBits
	clear(s.words)
	for len(s.keys) > 0 && room-used >= leastRoom {
		key, whole, width := s.keys[0], true, 0
		nulls, sample := s.nulls(key)
		if 0 < nulls && nulls < len(s.rows) {
			for i, row := range s.rows {
				s.words[i] = s.words[i]<<1 | uint64(mem.Cast[uint8](key.Null)[row])
			}
			used++
		}
		switch values := mem.Cast[int64](s.spare); {
		case nulls == len(s.rows):
		case key.Starts != nil:
			width, whole = s.appendText(key, room-used)
		default:
			vec.GatherTo(values, vec.Values[int64](key), s.rows)
			for i := 0; nulls > 0 && i < len(values); i++ {
				if key.Null[s.rows[i]] {
					values[i] = vec.Values[int64](key)[sample]
				}
			}
			width, whole = s.appendBits(values, room-used)
		}
		used += width
		if whole {
			s.keys, s.depth = s.keys[1:], 0
		} else if used > 0 {
			break
		}
	}
	return used
}

// nulls counts the rows whose key is null. If there are some, sample is any other row.
func (s *tieGroup) nulls(key *vec.Vector) (count int, sample int32) {
	for i := 0; key.Null != nil && i < len(s.rows); i++ {
		if key.Null[s.rows[i]] {
			count++
		} else {
			sample = s.rows[i]
		}
	}
	return count, sample
}

// appendBits shifts into words each value's distance from the least, or its highest room bits.
func (s *tieGroup) appendBits(values []int64, room int) (width int, whole bool) {
	least, greatest := bulk.Extremes(values)
	needed := bits.Len64(uint64(greatest - least))
	width = min(needed, room)
	if width > 0 {
		words, dropped := s.words[:len(values)], needed-width
		for i, value := range values {
			words[i] = words[i]<<(width&63) | uint64(value-least)>>(dropped&63)
		}
	}
	return width, width == needed
}

// appendText shifts into words the bits that differ in the next bytes of text, as far as
// there is room. It reports whether no value goes on after those.
func (s *tieGroup) appendText(text *vec.Vector, room int) (width int, whole bool) {
	common := text.Text(int(s.rows[0]))
	if len(common) < s.depth {
		return 0, true // Rows that tie and have ended are equal.
	}
	common = common[s.depth:]
	for i := 1; i < len(s.rows) && len(common) > 0; i++ {
		common = commonPrefix(common, text.Text(int(s.rows[i]))[s.depth:])
	}
	s.depth += len(common)
	words, prefixes := s.words, s.spare[:len(s.words)]
	differing, shortest, longest := s.readPrefixes(text)
	n := 0
	for ; n < min(longest, prefixBytes); n++ {
		shift := 56 - 8*n
		more := bits.Len8(uint8(differing >> shift))
		if width+more+lengthBits > room {
			break
		}
		for i, mask := 0, uint64(1)<<more-1; more > 0 && i < len(words); i++ {
			words[i] = words[i]<<(more&63) | prefixes[i]>>(shift&63)&mask
		}
		width += more
	}
	if shortest < n {
		for i, prefix := range prefixes {
			words[i] = words[i]<<lengthBits | min(prefix&0xff, uint64(n))
		}
		width += lengthBits
	}
	s.depth += n
	return width, longest <= n
}

// readPrefixes puts in spare the prefixBytes of text from depth, above their number. It returns
// the bits in which those differ, and the fewest and the most bytes that a value has left.
func (s *tieGroup) readPrefixes(text *vec.Vector) (differing uint64, shortest, longest int) {
	data, prefixes, depth, ones, zeros := mem.RawOf(text.Data), s.spare[:len(s.rows)], s.depth, uint64(0), uint64(0)
	shortest = prefixBytes
	for i, row := range s.rows {
		start := int(text.Starts[row]) + depth
		left := int(text.Ends[row]) - start
		length := min(left, prefixBytes)
		prefix := bits.ReverseBytes64(data.Word(start)&(1<<(8*length&63)-1)) | uint64(length)
		prefixes[i], ones, zeros = prefix, ones|prefix, zeros|^prefix
		shortest, longest = min(shortest, left), max(longest, left)
	}
	return ones & zeros, shortest, longest
}

func commonPrefix(x, y []byte) []byte {
	x = x[:min(len(x), len(y))]
	if string(x) == string(y[:len(x)]) {
		return x
	}
	n := 0
	for x[n] == y[n] {
		n++
	}
	return x[:n]
}

// sortWords orders words by the width bits above their lowest low, which ascend already.
// The result is in one of the two slices, and the other is spare.
func sortWords(words, spare []uint64, low, width int) (sorted, other []uint64) {
	if len(words) <= fewWords {
		slices.Sort(words)
		return words, spare
	}
	most := min(digitBits, low)
	passes := (width + most - 1) / most
	digit := (width + passes - 1) / passes
	for pass := range passes {
		if distribute(spare, words, low+pass*digit, digit) {
			words, spare = spare, words
		}
	}
	return words, spare
}

// distribute is a counting sort by one digit. It does nothing, and says so, if all words have the same.
func distribute(to, from []uint64, shift, width int) bool {
	var next [1 << digitBits]uint32
	mask := uint64(1<<width-1) & (1<<digitBits - 1)
	for _, word := range from {
		next[word>>(shift&63)&mask]++
	}
	if int(next[from[0]>>(shift&63)&mask]) == len(from) {
		return false
	}
	at := uint32(0)
	for digit, count := range next[:mask+1] {
		next[digit], at = at, at+count
	}
	for _, word := range from {
		digit := word >> (shift & 63) & mask
		to[next[digit]] = word
		next[digit]++
	}
	return true
}
