package ipc

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

// A projection is the columns that a scan reads. The others are cut out of each header
// before it is checked, so nothing that comes after reads, expands or decodes them.
type projection struct {
	schema *arrow.Schema
	used   []bool
}

// apply changes the header of a message in place.
func (p *projection) apply(message flatguard.Table) error {
	switch arrowipc.MessageType(message.Byte(flatguard.MessageKind)) {
	case arrowipc.MessageSchema:
		flatguard.KeepColumns(message.Child(flatguard.MessageHeader), p.used)
	case arrowipc.MessageRecordBatch:
		return p.applyToBatch(message.Child(flatguard.MessageHeader), arrowipc.MetadataVersion(message.Byte(flatguard.MessageVersion)))
	}
	return nil
}

func (p *projection) applyToBatch(batch flatguard.Table, version arrowipc.MetadataVersion) error {
	nodes, buffers, counts := newSieve(batch, batchNodes, pairBytes), newSieve(batch, batchBuffers, pairBytes), newSieve(batch, batchVariadic, 8)
	var pass func(t arrow.DataType, keep bool)
	pass = func(t arrow.DataType, keep bool) {
		if extension, ok := t.(arrow.ExtensionType); ok {
			t = extension.StorageType()
		}
		n := bufferCount(t, version)
		if _, isView := t.(arrow.BinaryViewDataType); isView {
			n += int(uint32(int64At(counts.rest, 0)))
			counts.pass(1, keep)
		}
		nodes.pass(1, keep)
		buffers.pass(n, keep)
		if nested, ok := t.(arrow.NestedType); ok {
			for _, field := range nested.Fields() {
				pass(field.Type, keep)
			}
		}
	}
	for i, isUsed := range p.used {
		if !isUsed && int64At(nodes.rest, 0) != batch.Int64(batchLength) {
			return errors.New("a column has another number of rows than its batch")
		}
		pass(p.schema.Field(i).Type, isUsed)
	}
	for _, s := range []*sieve{nodes, buffers, counts} {
		batch.Shorten(s.slot, len(s.kept)/s.width)
	}
	return nil
}

// bufferCount is the number of buffers that a batch has for a type itself, apart from the data of views.
func bufferCount(t arrow.DataType, version arrowipc.MetadataVersion) int {
	// Before version 5 these types too had a bitmap of nulls.
	oldBitmap := 0
	if version < arrowipc.MetadataV5 {
		oldBitmap = 1
	}
	switch t.ID() {
	case arrow.NULL:
		return 0
	case arrow.RUN_END_ENCODED:
		return oldBitmap
	case arrow.SPARSE_UNION:
		return oldBitmap + 1
	case arrow.DENSE_UNION:
		return oldBitmap + 2
	case arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		return 1
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return 3
	}
	return 2
}

// A sieve moves some elements of a header's vector to its front.
type sieve struct {
	slot, width int
	kept, rest  []byte
}

func newSieve(batch flatguard.Table, slot, width int) *sieve {
	all := slices.Clip(batch.Elements(slot, width))
	return &sieve{slot, width, all[:0], all}
}

func (s *sieve) pass(n int, keep bool) {
	if keep {
		s.kept = append(s.kept, s.rest[:n*s.width]...)
	}
	s.rest = s.rest[n*s.width:]
}

// gather returns the stretches of a stored body that hold the buffers of batch, and
// makes batch describe a body of just those, end to end.
func gather(batch flatguard.Table, stored int64) (stretches []block, size int64, err error) {
	const freeGap = 4 << 10 // These bytes cost less than another read.
	for buffer := range slices.Chunk(batch.Elements(batchBuffers, pairBytes), pairBytes) {
		at, length := int64At(buffer, 0), int64At(buffer, 8)
		if length == 0 {
			continue
		}
		if at < 0 || length < 0 || length > stored-at {
			return nil, 0, errMisplaced
		}
		if n := len(stretches); n == 0 || at < stretches[n-1].at || at > stretches[n-1].at+stretches[n-1].size+freeGap {
			stretches, size = append(stretches, block{at: at &^ (mem.Slack - 1)}), aligned(size)
		}
		last := &stretches[len(stretches)-1]
		start := size - last.size
		last.size = max(last.size, at+length-last.at)
		size = start + last.size
		binary.LittleEndian.PutUint64(buffer, uint64(start+at-last.at))
	}
	return stretches, size, nil
}

func aligned(size int64) int64 { return (size + mem.Slack - 1) &^ (mem.Slack - 1) }
