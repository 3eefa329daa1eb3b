package parquet

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/io/parquet/internal/meta"
)

// A file with more leaves gets no page indexes: its chunks are a page each.
const mostIndexedLeaves = 1024

// A dataPage is a finished page, and what the page indexes say of it.
type dataPage struct {
	data                   []byte
	rows, entries, present int
	minMax                 minMax
	// If indexed is set, the page's values are among those from leastID to greatestID of the dictionary.
	indexed             bool
	leastID, greatestID int
}

// boundsByDictionary returns bounds for each of pages that uses the dictionary d,
// whose own are whole. Ids count in first-seen order, so these are tight for sorted values.
func (l *leafWriter) boundsByDictionary(d *pageBuffer, whole minMax, pages []dataPage) []minMax {
	offset := func(id int) int {
		if l.width() > 0 {
			return id * l.width()
		}
		size, _ := encoding.SkipSpans(d.values, id) // These bytes are addPlain's.
		return size
	}
	bounds := make([]minMax, len(pages))
	for i, p := range pages {
		switch {
		case !p.indexed:
		case 4*(p.greatestID-p.leastID+1) > 3*d.present:
			bounds[i] = whole
		default:
			bounds[i] = l.sortOrder.minMax(d.values[offset(p.leastID):offset(p.greatestID+1)], l.width())
		}
	}
	return bounds
}

// pageIndexes encodes the indexes of a chunk whose first data page is at offset.
// It has no column index if a page with values has no bounds.
func (c *chunk) pageIndexes(column *schema.Column, offset int64) (indexes meta.PageIndexes, err error) {
	var locations metadata.OffsetIndexBuilder
	bounds, row := metadata.NewColumnIndexBuilder(column), int64(0)
	for _, p := range c.pages {
		stats := p.minMax.statistics(&c.leaf.leaf)
		stats.SetNullCount(int64(p.entries - p.present))
		stats.AllNullValue = p.present == 0
		if err := bounds.AddPage(&stats.EncodedStatistics); err != nil {
			return indexes, err
		}
		if err := locations.AddPage(offset, row, int32(len(p.data))); err != nil {
			return indexes, err
		}
		offset, row = offset+int64(len(p.data)), row+int64(p.rows)
	}
	if err := errors.Join(bounds.Finish(), locations.Finish(0)); err != nil {
		return indexes, err
	}
	var encodedBounds, encodedLocations bytes.Buffer
	if c.minMax.seen && !c.minMax.unordered {
		if _, err := bounds.WriteTo(&encodedBounds, nil); err != nil {
			return indexes, err
		}
	}
	_, err = locations.WriteTo(&encodedLocations, nil)
	return meta.PageIndexes{Column: encodedBounds.Bytes(), Offset: encodedLocations.Bytes(), Pages: len(c.pages)}, err
}
