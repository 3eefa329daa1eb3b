package cells

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestKnownSpellingsAgreeWithTheParser(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	layouts := []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04-07", "2006-01-02T15:04:05Z",
		"2006-01-02T15:04:05.999Z", "2006-01-02 15:04:05.999999-07:00", "2006-01-02 15:04:05.000000000", "2006-01-02 15:04:05,000 UTC", "2006-01-02 03:04:05 PM"}
	for _, year := range []int{1600, 1677, 1900, 1969, 2023, 2261} {
		texts := make([]string, 10000)
		for i := range texts {
			at := time.Date(year, 12, 1, 0, 0, random.IntN(100*secondsPerDay), random.IntN(1e6)*1000, time.UTC)
			text := []byte(at.Format(layouts[i/500%len(layouts)]))
			if random.IntN(4) == 0 {
				text[random.IntN(len(text))] = "0123456789:-T /.+Z\xb0"[random.IntN(19)]
			}
			texts[i] = string(text)
		}
		formats := []DateFormat{{usual: true}}
		r := newMomentReader(nil, vec.Strings(texts...), formats, nil)
		was := basetest.UseVectors(false)
		portable := parseDays(nil, r.text.Data, r.text.Starts)
		basetest.UseVectors(was)
		if !slices.Equal(r.days, portable) {
			t.Fatalf("around %d, the portable loop gives other days", year)
		}
		for i := range texts {
			if got, want := r.read(i), r.readSlowly(i); got != want {
				t.Fatalf("%s is %v the short way, and %v the long way", texts[i], got, want)
			}
		}
	}
}
