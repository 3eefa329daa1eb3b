package storage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/io/storage/internal/inflate"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// logText returns lines that differ, but are quick to make and to compress.
func logText(size int) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(text) < size {
		text = append(text, bytes.Repeat(fmt.Appendf(nil, "%d,GET,/items/%x\n", len(text), random.Uint64()), 40)...)
	}
	return text
}

// gzipped makes one member, and flushes it after every so many bytes without forgetting the window.
func gzipped(level, flushEvery int, text []byte) []byte {
	var file bytes.Buffer
	w, _ := gzip.NewWriterLevel(&file, level)
	for part := range slices.Chunk(text, flushEvery) {
		_ = w.Flush()
		_, _ = w.Write(part)
	}
	_ = w.Close()
	return file.Bytes()
}

func gzipMembers(size int, text []byte) (file []byte) {
	for part := range slices.Chunk(text, size) {
		file = append(file, gzipped(1, size, part)...)
	}
	return file
}

type bufferCloser struct{ bytes.Buffer }

func (*bufferCloser) Close() error { return nil }

// independentBlocks makes one member that forgets its window at each flush.
func independentBlocks(t *testing.T, text []byte) []byte {
	t.Helper()
	var file bufferCloser
	c := NewCompressor(&file, gzipCodec, 2)
	if _, err := c.Write(text); errors.Join(err, c.Close()) != nil {
		t.Fatal("compressing failed")
	}
	return file.Bytes()
}

var roomy = flow.Settings{Threads: 4, MemoryLimit: 8 << 30}

func startedFile(t *testing.T, data []byte) *File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.gz")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	f := &File{Path: path, info: info}
	if err == nil {
		_, err = f.Start(flow.WithSettings(t.Context(), roomy), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

// readSpans also reports whether the file was read in several spans.
func readSpans(data []byte) (text []byte, several bool, err error) {
	g := &gzipSpans{file: bytes.NewReader(data), most: 3, spans: []span{{Reader: inflate.NewReader(bytes.NewReader(data))}}}
	text, err = io.ReadAll(g)
	return text, g.spans[0].Start().Offset > 0, errors.Join(err, g.Close())
}

func TestSpansGiveTheBytesOfOneReader(t *testing.T) {
	text := logText(5 * spanBytes)
	half, members := len(text)/2, gzipMembers(200_000, text)
	// Stored blocks show the members of an inner file, none of which is one of the outer.
	inner := bytes.Repeat(gzipped(1, 1000, text[:1000]), 3*spanBytes/100)
	for name, c := range map[string]struct {
		file, want []byte
		several    bool
	}{
		"members":       {members, text, true},
		"padded":        {slices.Concat(gzipMembers(3<<20, text[:half]), make([]byte, 100_000), gzipMembers(3<<20, text[half:]), []byte{0}), text, true},
		"independent":   {independentBlocks(t, text), text, true},
		"two of those":  {slices.Concat(independentBlocks(t, text[:half]), independentBlocks(t, text[half:])), text, true},
		"dependent":     {gzipped(6, 100_001, text[:3*spanBytes]), text[:3*spanBytes], false},
		"false members": {slices.Concat(gzipped(1, 10, text[:10]), gzipped(gzip.NoCompression, len(inner), inner)), slices.Concat(text[:10], inner), false},
	} {
		got, several, err := readSpans(c.file)
		if err != nil || !bytes.Equal(got, c.want) || several != c.several {
			t.Errorf("%s: %d of %d bytes, in several spans %v; %v", name, len(got), len(c.want), several, err)
		}
	}
}

func TestSpansFindDamage(t *testing.T) {
	text, random := logText(4*spanBytes), rand.New(rand.NewPCG(3, 4))
	for _, file := range [][]byte{gzipMembers(1<<20, text), independentBlocks(t, text)} {
		for _, at := range []int{len(file) - 1, len(file) - 6, len(file)/3 + random.IntN(1000), len(file)*2/3 + random.IntN(1000)} {
			damaged := slices.Clone(file)
			damaged[at] ^= 0x10
			for _, data := range [][]byte{damaged, file[:at]} {
				_, want := io.Copy(io.Discard, inflate.NewReader(bytes.NewReader(data)))
				if _, _, err := readSpans(data); want == nil || !errors.Is(err, want) {
					t.Errorf("byte %d of %d: %v, want %v", at, len(data), err, want)
				}
			}
		}
	}
}

func TestFilesReadAheadGiveTheirBytes(t *testing.T) {
	text := logText(1 << 20)
	files := []*File{startedFile(t, gzipMembers(len(text), text)), startedFile(t, gzipMembers(len(text), text)), startedFile(t, text)}
	for _, f := range slices.Repeat(files, 2) {
		f.DecompressAhead(roomy, 0)
	}
	if _, ok := files[1].content.(*startedContent); !ok {
		t.Error("the second file is not read ahead")
	}
	files[1].StopDecompressing()
	for _, f := range slices.Repeat(files, 2) {
		r, err := f.Open(true)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); errors.Join(err, r.Close()) != nil || !bytes.Equal(got, text) {
			t.Errorf("%d of %d bytes; %v", len(got), len(text), err)
		}
	}
}
