package table

import (
	"bytes"
	"regexp"
)

const (
	export = "export it as CSV or Parquet"
	unpack = "unpack it first, or pipe its contents in"
)

// signatures tell the binary formats that people mistake for a table file.
var signatures = []struct {
	at                int
	magic, what, hint string
}{
	{0, "\x04\x22\x4d\x18", "compressed with lz4", unpack},
	{0, "\xff\x06\x00\x00sNaPpY", "compressed with Snappy", unpack},
	{0, "\x1f\x9d", "compressed with compress (.Z)", unpack},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive", unpack},
	{0, "Rar!\x1a\x07", "a RAR archive", unpack},
	{257, "ustar", "a tar archive", unpack},
	{0, "PARE", "an encrypted Parquet file", "decrypt it first"},
	{0, "FEA1", "a Feather file of version 1", "write it as version 2, which is Arrow IPC"},
	{0, "ORC", "an ORC file", export},
	{0, "Obj\x01", "an Avro file", export},
	{0, "SQLite format 3\x00", "an SQLite database", export},
	{8, "DUCK", "a DuckDB database", export},
	{0, "\x89HDF", "an HDF5 file", export},
	{0, "$FL2", "an SPSS file", export},
	{0, "<stata_dta>", "a Stata file", export},
}

// foreignBinary names a format that cannot be read, and the way out.
func foreignBinary(head []byte) (what, hint string) {
	if bytes.HasPrefix(head, []byte("%PDF-1.")) || bytes.HasPrefix(head, []byte("%PDF-2.")) {
		return "a PDF document", export
	}
	if !isBinary(head) {
		return "", ""
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head[min(s.at, len(head)):], []byte(s.magic)) {
			return s.what, s.hint
		}
	}
	return "", ""
}

// foreignText is foreignBinary for formats of text.
func foreignText(head []byte) (what, hint string) {
	const orDelimiter = "convert it to CSV first, or give -d if it is delimited text"
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")), " \t\r\n")
	switch {
	case len(head) == 0:
	case head[0] == '<' && regexp.MustCompile(`(?i)^<(!doctype html|html[ >][^,;\t]|table[ >][^,;\t])`).Match(head):
		return "HTML", orDelimiter
	case bytes.HasPrefix(head, []byte("<?xml ")):
		return "XML", orDelimiter
	}
	return "", ""
}

// isBinary reports whether head has a control byte that no text has. It keeps
// a header such as PAR1,PAR2 or ORCID from being taken for a signature.
func isBinary(head []byte) bool {
	return bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' || r > '\r' && r < 0x1a })
}
