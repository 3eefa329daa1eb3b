package table

import (
	"bytes"
	"errors"
	"io"

	"github.com/swivel-etl/swivel/io/ipc"
)

// headBytes is how much of an input is looked at to tell its format.
const headBytes = 4096

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// A content is what the first bytes of an input say that it is.
type content int

const (
	delimitedText content = iota
	parquetFile
	arrowFile
	arrowStream
)

func readHead(o origin) ([]byte, error) {
	r, err := o.open(true)
	if err != nil {
		return nil, err
	}
	head := make([]byte, headBytes)
	n, err := io.ReadFull(r, head)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return head[:n], errors.Join(err, r.Close())
}

func sniffCodec(head []byte) codec {
	// pzstd starts with a frame to skip.
	skippable := len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	switch {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		return gzipCodec
	case bytes.HasPrefix(head, []byte(zstdMagic)), skippable:
		return zstdCodec
	}
	return noCodec
}

func sniffContent(head []byte) content {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("PAR1") && isBinary(head):
		return parquetFile
	case starts(ipc.FileMagic):
		return arrowFile
	case starts(ipc.StreamMagic):
		return arrowStream
	}
	return delimitedText
}

// isBinary reports whether head has a control byte that no text has. It keeps
// a header such as PAR1,PAR2 or ORCID from being taken for a signature.
func isBinary(head []byte) bool {
	return bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' || r > '\r' && r < 0x1a })
}
