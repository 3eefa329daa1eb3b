package meta

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
)

// Statistics are those of a chunk. Its bounds are in their plain encoding.
type Statistics struct {
	metadata.EncodedStatistics
	MinExact, MaxExact bool
}

// A FooterWriter builds a footer. It encodes each chunk at once, which takes a
// tenth of the memory of arrow-go's structs.
type FooterWriter struct {
	root       *schema.GroupNode
	properties *parquet.WriterProperties
	// groups has the encoded row groups, and chunks those of the next one.
	groups [][]byte
	rows   int64
	size   int
	// indexes are those of every chunk, or of none.
	indexes []PageIndexes
	// mostPages is the most that a chunk with indexes has.
	mostPages int

	chunks               bytes.Buffer
	count                int
	start, end, rawBytes int64
}

// NewFooterWriter returns a writer for a file with that schema and compression.
func NewFooterWriter(root *schema.GroupNode, method codec.Codec) *FooterWriter {
	return &FooterWriter{root: root, properties: parquet.NewWriterProperties(parquet.WithCompression(compress.Compression(method)))}
}

// AddChunk adds the chunk of the next leaf. Its DictPageOffset is 0 if it has no dictionary.
func (f *FooterWriter) AddChunk(leaf *schema.Column, info metadata.ChunkMetaInfo, stats Statistics) error {
	builder := metadata.NewColumnChunkMetaDataBuilder(f.properties, leaf)
	builder.SetStats(stats.EncodedStatistics)
	info.IndexPageOffset = -1
	if err := builder.Finish(info, info.DictPageOffset > 0, false, metadata.EncodingStats{}); err != nil {
		return err
	}
	chunk := builder.Contents()
	if f.count == 0 {
		f.start, f.rawBytes = chunk.FileOffset, 0
	}
	f.count, f.end, f.rawBytes = f.count+1, chunk.FileOffset+info.CompressedSize, f.rawBytes+info.UncompressedSize
	// The format has retired this offset. An empty list of encoding counts would
	// tell Java readers that the dictionary has every value.
	chunk.FileOffset, chunk.MetaData.EncodingStats = 0, nil
	if stats.HasMin {
		chunk.MetaData.Statistics.IsMinValueExact, chunk.MetaData.Statistics.IsMaxValueExact = &stats.MinExact, &stats.MaxExact
		if physical := leaf.PhysicalType(); physical == parquet.Types.Float || physical == parquet.Types.Double {
			chunk.MetaData.Statistics.NanCount = new(int64) // A chunk with a NaN has no bounds.
		}
	}
	return chunk.Write(context.Background(), protocolOver(&f.chunks))
}

// PageIndexes are the encoded indexes of a chunk. Column may be empty.
type PageIndexes struct {
	Column, Offset []byte
	Pages          int
}

// AddIndexes keeps the page indexes of the next chunk, for the end of the file.
func (f *FooterWriter) AddIndexes(indexes PageIndexes) {
	const placeBytes = 20
	f.indexes, f.size = append(f.indexes, indexes), f.size+len(indexes.Column)+len(indexes.Offset)+placeBytes
	f.mostPages = max(f.mostPages, indexes.Pages)
}

// PlaceIndexes returns the page indexes, to be written from offset, and adds their places to the chunks.
// If every chunk is one page, they would say no more than its statistics, and there are none.
func (f *FooterWriter) PlaceIndexes(offset int64) (parts [][]byte) {
	if f.mostPages <= 1 {
		return nil
	}
	columnAt, offsetAt := offset, offset
	for _, indexes := range f.indexes {
		parts, offsetAt = append(parts, indexes.Column), offsetAt+int64(len(indexes.Column))
	}
	for i, group := range f.groups {
		var placed []byte
		copied := 0
		for _, end := range chunkEnds(group) {
			next := f.indexes[0]
			// These fields follow the chunk's metadata, and come before the byte that ends it.
			placed = thrift.AppendExtent(append(placed, group[copied:end-1]...), offsetAt, len(next.Offset))
			if len(next.Column) > 0 {
				placed = thrift.AppendExtent(placed, columnAt, len(next.Column))
			}
			columnAt, offsetAt = columnAt+int64(len(next.Column)), offsetAt+int64(len(next.Offset))
			parts, f.indexes, copied = append(parts, next.Offset), f.indexes[1:], end-1
		}
		f.groups[i] = append(placed, group[copied:]...)
	}
	return parts
}

// chunkEnds returns where each chunk of an encoded row group ends.
func chunkEnds(group []byte) (ends []int) {
	r := thrift.NewReader(group)
	for id := range r.Struct() {
		if id != chunksField {
			continue
		}
		for range r.List() {
			for range r.Struct() {
			}
			ends = append(ends, r.Offset())
		}
	}
	return ends
}

// EndGroup makes a row group of the chunks added since the last. It gets no
// ordinal, as those stop at 32,767.
func (f *FooterWriter) EndGroup(rows int64) error {
	group := newElementOf(newFileMetaData().RowGroups)
	group.NumRows, group.TotalByteSize = rows, f.rawBytes
	if f.count > 0 {
		group.FileOffset, group.TotalCompressedSize = &f.start, new(f.end-f.start)
	}
	var encoded bytes.Buffer
	err := group.Write(context.Background(), protocolOver(&encoded))
	whole := bytes.Join(fillList(encoded.Bytes(), chunksField, f.count, f.chunks.Bytes()), nil)
	f.groups, f.rows, f.size, f.count = append(f.groups, whole), f.rows+rows, f.size+len(whole), 0
	f.chunks.Reset()
	return err
}

// fillList returns the parts of an encoded struct, with n encoded items in place
// of the empty list that is its field id.
func fillList(encoded []byte, id, n int, items ...[]byte) (parts [][]byte) {
	r := thrift.NewReader(encoded)
	for field := range r.Struct() {
		if field == id {
			parts = append(parts, encoded[:r.Offset()], thrift.AppendStructListHeader(nil, n))
			parts = append(append(parts, items...), encoded[r.Offset()+1:])
		}
	}
	return parts
}

// Finish returns the footer, in parts.
func (f *FooterWriter) Finish(leaves int, keys, values []string) ([][]byte, error) {
	m := newFileMetaData().FileMetaData
	// Java readers trust the bounds of strings only from a writer whose name has this form.
	m.CreatedBy = new("swivel version 1.0.0 (build go)")
	m.Version, m.NumRows, m.Schema = 1, f.rows, schema.ToThrift(f.root)
	for i, key := range keys {
		pair := newElementOf(m.KeyValueMetadata)
		pair.Key, pair.Value = key, &values[i]
		m.KeyValueMetadata = append(m.KeyValueMetadata, pair)
	}
	for range leaves {
		m.ColumnOrders = append(m.ColumnOrders, parquet.ColumnOrders.TypeDefinedOrder)
	}
	var encoded bytes.Buffer
	err := m.Write(context.Background(), protocolOver(&encoded))
	return fillList(encoded.Bytes(), rowGroupsField, len(f.groups), f.groups...), err
}

// Size is the bytes of the row groups so far, with their page indexes.
func (f *FooterWriter) Size() int64 { return int64(f.size) }
