package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/swivel-etl/swivel/io/storage"
)

var jsonFormats []format

// looksLikeJSON reports whether head is the start of a JSON file.
func looksLikeJSON(head []byte) bool {
	cut := len(head) == storage.HeadBytes
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")), " \t\r\n")
	return len(head) > 0 && (head[0] == '{' || head[0] == '[') && isJSON(head, cut)
}

// isJSON reports whether head is objects or arrays and nothing else, as
// [id],[name] and [1],[2] are not. If head is cut, the last may be unfinished.
func isJSON(head []byte, cut bool) bool {
	values := json.NewDecoder(bytes.NewReader(head))
	for {
		var value json.RawMessage
		if err := values.Decode(&value); err != nil {
			return errors.Is(err, io.EOF) || cut && errors.Is(err, io.ErrUnexpectedEOF)
		}
		if value[0] != '{' && value[0] != '[' {
			return false
		}
	}
}
