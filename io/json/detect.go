package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"io"
	"regexp"
	"sync"
)

const (
	byteOrderMark = "\ufeff"
	whiteSpace    = " \t\r\n"
)

var firstKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[?\s*\{\s*"([^"\\\n]|\\.)*"\s*:`) })

// Detect reports whether head is the start of JSON, and not of delimited text
// whose first cell starts with a bracket, as [id],[name] and {"a":1},5 do. Named
// says that the file's name claims JSON, so that its first line may be broken.
func Detect(head []byte, named bool) bool {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), whiteSpace)
	opens := func(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }
	if named || !opens(head) {
		return named && (opens(head) || bytes.Contains(head, []byte("\n{")) || bytes.Contains(head, []byte("\n[")))
	}
	hasKey := firstKey().Match(head)
	values := stdjson.NewDecoder(bytes.NewReader(head))
	if err := values.Decode(new(stdjson.RawMessage)); err != nil {
		return hasKey || errors.Is(err, io.ErrUnexpectedEOF)
	}
	rest := head[values.InputOffset():]
	if !hasKey {
		rest = bytes.TrimLeft(rest, whiteSpace)
		return len(rest) == 0 || firstKey().Match(rest) || bytes.HasPrefix(rest, []byte("{}")) || bytes.HasPrefix(rest, []byte("[]"))
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	line = bytes.Trim(line, " \r")
	return len(bytes.TrimSpace(line)) == 0 || opens(line) || string(line) == ","
}
