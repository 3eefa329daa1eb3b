package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// tuneCollector fits Go's garbage collector to a run.
func tuneCollector(memoryLimit int64) {
	// Each processor has its own caches of memory. The spare one reads ahead or compresses.
	if most := flow.MostWorkers(memoryLimit) + 1; most < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(most)
	}

	// Aggregates keep their state outside Go's heap, in the other half.
	debug.SetMemoryLimit(max(memoryLimit/2, 48<<20))

	// A small run never reaches the first collection, at ten times the usual 4 MB.
	paceCollector(1000)
}

// paceCollector sets the heap's growth until the next collection. After each, the heap is kept tight, as it is
// mostly recycled buffers, which cost nothing to scan. Only the collections of a small heap are kept apart.
func paceCollector(percent int) {
	const tightPercent, spareBytes = 40, 5 << 20
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), func(name string) {
		live := []metrics.Sample{{Name: name}}
		metrics.Read(live)
		paceCollector(tightPercent + int(100*spareBytes/max(live[0].Value.Uint64(), 1<<20)))
	}, "/gc/heap/live:bytes")
}
