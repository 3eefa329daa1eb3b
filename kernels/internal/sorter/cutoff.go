package sorter

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/internal/order"
	"github.com/swivel-etl/swivel/kernels/spool"
)

// A cutoff lets a sort with a limit drop rows as they come.
type cutoff struct {
	// keys, once set, are one row. Enough rows are at or before it, so a
	// later row is needed only if it comes before.
	keys atomic.Pointer[order.Keys]

	// mu guards ends, which are those of the blocks that come first, in order.
	mu   sync.Mutex
	ends []blockEnd
}

// A blockEnd is the keys of the last of some rows.
type blockEnd struct {
	keys order.Keys
	rows int
}

// tighten moves the cutoff forward by the blocks of a new run, whose rows have keys.
func (c *cutoff) tighten(a *mem.Arena, keys order.Keys, blocks []storedBlock, limit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	end := 0
	for _, b := range blocks {
		end += b.rows
		last := spool.Slice(a, keys, end-1, end)
		for i, key := range last {
			last[i] = key.Clone(nil)
		}
		c.ends = append(c.ends, blockEnd{last, b.rows})
	}
	slices.SortStableFunc(c.ends, func(x, y blockEnd) int { return x.keys.Compare(0, y.keys, 0) })
	for i, end := range c.ends {
		limit -= int64(end.rows)
		if limit <= 0 {
			c.ends = c.ends[:i+1]
			c.keys.Store(&end.keys)
			return
		}
	}
}
