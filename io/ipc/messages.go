package ipc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/swivel-etl/swivel/io/internal/blocks"
	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/flow"
)

const (
	continuation = math.MaxUint32
	// onTrust is what a stream is given for a message before any of it has come.
	onTrust = 1 << 20

	errCutShort refusal = "the Arrow data is cut short; fetch or write it again"
)

// messages frames the messages of a stream or a file, in order.
type messages struct {
	input     *bufio.Reader
	settings  flow.Settings
	bytesRead *atomic.Int64
	// file is nil if the input can only be read in sequence. Otherwise input is at that place in it.
	file blocks.File
	at   int64
	// projection is nil if all columns are read.
	projection *projection
	// schemaMessage is the first message, once it has been read.
	schemaMessage flatguard.Message

	// The file format has its schema message, until that is read, and the blocks still to come.
	hasFooter bool
	schema    []byte
	blocks    []block
}

// A block is the place of a message in a file.
type block struct{ at, size int64 }

// A message has a header that is safe to decode. In a file, its body is left for load to read.
type message struct {
	header, body []byte
	stored       block
	kind         arrowipc.MessageType
	content      flatguard.Table
}

// next returns io.EOF only at a proper end.
func (m *messages) next() (*message, error) {
	switch {
	case !m.hasFooter:
		next, err := m.read(onTrust, math.MaxInt64)
		if next == nil && err == nil {
			err = m.end()
		}
		return next, err
	case m.schema != nil:
		header := m.schema
		m.schema = nil
		return m.checked(&message{header: header})
	case len(m.blocks) == 0:
		return nil, io.EOF
	}
	listed := m.blocks[0]
	m.blocks = m.blocks[1:]
	m.seek(listed)
	next, err := m.read(listed.size, listed.size)
	if next == nil && err == nil {
		err = errors.New("the footer lists a batch that is not there")
	} else if err == nil && m.at > listed.at+listed.size {
		err = errCutShort
	}
	return next, err
}

func (m *messages) seek(to block) {
	m.at = to.at
	m.input.Reset(io.NewSectionReader(m.file, to.at, to.size))
}

func (m *messages) end() error {
	switch _, err := m.input.ReadByte(); {
	case err == nil:
		return refusal("more data follows the end of the Arrow stream; give each stream as an input of its own")
	case errors.Is(err, io.EOF):
		return io.EOF
	default:
		return readFailure{err}
	}
}

// read returns the next message, or nil at the mark that ends a stream. No part
// of it can be longer than most, and up to trusted bytes are allocated unseen.
func (m *messages) read(trusted, most int64) (*message, error) {
	length, err := m.word()
	if length == continuation {
		length, err = m.word()
	}
	if err != nil || length == 0 {
		return nil, err
	}
	if err := m.checkMetadataSize("a header", int64(length), most); err != nil {
		return nil, err
	}
	next := new(message)
	if next.header, err = m.bytes(int64(length), trusted); err != nil {
		return nil, err
	}
	size := flatguard.Root(next.header).Int64(flatguard.MessageBodyLength)
	if size < 0 || size > most {
		return nil, fmt.Errorf("a batch claims %d bytes", size)
	}
	if m.file == nil {
		if err := m.fits(size); err != nil {
			return nil, err
		}
		next.body, err = m.bytes(size, trusted)
	} else if left := m.file.Size() - m.at - size; left < 0 {
		err = errCutShort
	} else {
		next.stored = block{m.at, size}
		m.seek(block{m.at + size, left})
	}
	if err != nil {
		return nil, err
	}
	return m.checked(next)
}

func (m *messages) checked(next *message) (*message, error) {
	if m.projection != nil {
		if err := m.projection.apply(flatguard.Root(next.header)); err != nil {
			return nil, err
		}
	}
	found, err := checkHeader(next.header)
	if err != nil {
		return nil, err
	}
	root := flatguard.Root(found.Header)
	next.header, next.kind, next.content = found.Header, arrowipc.MessageType(root.Byte(flatguard.MessageKind)), root.Child(flatguard.MessageHeader)
	switch next.kind {
	case arrowipc.MessageSchema:
		if m.schemaMessage.Header == nil { // arrow-go refuses another.
			m.schemaMessage = found
		}
	case arrowipc.MessageDictionaryBatch, arrowipc.MessageRecordBatch:
	default:
		return nil, fmt.Errorf("a message of kind %v is no part of a table", next.kind)
	}
	return next, nil
}

// isUnused reports whether a dictionary is only for columns that are not read.
func (m *messages) isUnused(dictionary *message) bool {
	_, isUsed := m.schemaMessage.DictionaryColumns[dictionary.content.Int64(dictionaryID)]
	return m.projection != nil && !isUsed
}

// checkMetadataSize tells a size past the room in the input, which is damage,
// from one that is only past the limit.
func (m *messages) checkMetadataSize(what string, size, room int64) error {
	switch limit := int64(m.settings.SizeLimit()); {
	case size > room:
		return fmt.Errorf("%s claims %d bytes", what, size)
	case size > limit:
		return refusal(fmt.Sprintf("%s of the Arrow data claims %d bytes, more than the limit of %d; unless the data is damaged, raise --memory-limit (the limit is an eighth of it, up to 256 MiB)", what, size, limit))
	}
	return nil
}

// fits refuses a batch that would leave the run no room, as it is read whole.
func (m *messages) fits(size int64) error {
	if size > m.settings.MemoryLimit/2 {
		return refusal(fmt.Sprintf("one Arrow batch claims %d bytes, more than half the memory limit; unless the data is damaged, raise --memory-limit or write smaller batches", size))
	}
	return nil
}

func (m *messages) word() (uint32, error) {
	var word [4]byte
	err := m.fill(word[:])
	return binary.LittleEndian.Uint32(word[:]), err
}

// bytes reads size bytes into memory that grows as they arrive.
func (m *messages) bytes(size, trusted int64) ([]byte, error) {
	var data []byte
	for have := int64(0); have < size; have = int64(len(data)) {
		next := min(size, max(trusted, 8*have))
		data = append(make([]byte, 0, next+mem.Slack), data...)[:next]
		if err := m.fill(data[have:]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (m *messages) fill(data []byte) error {
	n, err := io.ReadFull(m.input, data)
	m.at += int64(n)
	m.bytesRead.Add(int64(n))
	return inputError(err)
}

func inputError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	}
	return readFailure{err}
}
