package meta

import (
	"errors"
	"fmt"

	"github.com/swivel-etl/swivel/io/parquet/internal/codec"
	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
)

// A Footer describes a file.
type Footer struct {
	Schema       []Element
	Rows         int64
	Groups       []RowGroup
	Keys, Values []string
}

// A RowGroup is some rows, with a chunk for each leaf of the schema.
type RowGroup struct {
	Rows   int64
	Chunks []Chunk
}

// A Chunk is the pages of one leaf in one row group.
type Chunk struct {
	// Start is the offset of the first page; Size and RawSize are with and
	// without compression.
	Start, Size, RawSize int64
	// Entries counts values, nulls and empty lists.
	Entries int64
	// Nulls is the number of entries that are not values, or -1 if unknown.
	Nulls      int64
	Physical   Physical
	Codec      codec.Codec
	Dictionary bool
}

// Files that are sound, but that swivel cannot read.
var (
	ErrEncrypted = errors.New("encrypted Parquet is not supported; decrypt it first")
	ErrElsewhere = errors.New("this is a summary of other Parquet files; read those instead")
)

// ReadFooter decodes a footer. What it allocates is in proportion to data.
func ReadFooter(data []byte) (*Footer, error) {
	f := footerReader{Reader: thrift.NewReader(data)}
	footer := &Footer{Rows: -1}
	for id := range f.Struct() {
		switch id {
		case 2:
			for range f.List() {
				start := f.Offset()
				if e := readElement(&f.Reader); f.substantial(start, 3) {
					footer.Schema = append(footer.Schema, e)
				}
			}
		case 3:
			footer.Rows = f.Int64()
		case 4:
			for range f.List() {
				if group := f.rowGroup(); group.Rows != 0 {
					footer.Groups = append(footer.Groups, group)
				}
			}
		case 5:
			for range f.List() {
				f.keyValue(footer)
			}
		case 8:
			f.problem = ErrEncrypted
		}
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	if footer.Rows < 0 || len(footer.Schema) == 0 {
		return nil, errIncomplete
	}
	return footer, f.problem
}

var errIncomplete = errors.New("it lacks a required part")

type footerReader struct {
	thrift.Reader
	problem error
	// chunks is the number in the last row group, and so likely in the next.
	chunks int
}

// substantial checks that the struct read since start has room for its
// required fields, so that a run of empty ones cannot fill memory.
func (f *footerReader) substantial(start, least int) bool {
	if f.Offset()-start < least {
		f.problem = errIncomplete
	}
	return f.problem == nil
}

func (f *footerReader) keyValue(footer *Footer) {
	var key, value []byte
	for id := range f.Struct() {
		switch id {
		case 1:
			key = f.Bytes()
		case 2:
			value = f.Bytes()
		}
	}
	if key != nil {
		footer.Keys, footer.Values = append(footer.Keys, string(key)), append(footer.Values, string(value))
	}
}

func (f *footerReader) rowGroup() RowGroup {
	group := RowGroup{Rows: -1}
	for id := range f.Struct() {
		switch id {
		case 1:
			group.Chunks = make([]Chunk, 0, f.chunks)
			for range f.List() {
				start := f.Offset()
				if chunk := f.chunk(); f.substantial(start, 16) {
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
	return group
}

func (f *footerReader) chunk() Chunk {
	chunk := Chunk{Nulls: -1, Physical: Group}
	for id := range f.Struct() {
		switch id {
		case 1:
			if len(f.Bytes()) > 0 {
				f.problem = ErrElsewhere
			}
		case 3:
			f.chunkDetails(&chunk)
		}
	}
	return chunk
}

func (f *footerReader) chunkDetails(chunk *Chunk) {
	var dictionaryStart int64
	for id := range f.Struct() {
		switch id {
		case 1:
			chunk.Physical = Physical(f.Int())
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
					chunk.Nulls = f.Int64()
				}
			}
		}
	}
	// Some writers give 0 for an offset that does not apply.
	if dictionaryStart > 0 && (dictionaryStart < chunk.Start || chunk.Start == 0) {
		chunk.Start = dictionaryStart
	}
}
