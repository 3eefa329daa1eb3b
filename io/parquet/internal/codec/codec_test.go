package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRoundTripAndWrongSizes(t *testing.T) {
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range []Codec{None, Snappy, Gzip, Zstd, LZ4} {
		if packed, err := c.Compress(make([]byte, Bound(0)), nil, Hint{}); err != nil || c != None && len(packed) == 0 {
			t.Errorf("codec %d gives %q for nothing, which other readers refuse: %v", c, packed, err)
		}
		for _, want := range [][]byte{[]byte("ab"), noise, make([]byte, 8<<20)} {
			packed, err := c.Compress(make([]byte, Bound(len(want))), want, Hint{Size: len(want), Width: len(want) % 3 * 4})
			got := make([]byte, len(want)+1)
			if err != nil || !c.Plausible(packed, len(want)) || c.Expand(got[:len(want)], packed) != nil || !bytes.Equal(got[:len(want)], want) {
				t.Errorf("codec %d changed %d bytes: %v", c, len(want), err)
			}
			if c.Expand(got, packed) == nil || c.Expand(got[:len(want)-1], packed) == nil || c.Plausible(packed, 1<<30) {
				t.Errorf("codec %d accepts another size than %d", c, len(want))
			}
		}
	}
}

func TestHadoopBlocksOfSeveralChunks(t *testing.T) {
	var want, page []byte
	for _, block := range [][]string{{"first chunk ", "second chunk ", "third"}, {"another block"}} {
		page = binary.BigEndian.AppendUint32(page, uint32(len(strings.Join(block, ""))))
		for _, chunk := range block {
			packed, _ := LZ4.Compress(make([]byte, Bound(len(chunk))), []byte(chunk), Hint{})
			page, want = append(binary.BigEndian.AppendUint32(page, uint32(len(packed))), packed...), append(want, chunk...)
		}
	}
	got := make([]byte, len(want))
	if err := HadoopLZ4.Expand(got, page); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for end := range page {
		if HadoopLZ4.Expand(got, page[:end]) == nil {
			t.Errorf("the first %d bytes were taken for the page", end)
		}
	}
}
