package flatguard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Slots and type tags of Arrow's Schema.fbs.
const (
	schemaFields, schemaMetadata                  = 1, 2
	fieldName, fieldTag, fieldType                = 0, 2, 3
	fieldDictionary, fieldChildren, fieldMetadata = 4, 5, 6
	pairKey, pairValue                            = 0, 1
	intBits, intSigned                            = 0, 1
	timestampZone, unionCodes, dictionaryID       = 1, 1, 0

	tagNull, tagInt, tagDecimal, tagTimestamp, tagUnion = 1, 2, 7, 10, 14
	tagBinaryView, tagStringView, tagLastKnown          = 23, 24, 26
)

// Limits bound a schema.
type Limits struct {
	// Fields is the most columns, and the most children of one field.
	Fields int
	// Depth is the most levels of fields. A column that is not nested has one.
	Depth int
}

// TooWide is the error for a number of fields past Limits.Fields.
type TooWide int

func (n TooWide) Error() string { return fmt.Sprintf("%d fields are too many", int(n)) }

// TooDeep is the error for a column, which it names, past Limits.Depth.
type TooDeep string

func (column TooDeep) Error() string {
	return fmt.Sprintf("the column %q nests too deep", string(column))
}

// The values of UnknownField.Type whose layout is known: 16 bytes, lowest first.
const (
	Int128  = "int128"
	Uint128 = "uint128"
)

// An UnknownField has a type that arrow-go lacks, and is decoded with a stand-in:
// decimal128(38, 0) for Int128 and Uint128, which Polars writes, and null for
// any other. A 128-bit integer may be too large for its stand-in.
type UnknownField struct {
	// Path has the position of the column, and then of a child at each level.
	Path []int
	// Column is the name of the column that is or holds the field.
	Column string
	// Type is Int128, Uint128, or words for an error message.
	Type string

	table Table
}

// A Message is the header of an Arrow IPC message that is safe to decode. The
// fields after Header are set if it holds a schema.
type Message struct {
	// Header is the flatbuffer, or a copy with stand-ins for the unknown types.
	Header  []byte
	Unknown []UnknownField
	// Views is the number of fields of a view type in a record batch, and
	// DictionaryViews the same for the batches of each dictionary id. arrow-go
	// reads a count of buffers for each, whether or not the batch has one.
	Views           int
	DictionaryViews map[int64]int
	// DictionaryColumns has the column that uses each dictionary id, or -1 if a
	// child or several fields use it.
	DictionaryColumns map[int64]int
}

// Check checks the metadata of a message and, if it holds one, its schema.
func Check(header []byte, limits Limits) (Message, error) {
	c := checker{Limits: limits}
	err := Contain(func() error {
		if err := c.message(header); err != nil || c.Unknown == nil {
			return err
		}
		// Damaged tables may overlap, so the copy is checked like any input.
		unknown := c.Unknown
		if err := c.message(withStandIns(header, unknown)); err != nil {
			return err
		}
		c.Unknown = unknown
		return nil
	})
	return c.Message, err
}

// KeepColumns takes the columns that are not used out of a schema, in place.
func KeepColumns(schema Table, used []bool) {
	pointers, kept := schema.Elements(schemaFields, 4), 0
	for i, isUsed := range used {
		if isUsed {
			flatbuffers.WriteUint32(pointers[4*kept:], flatbuffers.GetUint32(pointers[4*i:])+uint32(4*(i-kept)))
			kept++
		}
	}
	schema.Shorten(schemaFields, kept)
}

// DecodeSchema decodes a schema message with its length in front, as the
// ARROW:schema key of a Parquet footer holds it in base64.
func DecodeSchema(framed []byte, limits Limits) (schema *arrow.Schema, unknown []UnknownField, err error) {
	err = Contain(func() error {
		framed = slices.Clip(bytes.TrimPrefix(framed, []byte{0xff, 0xff, 0xff, 0xff}))
		message, err := Check(framed[4:][:binary.LittleEndian.Uint32(framed)], limits)
		if err != nil {
			return err
		}
		reader, err := ipc.NewReaderFromMessageReader(&oneMessage{message.Header})
		if err != nil {
			return err
		}
		defer reader.Release()
		schema, unknown = reader.Schema(), message.Unknown
		return nil
	})
	return schema, unknown, err
}

// oneMessage is a stream that ends after a message with no body.
type oneMessage struct{ header []byte }

func (*oneMessage) Retain()  {}
func (*oneMessage) Release() {}

func (m *oneMessage) Message() (*ipc.Message, error) {
	header := m.header
	if header == nil {
		return nil, io.EOF
	}
	m.header = nil
	return ipc.NewMessage(memory.NewBufferBytes(header), memory.NewBufferBytes(nil)), nil
}

type checker struct {
	Limits
	Message
	// allowance bounds the bytes that decoding copies. Tables may point to the same
	// part, so a few bytes could describe an endless schema.
	allowance int
}

func (c *checker) message(header []byte) (err error) {
	const sharing = 16 // Honest writers may store a repeated name once.
	c.Message, c.allowance = Message{Header: header}, sharing*len(header)
	message := Root(header)
	c.metadata(message, MessageMetadata)
	if ipc.MessageType(message.Byte(MessageKind)) != ipc.MessageSchema {
		return nil
	}
	schema := message.Child(MessageHeader)
	if !schema.Has(schemaFields) {
		return errors.New("the schema has no list of columns")
	}
	c.metadata(schema, schemaMetadata)
	c.DictionaryViews, c.DictionaryColumns = map[int64]int{}, map[int64]int{}
	c.Views, err = c.fields(schema.Children(schemaFields), nil, nil)
	return err
}

func (c *checker) spend(size int) {
	c.allowance -= size + 4
	if c.allowance < 0 {
		panic("a header describes more than it holds")
	}
}

func (c *checker) metadata(t Table, slot int) {
	for _, pair := range t.Children(slot) {
		c.spend(len(pair.Elements(pairKey, 1)) + len(pair.Elements(pairValue, 1)))
	}
}

// fields checks the columns of a schema, or the children of the field at path,
// and counts the views that a batch of them has.
func (c *checker) fields(fields []Table, column []byte, path []int) (views int, err error) {
	if len(fields) > c.Fields {
		return 0, TooWide(len(fields))
	}
	if len(fields) > 0 && len(path) >= c.Depth {
		return 0, TooDeep(column)
	}
	path = append(path, 0)
	for i, field := range fields {
		path[len(path)-1] = i
		name := field.Elements(fieldName, 1)
		if len(path) == 1 {
			column = name
		}
		c.spend(len(name))
		c.metadata(field, fieldMetadata)
		if unknown := c.dataType(field); unknown != "" {
			c.spend(len(column) + len(path))
			c.Unknown = append(c.Unknown, UnknownField{slices.Clone(path), string(column), unknown, field})
		}
		own, err := c.fields(field.Children(fieldChildren), column, path)
		if err != nil {
			return 0, err
		}
		if tag := field.Byte(fieldTag); tag == tagBinaryView || tag == tagStringView {
			own++
		}
		if field.Has(fieldDictionary) {
			id := field.Child(fieldDictionary).Int64(dictionaryID)
			_, shared := c.DictionaryColumns[id]
			c.DictionaryColumns[id] = i
			if shared || len(path) > 1 {
				c.DictionaryColumns[id] = -1
			}
			c.DictionaryViews[id] = max(c.DictionaryViews[id], own)
		} else {
			views += own
		}
	}
	return views, nil
}

// dataType checks the type of a field, and names it if arrow-go lacks it.
func (c *checker) dataType(field Table) (unknown string) {
	switch tag, t := field.Byte(fieldTag), field.Child(fieldType); {
	case tag == tagTimestamp:
		c.spend(len(t.Elements(timestampZone, 1)))
	case tag == tagUnion:
		c.spend(len(t.Elements(unionCodes, 4)))
	case tag == tagInt && t.GetInt32Slot(vtableOffset(intBits), 0) == 128:
		if t.Byte(intSigned) == 0 {
			return Uint128
		}
		return Int128
	case tag > tagLastKnown:
		return fmt.Sprintf("Arrow type number %d", tag)
	}
	return ""
}

// withStandIns returns a copy of header, with a Decimal table at its end to which
// the unknown fields point. A null type has no slots, so that table serves it too.
func withStandIns(header []byte, unknown []UnknownField) []byte {
	b := flatbuffers.NewBuilder(32)
	b.StartObject(1)
	b.PrependInt32Slot(0, 38, 0) // The scale is 0 and the width 128 by default.
	b.Finish(b.EndObject())
	header = slices.Concat(header, make([]byte, -len(header)&7))
	decimal := flatbuffers.UOffsetT(len(header)) + Root(b.FinishedBytes()).Pos
	header = append(header, b.FinishedBytes()...)
	for _, field := range unknown {
		tag, pointer := field.table.Pos+field.table.offset(fieldTag), field.table.Pos+field.table.offset(fieldType)
		header[tag] = tagNull
		if field.Type == Int128 || field.Type == Uint128 {
			header[tag] = tagDecimal
		}
		flatbuffers.WriteUOffsetT(header[pointer:], decimal-pointer)
	}
	return header
}
