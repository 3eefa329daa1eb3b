package storage

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/ulikunitz/xz"
)

const (
	xzMagic       = "\xfd7zXZ\x00"
	xzFooterBytes = 12
)

// An xzReader checks that the data ends with the footer of a stream. The
// library takes a cut at the header of a block for the end.
type xzReader struct {
	*xz.Reader
	raw *tailRecorder
}

func newXZReader(raw *bufio.Reader, c compressed) (io.Reader, error) {
	const largestDictionary = 1536 << 20
	recorder := &tailRecorder{Reader: raw}
	decoder, err := xz.ReaderConfig{DictCap: int(min(c.window, largestDictionary))}.NewReader(bufio.NewReader(recorder))
	if err != nil {
		return nil, err
	}
	return xzReader{decoder, recorder}, nil
}

func (r xzReader) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	if errors.Is(err, io.EOF) && !isXZFooter(r.raw.tail) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func isXZFooter(tail []byte) bool {
	return len(tail) == xzFooterBytes && string(tail[10:]) == "YZ" && binary.LittleEndian.Uint32(tail) == crc32.ChecksumIEEE(tail[4:10])
}

// A tailRecorder keeps the last bytes that it has read, short of any padding of zeros.
type tailRecorder struct {
	io.Reader
	tail  []byte
	zeros int
}

func (r *tailRecorder) Read(data []byte) (int, error) {
	n, err := r.Reader.Read(data)
	last := func(b []byte) []byte { return b[max(0, len(b)-xzFooterBytes):] }
	body := bytes.TrimRight(data[:n], "\x00")
	if len(body) > 0 {
		r.tail = last(append(append(r.tail, make([]byte, r.zeros)...), last(body)...))
		r.zeros = 0
	}
	r.zeros = min(r.zeros+n-len(body), xzFooterBytes)
	return n, err
}
