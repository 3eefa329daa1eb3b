package ipc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/swivel-etl/swivel/io/internal/flatguard"
	"github.com/swivel-etl/swivel/io/internal/parallel"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

const (
	// In a compressed batch each buffer starts with its true size, or else with notCompressed.
	prefixBytes, notCompressed = 8, -1
	// sharedBytes is the least work on one batch that is worth several goroutines.
	sharedBytes = 4 << 20
)

// The values of CompressionType in Arrow's Message.fbs.
const lz4Frame, zstdFrame = 0, 1

// sideBySide runs jobs 0 to n-1, which together work on size bytes, and returns the error of the first that has one.
func sideBySide(threads, size, n int, job func(i int) error) error {
	if size <= sharedBytes {
		threads = 1
	}
	return parallel.For(threads, n, func(i int) error { return flatguard.Contain(func() error { return job(i) }) })
}

// load reads, checks and decompresses the body of a message. It may run beside any other call.
func (m *messages) load(next *message, threads int) error {
	batch, views := next.content, m.schemaMessage.Views
	switch next.kind {
	case arrowipc.MessageSchema:
		return nil
	case arrowipc.MessageDictionaryBatch:
		batch, views = batch.Child(dictionaryData), m.schemaMessage.DictionaryViews[batch.Int64(dictionaryID)]
	default:
	}
	if next.stored.size > 0 {
		if err := m.readBody(next, batch, threads); err != nil {
			return err
		}
	}
	size, err := checkBatch(batch, next.body, views)
	if err = cmp.Or(err, m.fits(size)); err == nil && batch.Has(batchCompression) {
		next.body, err = expandBody(batch, next.body, int(size), threads)
	}
	return err
}

// readBody reads from a file the part of a body that batch refers to.
func (m *messages) readBody(next *message, batch flatguard.Table, threads int) error {
	stretches, size, err := gather(batch, next.stored.size)
	if err = cmp.Or(err, m.fits(size)); err != nil {
		return err
	}
	next.body = make([]byte, size, size+mem.Slack)
	var reads []func() error
	var to int64
	for _, s := range stretches {
		from := next.stored.at + s.at
		for data := range slices.Chunk(next.body[to:][:s.size], sharedBytes) {
			at := from
			reads, from = append(reads, func() error { return m.readAt(data, at) }), from+sharedBytes
		}
		to = aligned(to + s.size)
	}
	m.bytesRead.Add(next.stored.size)
	return sideBySide(threads, int(size), len(reads), func(i int) error { return reads[i]() })
}

func (m *messages) readAt(data []byte, at int64) error {
	_, err := io.ReadFull(io.NewSectionReader(m.file, at, int64(len(data))), data)
	return inputError(err)
}

func expandedSize(buffer []byte) int64 {
	if size := int64At(buffer, 0); size != notCompressed {
		return size
	}
	return int64(len(buffer) - prefixBytes)
}

// expandedRoom leaves a cache line before the contents of a buffer, which ends in its prefix.
func expandedRoom(buffer []byte) int64 { return aligned(expandedSize(buffer)) + mem.Slack }

// expandBody returns a body of size bytes in which no buffer is compressed, and makes batch
// describe that one. arrow-go would decompress them one by one, and batch after batch.
func expandBody(batch flatguard.Table, body []byte, size, threads int) ([]byte, error) {
	type move struct{ to, from []byte }
	var moves []move
	codec := batch.Child(batchCompression).Byte(0)
	if codec != lz4Frame && codec != zstdFrame {
		return nil, errors.New("a batch has an unknown compression")
	}
	expanded, at := make([]byte, size, size+mem.Slack), int64(mem.Slack-prefixBytes)
	for buffer := range slices.Chunk(batch.Elements(batchBuffers, pairBytes), pairBytes) {
		if int64At(buffer, 8) == 0 {
			continue
		}
		from := body[int64At(buffer, 0):][:int64At(buffer, 8)]
		to := expanded[at:][:prefixBytes+expandedSize(from)]
		binary.LittleEndian.PutUint64(to, math.MaxUint64) // notCompressed
		binary.LittleEndian.PutUint64(buffer, uint64(at))
		binary.LittleEndian.PutUint64(buffer[8:], uint64(len(to)))
		moves, at = append(moves, move{slices.Clip(to[prefixBytes:]), from}), at+expandedRoom(from)
	}
	return expanded, sideBySide(threads, size, len(moves), func(i int) error { return expand(codec, moves[i].to, moves[i].from) })
}

var (
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
	errSize = errors.New("a buffer does not have the size that it claims")
)

func expand(codec byte, to, buffer []byte) error {
	packed := buffer[prefixBytes:]
	switch {
	case int64At(buffer, 0) == notCompressed || len(to) == 0:
		copy(to, packed)
		return nil
	case codec == lz4Frame:
		frame := lz4.NewReader(bytes.NewReader(packed))
		defer frame.Reset(nil) // Its buffers go back to their pool.
		if _, err := io.ReadFull(frame, to); err != nil {
			return errSize // Its EOF must not pass for that of the input.
		}
		if n, err := frame.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
			return cmp.Or(err, errSize)
		}
		return nil
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	filled, err := decoder.DecodeAll(packed, to[:0])
	if err == nil && len(filled) != len(to) {
		return errSize
	}
	return err
}
