package parquet

import (
	"fmt"
	"math"

	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// Every leaf has state that cannot go to disk, so a limit has room for only so
// many. These figures are measured on whole runs: they include what the plan and
// the other end of the run keep for a column, and the garbage collector's slack.
const (
	readerBaseBytes = 48 << 20
	// schemaLeafBytes is for each leaf of a file, and scanLeafBytes for each that is read.
	schemaLeafBytes = 3 << 10
	scanLeafBytes   = 6 << 10
	// chunkInfoBytes is the size of a meta.Chunk.
	chunkInfoBytes = 40

	writerBaseBytes = 72 << 20
	writerLeafBytes = 16 << 10
	// keyTableBytes is the least that a leaf with an open dictionary takes.
	keyTableBytes = 10 << 10

	// waitingLeafBytes is what a batch keeps on the Go heap for each leaf. In a
	// batch of thousands of columns and a few rows, that is most of it.
	waitingLeafBytes = 1 << 10

	// A smaller limit counts as leastLimit, or it would have room for no file at all.
	leastLimit = 128_000_000
	// A footer may take one part in footerShare of the limit.
	footerShare = 8
)

// footerLimit is the size of the largest footer that is read or written under a memory limit.
func footerLimit(memoryLimit int64) int64 {
	return min(max(memoryLimit, leastLimit)/footerShare, math.MaxInt32)
}

func fitsLimit(need, memoryLimit int64) bool { return need <= max(memoryLimit, leastLimit) }

// suggestLimit names a limit of twice need, which leaves room for the rest of the run.
func suggestLimit(need int64) string {
	const step = 100_000_000
	return fmt.Sprintf("--memory-limit %dMB", (2*need/step+1)*100)
}

// readerBytes is the memory for reading some of a file's leaves, apart from their pages.
func readerBytes(leaves, used, groups int) int64 {
	return readerBaseBytes + int64(leaves)*(schemaLeafBytes+chunkInfoBytes*int64(groups)) + int64(used)*scanLeafBytes
}

// expandedBytes returns the most that the used leaves of one row group keep expanded
// at a time. Unless whole chunks fit in room, it goes by the first pages of the
// largest row group.
func (s *scan) expandedBytes(room int64) (int64, error) {
	var most int64
	var largest meta.RowGroup
	for _, group := range s.groups {
		var size int64
		for _, i := range s.usedLeaves {
			size += min(max(group.Chunks[i].RawSize, 0), math.MaxInt32)
		}
		if size > most {
			most, largest = size, group
		}
	}
	if most == 0 || most*int64(s.env.Threads) <= room {
		return most, nil
	}
	in := s.newPageReader(s.env.NewWorker())
	defer in.release()
	most = 0
	for _, i := range s.usedLeaves {
		page, err := in.header(largest.Chunks[i].Start)
		if err == nil && page.Kind == meta.DictionaryPage {
			most += pageMemory(page.PageHeader, false)
			page, err = in.header(page.body + int64(page.Size))
		}
		if err != nil {
			return 0, s.explain(err, 0, s.leaves[i].column)
		}
		most += pageMemory(page.PageHeader, in.streams(s.leaves[i], largest.Chunks[i].Codec, page))
	}
	return most, nil
}

// pageMemory counts the copies that later steps make of a value too large to share a batch.
func pageMemory(h meta.PageHeader, streamed bool) int64 {
	const copies = 8
	size, value := int64(h.RawSize), int64(h.RawSize/max(h.Entries, 1))
	if streamed { // It holds its levels, the values of a morsel, and about as much for its decoder.
		size = min(size, 2*(int64(h.Entries)+streamedBytes+value))
	}
	return size + copies*max(0, value-flow.BatchBytes)
}

// planMemory refuses a scan that has no room for one morsel, and limits the
// morsels that run at once if there is none for all workers.
func (s *scan) planMemory() error {
	limit, fixed := max(s.env.MemoryLimit, leastLimit), readerBytes(len(s.leaves), 0, len(s.groups))
	cursors, room := int64(len(s.usedLeaves))*scanLeafBytes, limit-fixed
	pages, err := s.expandedBytes(room / 2)
	if err != nil {
		return err
	}
	if len(s.groups) > 0 && cursors+pages > room {
		return s.explain(refusef("a page of each of the %d columns in use takes more memory than the limit; give %s, or read fewer with --select",
			len(s.usedLeaves), suggestLimit(fixed+cursors+pages)), 0, "")
	}
	// Half of the room is left to the steps that follow.
	if most := max(1, room/2/max(cursors+pages, 1)); most < int64(s.env.Threads) {
		s.running = make(chan struct{}, most)
	}
	return nil
}

// planMemory refuses a table with more leaves than the limit has room for.
func (s *sink) planMemory() error {
	need := writerBaseBytes + int64(len(s.leaves))*writerLeafBytes
	for _, l := range s.leaves {
		if l.dictionaryType() != nil {
			need += keyTableBytes
		}
		l.lateDictionary = !fitsLimit(16*keyTableBytes*int64(len(s.leaves)), s.env.MemoryLimit)
	}
	if !fitsLimit(need, s.env.MemoryLimit) {
		return errTooWide(len(s.leaves), need)
	}
	return nil
}

func errTooWide(leaves int, need int64) error {
	return fmt.Errorf("writing %d columns to Parquet takes more memory than the limit; give %s, or write fewer", leaves, suggestLimit(need))
}

// checkFooter refuses a footer of size bytes that could not be read back under the limit.
func (f *fileWriter) checkFooter(size int64) error {
	switch {
	case size <= footerLimit(f.env.MemoryLimit):
		return nil
	case size > math.MaxInt32:
		return fmt.Errorf("a Parquet footer cannot have %d bytes; write fewer columns, or use --partition-by", size)
	}
	need := float64(size * footerShare)
	if read, all := f.env.Stats.BytesRead.Load(), f.env.Stats.BytesToRead.Load(); read > 0 && all > read {
		need *= float64(all) / float64(read)
	}
	return fmt.Errorf("the footer of the Parquet file outgrows an eighth of the memory limit; give %s, or write fewer columns", suggestLimit(int64(need)))
}
