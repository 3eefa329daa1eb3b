package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/swivel-etl/swivel/kernels/flow"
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

const (
	// maxExpansion is the most that zstd, and so lz4, can make of one byte.
	maxExpansion = 1 << 15
	// maxDepth is where arrow-go stops following nested types.
	maxDepth = 64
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

// An allowance bounds the work of decoding a header. Tables may point to the
// same part, so a few bytes could describe an endless schema.
type allowance int

func (a *allowance) spend(size int) {
	if *a -= allowance(size + 4); *a < 0 {
		panic("a header describes more than it holds")
	}
}

func (a *allowance) metadata(t table, field int) {
	for _, pair := range t.tables(field) {
		a.spend(len(pair.vector(pairKey, 1)) + len(pair.vector(pairValue, 1)))
	}
}

func (a *allowance) fields(fields []table, depth int) error {
	if len(fields) > flow.MaxColumns {
		return refusal(fmt.Sprintf("%d columns are more than the limit of %d", len(fields), flow.MaxColumns))
	}
	if len(fields) > 0 && depth > maxDepth {
		return refusal(fmt.Sprintf("types are nested more than %d deep", maxDepth))
	}
	for _, field := range fields {
		a.spend(len(field.vector(fieldName, 1)))
		a.metadata(field, fieldMetadata)
		if err := a.fields(field.tables(fieldChildren), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// views counts the fields of a view type in a record batch, and in the batches
// of each dictionary. arrow-go reads a count of buffers for each, present or not.
type views struct {
	inRecords      int
	inDictionaries map[int64]int
}

func (v *views) count(fields []table) (n int) {
	const binaryView, stringView = 23, 24
	for _, field := range fields {
		own := v.count(field.tables(fieldChildren))
		if kind := field.GetByteSlot(slot(fieldKind), 0); kind == binaryView || kind == stringView {
			own++
		}
		if field.offset(fieldDictionary) == 0 {
			n += own
		} else {
			id := field.child(fieldDictionary).int64(dictionaryID)
			v.inDictionaries[id] = max(v.inDictionaries[id], own)
		}
	}
	return n
}

// checkMessage tests every count by which arrow-go allocates, and returns the
// size of the body once it is decompressed.
func checkMessage(header, body []byte, v *views) (int64, error) {
	const sharing = 16 // Honest writers may store a repeated name once.
	message, left := rootOf(header), allowance(sharing*len(header))
	left.metadata(message, messageMetadata)
	content := message.child(messageHeader)
	switch kind := arrowipc.MessageType(message.GetByteSlot(slot(messageKind), 0)); kind {
	case arrowipc.MessageSchema:
		left.metadata(content, schemaMetadata)
		if err := left.fields(content.tables(schemaFields), 1); err != nil {
			return 0, err
		}
		v.inDictionaries = map[int64]int{}
		v.inRecords = v.count(content.tables(schemaFields))
		return 0, nil
	case arrowipc.MessageDictionaryBatch:
		return checkBatch(content.child(dictionaryData), body, v.inDictionaries[content.int64(dictionaryID)])
	case arrowipc.MessageRecordBatch:
		return checkBatch(content, body, v.inRecords)
	default:
		return 0, fmt.Errorf("a message of kind %v is no part of a table", kind)
	}
}

func checkBatch(batch table, body []byte, views int) (expanded int64, err error) {
	const pairBytes = 16
	lengths := []int64{batch.int64(batchLength)}
	for node := range slices.Chunk(batch.vector(batchNodes, pairBytes), pairBytes) {
		lengths = append(lengths, int64At(node, 0), int64At(node, 8))
	}
	if slices.Min(lengths) < 0 || slices.Max(lengths) > math.MaxInt32 {
		return 0, errors.New("a batch has an impossible number of rows")
	}
	buffers := batch.vector(batchBuffers, pairBytes)
	if len(batch.vector(batchVariadic, 8)) < 8*views {
		return 0, errors.New("a column lacks its count of buffers")
	}
	for count := range slices.Chunk(batch.vector(batchVariadic, 8), 8) {
		if n := int64At(count, 0); n < 0 || n > int64(len(buffers)/pairBytes) {
			return 0, errors.New("a column claims more buffers than its batch has")
		}
	}
	compressed := batch.offset(batchCompression) != 0
	for buffer := range slices.Chunk(buffers, pairBytes) {
		at, size := int64At(buffer, 0), int64At(buffer, 8)
		if size == 0 {
			continue
		}
		if at < 0 || size < 0 || size > int64(len(body))-at || at%8 != 0 && !compressed {
			return 0, errors.New("a buffer is out of its place")
		}
		if compressed {
			claimed := int64At(body[at:at+size], 0) // -1 if this buffer is stored as it is
			if claimed < -1 || claimed > size*maxExpansion {
				return 0, fmt.Errorf("%d compressed bytes claim to hold %d", size, claimed)
			}
			expanded += max(claimed, 0)
		}
	}
	return expanded, nil
}

// parseFooter returns the schema as the header of a message, and the blocks,
// which lie before end, with the dictionaries first.
func parseFooter(data []byte, end int64) (schema []byte, blocks []block, err error) {
	const blockBytes = 24
	footer := rootOf(data)
	for _, field := range []int{footerDictionaries, footerBatches} {
		for entry := range slices.Chunk(footer.vector(field, blockBytes), blockBytes) {
			at, header, body := int64At(entry, 0), int64(binary.LittleEndian.Uint32(entry[8:])), int64At(entry, 16)
			if at < 0 || at > end || body < 0 || body > end-at-header {
				return nil, nil, errors.New("the footer lists a batch outside the file")
			}
			blocks = append(blocks, block{at, header + body})
		}
	}
	if footer.child(footerSchema).offset(schemaFields) == 0 {
		return nil, nil, errors.New("the footer has no list of columns")
	}
	// Offsets are relative, so the footer serves as it is, at the end of a new buffer.
	b := flatbuffers.NewBuilder(len(data) + 64)
	footerEnd := b.CreateByteVector(data) - flatbuffers.SizeUOffsetT
	b.StartObject(messageMetadata)
	b.PrependInt16Slot(messageVersion, int16(arrowipc.MetadataV5), 0)
	b.PrependByteSlot(messageKind, byte(arrowipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(messageHeader, footerEnd-footer.child(footerSchema).Pos, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes(), blocks, nil
}
