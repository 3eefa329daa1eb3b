package mem

import "unsafe"

const (
	// LeadRows is how far prefetches run ahead of a loop. A short loop does about
	// that many rows in the time of one load from memory that also misses the TLB.
	LeadRows = 128
	// PrefetchRows are prefetched together, by a loop in Go.
	PrefetchRows = 32
	// PrefetchBytes are as many cache lines.
	PrefetchBytes = PrefetchRows * lineBytes
	lineBytes     = 64
	// CachedBytes of state are taken to fit the second cache, where a short loop overlaps its loads with no prefetch.
	CachedBytes = 1 << 20
)

// Prefetch starts loading items[index[i]&mask] for up to rows values of i, the
// first of which is from. It never faults. Of a struct, the index is its last four bytes.
func Prefetch[T, Index any](items []T, index []Index, from, rows int, mask uint32) {
	if n := min(len(index)-from, rows); n > 0 {
		stride := unsafe.Sizeof(index[0])
		first := (*uint32)(unsafe.Add(unsafe.Pointer(&index[from]), stride-4))
		prefetch(unsafe.Pointer(unsafe.SliceData(items)), unsafe.Sizeof(items[0]), first, stride, n, mask)
	}
}

// PrefetchRange starts loading the PrefetchBytes of data from position at, if it has any of them.
func PrefetchRange(data []byte, at int) {
	if at < len(data) {
		prefetch(unsafe.Pointer(&data[at]), lineBytes, &firstLines[0], 4, PrefetchRows, 1<<32-1)
	}
}

var firstLines = func() (lines [PrefetchRows]uint32) {
	for i := range lines {
		lines[i] = uint32(i)
	}
	return lines
}()

// Ahead calls work on stretches of index, which holds positions in items, while
// the items of later stretches are being loaded.
func Ahead[T any](items []T, index []int32, work func(from, to int)) {
	if all := Cast[byte](items); len(all) <= CachedBytes {
		// Other work, or another core, may have had the cache since. Lines come back quickest in order.
		for at := 0; len(all) > CachedBytes/8 && len(all)/lineBytes <= len(index) && at < len(all); at += PrefetchBytes {
			PrefetchRange(all, at)
		}
		work(0, len(index))
		return
	}
	Prefetch(items, index, 0, LeadRows, 1<<32-1)
	for from := 0; from < len(index); from += PrefetchRows {
		Prefetch(items, index, from+LeadRows, PrefetchRows, 1<<32-1)
		work(from, min(from+PrefetchRows, len(index)))
	}
}
