package storage

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strconv"

	"github.com/swivel-etl/swivel/io/storage/internal/inflate"
)

// A member is a file in a zip. It is always read from its start, even if it is
// not compressed, as only then can its checksum be tested.
type member struct {
	archive *File
	entry   *zip.File
	// depth counts the archives around it.
	depth int
}

func (f *File) newMember(entry *zip.File) *member {
	m := &member{archive: f, entry: entry, depth: 1}
	if f.member != nil {
		m.depth += f.member.depth
	}
	return m
}

// zipMethods are the compressions of members that can be read, by their numbers in the format.
var zipMethods = map[uint16]func(*bufio.Reader, compressed) (io.Reader, error){
	zip.Store:   func(raw *bufio.Reader, _ compressed) (io.Reader, error) { return raw, nil },
	zip.Deflate: func(raw *bufio.Reader, _ compressed) (io.Reader, error) { return inflate.NewBareReader(raw), nil }, //nolint:unparam // The others may fail.
	12:          newBzip2Reader,
	93:          newZstdReader,
	95:          newXZReader,
}

// checkMember refuses a member that cannot be read.
func (f *File) checkMember() error {
	const encrypted = 1
	switch entry := f.member.entry; {
	case entry.Flags&encrypted != 0:
		return f.faultf("it is encrypted; unpack it with its password first")
	case entry.Mode()&fs.ModeSymlink != 0:
		return f.faultf("it is a link; name the other members with a glob, or unpack the archive first")
	case zipMethods[entry.Method] == nil:
		known := map[uint16]string{9: "Deflate64", 14: "LZMA", 98: "PPMd"}
		return f.faultf("it is compressed with %s, which swivel does not read; unpack it first, or pipe its contents in",
			cmp.Or(known[entry.Method], "method "+strconv.Itoa(int(entry.Method))))
	}
	return nil
}

// open returns the member's bytes as the archive has them.
func (m *member) open(bool) (io.ReadCloser, error) {
	start, err := m.entry.DataOffset()
	size := m.entry.CompressedSize64
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), err == nil && (start < 0 || size > uint64(max(0, m.archive.Size-start))):
		return nil, m.archive.faultf("the zip data is damaged, as %s is not where it should be; fetch or write it again", Display(memberName(m.entry)))
	case err != nil:
		return nil, err
	}
	whole := m.archive.Section()
	return Section{io.NewSectionReader(whole, start, int64(size)), whole.close}, nil
}

// codec returns the member's compression, with a check of its size and checksum.
func (m *member) codec() *Codec {
	return &Codec{name: "zip", newReader: func(raw *bufio.Reader, c compressed) (io.Reader, error) {
		plain, err := zipMethods[m.entry.Method](raw, c)
		return &checkedMember{plain: plain, entry: m.entry}, err
	}}
}

// OpenZipMember is entry.Open, but faster, for the formats that are zips themselves.
func OpenZipMember(entry *zip.File) (io.ReadCloser, error) {
	if entry.Method != zip.Deflate {
		return entry.Open()
	}
	raw, err := entry.OpenRaw()
	if err != nil {
		return nil, err
	}
	return &checkedMember{plain: inflate.NewBareReader(raw), entry: entry}, nil
}

// A checkedMember fails as soon as a member is longer than its entry says, and at its end if it differs.
type checkedMember struct {
	plain io.Reader
	entry *zip.File
	size  uint64
	sum   uint32
}

func (c *checkedMember) Read(data []byte) (int, error) {
	n, err := c.plain.Read(data)
	c.size, c.sum = c.size+uint64(n), crc32.Update(c.sum, crc32.IEEETable, data[:n])
	switch {
	case c.size > c.entry.UncompressedSize64:
		return 0, errors.New("it is longer than the archive says")
	case errors.Is(err, io.EOF) && (c.size < c.entry.UncompressedSize64 || c.sum != c.entry.CRC32):
		return 0, errors.New("it does not match its checksum")
	}
	return n, err
}

func (c *checkedMember) Close() error {
	if decoder, ok := c.plain.(io.Closer); ok {
		return decoder.Close()
	}
	return nil
}
