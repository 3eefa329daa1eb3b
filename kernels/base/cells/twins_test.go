package cells

import (
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestTwinsInDifferentBatches(t *testing.T) {
	for batches, want := range map[string]string{
		"345.1 12.50 / 7.2 345.10":        `"345.1" and "345.10"`,
		"0.100 2.5 / 9.1 8.20 / 0.10 3.5": `"0.10" and "0.100"`,
		"-345.1 -345.10":                  `"-345.10"`,
		strings.Repeat("7.2 ", leastKeptRows) + "345.1 / 7.2 345.10":       `"345.1" and "345.10"`,
		strings.Repeat("7.25 ", leastKeptRows) + "345.10 / 345.1 7.2 8.50": `"345.1" and "345.10"`,
		"345.1 12.50 / 7.2 345.20":                                         "",
		"345.1 12.55 / 7.2 345.11":                                         "",
		"345.10 12.50 / 7.20 345.10":                                       "",
		"345 12.50 1.5 / 7.2 345.00":                                       "",
		"-345.1 1234567.50 / 7.2 345.10 0.0":                               "",
	} {
		merged := NewEvidence(commas)
		for i, batch := range strings.Split(batches, " / ") {
			e := NewEvidence(commas)
			e.Observe(nil, vec.Strings(strings.Fields(batch)...), Spot{i, rowSpot.Place})
			merged.Merge(e)
		}
		if note := merged.ParsePlan().note; !strings.Contains(note, want) || want == "" && note != "" {
			t.Errorf("%.80s: got the note %q, want one with %q", batches, note, want)
		}
	}
}
