package e2e_test

import (
	"fmt"
	"strings"
	"testing"
)

// Narrow Parquet rows come in long batches, which a step must cut before it widens them.
func TestNarrowRowsWidenInBoundedMemory(t *testing.T) {
	t.Parallel()
	slow(t)
	f := newFolder(t)
	f.output(words("gen trips --rows 100000 then select -c id -o t.parquet")...)
	var manyColumns strings.Builder
	for i := range 150 {
		fmt.Fprintf(&manyColumns, " -e x%d=id*%d", i, i)
	}
	for name, steps := range map[string]string{
		"padding":           "-e x=lpad(id,1500,'ab')",
		"a computed count":  "-e x=lpad(id,1000+id%500,'ab')",
		"an earlier column": "-e x=lpad(id,200,'ab') -e y=concat(x,x,x,x,x,x,x,x)",
		"a window":          "-e x=lag(lpad(id,1500,'ab'))",
		"a constant":        "-e x='" + strings.Repeat("a", 2000) + "'",
		"many columns":      manyColumns.String(),
	} {
		job := "derive t.parquet " + steps + " -o out.csv.zst --threads 2 --memory-limit 128MB"
		if peak := f.stats(words(job)...).PeakMemory; peak > 1.2*128e6 {
			t.Errorf("%s: the peak was %d MB", name, peak/1e6)
		}
	}
}

func TestWideDeriveKeepsRowsAndTheirPlaces(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.output(words("gen trips --rows 40000 then derive -e n=row_number() then select -c n -o t.parquet")...)
	const wide = "derive t.parquet -e x=lpad(n,1000,'0') "
	f.equal(f.output(words(wide+"-e bad=(n!=row_number())::int+(length(x)!=1000)::int then group --agg count() --agg sum(bad)")...),
		"count,sum_bad\n40000,0\n")
	if message := f.swivel(words(wide + "-e y=sqrt(35000-n) -o out.csv")...).exits(1).stderr.String(); !strings.Contains(message, "row 35001") {
		t.Errorf("the error does not name row 35001: %s", message)
	}
}
