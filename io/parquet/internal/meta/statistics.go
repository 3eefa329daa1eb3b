package meta

import (
	"encoding/binary"

	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
)

// A Summary describes the entries of a chunk or page, in the writer's words.
type Summary struct {
	// Min and Max are plain values with no length in front, or nil.
	Min, Max []byte
	// Nulls is -1 if it is not known.
	Nulls int64
}

// An Extent is some bytes of the file.
type Extent struct{ Start, Size int64 }

// ChunkDetails are the parts of a footer by which a chunk's rows can be skipped.
type ChunkDetails struct {
	Summary
	// SignedMin and SignedMax are the bounds of old writers, which compared every type as signed.
	SignedMin, SignedMax []byte
	NoNaN                bool
	// Those that a chunk lacks start at 0. The size of a Bloom filter is in its header.
	ColumnIndex, OffsetIndex Extent
	BloomFilter              int64
}

// ReadDetails fills the details of some leaves from an encoded row group. They point into it.
func ReadDetails(group []byte, ofLeaf map[int]*ChunkDetails) error {
	r := thrift.NewReader(group)
	for id := range r.Struct() {
		if id != chunksField {
			continue
		}
		for leaf := range r.List() {
			if d := ofLeaf[leaf]; d != nil {
				d.read(&r)
			}
		}
	}
	return r.Err()
}

func (d *ChunkDetails) read(r *thrift.Reader) {
	d.Nulls = -1
	for id := range r.Struct() {
		switch id {
		case 3:
			for id := range r.Struct() {
				switch id {
				case 12:
					d.readStatistics(r)
				case 14:
					d.BloomFilter = r.Int64()
				}
			}
		case 4:
			d.OffsetIndex.Start = r.Int64()
		case 5:
			d.OffsetIndex.Size = r.Int64()
		case 6:
			d.ColumnIndex.Start = r.Int64()
		case 7:
			d.ColumnIndex.Size = r.Int64()
		}
	}
}

func (d *ChunkDetails) readStatistics(r *thrift.Reader) {
	for id := range r.Struct() {
		switch id {
		case 1:
			d.SignedMax = r.Bytes()
		case 2:
			d.SignedMin = r.Bytes()
		case 3:
			d.Nulls = r.Int64()
		case 5:
			d.Max = r.Bytes()
		case 6:
			d.Min = r.Bytes()
		case 9:
			d.NoNaN = r.Int64() == 0
		}
	}
}

// ReadOffsetIndex returns the first row of each page of a chunk that has rows
// rows, and then that number. It returns nil if the index makes no sense.
func ReadOffsetIndex(data []byte, rows int64) (starts []int64) {
	r := thrift.NewReader(data)
	for id := range r.Struct() {
		if id != 1 {
			continue
		}
		for range r.List() {
			for id := range r.Struct() {
				if id == 3 {
					starts = append(starts, r.Int64())
				}
			}
		}
	}
	starts = append(starts, rows)
	for i, start := range starts[1:] {
		if start <= starts[i] {
			return nil
		}
	}
	if r.Err() != nil || starts[0] != 0 {
		return nil
	}
	return starts
}

// ReadColumnIndex returns a summary of each page, which points into data. It
// returns nil unless the index is sound and has that many pages.
func ReadColumnIndex(data []byte, pages int) []Summary {
	const nullPages, minValues, maxValues, nullCounts = 1, 2, 3, 5
	summaries, noBounds := make([]Summary, pages), make([]bool, pages)
	var lengths [nullCounts + 1]int
	r := thrift.NewReader(data)
	for id := range r.Struct() {
		if id != nullPages && id != minValues && id != maxValues && id != nullCounts {
			continue
		}
		for i := range r.List() {
			lengths[id]++
			switch {
			case i >= pages:
			case id == nullPages:
				noBounds[i] = r.Int() == 1
			case id == minValues:
				summaries[i].Min = r.Bytes()
			case id == maxValues:
				summaries[i].Max = r.Bytes()
			default:
				summaries[i].Nulls = r.Int64()
			}
		}
	}
	if r.Err() != nil || lengths[nullPages] != pages || lengths[minValues] != pages || lengths[maxValues] != pages {
		return nil
	}
	for i := range summaries {
		// Some writers call a page null when they merely have no bounds for it.
		if noBounds[i] {
			summaries[i].Min, summaries[i].Max = nil, nil
		}
		if lengths[nullCounts] != pages || noBounds[i] && summaries[i].Nulls == 0 {
			summaries[i].Nulls = -1
		}
	}
	return summaries
}

// BloomBlockBytes is the size of a block, which is all of a Bloom filter that one value touches.
const BloomBlockBytes = 32

// ReadBloomHeader returns the size of the header at the start of data, and the
// number of blocks after it. That is 0 for all but an uncompressed split-block filter of xxHash.
func ReadBloomHeader(data []byte) (size, blocks int) {
	r := thrift.NewReader(data)
	bytes, usual := 0, 0
	for id := range r.Struct() {
		switch id {
		case 1:
			bytes = r.Int()
		case 2, 3, 4:
			for choice := range r.Struct() {
				if choice == 1 {
					usual |= 1 << id
				}
			}
		}
	}
	if r.Err() != nil || usual != 1<<2|1<<3|1<<4 || bytes < 0 || bytes%BloomBlockBytes != 0 {
		return 0, 0
	}
	return r.Offset(), bytes / BloomBlockBytes
}

// BloomBlock returns which of a filter's blocks a hash belongs to.
func BloomBlock(hash uint64, blocks int) int { return int(hash >> 32 * uint64(blocks) >> 32) }

// BloomBlockHas reports whether a value of that hash may have been added to its block.
func BloomBlockHas(block []byte, hash uint64) bool {
	for i, salt := range [...]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31} {
		if binary.LittleEndian.Uint32(block[4*i:])>>(uint32(hash)*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}
