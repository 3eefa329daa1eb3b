package items

import (
	"runtime"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/regex"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestLongCellTakesLittleBesideItsSpans(t *testing.T) {
	const items = 200_000
	cell := vec.Strings(strings.Repeat("a;", items))
	for _, text := range []string{`\s*;\s*`, `;|,,`} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		lists := Splitter{Pattern: regex.MustCompile(text)}.Of(nil, cell)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; lists.Count(0) != items+1 || used > 20*items {
			t.Errorf("%s: %d items in %d bytes", text, lists.Count(0), used)
		}
	}
}
