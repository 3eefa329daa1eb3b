package meta

import "github.com/swivel-etl/swivel/io/parquet/internal/thrift"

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
		e.write(w, i == 0)
		if e.Physical != Group {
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
