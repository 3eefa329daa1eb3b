package items

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestPatternsSplitAsPackageRegexpDoes(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []string{"a", "A", "b", ";", ",", " ", "\n", "é", "\xff"}
	cells := make([]string, 300)
	for i := range cells {
		for range 1 + random.IntN(1+i%4*50) {
			cells[i] += alphabet[random.IntN(len(alphabet))]
		}
	}
	for _, text := range []string{`;`, `[,;]`, `\s+`, `;+?`, `(?i)a`, `[^a]`, `[aé]+`, `\s*;\s*`, `a*`, `\b`, `^a`, `(?m)^|;$`, `(?s).`, `a|ab`, ` ?;+,?`, `a*[ab]`, `;[; ]*`, `a*b*`, `a?[,;]+a*b`, `\s*?;\s*?`, `(?U);+`, `;,`, ` *; ?`, `x?`} {
		pattern := regexp.MustCompile(text)
		lists := Splitter{Pattern: regex.MustCompile(text)}.Of(nil, vec.Strings(cells...))
		for row, cell := range cells {
			var got []string
			for slot := lists.Offsets[row]; slot < lists.Offsets[row+1]; slot++ {
				got = append(got, string(lists.Items[0].Text(int(slot))))
			}
			if want := pattern.Split(cell, -1); !slices.Equal(got, want) {
				t.Fatalf("%s in %q: got %q, want %q", text, cell, got, want)
			}
		}
	}
}

func TestTheLimitThatARefusalNamesIsEnough(t *testing.T) {
	cell := vec.Strings(strings.Repeat(";", 100_000))
	for _, s := range []Splitter{{Separator: []byte(";")}, {Pattern: regex.MustCompile(";")}} {
		s.MemoryLimit = 3e6
		s.Of(nil, cell)
		func() {
			defer func() {
				if refusal, _ := recover().(vec.Unsupported); !strings.HasSuffix(refusal.Reason, "--memory-limit to 3MB") {
					t.Errorf("got %q", refusal.Reason)
				}
			}()
			s.MemoryLimit = 2e6
			s.Of(nil, cell)
		}()
	}
}
