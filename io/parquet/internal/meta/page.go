package meta

import (
	"errors"

	"github.com/swivel-etl/swivel/io/parquet/internal/thrift"
)

// An Encoding is the form of the values or levels of a page.
type Encoding int

// The encodings.
const (
	Plain Encoding = iota
	_
	PlainDictionary
	RLE
	BitPacked
	DeltaIntegers
	DeltaLengths
	DeltaPrefixes
	RLEDictionary
	StreamSplit
)

// UsesDictionary reports whether values are positions in a dictionary page.
func (e Encoding) UsesDictionary() bool { return e == PlainDictionary || e == RLEDictionary }

// A PageKind says what a page holds.
type PageKind int

// The kinds of page.
const (
	DataV1 PageKind = iota
	IndexPage
	DictionaryPage
	DataV2
)

// A PageHeader comes before the Size bytes of a page.
type PageHeader struct {
	Kind          PageKind
	RawSize, Size int
	Checksum      uint32
	HasChecksum   bool
	Entries       int
	Encoding      Encoding

	// DataV1 compresses its levels with its values.
	DefEncoding, RepEncoding Encoding
	// DataV2 keeps its levels in front, never compressed.
	DefSize, RepSize int
	Uncompressed     bool
}

var errPageHeader = errors.New("its sizes contradict each other")

// ReadPageHeader decodes the header at the start of data, and returns its
// length. The error is thrift.ErrShort if data may just be too short.
func ReadPageHeader(data []byte) (PageHeader, int, error) {
	r := thrift.NewReader(data)
	h := PageHeader{Kind: -1, RawSize: -1, Size: -1}
	details := IndexPage
	for id := range r.Struct() {
		switch id {
		case 1:
			h.Kind = PageKind(r.Int())
		case 2:
			h.RawSize = r.Int()
		case 3:
			h.Size = r.Int()
		case 4:
			h.Checksum, h.HasChecksum = uint32(r.Int()), true
		case 5, 7, 8:
			details = PageKind(id - 5)
			h.readDetails(&r, details)
		}
	}
	if r.Err() != nil {
		return h, 0, r.Err()
	}
	if h.Kind != details || min(h.Entries, h.DefSize, h.RepSize) < 0 || min(h.RawSize, h.Size)-h.DefSize < h.RepSize {
		return h, 0, errPageHeader
	}
	return h, r.Offset(), nil
}

func (h *PageHeader) readDetails(r *thrift.Reader, kind PageKind) {
	for id := range r.Struct() {
		switch {
		case id == 1:
			h.Entries = r.Int()
		case id == 2 && kind != DataV2, id == 4 && kind == DataV2:
			h.Encoding = Encoding(r.Int())
		case id == 3 && kind == DataV1:
			h.DefEncoding = Encoding(r.Int())
		case id == 4 && kind == DataV1:
			h.RepEncoding = Encoding(r.Int())
		case id == 5 && kind == DataV2:
			h.DefSize = r.Int()
		case id == 6 && kind == DataV2:
			h.RepSize = r.Int()
		case id == 7 && kind == DataV2:
			h.Uncompressed = !r.Bool()
		}
	}
}

// MaxWrittenHeader is the most bytes that Append adds.
const MaxWrittenHeader = 48

// Append encodes the header, with its checksum, of a DataV1 page with RLE levels or of a dictionary.
func (h PageHeader) Append(data []byte) []byte {
	data = thrift.AppendInts(data, int(h.Kind), h.RawSize, h.Size, int(int32(h.Checksum)))
	// The details are field 5 or 7, after the checksum's 4.
	data = append(data, byte(1+h.Kind)<<4|byte(thrift.Struct))
	data = thrift.AppendInts(data, h.Entries, int(h.Encoding))
	if h.Kind == DataV1 {
		data = thrift.AppendInts(data, int(RLE), int(RLE))
	}
	return append(data, 0, 0) // Each ends a struct.
}
