// Package parquet reads and writes Parquet files, as a flow source and sink.
//
// # Reading
//
// A cursor walks the pages of one leaf column and gives stripes: the levels of
// some rows, and their values without the nulls. Plain values stay where they
// lie in the expanded page, and dictionary pages become Index vectors. A flat
// column is a stripe with its nulls put back; a nested one is assembled from
// the levels of its leaves.
//
// A morsel is one row group, several tiny ones, or a range of rows of a large
// one. For ranges, a lead cursor for each leaf runs ahead by page headers
// alone, and leaves a copy of itself at the start of each range. No page is
// expanded twice, and no morsel waits for another to finish. A very large page
// of plain values is a stream, from which the lead takes the values of each range.
//
// With conditions, the footer's statistics rule out row groups, and Bloom filters,
// page indexes and dictionaries rule out batches. In the rest, the tested columns
// are read first. A cursor moves only when rows are asked of it, so a page in
// which no row passes is not expanded.
//
// # Writing
//
// Workers shred each batch into stripes. Lanes own the leaves: they intern
// values or lay them out plainly, and hand each full page to any worker to be
// compressed. The first values of a chunk decide whether it gets a dictionary.
// A row group is written when its last page is done. Every decision follows
// from the batches alone, so the bytes do not depend on threads.
//
// # What is arrow-go's
//
// Footers, schemas, logical types and statistics are those of its packages
// metadata and schema. Pages, encodings and nesting are done here, since they
// are where the time goes, and since its readers allocate what a damaged header
// claims and check no checksums. Its package pqarrow links gRPC, so only the
// tests import it, to compare with it.
package parquet

import (
	"io"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/swivel-etl/swivel/io/parquet/internal/encoding"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// magic starts and ends a file.
const magic = "PAR1"

// A File is the bytes of a Parquet file. ReadAt is called from many goroutines.
type File interface {
	io.ReaderAt
	io.Closer
}

// A node is a field of a column, with its place among Parquet's levels.
type node struct {
	field    arrow.Field
	children []*node // one for a list or map
	// first is the position among the file's leaves of the first one under this node.
	first, leaves int
	levels
	// omitted has nulls for a batch of a field that is not read.
	omitted arrow.ArrayData
}

// levels place a node's values among the entries of any leaf under it. An entry
// is a slot of the node if its repetition level is at most rep and its
// definition level at least slot. The slot is null if that is less than def.
type levels struct{ rep, slot, def uint8 }

// optional returns the levels of a child that may be null.
func (l levels) optional() levels { return levels{l.rep, l.slot, l.def + 1} }

// repeated returns the levels of the items of a list.
func (l levels) repeated() levels { return levels{l.rep + 1, l.def + 1, l.def + 1} }

// A leaf is a column as the file stores it.
type leaf struct {
	leafType
	*node
	// column is the name of the table's column that holds the leaf.
	column string
}

// dictionaryType returns the leaf's type if that is a dictionary of text, and otherwise nil.
func (l *leaf) dictionaryType() *arrow.DictionaryType {
	if t, ok := storageOf(l.field.Type).(*arrow.DictionaryType); ok && l.physical == pq.Types.ByteArray {
		return t
	}
	return nil
}

// storedType is a type for vectors of plain values.
func (l *leaf) storedType() arrow.DataType {
	switch width := l.width(); width {
	case 0:
		return arrow.BinaryTypes.Binary
	case 4:
		return arrow.PrimitiveTypes.Int32
	case 8:
		return arrow.PrimitiveTypes.Int64
	default:
		return &arrow.FixedSizeBinaryType{ByteWidth: width}
	}
}

// plainValues are the first values of some plain bytes.
type plainValues struct {
	*vec.Vector
	// size is the number of bytes that they take; no byte array is longer than longest.
	size, longest int
}

// readPlain returns the first n values of data, in place, as a vector of type t.
func readPlain(a *mem.Arena, t arrow.DataType, width int, data []byte, n int) (plainValues, error) {
	if len(data) < n*width || width == 0 && len(data) < n*encoding.LengthBytes {
		return plainValues{}, encoding.ErrShort
	}
	values := plainValues{Vector: &vec.Vector{Type: t, Size: n}, size: n * width}
	var err error
	if width == 0 {
		values.Starts, values.Ends = mem.Make[int32](a, n), mem.Make[int32](a, n)
		values.size, values.longest, err = encoding.ReadSpans(values.Starts, values.Ends, data)
	}
	values.Data = data[:values.size]
	return values, err
}

// A stripe is some rows of one leaf.
type stripe struct {
	// entries counts values, nulls and empty lists.
	entries int
	// def is nil if every entry is a value, and rep if the leaf is in no list.
	def, rep []uint8
	// values has a row for each entry that is a value.
	values *vec.Vector
}

func levelWidth(most uint8) int { return bits.Len8(most) }

// cutByText returns the ends of the stretches into which rows must be cut for
// the text of cols to stay near flow.BatchBytes in each.
func cutByText(a *mem.Arena, cols []*vec.Vector, rows int) []int {
	sizes := mem.Zeroed[int](a, rows)
	for _, v := range cols {
		if v == nil || v.Layout() != vec.Text {
			continue
		}
		for row := range sizes {
			if i := v.At(row); i >= 0 {
				sizes[row] += len(v.Text(i))
			}
		}
	}
	var ends []int
	size := 0
	for row, n := range sizes {
		size += n
		if size >= flow.BatchBytes || row == rows-1 {
			ends, size = append(ends, row+1), 0
		}
	}
	return ends
}
