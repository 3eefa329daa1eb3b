package ipc

import (
	"encoding/binary"
	"errors"
	"slices"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
)

// followFooter makes m give the messages that the footer of a file lists.
func (m *messages) followFooter() error {
	const endMagic, tailBytes = "ARROW1", 10
	m.hasFooter = true
	if m.file == nil {
		return refusal("the Arrow file format cannot be read in sequence; save it to a file first")
	}
	end := m.file.Size() - tailBytes
	if end < int64(len(FileMagic)) {
		return errCutShort
	}
	tail, err := m.bytesAt(end, tailBytes)
	if err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[4:]) != endMagic {
		return errCutShort
	}
	if err := m.checkMetadataSize("the footer", size, end); err != nil {
		return err
	}
	footer, err := m.bytesAt(end-size, size)
	if err != nil {
		return err
	}
	if m.schema, m.blocks, err = parseFooter(footer, end-size); err != nil {
		return err
	}
	return m.checkAllListed(end - size)
}

// checkAllListed looks after the schema and after each block for a message that
// the footer leaves out: a damaged count would lose its rows unnoticed.
func (m *messages) checkAllListed(end int64) error {
	const prefixBytes = 8 // the mark and the length of a header
	messageAt := func(at int64) (int64, error) {
		if at+prefixBytes > end {
			return 0, nil
		}
		prefix, err := m.bytesAt(at, prefixBytes)
		if err != nil || binary.LittleEndian.Uint32(prefix) != continuation {
			return 0, err
		}
		return int64(binary.LittleEndian.Uint32(prefix[4:])), nil
	}
	schemaSize, err := messageAt(int64(len(FileMagic)))
	if err != nil {
		return err
	}
	listed := map[int64]bool{}
	for _, b := range m.blocks {
		listed[b.at] = true
	}
	for _, b := range append(slices.Clip(m.blocks), block{int64(len(FileMagic)), prefixBytes + schemaSize}) {
		if listed[b.at+b.size] {
			continue
		}
		if size, err := messageAt(b.at + b.size); err != nil {
			return err
		} else if size > 0 {
			return errors.New("the footer leaves out a batch")
		}
	}
	return nil
}

func (m *messages) bytesAt(at, size int64) ([]byte, error) {
	data := make([]byte, size)
	return data, m.readAt(data, at)
}

// parseFooter returns the schema as the header of a message, and the blocks,
// which lie before end, with the dictionaries first.
func parseFooter(data []byte, end int64) (schema []byte, blocks []block, err error) {
	const blockBytes = 24
	footer := flatguard.Root(data)
	for _, field := range []int{footerDictionaries, footerBatches} {
		for entry := range slices.Chunk(footer.Elements(field, blockBytes), blockBytes) {
			at, header, body := int64At(entry, 0), int64(binary.LittleEndian.Uint32(entry[8:])), int64At(entry, 16)
			if at < 0 || at > end || body < 0 || body > end-at-header {
				return nil, nil, errors.New("the footer lists a batch outside the file")
			}
			blocks = append(blocks, block{at, header + body})
		}
	}
	// Offsets are relative, so the footer serves as it is, at the end of a new buffer.
	b := flatbuffers.NewBuilder(len(data) + 64)
	footerEnd := b.CreateByteVector(data) - flatbuffers.SizeUOffsetT
	b.StartObject(flatguard.MessageMetadata)
	b.PrependInt16Slot(flatguard.MessageVersion, int16(arrowipc.MetadataV5), 0)
	b.PrependByteSlot(flatguard.MessageKind, byte(arrowipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(flatguard.MessageHeader, footerEnd-footer.Child(footerSchema).Pos, 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes(), blocks, nil
}
