package csv

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swivel-etl/swivel/io/internal/blocks"
)

// An Input is text that can be read, perhaps more than once.
type Input = blocks.Input

// text is an open input in UTF-8. Its offsets count a UTF-8 byte-order mark.
type text struct {
	io.Reader
	io.Closer
	// file is set if the text can be read at any offset.
	file blocks.File
	// decodedFrom names the encoding of the input, unless it is UTF-8.
	decodedFrom string
}

const utf8Mark = "\ufeff"

func (s *Source) open(again bool) (*text, error) {
	raw, err := s.input.Open(again)
	if err != nil {
		return nil, err
	}
	const smallest = 16 // Larger reads pass the buffer by.
	buffered := bufio.NewReaderSize(raw, smallest)
	t := &text{Reader: buffered, Closer: raw}
	start, err := buffered.Peek(len(utf8Mark))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(s.input.Explain(err), raw.Close())
	}
	named, _ := s.options.encoding() // Check has passed.
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}):
		named, t.decodedFrom = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16"
	case bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		named, t.decodedFrom = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF-16"
	case named != unicode.UTF8 && string(start) != utf8Mark:
		t.decodedFrom = s.options.Encoding
	}
	if t.decodedFrom != "" {
		t.Reader = transform.NewReader(buffered, newStrictDecoder(named))
	}
	if s.rewrite != (rewrite{}) {
		t.Reader = s.newRewriter(t.Reader)
	} else if t.decodedFrom == "" {
		t.file, _ = raw.(blocks.File)
	}
	return t, nil
}

func (s *Source) openAtRows(again bool) (*text, error) {
	t, err := s.open(again)
	if err != nil || t.file != nil {
		return t, err
	}
	if _, err := io.CopyN(io.Discard, t, s.offset); err != nil {
		return nil, errors.Join(s.input.Explain(err), t.Close())
	}
	return t, nil
}
