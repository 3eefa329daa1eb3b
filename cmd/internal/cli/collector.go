package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// ballast is never touched, so it takes no memory. It keeps collections of a small heap apart.
var ballast []byte

const ballastBytes = 12 << 20

// tuneCollector fits Go's garbage collector to a run.
func tuneCollector(memoryLimit int64) {
	// Each processor has its own caches of memory. The spare one reads ahead or compresses.
	if most := flow.MostWorkers(memoryLimit) + 1; most < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(most)
	}

	// Aggregates keep their state outside Go's heap, in the other half.
	debug.SetMemoryLimit(max(memoryLimit/2, 48<<20) + ballastBytes)

	// A small run never reaches the first collection, at ten times the usual 4 MB.
	// From then on the heap is kept tight: it is mostly recycled buffers, which cost
	// nothing to scan. Making the ballast any sooner would set off a collection.
	debug.SetGCPercent(1000)
	runtime.AddCleanup(new([64]byte), func(ballast *[]byte) {
		*ballast = make([]byte, ballastBytes)
		debug.SetGCPercent(40)
	}, &ballast)
}
