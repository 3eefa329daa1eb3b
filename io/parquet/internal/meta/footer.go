// Package meta reads and writes Parquet's footers and page headers.
//
// Footers are arrow-go's: its packages metadata and schema decode, check and
// encode them. Only row groups are read here, by a scan for the few numbers that
// place each chunk: arrow-go takes four times as long over them, and nine times
// the memory. Field ids and codes are those of the format's parquet.thrift.
package meta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	apache "github.com/apache/thrift/lib/go/thrift"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
)

// A Footer describes a file.
type Footer struct {
	Groups []RowGroup
	// Items is the length of the longest list that Decode builds, which is usually the schema.
	Items int
	// rest is the encoded footer without its row groups.
	rest []byte
}

// A RowGroup is some rows, with a chunk for each leaf of the schema.
type RowGroup struct {
	Rows   int64
	Chunks []Chunk
	// From and To enclose it in the encoded footer. From those bytes arrow-go can
	// decode its statistics, and the places of its page indexes and Bloom filters.
	From, To int
}

// A Chunk is the pages of one leaf in one row group.
type Chunk struct {
	// Start is the offset of the first page; Size and RawSize are with and
	// without compression.
	Start, Size, RawSize int64
	// Entries counts values, nulls and empty lists.
	Entries int64
	Codec   codec.Codec
	// Physical is the code of a parquet.Type.
	Physical int8
	// AllNull is set if statistics say that no entry is a value.
	AllNull, Dictionary bool
}

// Files that are sound, but that swivel cannot read.
var (
	ErrEncrypted = errors.New("encrypted Parquet is not supported; decrypt it first")
	ErrElsewhere = errors.New("this is a summary of other Parquet files; read those instead")
	ErrTooDeep   = errors.New("the schema nests too deep")
)

var (
	errIncomplete = errors.New("it lacks a required part")
	errSchema     = errors.New("its schema is malformed")
)

// The fields of a footer that are handled here.
const rowGroupsField, encryptionField = 4, 8

// chunksField is the field of a row group that lists its chunks.
const chunksField = 1

// ScanFooter finds the chunks of a footer. What it allocates is in proportion to data.
func ScanFooter(data []byte) (*Footer, error) {
	f := footerScanner{Reader: thrift.NewReader(data)}
	footer := new(Footer)
	for id := range f.Struct() {
		switch start := f.Offset(); {
		case id == rowGroupsField && footer.rest == nil:
			for range f.List() {
				if group := f.rowGroup(); group.Rows != 0 {
					footer.Groups = append(footer.Groups, group)
				}
			}
			footer.rest = slices.Concat(data[:start], thrift.AppendStructListHeader(nil, 0), data[f.Offset():])
		case int16(id) == rowGroupsField:
			f.problem = errors.New("it lists its row groups twice")
		case id == encryptionField:
			f.problem = ErrEncrypted
		case f.AtList():
			for i := range f.List() {
				footer.Items = max(footer.Items, i+1)
			}
		}
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	if footer.rest == nil {
		return nil, errIncomplete
	}
	return footer, f.problem
}

// SchemaNodes returns the size of the schema of a footer that starts with head,
// or 0 if it does not start in the usual way.
func SchemaNodes(head []byte) int {
	// These are the version's field, and after its value the field of a long list of structs.
	if len(head) < 4 || head[0] != 0x15 || head[2] != 0x19 || head[3] != 0xfc {
		return 0
	}
	n, _ := binary.Uvarint(head[4:])
	return int(min(n, math.MaxInt32))
}

// newLike and newElementOf return a new value of one of arrow-go's Thrift types,
// whose names are internal to it.
func newLike[T any](*T) *T        { return new(T) }
func newElementOf[T any]([]*T) *T { return new(T) }

func newFileMetaData() *metadata.FileMetaData {
	m := new(metadata.FileMetaData)
	m.FileMetaData = newLike(m.FileMetaData)
	return m
}

func protocolOver(buffer *bytes.Buffer) apache.TProtocol {
	return apache.NewTCompactProtocolConf(&apache.TMemoryBuffer{Buffer: buffer}, &apache.TConfiguration{MaxMessageSize: 1<<31 - 1})
}

// Decode returns all of the footer but its row groups, and the root of its
// schema, which may have maxDepth groups inside one another.
func (f *Footer) Decode(maxDepth int) (m *metadata.FileMetaData, root *schema.GroupNode, err error) {
	defer func() {
		if recover() != nil { // arrow-go panics on a logical type that makes no sense.
			err = errSchema
		}
	}()
	// metadata.NewFileMetaData would trust the schema, and build a path for each leaf.
	m = newFileMetaData()
	if err := m.Read(context.Background(), protocolOver(bytes.NewBuffer(f.rest))); err != nil {
		return nil, nil, errIncomplete
	}
	if err := checkSchema(m, maxDepth); err != nil {
		return nil, nil, err
	}
	node, err := schema.FromParquet(m.GetSchema())
	if err != nil {
		return nil, nil, fmt.Errorf("%w (%w)", errSchema, err)
	}
	return m, node.(*schema.GroupNode), nil
}

// checkSchema makes sure that the elements form one tree, since arrow-go
// allocates and recurses as they claim. It drops logical types that are newer
// than arrow-go, which leaves their values readable.
func checkSchema(m *metadata.FileMetaData, maxDepth int) error {
	// missing has the number of children yet to come, for each open group.
	missing := []int32{1}
	for i, e := range m.GetSchema() {
		if len(missing) == 0 {
			return errSchema
		}
		missing[len(missing)-1]--
		children, physical := e.GetNumChildren(), parquet.Type(e.GetType())
		switch {
		case children < 0 || uint(e.GetRepetitionType()) > uint(parquet.Repetitions.Repeated) || !utf8.ValidString(e.Name):
			return errSchema
		case children > 0:
			missing = append(missing, children)
		case i > 0 && (!e.IsSetType() || physical < 0 || physical > parquet.Types.FixedLenByteArray):
			return errSchema
		}
		if len(missing) > maxDepth+2 {
			return ErrTooDeep
		}
		for len(missing) > 0 && missing[len(missing)-1] == 0 {
			missing = missing[:len(missing)-1]
		}
		if e.IsSetLogicalType() && e.LogicalType.CountSetFieldsLogicalType() == 0 {
			e.LogicalType = nil
		}
		converted := schema.ConvertedType(e.GetConvertedType())
		if !e.IsSetLogicalType() && (converted == schema.ConvertedTypes.TimeMillis || converted == schema.ConvertedTypes.TimeMicros) {
			// Older writers mean local times by these, and arrow-go would take them for UTC.
			e.LogicalType = newLike(e.LogicalType)
			e.LogicalType.TIME = newLike(e.LogicalType.TIME)
			unit := newLike(e.LogicalType.TIME.Unit)
			if converted == schema.ConvertedTypes.TimeMillis {
				unit.MILLIS = newLike(unit.MILLIS)
			} else {
				unit.MICROS = newLike(unit.MICROS)
			}
			e.LogicalType.TIME.Unit = unit
		}
	}
	if len(missing) > 0 {
		return errSchema
	}
	return nil
}

type footerScanner struct {
	thrift.Reader
	problem error
	// chunks is the number in the last row group, and so likely in the next.
	chunks int
}

func (f *footerScanner) rowGroup() RowGroup {
	// A chunk's required fields take this much, so a run of empty ones cannot fill memory.
	const leastChunkBytes = 16
	group := RowGroup{Rows: -1, From: f.Offset()}
	for id := range f.Struct() {
		switch id {
		case chunksField:
			group.Chunks = make([]Chunk, 0, f.chunks)
			for range f.List() {
				start := f.Offset()
				chunk := f.chunk()
				if f.Offset()-start < leastChunkBytes {
					f.problem = errIncomplete
				}
				if f.problem == nil {
					group.Chunks = append(group.Chunks, chunk)
				}
			}
			f.chunks = len(group.Chunks)
		case 3:
			group.Rows = f.Int64()
		}
	}
	if group.Rows < 0 {
		f.problem, group.Rows = fmt.Errorf("a row group has %d rows", group.Rows), 0
	}
	group.To = f.Offset()
	return group
}

func (f *footerScanner) chunk() Chunk {
	chunk := Chunk{Physical: -1}
	for id := range f.Struct() {
		switch id {
		case 1:
			if len(f.Bytes()) > 0 {
				f.problem = ErrElsewhere
			}
		case 3:
			f.columnMetaData(&chunk)
		}
	}
	return chunk
}

func (f *footerScanner) columnMetaData(chunk *Chunk) {
	dictionaryStart, nulls := int64(0), int64(-1)
	for id := range f.Struct() {
		switch id {
		case 1:
			chunk.Physical = int8(f.Int())
		case 2:
			for range f.List() {
				chunk.Dictionary = Encoding(f.Int()).UsesDictionary() || chunk.Dictionary
			}
		case 4:
			chunk.Codec = codec.Codec(f.Int())
		case 5:
			chunk.Entries = f.Int64()
		case 6:
			chunk.RawSize = f.Int64()
		case 7:
			chunk.Size = f.Int64()
		case 9:
			chunk.Start = f.Int64()
		case 11:
			dictionaryStart = f.Int64()
		case 12:
			for id := range f.Struct() {
				if id == 3 {
					nulls = f.Int64()
				}
			}
		}
	}
	chunk.AllNull = nulls == chunk.Entries
	// Some writers give 0 for an offset that does not apply.
	if dictionaryStart > 0 && (dictionaryStart < chunk.Start || chunk.Start == 0) {
		chunk.Start = dictionaryStart
	}
}
