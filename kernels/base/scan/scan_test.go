package scan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

var csvTargets = Targets{',', '"', '\n', '\r'}

func eachVariant(t *testing.T, body func(t *testing.T, random *rand.Rand)) {
	for _, name := range []string{"wide", "vector", "portable"} {
		t.Run(name, func(t *testing.T) {
			defer basetest.UseVectors(basetest.UseVectors(name != "portable"))
			defer basetest.UseWideVectors(basetest.UseWideVectors(name == "wide"))
			for seed := range uint64(300) {
				body(t, rand.New(rand.NewPCG(seed, 0)))
			}
		})
	}
}

// randomText has junk in its slack, which no result may depend on.
func randomText(random *rand.Rand) []byte {
	alphabet := []string{"abc,", ",\"\n\r", "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz\"", "a\x00\xac\x8a\xff,"}[random.IntN(4)]
	text := mem.Make[byte](nil, random.IntN(400))
	for i := range text[:cap(text)] {
		text[:cap(text)][i] = alphabet[random.IntN(len(alphabet))]
	}
	return text
}

func TestMasksAndPositions(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand) {
		text := randomText(random)
		blocks, ascii := Masks(nil, text, csvTargets)
		if want := !slices.ContainsFunc(text, func(c byte) bool { return c >= 0x80 }); ascii != want {
			t.Fatalf("ascii of %q = %v", text, ascii)
		}
		for which, target := range csvTargets {
			var masks []uint64
			var bases []int32
			for i, block := range blocks {
				masks, bases = append(masks, block[which]), append(bases, int32(7+i*BlockBytes))
			}
			var want []int32
			for at, c := range text {
				if c == target {
					want = append(want, int32(at+7))
				}
			}
			if got := Positions(mem.Make[int32](nil, len(want))[:0], masks, bases); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", target, text, got, want)
			}
		}
	})
}

func TestContains(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand) {
		text := randomText(random)
		var starts, ends []int32
		var want []bool
		wantEmpty := false
		for range random.IntN(20) {
			start := random.IntN(len(text) + 1)
			end := start + random.IntN(min(len(text)-start, 100)+1)
			starts, ends = append(starts, int32(start)), append(ends, int32(end))
			want, wantEmpty = append(want, bytes.ContainsAny(text[start:end], string(csvTargets[:]))), wantEmpty || start == end
		}
		if got, anyEmpty := Contains(nil, text, starts, ends, csvTargets); !slices.Equal(got, want) || anyEmpty != wantEmpty {
			t.Fatalf("%q from %v to %v: got %v, %v; want %v, %v", text, starts, ends, got, anyEmpty, want, wantEmpty)
		}
	})
}

func BenchmarkMasks(b *testing.B) {
	text, pool := bytes.Repeat([]byte("2024,Q1,3,17,C0412345,4,129.99\n"), 8192), mem.NewPool()
	for name, on := range map[string]bool{"vector": true, "portable": false} {
		b.Run(name, func(b *testing.B) {
			defer basetest.UseVectors(basetest.UseVectors(on))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				a := pool.NewArena()
				Masks(a, text, csvTargets)
				a.Release()
			}
		})
	}
}

func TestMinima(t *testing.T) {
	eachVariant(t, func(t *testing.T, random *rand.Rand) {
		text, radius := randomText(random), 1+random.IntN(MostRadius)
		masks := make([]uint64, max(0, len(text)-2*radius)/BlockBytes)
		Minima(masks, text, radius, radius)
		for i := range len(masks) * BlockBytes {
			at := radius + i
			want := text[at] <= slices.Min(text[i:at]) && text[at] < slices.Min(text[at+1:][:radius])
			if got := masks[i/BlockBytes]>>(i%BlockBytes)&1 == 1; got != want {
				t.Fatalf("byte %d of %q at radius %d: got %v", at, text, radius, got)
			}
		}
	})
}
