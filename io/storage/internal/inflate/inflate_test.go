package inflate

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	klauspost "github.com/klauspost/compress/gzip"
)

// eachLoop runs test with the portable loop, and with the assembly if there is any.
func eachLoop(test func()) {
	defer func(was bool) { useAssembly = was }(useAssembly)
	for _, useAssembly = range slices.Compact([]bool{useAssembly, false}) {
		test()
	}
}

var shapes = map[string]func(r *rand.Rand, text []byte) []byte{
	"table": func(r *rand.Rand, text []byte) []byte {
		words := []string{"Drama", "Comedy,Romance", `\N`, "The Long Night", "short", "tvEpisode", "Documentary"}
		return fmt.Appendf(text, "tt%07d\t%s\t%d\t%.2f\t%s\n", len(text)/40, words[r.IntN(7)], 1950+r.IntN(70), r.ExpFloat64(), words[r.IntN(7)])
	},
	"noise":   func(r *rand.Rand, text []byte) []byte { return append(text, byte(r.Uint32())) },
	"letters": func(r *rand.Rand, text []byte) []byte { return append(text, byte(48+r.IntN(64))) },
	"skewed": func(r *rand.Rand, text []byte) []byte {
		return append(text, byte(8*bits.TrailingZeros32(r.Uint32())+r.IntN(8)))
	},
	"repeats": func(r *rand.Rand, text []byte) []byte {
		text = append(text, byte(r.Uint32()))
		distance := 1 + r.IntN(min(len(text), 2<<r.IntN(15)))
		for range r.IntN(2 << r.IntN(10)) {
			text = append(text, text[len(text)-distance])
		}
		return text
	},
}

func generate(r *rand.Rand, shape string, size int) (text []byte) {
	for len(text) < size {
		text = shapes[shape](r, text)
	}
	return text
}

type flushWriter interface {
	io.WriteCloser
	Flush() error
}

// compress uses the standard library's writer for even levels, and flushes between parts.
func compress(level int, parts ...[]byte) []byte {
	var file bytes.Buffer
	var w flushWriter
	if level%2 == 0 {
		w, _ = gzip.NewWriterLevel(&file, level)
	} else {
		w, _ = klauspost.NewWriterLevel(&file, level)
	}
	for i, part := range parts {
		if i > 0 {
			_ = w.Flush()
		}
		_, _ = w.Write(part)
	}
	_ = w.Close()
	return file.Bytes()
}

func expect(t *testing.T, name string, file, want []byte, wantErr error) {
	t.Helper()
	eachLoop(func() {
		for _, source := range []io.Reader{bytes.NewReader(file), iotest.DataErrReader(bytes.NewReader(file)), iotest.OneByteReader(bytes.NewReader(file))} {
			r := NewReader(source)
			got, err := io.ReadAll(r)
			_ = r.Close() // The next one has its buffers, with their old bytes.
			if !errors.Is(err, wantErr) || !bytes.HasPrefix(want, got) || err == nil && len(got) < len(want) {
				t.Fatalf("%s, assembly %v, from a %T: %d bytes and %v, want %d and %v", name, useAssembly, source, len(got), err, len(want), wantErr)
			}
		}
	})
}

func TestRoundTrip(t *testing.T) {
	for shape := range shapes {
		r := rand.New(rand.NewPCG(1, 2))
		for _, size := range []int{0, 1, 100, 5000, 300_000} {
			text := generate(r, shape, size)
			for _, level := range []int{gzip.HuffmanOnly, 0, 1, 4, 7} {
				cut := r.IntN(len(text) + 1)
				expect(t, fmt.Sprint(shape, size, level), compress(level, text[:cut], text[cut:]), text, nil)
			}
		}
	}
}

func TestMembers(t *testing.T) {
	text := generate(rand.New(rand.NewPCG(3, 4)), "table", 600)
	member := compress(6, text)
	expect(t, "padded", slices.Concat(member, compress(6), make([]byte, 70_000), member, []byte{0}), slices.Concat(text, text), nil)
	expect(t, "garbage", slices.Concat(member, text), text, errHeader)

	header := slices.Concat([]byte("\x1f\x8b\x08\x1e\x00\x00\x00\x00\x00\x03\xff\xff"), make([]byte, 0xffff), []byte("name\x00comment\x00"))
	sum := uint16(crc32.ChecksumIEEE(header))
	expect(t, "fields", slices.Concat(binary.LittleEndian.AppendUint16(header, sum), member[10:]), text, nil)
	expect(t, "header's sum", slices.Concat(binary.LittleEndian.AppendUint16(header, sum+1), member[10:]), nil, errHeader)

	for _, fromEnd := range []int{1, 5} {
		damaged := slices.Clone(member)
		damaged[len(damaged)-fromEnd]++
		expect(t, "trailer", damaged, text, errChecksum)
	}
	for _, file := range [][]byte{member, compress(0, text[:50])} {
		for size := 1; size < len(file); size++ {
			expect(t, fmt.Sprint("cut at ", size), file[:size], text, io.ErrUnexpectedEOF)
		}
	}
}

func TestMatchStaysInItsMember(t *testing.T) {
	text := generate(rand.New(rand.NewPCG(3, 4)), "table", 5000)
	first := compress(6, text, nil)
	whole := compress(6, text, text)
	flushed := bytes.LastIndex(first[:len(first)-13], []byte("\x00\x00\xff\xff")) + 4
	expect(t, "second part alone", slices.Concat(first, whole[:10], whole[flushed:]), slices.Concat(text, text), errDistance)
}

func TestSourceFails(t *testing.T) {
	member, failure := compress(6, []byte("some text")), errors.New("the disk failed")
	for size := range len(member) + 1 {
		if _, err := io.ReadAll(NewReader(io.MultiReader(bytes.NewReader(member[:size]), iotest.ErrReader(failure)))); !errors.Is(err, failure) {
			t.Errorf("after %d bytes: %v", size, err)
		}
	}
}

// agree demands the standard library's bytes and verdict for a member with any body.
func agree(t *testing.T, body []byte) {
	t.Helper()
	file := slices.Concat([]byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"), body)
	source := bytes.NewReader(file)
	oracle, _ := gzip.NewReader(source)
	oracle.Multistream(false)
	want, wantErr := io.ReadAll(oracle)
	if wantErr == nil || errors.Is(wantErr, gzip.ErrChecksum) {
		file = file[:len(file)-source.Len()]
	}
	eachLoop(func() {
		got, err := io.ReadAll(NewReader(bytes.NewReader(file)))
		// The library reads ahead, so it may give less of a file that is cut short.
		same := bytes.Equal(got, want) || errors.Is(wantErr, io.ErrUnexpectedEOF) && bytes.HasPrefix(got, want)
		if !same || (err == nil) != (wantErr == nil) || errors.Is(err, errChecksum) != errors.Is(wantErr, gzip.ErrChecksum) {
			t.Fatalf("assembly %v: %d bytes and %v, want %d and %v, from %x", useAssembly, len(got), err, len(want), wantErr, body)
		}
	})
}

func bodies() (all [][]byte) {
	for _, shape := range []string{"table", "skewed", "repeats"} {
		r := rand.New(rand.NewPCG(5, 6))
		all = append(all, compress(6, generate(r, shape, 3000))[10:], compress(7, generate(r, shape, 150), generate(r, shape, 900))[10:])
	}
	return all
}

func TestDamage(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, body := range bodies() {
		for range 300 {
			damaged := slices.Clone(body)
			damaged[r.IntN(1+r.IntN(len(body)))] ^= 1 << r.IntN(8)
			agree(t, damaged)
		}
	}
}

// Every string of bits decodes under a whole code, so this reaches the longest codes
// and extra bits, in orders that no compressor writes.
func TestRandomCodes(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		w := bitWriter{}
		w.write(0, 8) // A stored block fills the window.
		w.write(windowBytes|(0xffff-windowBytes)<<16, 32)
		w.data = append(w.data, generate(r, "noise", windowBytes)...)
		w.at = 8 * len(w.data)
		w.write(1|2<<1|(maxSymbols-257)<<3|(maxDistances-1)<<8|15<<13, 17)
		w.write(0, 9) // The sixteen lengths have four bits each, and there are no repeats.
		for range 16 {
			w.write(4, 3)
		}
		symbols, distances := randomLengths(r, maxSymbols), randomLengths(r, maxDistances)
		longest := slices.Index(symbols, slices.Max(symbols))
		symbols[endOfBlock], symbols[longest] = symbols[longest], symbols[endOfBlock]
		for _, length := range slices.Concat(symbols, distances) {
			w.write(uint64(bits.Reverse8(length)>>4), 4)
		}
		for range 500 {
			w.write(r.Uint64()|r.Uint64()*r.Uint64N(2), 32) // Long codes start with ones.
		}
		agree(t, w.data)
	}
}

func randomLengths(r *rand.Rand, n int) []uint8 {
	lengths := []uint8{1, 1}
	for target := 2 + r.IntN(n-1); len(lengths) < target; {
		if i := max(r.IntN(len(lengths)), r.IntN(2)*(len(lengths)-1)); lengths[i] < maxCodeBits {
			lengths[i]++
			lengths = append(lengths, lengths[i])
		}
	}
	lengths = append(lengths, make([]uint8, n-len(lengths))...)
	r.Shuffle(n, func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	return lengths
}

type bitWriter struct {
	data []byte
	at   int
}

func (w *bitWriter) write(value uint64, n int) {
	for i := range n {
		if w.at%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.at/8] |= byte(value>>i&1) << (w.at % 8)
		w.at++
	}
}

func FuzzAgreesWithGzip(f *testing.F) {
	for _, body := range bodies() {
		f.Add(body)
	}
	f.Fuzz(agree)
}

// BenchmarkInflate also times the file that SWIVEL_BENCH_GZIP names.
func BenchmarkInflate(b *testing.B) {
	files := map[string][]byte{}
	if file, err := os.ReadFile(os.Getenv("SWIVEL_BENCH_GZIP")); err == nil {
		files["file"] = file
	} else {
		for shape := range shapes {
			files[shape] = compress(6, generate(rand.New(rand.NewPCG(1, 2)), shape, 4<<20))
		}
	}
	for name, file := range files {
		run := func(decoder string, open func(io.Reader) io.Reader) {
			b.Run(name+"/"+decoder, func(b *testing.B) {
				buffer := make([]byte, 256<<10)
				for b.Loop() {
					size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{open(bytes.NewReader(file))}, buffer)
					if err != nil {
						b.Fatal(err)
					}
					b.SetBytes(size)
				}
			})
		}
		eachLoop(func() {
			run(map[bool]string{true: "assembly", false: "portable"}[useAssembly], func(r io.Reader) io.Reader { return NewReader(r) })
		})
		run("klauspost", func(r io.Reader) io.Reader {
			reader, _ := klauspost.NewReader(bufio.NewReaderSize(r, 32<<10))
			return reader
		})
	}
}
