package ipc

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Positions of fields in the tables of Arrow's Message.fbs, Schema.fbs and
// File.fbs. arrow-go keeps its own accessors internal.
const (
	messageVersion, messageKind, messageHeader, messageBodyLength, messageMetadata = 0, 1, 2, 3, 4
	schemaFields, schemaMetadata                                                   = 1, 2
	fieldName, fieldKind, fieldDictionary, fieldChildren, fieldMetadata            = 0, 2, 4, 5, 6
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic         = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData                                                   = 0, 1
	footerSchema, footerDictionaries, footerBatches                                = 1, 2, 3
	pairKey, pairValue                                                             = 0, 1
)

// A table is one of a flatbuffer. Its methods panic where they would leave it.
type table struct{ flatbuffers.Table }

func rootOf(data []byte) table {
	return table{flatbuffers.Table{Bytes: slices.Clip(data), Pos: flatbuffers.GetUOffsetT(data)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) int64(field int) int64 { return t.GetInt64Slot(slot(field), 0) }

func (t table) at(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t table) child(field int) table {
	if t.offset(field) == 0 {
		panic("a header lacks a part")
	}
	return t.at(t.Pos + t.offset(field))
}

// vector returns the bytes of a vector whose elements have width bytes.
func (t table) vector(field, width int) []byte {
	offset := t.offset(field)
	if offset == 0 {
		return nil
	}
	return t.Bytes[t.Vector(offset):][:t.VectorLen(offset)*width]
}

func (t table) tables(field int) []table {
	tables := make([]table, len(t.vector(field, 4))/4)
	for i := range tables {
		tables[i] = t.at(t.Vector(t.offset(field)) + flatbuffers.UOffsetT(4*i))
	}
	return tables
}

func int64At(data []byte, at int) int64 { return int64(binary.LittleEndian.Uint64(data[at:])) }
