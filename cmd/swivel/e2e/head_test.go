package e2e_test

import (
	"strings"
	"testing"
)

func TestHeadSetsAsideTheSameRows(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("t.csv", "k,v\n"+strings.Repeat(strings.Repeat("key,12345\n", 999)+"short\n", 400))
	setAside := each(words("1 2 8"), func(threads string) string {
		f.output(words("head t.csv -n 45000 --bad-rows bad.csv -o out.csv --threads " + threads)...)
		return f.read("bad.csv")
	})
	if count := strings.Count(setAside[0], "short"); count != 45 && count != 400 {
		t.Errorf("%d rows are set aside: neither those before the cut nor all", count)
	}
	f.equal(setAside[1], setAside[0])
	f.equal(setAside[2], setAside[0])
}
