package inflate

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	// inputBytes holds the longest field of a header.
	inputBytes = 64 << 10
	// inputSlack lets a word be loaded from the last byte.
	inputSlack = 8
)

// An input is a buffer of the source, read a bit at a time, the lowest first.
type input struct {
	source io.Reader
	// sourceErr is why the source has ended.
	sourceErr error
	// sourceBytes is the place in the file up to which it has been read.
	sourceBytes int64
	in          []byte
	// at counts bits, and end bytes: at <= 8*end.
	at, end int
}

// buffered counts the bytes that are not used up.
func (s *input) buffered() int { return s.end - s.at/8 }

// Offset is how far the reader has come in its file.
func (s *input) Offset() int64 { return s.sourceBytes - int64(s.buffered()) }

// fill reads until n bytes are buffered or the source ends.
func (s *input) fill(n int) {
	if s.buffered() >= n || s.sourceErr != nil {
		return
	}
	s.end = copy(s.in, s.in[s.at/8:s.end])
	s.at %= 8
	for s.end < n && s.sourceErr == nil {
		var more int
		more, s.sourceErr = s.source.Read(s.in[s.end:inputBytes])
		s.end, s.sourceBytes = s.end+more, s.sourceBytes+int64(more)
	}
}

// peek returns the next 57 bits. Those past the end of the source are arbitrary.
func (s *input) peek() uint64 {
	if s.buffered() < 8 {
		s.fill(8)
	}
	return binary.LittleEndian.Uint64(s.in[s.at/8:]) >> (s.at % 8)
}

// skip uses up n bits of those that peek returned.
func (s *input) skip(n int) error {
	if s.at+n > 8*s.end {
		return s.cutShort()
	}
	s.at += n
	return nil
}

func (s *input) bits(n int) (int, error) {
	value := int(s.peek() & (1<<n - 1))
	return value, s.skip(n)
}

// bytes returns the next n whole bytes, which are valid until the next call.
func (s *input) bytes(n int) ([]byte, error) {
	s.at = (s.at + 7) &^ 7
	s.fill(n)
	if s.buffered() < n {
		return nil, s.cutShort()
	}
	s.at += 8 * n
	return s.in[s.at/8-n : s.at/8], nil
}

func (s *input) cutShort() error {
	if errors.Is(s.sourceErr, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return s.sourceErr
}
