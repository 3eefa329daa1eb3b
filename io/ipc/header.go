package ipc

import (
	"errors"
	"fmt"
	"math"
	"slices"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// maxExpansion is the most that zstd, and so lz4, can make of one byte.
	maxExpansion = 1 << 15
	// maxDepth is where arrow-go stops following nested types; it has no option for more.
	maxDepth = 64
)

// An allowance bounds the work of decoding a header. Tables may point to the
// same part, so a few bytes could describe an endless schema.
type allowance int

func (a *allowance) spend(size int) {
	*a -= allowance(size + 4)
	if *a < 0 {
		panic("a header describes more than it holds")
	}
}

func (a *allowance) metadata(t table, field int) {
	for _, pair := range t.tables(field) {
		a.spend(len(pair.vector(pairKey, 1)) + len(pair.vector(pairValue, 1)))
	}
}

// fields checks the columns of a schema, at depth 1, or the children of a field in column.
func (a *allowance) fields(fields []table, column []byte, depth int) error {
	if len(fields) > flow.MaxColumns {
		return refusal(fmt.Sprintf("%d columns are more than the limit of %d; write the table in narrower parts", len(fields), flow.MaxColumns))
	}
	if len(fields) > 0 && depth > maxDepth {
		return tooDeep(string(column))
	}
	for _, field := range fields {
		name := field.vector(fieldName, 1)
		if depth == 1 {
			column = name
		}
		a.spend(len(name))
		a.metadata(field, fieldMetadata)
		if err := a.fields(field.tables(fieldChildren), column, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func tooDeep(column string) error {
	return refusal(fmt.Sprintf("the column %s nests deeper than the limit of %d for Arrow IPC; write the table without it, or as Parquet, which may nest %d deep",
		fault.Quote(column), maxDepth, flow.MaxDepth))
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
		if err := left.fields(content.tables(schemaFields), nil, 1); err != nil {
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
