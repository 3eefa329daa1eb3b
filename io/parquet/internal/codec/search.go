package codec

import (
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

// A Search says where in a page of plain values matches are sought, for Snappy and
// Zstd. The zero value leaves the page to the library.
type Search struct {
	anchors anchorKind
	// distance is the radius of a minimum, or how far an anchor lies from the start of a value.
	distance int
}

type anchorKind uint8

const (
	everywhere anchorKind = iota
	// nowhere is for hashes and the like, which are slow to compress, for little.
	nowhere
	// atEnds is for keys and addresses, which repeat only where two values meet.
	atEnds
	// atMinima are the bytes that are less than their neighbours, as spaces are.
	atMinima
	// atWords is for numbers of eight bytes, which repeat at much the same place in each.
	atWords
)

// These are in order of speed.
var (
	textSearches = [][]Search{
		{{atEnds, -8}, {atEnds, -4}, {atEnds, 0}, {atEnds, 4}},
		{{atMinima, scan.MostRadius}},
		{{atMinima, 2}},
		{{atMinima, 1}},
	}
	wordSearches = [][]Search{{{atWords, 0}, {atWords, 1}, {atWords, 2}, {atWords, 3}, {atWords, 4}}}
)

const (
	// searchSample is long, since matches in text take a while to build up.
	searchSample = 64 << 10
	// A search may take one part in searchTolerance more room than the library, for its speed. Failing
	// that, Snappy, which is chosen for speed, takes the tightest search within one part in snappyTolerance.
	searchTolerance, snappyTolerance = 16, 8
	// A trial holds for so many bytes of pages; for fewer if they are not compressed at all.
	trialBytes, storedTrialBytes = 8 << 20, 2 << 20
)

// A Chooser picks the Search for each page of a column, by trials now and then.
type Chooser struct {
	search Search
	// left is the number of bytes until the next trial.
	left int
}

// Hint returns the one for the next page, which ends in some plain values of that width.
func (c *Chooser) Hint(a *mem.Arena, method Codec, values []byte, width int) Hint {
	if c.left <= 0 && len(values) >= searchSample {
		c.search, c.left = method.fastestSearch(a, values[:searchSample], width), trialBytes
		if c.search.anchors == nowhere {
			c.left = storedTrialBytes
		}
	}
	c.left -= len(values)
	return Hint{Size: len(values), Width: width, search: c.search}
}

// fastestSearch returns the first that compresses sample about as well as the library.
func (c Codec) fastestSearch(a *mem.Arena, sample []byte, width int) Search {
	var searches [][]Search
	switch {
	case width == 0 && (c == Snappy || c == Zstd):
		searches = textSearches
	case width == 8 && c == Zstd:
		searches = wordSearches
	default:
		return Search{}
	}
	room := mem.Make[byte](a, Bound(len(sample)))
	sizeWith := func(s Search) int {
		packed, _ := c.Compress(room, sample, Hint{Size: len(sample), Width: width, search: s}) // These two have no errors.
		return len(packed)
	}
	general := sizeWith(Search{})
	switch little := general > len(sample)-len(sample)/10; {
	case little && c == Snappy:
		return Search{anchors: nowhere}
	case little: // Zstd is quick to give up.
		return Search{}
	}
	best, least := Search{}, general+general/searchTolerance
	if c == Snappy {
		least = general + general/snappyTolerance
	}
	for _, alike := range searches {
		for _, search := range alike {
			if size := sizeWith(search); size < least {
				best, least = search, size
			}
		}
		if least < general+general/searchTolerance {
			break
		}
	}
	return best
}
