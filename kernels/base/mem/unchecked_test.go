package mem

import (
	"bytes"
	"slices"
	"testing"
)

func TestCastSharesMemoryAndKeepsCapacity(t *testing.T) {
	data := append(make([]byte, 0, 19), 1, 0, 0, 0, 2, 1, 0, 0, 9)
	words := Cast[uint32](data)
	if !slices.Equal(words, []uint32{1, 258}) || cap(words) != 4 {
		t.Errorf("got %v with capacity %d", words, cap(words))
	}
	words[0] = 7
	if data[0] != 7 || Cast[uint64]([]byte(nil)) != nil {
		t.Error("a cast is a copy, or made something of nil")
	}
}

func TestWordsAreLittleEndianAtAnyPosition(t *testing.T) {
	data := Zeroed[byte](nil, 10)
	raw := RawOf(data)
	raw.SetWord(1, 0x0807060504030201)
	raw.SetByte(9, 9)
	if !bytes.Equal(data, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) || raw.Word(2) != 0x0908070605040302 || raw.Byte(3) != 3 || Eight(data, 2)[7] != 9 {
		t.Errorf("got %v", data)
	}
}

func TestCopySpillsAtMost32Bytes(t *testing.T) {
	from := Make[byte](nil, 200)
	for i := range from {
		from[i] = byte(i + 1)
	}
	for n := range 100 {
		to := Zeroed[byte](nil, 200)
		RawOf(to).Copy(3, RawOf(from), 5, n)
		if !bytes.Equal(to[3:][:n], from[5:][:n]) || slices.Max(to[:3]) > 0 || slices.Max(to[3+n+32:]) > 0 {
			t.Fatalf("%d bytes: got %v", n, to)
		}
	}
}
