package format

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	hexPrefix = `\x`
	hexDigits = "0123456789abcdef"
	uuidBytes = 36
)

// binaryText prints text that starts like hex as hex too, so that no two values look alike.
func binaryText(a *mem.Arena, v *vec.Vector) *vec.Vector {
	b := vec.NewBuilder(a, v.Size, 16*v.Size)
	for i := range v.Size {
		if v.At(i) < 0 {
			b.AppendNull()
		} else if value := v.Bytes(i); utf8.Valid(value) && !bytes.HasPrefix(value, []byte(hexPrefix)) {
			b.Append(value)
		} else {
			b.End(hex.AppendEncode(append(b.Room(len(hexPrefix)+2*len(value)), hexPrefix...), value))
		}
	}
	return b.Vector(arrow.BinaryTypes.String)
}

func putUUID(out mem.Raw, at int, uuid [16]byte) int {
	for i, b := range uuid {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			at = putBytes(out, at, "-")
		}
		out.SetWord(at, uint64(hexDigits[b>>4])|uint64(hexDigits[b&15])<<8)
		at += 2
	}
	return at
}
