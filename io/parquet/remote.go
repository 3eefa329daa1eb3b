package parquet

import (
	"github.com/swivel-etl/swivel/io/internal/readahead"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// remoteOf returns the reader of a file that is fetched by ranges, or nil.
func remoteOf(file File) *readahead.Reader {
	if remote, ok := file.(interface{ Remote() *readahead.Reader }); ok {
		return remote.Remote()
	}
	return nil
}

// A remoteSource tells its reader which bytes a scan will need.
type remoteSource struct {
	*source
	reader *readahead.Reader
}

func (s remoteSource) Scan(env *flow.Env, request plan.Request) (flow.Scan, error) {
	started, err := s.source.Scan(env, request)
	if err != nil {
		return nil, err
	}
	sc := started.(*scan)
	for _, f := range sc.filters {
		// A Bloom filter would cost two round trips, to skip chunks that are already on their way.
		f.hashes = nil
	}
	s.reader.Plan(sc.plannedReads())
	return sc, nil
}

// plannedReads returns the page indexes that the filters consult, and then the
// used chunks of each row group that its statistics admit.
func (s *scan) plannedReads() [][]readahead.Range {
	// Every read takes readAhead bytes more than it needs.
	padded := func(start, size int64) readahead.Range {
		return readahead.Range{Start: start, End: start + min(size, s.size) + readAhead}
	}
	reads := make([][]readahead.Range, 1)
	for i, group := range s.groups {
		details, admitted, _ := s.inspect(group) // Next meets any error again.
		if !admitted {
			continue
		}
		for _, d := range details {
			for _, index := range []meta.Extent{d.ColumnIndex, d.OffsetIndex} {
				if d.ColumnIndex.Start > 0 && index.Size <= preloadBytes {
					reads[0] = append(reads[0], padded(index.Start, index.Size))
				}
			}
		}
		var chunks []readahead.Range
		if from, to := s.extent(s.groups[i : i+1]); to > from && to-from <= preloadBytes {
			chunks = append(chunks, padded(from, to-from))
		} else {
			for _, leaf := range s.usedLeaves {
				chunks = append(chunks, padded(group.Chunks[leaf].Start, group.Chunks[leaf].Size))
			}
		}
		reads = append(reads, chunks)
	}
	return reads
}
