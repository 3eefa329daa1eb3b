package expr

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A long column with few matches makes the engine pass over rows, and over their starts.
func TestRegexpFunctionsOnRowsThatMostlyDiffer(t *testing.T) {
	const rows, pattern = 500, `(\w+)=(\d+)`
	texts := slices.Repeat([]string{"nothing to see here"}, rows)
	for row := 3; row < rows; row += 7 {
		texts[row] = fmt.Sprintf("é, then id=%d and n=1 or x=", row)
	}
	re, oracle, text := regex.MustCompile(pattern), regexp.MustCompile(pattern), vec.Strings(texts...)
	replaced, err := replaceMatches(&Input{Rows: rows, Args: []*vec.Vector{text, nil, repeated(nil, vec.Strings(`\2:\1`), rows)}}, re, true)
	if err != nil {
		t.Fatal(err)
	}
	extracted := extract(nil, re, text, 1)
	for row, value := range texts {
		if got, want := string(replaced.Text(row)), oracle.ReplaceAllString(value, "$2:$1"); got != want {
			t.Errorf("row %d is replaced by %q, want %q", row, got, want)
		}
		want := ""
		if match := oracle.FindStringSubmatch(value); match != nil {
			want = match[1]
		}
		if got := string(extracted.Text(row)); got != want {
			t.Errorf("row %d gives %q, want %q", row, got, want)
		}
	}
}
