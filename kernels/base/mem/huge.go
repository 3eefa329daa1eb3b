package mem

import (
	"sync/atomic"
	"time"
)

const (
	hugePageBytes = 2 << 20
	// smallPagesTime is about what the small pages of one huge page take to get and to free.
	smallPagesTime = 700 * time.Microsecond
	// mostHugeLoss is what huge pages may lose to small ones before they are given a rest.
	mostHugeLoss = 3 * time.Millisecond
)

// hugeLoss is the nanoseconds that huge pages have lately taken beyond small ones.
//
// They are usually several times cheaper. But a virtual machine may return its free huge
// pages to its host, and each then takes milliseconds to get back, while small ones are
// still at hand. Only timing tells the two apart.
var hugeLoss atomic.Int64

func hugePagesPay() bool { return hugeLoss.Load() < int64(mostHugeLoss) }

// notePages takes the time in which size bytes got their pages. Small ones slowly
// make up for a loss, so that huge ones are tried again.
func notePages(size int, huge bool, took time.Duration) {
	const restPages = 8
	usual := smallPagesTime * time.Duration(size) / hugePageBytes
	change := took - usual
	if !huge {
		change = -usual / restPages
	}
	// A change that another thread overwrites costs only a little speed.
	hugeLoss.Store(min(max(0, hugeLoss.Load()+int64(change)), int64(2*mostHugeLoss)))
}

// touch gives pages to bytes, whole pages that stand for size bytes in the timing.
func touch(bytes []byte, size int, huge bool) {
	start := time.Now()
	// A fault locks only its own mapping, where populate would keep other threads from growing theirs.
	for words := Cast[uint32](bytes); huge && len(words) > 0; words = words[:max(0, len(words)-hugePageBytes/4)] {
		atomic.AddUint32(&words[len(words)-1], 0)
	}
	populate(bytes)
	notePages(size, huge, time.Since(start))
}
