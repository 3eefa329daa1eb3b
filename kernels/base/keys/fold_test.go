package keys

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestRunsOfTextEndAtAnyByte(t *testing.T) {
	for n := range 40 {
		text := strings.Repeat("\x00", n)
		others := []string{text + "\x00"}
		for at := range n {
			others = append(others, text[:at]+"x"+text[at+1:])
		}
		for _, other := range others {
			if first, _ := Fold(nil, []*vec.Vector{vec.Strings(text, text, other, other)}); !slices.Equal(first, []int32{0, 2}) {
				t.Errorf("the runs of %q and %q start at %v", text, other, first)
			}
		}
	}
}

func TestFoldFindsDictionariesAndRuns(t *testing.T) {
	numbers := func(null []bool, values ...int64) *vec.Vector {
		return vec.Of(arrow.PrimitiveTypes.Int64, values, null)
	}
	for name, c := range map[string]struct {
		cols      []*vec.Vector
		first, of []int32
	}{
		"a dictionary":      {[]*vec.Vector{vec.Strings("a", "b").Take(nil, []int32{1, 0, 1, 1}, false)}, []int32{0, 1}, []int32{0, 1, 0, 0}},
		"runs of pairs":     {[]*vec.Vector{vec.Strings("a", "a", "a", "a", "b", "b"), numbers(nil, 7, 7, 900, 900, 900, 900)}, []int32{0, 2, 4}, []int32{0, 0, 1, 1, 2, 2}},
		"a null ends a run": {[]*vec.Vector{numbers([]bool{false, false, true, true}, 0, 0, 0, 0)}, []int32{0, 2}, []int32{0, 0, 1, 1}},
		"no runs":           {[]*vec.Vector{vec.Strings("a", "b", "a", "b")}, nil, nil},
	} {
		if first, of := Fold(nil, c.cols); !slices.Equal(first, c.first) || !slices.Equal(of, c.of) {
			t.Errorf("%s: got %v and %v", name, first, of)
		}
	}
}
