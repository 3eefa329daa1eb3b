package items

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// splitAtPattern marks the starts and the ends of items, a bit for each byte of
// text, so that their spans can then be allocated once, at their true size.
func (s Splitter) splitAtPattern(a *mem.Arena, v *vec.Vector, offsets []int32) *vec.Vector {
	most := v.Size + v.TextSize()/scan.BlockBytes
	startMasks, endMasks, bases := mem.Zeroed[uint64](a, most), mem.Zeroed[uint64](a, most), mem.Make[int32](a, most)[:0]
	matches, items := matcherOf(s.Pattern), 0
	var cell []byte
	var origin int // the bit of the cell's first byte
	mark := func(masks []uint64, at int) {
		masks[(origin+at)/scan.BlockBytes] |= 1 << ((origin + at) % scan.BlockBytes)
	}
	cut := func(from, to int) {
		// An empty match at either end separates nothing.
		if to > 0 && from < len(cell) {
			mark(endMasks, from)
			mark(startMasks, to)
			items++
		}
	}
	for row, start := range v.Starts {
		cell, origin, offsets[row] = v.Text(row), len(bases)*scan.BlockBytes, int32(items)
		for window := range int32(windowsOf(start, v.Ends[row])) {
			bases = append(bases, start+window*scan.BlockBytes)
		}
		mark(startMasks, 0)
		mark(endMasks, len(cell))
		items++
		matches(cell, cut)
	}
	s.checkCount(items)
	return &vec.Vector{
		Data:   v.Data,
		Starts: scan.Positions(mem.Make[int32](a, items)[:0], startMasks[:len(bases)], bases),
		Ends:   scan.Positions(mem.Make[int32](a, items)[:0], endMasks[:len(bases)], bases),
	}
}

// A matcher calls found with each match that Regexp.FindAllIndex would list.
type matcher func(text []byte, found func(from, to int))

func matcherOf(pattern *regexp.Regexp) matcher {
	if class, repeats := asciiClassOf(pattern); class != nil {
		return func(text []byte, found func(from, to int)) {
			for at := 0; at < len(text); at++ {
				if from := at; class[text[at]] {
					for repeats && at+1 < len(text) && class[text[at+1]] {
						at++
					}
					found(from, at+1)
				}
			}
		}
	}
	return func(text []byte, found func(from, to int)) {
		// Only this method of Regexp allocates nothing for a match. A match is a slice
		// of text, so its capacity tells where it starts.
		pattern.ReplaceAllFunc(text, func(match []byte) []byte {
			from := cap(text) - cap(match)
			found(from, from+len(match))
			return nil
		})
	}
}

// asciiClassOf recognises the commonest separators, such as [,;] and \s+, which a
// table finds far sooner than package regexp. For any other it returns nil.
func asciiClassOf(pattern *regexp.Regexp) (class *[256]bool, repeats bool) {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return nil, false
	}
	repeats = tree.Op == syntax.OpPlus && tree.Flags&syntax.NonGreedy == 0
	if repeats {
		tree = tree.Sub[0]
	}
	ranges := tree.Rune
	if tree.Op == syntax.OpLiteral && len(ranges) == 1 && tree.Flags&syntax.FoldCase == 0 {
		ranges = []rune{ranges[0], ranges[0]}
	} else if tree.Op != syntax.OpCharClass {
		return nil, false
	}
	class = new([256]bool)
	for i := 0; i < len(ranges); i += 2 {
		if ranges[i+1] >= utf8.RuneSelf {
			return nil, false
		}
		for c := ranges[i]; c <= ranges[i+1]; c++ {
			class[c] = true
		}
	}
	return class, repeats
}
