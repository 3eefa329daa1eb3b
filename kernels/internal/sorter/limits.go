package sorter

import (
	"math/bits"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// cachedRows make a run whose columns each fit in the second cache.
	cachedRows = 128 << 10
	// vectorBytes is what a vector costs apart from its values.
	vectorBytes = 256
	// sortBytes is the scratch space for sorting one row.
	sortBytes = 24
	// mostBlockRows bounds the rows that a merge has read and not yet used.
	mostBlockRows = 4096
)

// limits share out the memory of a sort.
type limits struct {
	reserved int64
	// A run ends at runRows or runBytes. Sorting it takes as much memory again.
	runRows, runBytes, runsAtOnce int
	// A merge holds a block of each of up to fanIn runs.
	blockBytes, fanIn int
}

func limitsFor(env *flow.Env, config Config) limits {
	const mostRunBytes, leastRunBytes, arenaBytes = 32 << 20, 256 << 10, 64 << 10
	room := int(min(env.MemoryLimit/4, 1<<30))
	l := limits{runRows: cachedRows, runBytes: min(max(room/5, leastRunBytes), mostRunBytes)}
	l.reserved = int64(min(room, (2*env.Threads+1)*l.runBytes))
	l.runsAtOnce = max(room/(2*l.runBytes), 1)
	l.blockBytes = max(min(max(room/1024, 16<<10), 512<<10), 4*vectorBytes*len(config.Types))
	l.fanIn = max(room/(2*l.blockBytes+arenaBytes), 4)
	// A run of a few times the limit soon gives a cutoff that most rows fail.
	if config.Limit < cachedRows/4 {
		l.runRows = max(4*int(config.Limit), 2*flow.BatchRows)
	}
	if env.MorselSize > 0 {
		l.runRows, l.blockBytes = min(l.runRows, env.MorselSize), min(l.blockBytes, 8*env.MorselSize)
	}
	return l
}

// rowSizes returns the bytes of the rows of cols in all, and of each row if some may be long.
func rowSizes(a *mem.Arena, rows int, cols []*vec.Vector) (total int, each []int) {
	const longBytes = 2 << 10
	fixed, longest := 0, 0
	var texts []*vec.Vector
	for _, v := range cols {
		switch {
		case v == nil:
		case v.Layout() == vec.Fixed:
			fixed += vec.Width(v.Type)
		case v.Size == 0:
		case v.Layout() == vec.Nested:
			fixed += int(v.Nested.Data().SizeInBytes()) / v.Size
		default:
			if v.Size > rows {
				v = v.Flat(a)
			}
			size, most := bulk.Lengths(v.Starts, v.Ends)
			fixed, total, longest, texts = fixed+8, total+size*rows/v.Size, longest+int(most), append(texts, v)
		}
	}
	if longest <= longBytes {
		return total + fixed*rows, nil
	}
	total, each = fixed*rows, mem.Filled(a, rows, fixed)
	for _, v := range texts {
		for row := range each {
			if at := v.At(row); at >= 0 {
				each[row], total = each[row]+len(v.Text(at)), total+len(v.Text(at))
			}
		}
	}
	return total, each
}

// sizeCounts count rows by their size: those at i have fewer than 1<<i bytes.
type sizeCounts [48]int64

func countSizes(a *mem.Arena, rows int, cols []*vec.Vector) *sizeCounts {
	counts := new(sizeCounts)
	total, each := rowSizes(a, rows, cols)
	if each == nil {
		counts[bits.Len(uint(total/rows))] = int64(rows)
	}
	for _, size := range each {
		counts[bits.Len(uint(size))]++
	}
	return counts
}

func (c *sizeCounts) add(other *sizeCounts) {
	for i, n := range other {
		c[i] += n
	}
}

// rowsWithin returns how many rows, from 1 to most, stay within bytes even if the sort brings the
// longest together. A few outliers are left out, or they would make every batch tiny.
func (c *sizeCounts) rowsWithin(bytes int64, most int) int {
	rows, outliers := int64(0), int64(4)
	for i := len(c) - 1; i >= 0; i-- {
		n := max(c[i]-outliers, 0)
		outliers -= c[i] - n
		if n > bytes>>i {
			return int(min(max(rows+bytes>>i, 1), int64(most)))
		}
		rows, bytes = rows+n, bytes-n<<i
	}
	return most
}
