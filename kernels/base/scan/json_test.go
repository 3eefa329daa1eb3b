package scan_test

import (
	"bytes"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
)

func TestJSONStopsOfEveryByteInEveryPlace(t *testing.T) {
	const size = 130
	defer basetest.UseVectors(basetest.UseVectors(true))
	for _, vectors := range []bool{true, false} {
		basetest.UseVectors(vectors)
		for c := range 256 {
			for at := range int32(size) {
				text := mem.Clone(nil, bytes.Repeat([]byte{'a'}, size))
				text[at] = byte(c)
				got := [...]bool{
					scan.JSONMasks(nil, text)[at/64]>>(at%64)&1 == 1,
					scan.FirstJSONStop(text) == int(at),
					scan.AnyJSONStop(text, []int32{0, 0, 0}, []int32{0, size, 0}),
					scan.AnyJSONStop(text, []int32{0, at + 1}, []int32{at, size}),
				}
				stops := c < ' ' || c == '"' || c == '\\'
				if want := [...]bool{stops, stops, stops, false}; got != want {
					t.Fatalf("vectors %v, byte %#x at %d: got %v, want %v", vectors, c, at, got, want)
				}
			}
		}
	}
}
