package encoding

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/mem"
)

func randomRuns(rng *rand.Rand, n, width, longest int) []int32 {
	var values []int32
	for len(values) < n {
		values = append(values, slices.Repeat([]int32{int32(rng.Uint32() >> (32 - width))}, 1+rng.IntN(longest))...)
	}
	return values[:n]
}

func encodeRuns(values []int32, width int) []byte {
	return AppendRuns(mem.Make[byte](nil, RunsBound(len(values), width))[:0], values, width)
}

func TestRunsRoundTripInAnySteps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 2000 {
		width := 1 + trial%32
		want := randomRuns(rng, rng.IntN(400), width, 1+trial%7*9)
		data := encodeRuns(want, width)
		if len(data) > RunsBound(len(want), width) {
			t.Fatalf("%d values of %d bits took %d bytes", len(want), width, len(data))
		}
		runs, _ := NewRuns(data, width)
		for len(want) > 0 {
			got := mem.Make[int32](nil, 1+rng.IntN(len(want)))
			var err error
			if rng.IntN(3) == 0 {
				err, got = runs.Skip(len(got)), want[:len(got)]
			} else {
				err = runs.Read(got)
			}
			if err != nil || !slices.Equal(got, want[:len(got)]) {
				t.Fatalf("width %d: got %v, %v; want %v", width, got, err, want[:len(got)])
			}
			want = want[len(got):]
		}
		if err := runs.Skip(8); !errors.Is(err, ErrShort) {
			t.Fatalf("got %v past the end", err)
		}
	}
}

// These bytes are 0 to 7 in three bits, as the format's description packs them.
func TestBitOrder(t *testing.T) {
	want, got := []uint8{0, 1, 2, 3, 4, 5, 6, 7}, mem.Make[uint8](nil, 8)
	runs, _ := NewRuns(mem.Clone(nil, []byte{3, 0b10001000, 0b11000110, 0b11111010}), 3)
	if err := runs.ReadLevels(got, 7); err != nil || !slices.Equal(got, want) {
		t.Errorf("runs: got %v, %v", got, err)
	}
	clear(got)
	old := mem.Clone(nil, []byte{0b00000101, 0b00111001, 0b01110111})
	if err := ReadOldLevels(got, old, 3, 7); err != nil || !slices.Equal(got, want) {
		t.Errorf("old levels: got %v, %v", got, err)
	}
	if ReadOldLevels(got, old, 3, 6) == nil {
		t.Error("a level above the greatest was accepted")
	}
}

// FuzzDecoders demands that ways of reading the same bytes agree, and that
// what is decoded is as long as was asked.
func FuzzDecoders(f *testing.F) {
	f.Add(encodeRuns([]int32{1, 2, 3, 4, 5, 6, 7, 0, 1}, 3), uint8(3), uint16(9))
	f.Add([]byte{128, 1, 4, 2, 2, 2, 0, 0, 0, 0, 'a', 'b', 'c'}, uint8(0), uint16(2))
	f.Add([]byte{1, 0, 0, 0, 'a', 0, 0, 0, 0}, uint8(1), uint16(2))
	f.Fuzz(func(t *testing.T, data []byte, bits uint8, count uint16) {
		data, n, width := mem.Clone(nil, data), int(count), int(bits%33)
		runs, _ := NewRuns(data, width)
		skipping, asLevels, values, levels := runs, runs, mem.Make[int32](nil, n), mem.Make[uint8](nil, n)
		err := runs.Read(values)
		if (skipping.Skip(n) == nil) != (err == nil) {
			t.Fatal("Skip and Read disagree")
		}
		if width > 0 && asLevels.ReadLevels(levels, 200) == nil && !slices.EqualFunc(levels, values, func(l uint8, v int32) bool { return int32(l) == v }) {
			t.Fatal("ReadLevels and Read disagree")
		}
		size, _, err := ReadSpans(make([]int32, n), make([]int32, n), data)
		if skipped, _ := SkipSpans(data, n); skipped != size {
			t.Fatalf("SkipSpans gives %d bytes and ReadSpans %d, %v", skipped, size, err)
		}
		alloc := func(size int) ([]byte, error) {
			if size > 1<<20 {
				return nil, ErrShort
			}
			return mem.Make[byte](nil, size), nil
		}
		if longs, _, err := FromDeltas[int64](data, n, alloc); err == nil && len(longs) != n {
			t.Fatalf("%d deltas, not %d", len(longs), n)
		}
		if plain, err := FromDeltaText(data, n, 0, bits%2 == 1, alloc); err == nil {
			if size, err := SkipSpans(plain, n); err != nil || size != len(plain) {
				t.Fatalf("delta text is not %d plain values: %v", n, err)
			}
		}
	})
}

func BenchmarkRuns(b *testing.B) {
	for _, shape := range [][2]int{{2, 1}, {8, 1}, {17, 1}, {17, 46}} {
		const n = 8192
		width := shape[0]
		values := mem.Clone(nil, randomRuns(rand.New(rand.NewPCG(1, 1)), n, width, shape[1]))
		data := encodeRuns(values, width)
		run := func(name string, once func()) {
			b.Run(fmt.Sprintf("%s/bits=%d/runs=%d", name, width, shape[1]), func(b *testing.B) {
				for b.Loop() {
					once()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/value")
			})
		}
		run("encode", func() { AppendRuns(data[:0], values, width) })
		run("decode", func() {
			if runs, _ := NewRuns(data, width); runs.Read(values) != nil || !bulk.Below(values, 1<<width) {
				b.Fatal("the runs are damaged")
			}
		})
	}
}
