package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	// maxExpansion is the most that zstd, and so lz4, can make of one byte.
	maxExpansion = 1 << 15
	// maxDepth is where arrow-go stops following nested types; it has no option for more.
	maxDepth = 64
	// pairBytes is the size of a node or a buffer in a header.
	pairBytes = 16
)

// Slots of the tables in Arrow's Message.fbs and File.fbs.
const (
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData, dictionaryIsDelta                        = 0, 1, 2
	footerSchema, footerDictionaries, footerBatches                        = 1, 2, 3
)

var errMisplaced = errors.New("a buffer is out of its place")

func int64At(data []byte, at int) int64 { return int64(binary.LittleEndian.Uint64(data[at:])) }

func tooDeep(column string) error {
	return refusal(fmt.Sprintf("the column %s nests deeper than the limit of %d for Arrow IPC; write the table without it, or as Parquet, which may nest %d deep",
		fault.Quote(column), maxDepth, flow.MaxDepth))
}

// checkHeader words the guard's findings.
func checkHeader(header []byte) (flatguard.Message, error) {
	message, err := flatguard.Check(header, flatguard.Limits{Fields: flow.MaxColumns, Depth: maxDepth})
	if columns, ok := errors.AsType[flatguard.TooWide](err); ok {
		return message, refusal(fmt.Sprintf("%d columns are more than the limit of %d; write the table in narrower parts", int(columns), flow.MaxColumns))
	}
	if column, ok := errors.AsType[flatguard.TooDeep](err); ok {
		return message, tooDeep(string(column))
	}
	if err != nil {
		return message, err
	}
	for _, field := range message.Unknown {
		if field.Type != flatguard.Int128 && field.Type != flatguard.Uint128 {
			return message, refusal(fmt.Sprintf("the column %s has an unknown type (%s); unless the data is damaged, write the table without it", fault.Quote(field.Column), field.Type))
		}
	}
	return message, nil
}

// checkBatch tests every count by which arrow-go allocates, and returns the size
// of the body once it is decompressed.
func checkBatch(batch flatguard.Table, body []byte, views int) (expanded int64, err error) {
	lengths := []int64{batch.Int64(batchLength)}
	for node := range slices.Chunk(batch.Elements(batchNodes, pairBytes), pairBytes) {
		lengths = append(lengths, int64At(node, 0), int64At(node, 8))
	}
	if slices.Min(lengths) < 0 || slices.Max(lengths) > math.MaxInt32 {
		return 0, errors.New("a batch has an impossible number of rows")
	}
	buffers := batch.Elements(batchBuffers, pairBytes)
	if len(batch.Elements(batchVariadic, 8)) < 8*views {
		return 0, errors.New("a column lacks its count of buffers")
	}
	for count := range slices.Chunk(batch.Elements(batchVariadic, 8), 8) {
		if n := int64At(count, 0); n < 0 || n > int64(len(buffers)/pairBytes) {
			return 0, errors.New("a column claims more buffers than its batch has")
		}
	}
	compressed := batch.Has(batchCompression)
	for buffer := range slices.Chunk(buffers, pairBytes) {
		at, size := int64At(buffer, 0), int64At(buffer, 8)
		if size == 0 {
			continue
		}
		if at < 0 || size < 0 || size > int64(len(body))-at || at%8 != 0 && !compressed {
			return 0, errMisplaced
		}
		if compressed {
			claimed := int64At(body[at:at+size:at+size], 0)
			if claimed < notCompressed || claimed > size*maxExpansion {
				return 0, fmt.Errorf("%d compressed bytes claim to hold %d", size, claimed)
			}
			expanded += expandedRoom(body[at : at+size])
		}
	}
	return expanded, nil
}
