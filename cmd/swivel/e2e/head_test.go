package e2e_test

import (
	"bytes"
	"fmt"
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

func TestHeadStopsTheReadingThroughUnique(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	text := []byte("k,v\n")
	for row := range 3_000_000 {
		text = fmt.Appendf(text, "key %d,row %d\n", row/3, row)
	}
	for job, last := range map[string]string{
		"unique - --by k": "key 39999,row 119997\n",
		"head - -n 2 --by k then filter --where v~[02468]$": "key 39999,row 119998\n",
	} {
		input := bytes.NewReader(text)
		got := f.swivel(words(job + " then head -n 40000 --threads 2")...).from(input).exits(0).stdout.String()
		if strings.Count(got, "\n") != 40001 || !strings.HasSuffix(got, last) || input.Len() < len(text)/2 {
			t.Errorf("%s left %d bytes unread, and ends in %q", job, input.Len(), got[max(len(got)-40, 0):])
		}
	}
}

// A filter may drop the last batch of a row group, which unique waits for.
func TestUniqueAfterAFilterKeepsEveryKey(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen wide --rows 120000 then select -c id -o t.parquet --row-group-size 30000")...)
	job := "filter t.parquet --where id%30000<20000"
	f.equal(f.output(words(job+" then unique --threads 3")...), f.output(words(job)...))
}
