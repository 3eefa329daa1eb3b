package csv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// An Input is text that can be read, perhaps more than once.
type Input struct {
	// Name is how messages refer to it.
	Name string
	// Open returns the bytes from the start; again says that another Open may
	// follow. A reader that also has ReadAt and Size is read in parallel. Any other
	// may be closed during a Read, which should then end.
	Open func(again bool) (io.ReadCloser, error)
	// Once says that Open fails after a call without again, as for a pipe.
	Once bool
}

type sizedFile interface {
	io.ReaderAt
	Size() int64
}

// text is an open input in UTF-8. Its offsets count a UTF-8 byte-order mark.
type text struct {
	io.Reader
	io.Closer
	// file is set if the text can be read at any offset.
	file sizedFile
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
		return nil, errors.Join(s.readError(err), raw.Close())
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
		t.file, _ = raw.(sizedFile)
	}
	return t, nil
}

func (s *Source) openAtRows(again bool) (*text, error) {
	t, err := s.open(again)
	if err != nil || t.file != nil {
		return t, err
	}
	if _, err := io.CopyN(io.Discard, t, s.offset); err != nil {
		return nil, errors.Join(s.readError(err), t.Close())
	}
	return t, nil
}

// fill reads until buffer is full or the text ends.
func (t *text) fill(buffer []byte) (n int, err error) {
	// io.ReadFull would hide the error of compressed input that is cut short.
	for n < len(buffer) && err == nil {
		var more int
		more, err = t.Read(buffer[n:])
		n += more
	}
	if err == io.EOF { //nolint:errorlint // Only a bare EOF is the end of the text.
		return n, nil
	}
	return n, err
}

func (s *Source) readError(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("the file became shorter while it was being read; run again when it is complete")
	}
	if _, located := errors.AsType[*fault.Data](err); err == nil || located {
		return err
	}
	return fmt.Errorf("%s: %w", s.input.Name, err)
}
