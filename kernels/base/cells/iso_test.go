package cells

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestKnownMonthsAgreeWithTheParser(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	layouts := []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04-07", "2006-01-02T15:04:05Z"}
	for _, year := range []int{1600, 1900, 1969, 2024} {
		texts := make([]string, 20000)
		for i := range texts {
			at := time.Date(year, 1, 20, 0, 0, random.IntN(50*secondsPerDay), 0, time.UTC)
			text := []byte(at.Format(layouts[i/500%len(layouts)]))
			if random.IntN(4) == 0 {
				text[random.IntN(len(text))] = "0123456789:-T /"[random.IntN(15)]
			}
			texts[i] = string(text)
		}
		formats := []DateFormat{{usual: true}}
		for i, got := range parseMoments(nil, vec.Strings(texts...), formats, nil) {
			if want := parseMoments(nil, vec.Strings(texts[i]), formats, nil)[0]; got != want {
				t.Fatalf("%s is %v after others, and %v alone", texts[i], got, want)
			}
		}
	}
}
