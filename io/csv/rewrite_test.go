package csv

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// Pieces of a block may begin inside quotes, and an error may lie in any of them.
func TestRewritingSideBySide(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		var text strings.Builder
		want, lines := [][]string{{"id", "text"}}, 1
		text.WriteString("id::text" + lineEnd)
		for i := range 6000 {
			cell := strings.Repeat("% a::b"+lineEnd, random.IntN(3)*random.IntN(8)) + "end"
			fmt.Fprintf(&text, `%d::"%s"%s%% "note%[3]s`, i, cell, lineEnd)
			want, lines = append(want, []string{fmt.Sprint(i), cell}), lines+strings.Count(cell, lineEnd)+2
		}
		options := ReadOptions{LongDelimiter: "::", Comment: '%', Quote: '"'}
		for _, w := range []way{{morsel: 2000, threads: 1}, {morsel: 2000, threads: 4}, {morsel: 2000, threads: 3, stream: true}} {
			got, err := read(t, text.String(), options, w)
			if err != nil || !reflect.DeepEqual(got.rows, want) {
				t.Errorf("%q, %+v: got %d rows that differ, and the error %v", lineEnd, w, len(got.rows), err)
			}
			_, err = read(t, text.String()+"1::\x1f"+lineEnd, options, w)
			if place := fmt.Sprintf("line %d:", lines+1); err == nil || !strings.Contains(err.Error(), place) {
				t.Errorf("%q, %+v: got the error %v, want one at %s", lineEnd, w, err, place)
			}
		}
	}
}
