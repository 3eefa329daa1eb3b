package parquet

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func footerOf(data []byte) *metadata.FileMetaData {
	return must(file.NewParquetReader(bytes.NewReader(data))).MetaData()
}

func TestScannedRowGroupsAgreeWithArrow(t *testing.T) {
	for _, data := range sampleFiles() {
		s, want := must(openBytes(t.Context(), data)).(*source), footerOf(data)
		if len(s.groups) != want.NumRowGroups() {
			t.Fatalf("%d row groups, want %d", len(s.groups), want.NumRowGroups())
		}
		for i, group := range s.groups {
			decoded, encoded := *want.RowGroups[i], data[s.dataEnd:][group.From:group.To]
			decoded.Columns = nil
			must(0, decoded.Read(t.Context(), thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}, nil)))
			if !decoded.Equals(want.RowGroups[i]) || group.Rows != decoded.NumRows {
				t.Errorf("row group %d is not where the scan says", i)
			}
			for k, got := range group.Chunks {
				c := must(want.RowGroup(i).ColumnChunk(k))
				start := c.DataPageOffset()
				if c.HasDictionaryPage() {
					start = c.DictionaryPageOffset()
				}
				if got.Start != start || got.Size != c.TotalCompressedSize() || got.RawSize != c.TotalUncompressedSize() ||
					got.Entries != c.NumValues() || int(got.Codec) != int(c.Compression()) || got.Dictionary != c.HasDictionaryPage() {
					t.Errorf("row group %d, leaf %d: %+v", i, k, got)
				}
			}
		}
	}
}

func TestMoreRowGroupsThanOrdinals(t *testing.T) {
	skipIfShort(t)
	const rows = 1<<15 + 10
	want := recordOf(integers(rows, func(i int) int64 { return int64(i) }))
	var records []arrow.RecordBatch
	for row := range int64(rows) {
		records = append(records, want.NewSlice(row, row+1))
	}
	data := must(writeRecords(with(flow.Settings{Threads: 1, MorselSize: 1}), uncompressed, records...))
	if groups := footerOf(data).RowGroups; len(groups) != rows || groups[rows-1].IsSetOrdinal() || groups[0].Columns[0].MetaData.IsSetEncodingStats() {
		t.Fatalf("%d row groups, the last %v", len(groups), groups[len(groups)-1])
	}
	sameValues(t, must(readAll(t.Context(), data)), want)
}

// emptyFile has no rows, and lets edit change the footer.
func emptyFile(edit func(*metadata.FileMetaData), fields ...schema.Node) []byte {
	root := must(schema.NewGroupNode("schema", pq.Repetitions.Required, fields, -1))
	footer := must(metadata.NewFileMetadataBuilder(schema.NewSchema(root), nil, nil).Finish())
	edit(footer)
	var encoded bytes.Buffer
	must(footer.WriteTo(&encoded, nil))
	return fileOf(encoded.Bytes())
}

func TestLogicalTypesPassThrough(t *testing.T) {
	leaf := func(logical schema.LogicalType, physical pq.Type) schema.Node {
		return must(schema.NewPrimitiveNodeLogical(logical.String(), pq.Repetitions.Optional, logical, physical, 12, -1))
	}
	fields := schema.FieldList{
		leaf(schema.NewTimeLogicalType(true, schema.TimeUnitMicros), pq.Types.Int64),
		leaf(schema.NewTimeLogicalType(false, schema.TimeUnitMillis), pq.Types.Int32),
		leaf(schema.IntervalLogicalType{}, pq.Types.FixedLenByteArray),
		must(schema.NewGroupNodeLogical("v", pq.Repetitions.Optional, schema.FieldList{leaf(noLogicalType, pq.Types.ByteArray)}, schema.VariantLogicalType{}, -1)),
	}
	for _, logical := range []schema.LogicalType{
		schema.EnumLogicalType{}, schema.JSONLogicalType{}, schema.BSONLogicalType{}, schema.GeometryLogicalType{},
		schema.GeometryLogicalType{Crs: `{"name": "<é>"}`}, schema.GeographyLogicalType{Crs: "EPSG:4326", Algorithm: schema.GeographyEdgeKarney},
	} {
		fields = append(fields, leaf(logical, pq.Types.ByteArray))
	}
	data := emptyFile(func(*metadata.FileMetaData) {}, fields...)
	copied := must(writeSource(t.Context(), must(openBytes(t.Context(), data)), WriteOptions{}))
	if got, want := footerOf(copied).Schema, footerOf(data).Schema; !got.Root().Equals(want.Root()) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConvertedTimesAreLocal(t *testing.T) {
	time := must(schema.NewPrimitiveNodeConverted("t", pq.Repetitions.Optional, pq.Types.Int64, schema.ConvertedTypes.TimeMicros, 0, 0, 0, -1))
	data := emptyFile(func(m *metadata.FileMetaData) { m.GetSchema()[1].LogicalType = nil }, time)
	if got := must(readAll(t.Context(), data)).Schema().Field(0); !got.Equal(arrow.Field{Name: "t", Type: arrow.FixedWidthTypes.Time64us, Nullable: true}) {
		t.Errorf("got %s", got)
	}
}

func TestSchemaThatClaimsTooMuch(t *testing.T) {
	data := emptyFile(func(m *metadata.FileMetaData) { m.GetSchema()[0].NumChildren = new(int32(1<<31 - 1)) }, schema.NewInt32Node("a", 0, -1))
	_, err := openBytes(t.Context(), data)
	wantError(t, err, "t.parquet", "schema is malformed")
}

func TestFieldIDsAreNeverRepeated(t *testing.T) {
	field := func(name, id string, kind arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: kind, Nullable: true, Metadata: arrow.NewMetadata([]string{fieldIDKey}, []string{id})}
	}
	number := arrow.PrimitiveTypes.Int64
	fields := []arrow.Field{field("a", "1", number), field("b", "01", number), field("c", "2", arrow.StructOf(field("d", "1", number), field("e", "3", number)))}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader("[{}]"))
	data := must(writeRecords(t.Context(), WriteOptions{}, must(record, err)))
	var ids []int32
	for _, e := range footerOf(data).GetSchema()[1:] {
		ids = append(ids, e.GetFieldID())
	}
	// The stored schema must not bring the repeats back.
	read := must(readAll(t.Context(), data)).Schema()
	if !slices.Equal(ids, []int32{1, 0, 2, 0, 3}) || read.Field(1).HasMetadata() {
		t.Errorf("the ids are %v, in %s", ids, read)
	}
}
