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

// Bounds enclose the values of a chunk, in their plain encoding.
type Bounds struct {
	Min, Max           string
	MinExact, MaxExact bool
}

// A WrittenChunk is a Chunk with the rest of what a footer says about it.
type WrittenChunk struct {
	Chunk
	Path []string
	// DataStart is the offset of the first page that is not the dictionary.
	DataStart int64
	Bounds    *Bounds // may be nil
}

// A FooterWriter builds a footer. It keeps row groups in their encoded form.
type FooterWriter struct {
	groups thrift.Writer
	count  int
	rows   int64
}

// AddGroup adds a row group.
func (f *FooterWriter) AddGroup(rows int64, chunks []WrittenChunk) {
	f.count, f.rows = f.count+1, f.rows+rows
	w := &f.groups
	var size, rawSize int64
	w.Begin(thrift.Element)
	w.List(1, thrift.Struct, len(chunks))
	for i := range chunks {
		chunks[i].write(w)
		size, rawSize = size+chunks[i].Size, rawSize+chunks[i].RawSize
	}
	w.I64(2, rawSize)
	w.I64(3, rows)
	if len(chunks) > 0 {
		w.I64(5, chunks[0].Start)
		w.I64(6, size)
	}
	w.End()
}

func (c *WrittenChunk) write(w *thrift.Writer) {
	w.Begin(thrift.Element)
	w.I64(2, 0)
	w.Begin(3)
	w.I32(1, int(c.Physical))
	encodings := []Encoding{Plain, RLE, RLEDictionary}
	if !c.Dictionary {
		encodings = encodings[:2]
	}
	w.List(2, thrift.I32, len(encodings))
	for _, encoding := range encodings {
		w.I32(thrift.Element, int(encoding))
	}
	w.List(3, thrift.Binary, len(c.Path))
	for _, name := range c.Path {
		w.String(thrift.Element, name)
	}
	w.I32(4, int(c.Codec))
	w.I64(5, c.Entries)
	w.I64(6, c.RawSize)
	w.I64(7, c.Size)
	w.I64(9, c.DataStart)
	if c.Dictionary {
		w.I64(11, c.Start)
	}
	w.Begin(12)
	w.I64(3, c.Nulls)
	if c.Bounds != nil {
		w.String(5, c.Bounds.Max)
		w.String(6, c.Bounds.Min)
		w.Bool(7, c.Bounds.MaxExact)
		w.Bool(8, c.Bounds.MinExact)
	}
	w.End()
	w.End()
	w.End()
}

// createdBy has the form that Java readers must be able to parse before they
// trust the bounds of strings.
const createdBy = "swivel version 1.0.0 (build go)"

// Finish returns the footer.
func (f *FooterWriter) Finish(schema []Element, keys, values []string) []byte {
	w := &thrift.Writer{Data: make([]byte, 0, len(f.groups.Data)+64*len(schema))}
	w.I32(1, 1)
	w.List(2, thrift.Struct, len(schema))
	leaves := 0
	for i, e := range schema {
		if e.write(w, i == 0); e.Physical != Group {
			leaves++
		}
	}
	w.I64(3, f.rows)
	w.List(4, thrift.Struct, f.count)
	w.Encoded(thrift.Element, thrift.Struct, f.groups.Data)
	w.List(5, thrift.Struct, len(keys))
	for i, key := range keys {
		w.Begin(thrift.Element)
		w.String(1, key)
		w.String(2, values[i])
		w.End()
	}
	w.String(6, createdBy)
	// Bounds follow the order of each column's type.
	w.List(7, thrift.Struct, leaves)
	for range leaves {
		w.Begin(thrift.Element)
		w.Empty(1)
		w.End()
	}
	w.End()
	return w.Data
}
