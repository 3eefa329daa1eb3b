package csv

import (
	"strings"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// labelCounts count the cells that are labels of totals while a pipe passes, as
// it cannot be searched afterwards. A nil one counts nothing.
type labelCounts struct {
	// chunks are those before the last that are not counted yet.
	chunks sync.WaitGroup
	mu     sync.Mutex
	counts map[labelKey]int
}

type labelKey struct {
	column int
	label  string
}

func keyOf(column int, cell string) labelKey {
	return labelKey{column, strings.ToLower(strings.TrimSpace(cell))}
}

// labelStarts marks the startHash of each label, so that few cells need a closer look.
var labelStarts = sync.OnceValue(func() *[1 << 12]bool {
	starts := new([1 << 12]bool)
	for _, label := range totalLabels {
		first := len(string([]rune(label)[0]))
		for _, spelling := range []string{label, strings.ToUpper(label), strings.ToUpper(label[:first]) + label[first:]} {
			starts[startHash(newPrefix(spelling).word)] = true
		}
	}
	return starts
})

// startHash hashes the first three bytes of a word, in either case of ASCII.
func startHash(word uint64) uint32 { return (uint32(word) | 0x202020) << 8 * 0x9e3779b1 >> 20 }

// expectChunk returns the function to call when the next chunk is counted.
func (l *labelCounts) expectChunk(last bool) (counted func()) {
	if l == nil || last {
		return func() {}
	}
	l.chunks.Add(1)
	return sync.OnceFunc(l.chunks.Done)
}

func (l *labelCounts) add(g *grid) {
	const longestLabel, mostLabels = 100, 1 << 14
	const ending, lowerCase = " total", 0x2020202020202020
	starts, suffix, text, width := labelStarts(), newPrefix(ending), mem.RawOf(g.text), g.source.width
	for _, column := range g.source.wordColumns {
		candidates := map[string]int{}
		for row, start := range g.starts {
			end := g.ends[row*width+column]
			if column > 0 {
				start = g.ends[row*width+column-1] + 1
			}
			if start < end && text.Byte(int(start)) == g.quote {
				start, end = start+1, end-1
			}
			first := start
			for first < end && text.Byte(int(first)) <= '=' && strings.IndexByte(labelPadding, text.Byte(int(first))) >= 0 {
				first++
			}
			if first < end && (starts[startHash(text.Word(int(first)))] || (text.Word(max(int(end)-len(ending), 0))|lowerCase)&suffix.mask == suffix.word) {
				candidates[mem.String(g.text[start:end])]++
			}
		}
		for cell, n := range candidates {
			if len(cell) > longestLabel || !isLabel(cell, true) {
				continue
			}
			l.mu.Lock()
			if key := keyOf(column, strings.Clone(cell)); len(l.counts) < mostLabels || l.counts[key] > 0 {
				l.counts[key] += n
			}
			l.mu.Unlock()
		}
	}
}

// count is for the last chunk. It waits for the others, which wait for no later one.
func (l *labelCounts) count(column int, label string) int {
	if l == nil {
		return 0
	}
	l.chunks.Wait()
	return l.counts[keyOf(column, label)]
}
