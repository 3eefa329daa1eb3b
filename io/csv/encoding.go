package csv

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

func (o ReadOptions) encoding() (encoding.Encoding, error) {
	name := cmp.Or(o.Encoding, "utf-8")
	// IANA's UTF-16 is big-endian where there is no mark, and real files are not.
	if found, _ := ianaindex.IANA.Encoding(name); found != nil && !strings.EqualFold(name, "utf-16") {
		return found, nil
	}
	// Browsers know more names, such as cp1252 and utf8.
	if found, err := htmlindex.Get(name); err == nil && found != encoding.Replacement {
		return found, nil
	}
	return nil, fault.Usagef("--encoding %s is not known; use a name such as windows-1252, latin1, utf-16le, shift_jis or gbk", fault.Quote(name))
}

// browserEncoding returns the name of what browsers take name for, if that is not
// what it says: for latin1, windows-1252. Otherwise it returns name.
func browserEncoding(name string) string {
	found, err := htmlindex.Get(name)
	if exact, _ := (ReadOptions{Encoding: name}).encoding(); err != nil || found == exact || found == encoding.Replacement {
		return name
	}
	meant, _ := htmlindex.Name(found) // It came from that index.
	return meant
}

const replacementChar = "\ufffd"

// A strictDecoder spoils each U+FFFD that a decoder writes for bytes that it
// cannot decode. The check for UTF-8 then reports it, in order and with its line.
type strictDecoder struct {
	transform.Transformer
	// literal is how the encoding itself writes U+FFFD, if it can.
	literal []byte
}

func newStrictDecoder(e encoding.Encoding) strictDecoder {
	literal, err := e.NewEncoder().Bytes([]byte(replacementChar))
	if err != nil {
		literal = nil
	}
	literal = bytes.TrimPrefix(bytes.TrimPrefix(literal, []byte{0xff, 0xfe}), []byte{0xfe, 0xff})
	return strictDecoder{e.NewDecoder(), literal}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	step := len(dst)
	if d.literal != nil && bytes.Contains(src, d.literal) {
		step = utf8.UTFMax // Only one U+FFFD fits, so a real one is not spoiled with another.
	}
	for {
		end := min(nDst+step, len(dst))
		wrote, read, err := d.decode(dst[nDst:end], src[nSrc:], atEOF)
		nDst, nSrc = nDst+wrote, nSrc+read
		if !errors.Is(err, transform.ErrShortDst) || end == len(dst) || wrote == 0 {
			return nDst, nSrc, err
		}
	}
}

// decode spoils every U+FFFD that it writes, unless all of them are in src.
func (d strictDecoder) decode(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	found := bytes.Count(dst[:nDst], []byte(replacementChar))
	if found > 0 && (d.literal == nil || found > bytes.Count(src[:nSrc], d.literal)) {
		copy(dst, bytes.ReplaceAll(dst[:nDst], []byte(replacementChar), []byte("\xff\xff\xff")))
	}
	return nDst, nSrc, err
}
