package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
)

func (p page) compress(c Codec, room, data []byte) []byte {
	width := 8
	if p.isText {
		width = 0
	}
	packed, _ := c.Compress(room, data, new(Chooser).Hint(nil, c, data, width))
	return packed
}

type page struct {
	name   string
	data   []byte
	isText bool
}

func pages(size int) (all []page) {
	rng := rand.New(rand.NewPCG(1, uint64(size)))
	isText := false
	add := func(name string, value func(data []byte) []byte) {
		var data []byte
		for len(data) < size {
			data = value(data)
		}
		all = append(all, page{name, data[:size:size], isText})
	}
	word := binary.LittleEndian.AppendUint64
	text := func(data []byte, value string) []byte {
		isText = true
		return append(binary.LittleEndian.AppendUint32(data, uint32(len(value))), value...)
	}
	add("prices", func(data []byte) []byte { return word(data, math.Float64bits(float64(rng.IntN(1_000_000))/100)) })
	add("serial", func(data []byte) []byte { return word(data, uint64(len(data)/8)) })
	add("counts", func(data []byte) []byte { return word(data, rng.Uint64N(1_000_000)) })
	add("noise", func(data []byte) []byte { return word(data, rng.Uint64()) })
	add("period", func(data []byte) []byte { return word(data, uint64(len(data)%65536)*0x9e3779b97f4a7c15) })
	add("patterns", func(data []byte) []byte {
		return append(data, bytes.Repeat(word(word(nil, rng.Uint64()), rng.Uint64())[:1+rng.IntN(16)], rng.IntN(20))...)
	})
	add("keys", func(data []byte) []byte { return text(data, fmt.Sprintf("cust%07d", rng.IntN(1_000_000))) })
	add("emails", func(data []byte) []byte {
		return text(data, fmt.Sprintf("%x@example.%s", rng.Uint64()>>rng.IntN(32), []string{"com", "net", "org"}[rng.IntN(3)]))
	})
	add("sentences", func(data []byte) []byte {
		words := make([]string, rng.IntN(30))
		for i := range words {
			words[i] = strconv.FormatUint(uint64(math.Pow(5000, rng.Float64()))*0x9e3779b9%(1<<33), 36)
		}
		return text(data, strings.Join(words, " "))
	})
	add("padded", func(data []byte) []byte { return text(data, fmt.Sprintf("%-*x", rng.IntN(400), rng.Uint64())) })
	add("blobs", func(data []byte) []byte {
		blob := []byte("the same header")
		for range rng.IntN(1 << rng.IntN(15)) {
			blob = word(blob, rng.Uint64())
		}
		return text(data, string(blob))
	})
	return all
}

func checkCompressors(t *testing.T, want []byte, phase int) {
	t.Helper()
	packed := compressWords(make([]byte, Bound(len(want))), want, phase)
	if got, err := snappy.DecodeStrict(nil, packed); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%d bytes at phase %d changed: %v", len(want), phase, err)
	}
	search := slices.Concat(append(textSearches, []Search{{anchors: nowhere}})...)[phase]
	packed = search.snappy(make([]byte, Bound(len(want))), want, 0)
	if got, err := snappy.DecodeStrict(nil, packed); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%d bytes of text changed with %v: %v", len(want), search, err)
	}
	was := basetest.UseVectors(false)
	same := bytes.Equal(packed, search.snappy(make([]byte, Bound(len(want))), want, 0))
	basetest.UseVectors(was)
	if !same {
		t.Fatalf("%d bytes with %v: the portable loops differ", len(want), search)
	}
	if search.anchors == nowhere {
		search = Search{atWords, len(want) % 8}
	}
	packed = search.zstd(make([]byte, Bound(len(want))), want, 0)
	if got := make([]byte, len(want)); Zstd.Expand(got, packed) != nil || !bytes.Equal(got, want) {
		t.Fatalf("%d bytes changed in Zstandard with %v: %v", len(want), search, Zstd.Expand(got, packed))
	}
	fast, portable := make([]byte, Bound(len(want))), make([]byte, Bound(len(want)))
	if !bytes.Equal(fast[:matchWords(fast, want, 0, 8+phase)], portable[:matchWordsPortable(portable, want, 0, 8+phase)]) {
		t.Fatalf("%d bytes at phase %d: the portable loop differs", len(want), phase)
	}
}

// checkExpand compares Expand and ExpandFrom with the library on a block that may be damaged, and returns what it expands to.
func checkExpand(t *testing.T, packed []byte) (want []byte) {
	t.Helper()
	size, err := s2.DecodedLen(packed)
	if err != nil || size == 0 || size > 1<<20 {
		return nil
	}
	// The portable decoder also takes what only the s2 format allows.
	want, strictErr := snappy.DecodeStrict(nil, packed)
	_, laxErr := s2.Decode(nil, packed)
	const fence = "nothing may be written here"
	got := append(make([]byte, size), fence...)
	err = Snappy.Expand(got[:size:size], packed)
	if string(got[size:]) != fence || strictErr == nil && (err != nil || !bytes.Equal(got[:size], want)) {
		t.Fatalf("a block of %d bytes changed: %v", size, err)
	}
	if laxErr != nil && err == nil {
		t.Fatal("a damaged block was accepted")
	}
	for _, room := range []int{peekBytes + 1, 1000 + size%1000, PieceBytes} {
		clear(got[:size])
		src := bytes.NewReader(packed)
		err = Snappy.ExpandFrom(got[:size:size], src, len(packed), make([]byte, room))
		if string(got[size:]) != fence || (err == nil) != (strictErr == nil) || err == nil && (src.Len() > 0 || !bytes.Equal(got[:size], want)) {
			t.Fatalf("a block of %d bytes in pieces of %d: %v, where the library says %v", size, room, err, strictErr)
		}
	}
	return want
}

// Random elements reach what no compressor writes: the densest and the longest runs of them, and offsets at their limits.
func TestSnappyExpandsAnyElements(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(2, seed))
		longest, farthest, rare := 1<<rng.IntN(7), 1<<rng.IntN(17), 1<<(2+rng.IntN(12))
		kinds := []int{rng.IntN(3), rng.IntN(3), rng.IntN(3)}
		body, size := appendLiteral(nil, []byte{1}), 1
		for len(body) < 9000 {
			length, offset := longest-rng.IntN(1+longest*int(seed%2)*63/64), min(size, farthest-rng.IntN(farthest), math.MaxUint16)
			switch kind := kinds[rng.IntN(3)]; {
			case rng.IntN(rare) == 0:
				body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|3), uint32(offset))
			case kind == literalTag:
				literal := make([]byte, length)
				for i := range literal {
					literal[i] = byte(rng.Uint32())
				}
				body = appendLiteral(body, literal)
			case kind == nearCopyTag:
				length, offset = 4+length%8, min(offset, nearOffset-1)
				body = append(body, byte(offset>>8<<5|(length-4)<<2|nearCopyTag), byte(offset))
			default:
				body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|copyTag), uint16(offset))
			}
			size += length
		}
		packed := append(binary.AppendUvarint(nil, uint64(size)), body...)
		if len(checkExpand(t, packed)) != size {
			t.Fatalf("seed %d made no valid block", seed)
		}
		checkExpand(t, append(binary.AppendUvarint(nil, uint64(1+rng.IntN(size))), body...))
		for range 4 {
			packed[rng.IntN(len(packed))] = byte(rng.IntN(2) * rng.IntN(256))
			checkExpand(t, packed)
		}
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	for _, size := range []int{16, 23, 200, 5000, 200_003} {
		for _, p := range pages(size) {
			for phase := range 8 {
				checkCompressors(t, p.data, phase)
			}
			general, own := s2.EncodeSnappy(nil, p.data), p.compress(Snappy, make([]byte, Bound(size)), p.data)
			if len(own) > len(general)+len(general)/8 {
				t.Errorf("%s: %d bytes, against %d", p.name, len(own), len(general))
			}
			for _, packed := range [][]byte{general, own, inSmallBlocks(p.data), s2.EncodeSnappyBest(nil, p.data)} {
				if !bytes.Equal(checkExpand(t, packed), p.data) {
					t.Errorf("%s of %d bytes changed", p.name, size)
				}
			}
		}
	}
}

func FuzzSnappy(f *testing.F) {
	for _, p := range pages(7000) {
		f.Add(s2.EncodeSnappy(nil, p.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= 16 {
			checkCompressors(t, data, int(data[0]%8))
		}
		checkExpand(t, data)
	})
}

// inSmallBlocks compresses as Google's library does, with no copy from more than 64 KB back.
func inSmallBlocks(data []byte) []byte {
	packed := binary.AppendUvarint(nil, uint64(len(data)))
	for block := range slices.Chunk(data, 64<<10) {
		one := s2.EncodeSnappy(nil, block)
		_, header := binary.Uvarint(one)
		packed = append(packed, one[header:]...)
	}
	return packed
}

func BenchmarkSnappy(b *testing.B) {
	// Enough pages that no branch predictor learns them.
	const size, count = 256 << 10, 8
	var all [count][]page
	for i := range all {
		all[i] = pages(size - 8*i)
	}
	for k, p := range all[0] {
		var raw, packed [count][]byte
		for i := range raw {
			raw[i] = all[i][k].data
			packed[i] = inSmallBlocks(raw[i])
		}
		room := make([]byte, Bound(size))
		run := func(name string, once func(i int) []byte) {
			b.Run(p.name+"/"+name, func(b *testing.B) {
				b.SetBytes(size)
				for i := 0; b.Loop(); i++ {
					once(i % count)
				}
				b.ReportMetric(float64(len(once(0)))/size, "ratio")
			})
		}
		run("compress_s2", func(i int) []byte { return s2.EncodeSnappy(room, raw[i]) })
		run("compress", func(i int) []byte { return p.compress(Snappy, room, raw[i]) })
		run("zstd_library", func(i int) []byte { packed, _ := Zstd.Compress(room, raw[i], Hint{}); return packed })
		run("zstd", func(i int) []byte { return p.compress(Zstd, room, raw[i]) })
		run("expand_s2", func(i int) []byte { _, _ = s2.Decode(room, packed[i]); return packed[i] })
		run("expand", func(i int) []byte { _ = Snappy.Expand(room[:len(raw[i])], packed[i]); return packed[i] })
	}
}
