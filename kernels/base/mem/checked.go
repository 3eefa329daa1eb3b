//go:build checked

package mem

import "encoding/binary"

// This file is unchecked.go with every load and store checked against the
// capacity of its buffer. It touches the same bytes.

// Eight returns the elements of s from position at.
func Eight[T any](s []T, at int) *[8]T { return (*[8]T)(s[at : at+8]) }

// Raw is a buffer up to its capacity.
type Raw struct{ bytes []byte }

// RawOf returns b with its Slack.
func RawOf(b []byte) Raw { return Raw{b[:cap(b)]} }

// Byte returns the byte at position at.
func (r Raw) Byte(at int) byte { return r.bytes[at] }

// SetByte stores b at position at.
func (r Raw) SetByte(at int, b byte) { r.bytes[at] = b }

// Word returns the eight bytes from position at, the first one lowest.
func (r Raw) Word(at int) uint64 { return binary.LittleEndian.Uint64(r.bytes[at:]) }

// SetWord stores eight bytes from position at, the lowest one first.
func (r Raw) SetWord(at int, word uint64) { binary.LittleEndian.PutUint64(r.bytes[at:], word) }

// Copy copies n bytes from src at position from to position at, 32 at a time.
func (r Raw) Copy(at int, src Raw, from, n int) {
	for done := 0; done < (max(n, 1)+31)&^31; done += 16 {
		copy(r.bytes[at+done:][:16], src.bytes[from+done:][:16])
	}
}
