package e2e_test

import (
	"strings"
	"testing"
)

func TestLateDatesAmongPlaceholdersAreNotOrderedAsText(t *testing.T) {
	const dates, manyBatches = "13/01/2024,1\nunknown,1\n02/03/2023,1\n", 100_000
	both := "unknown,1\npending,1\n"
	for name, c := range map[string]struct{ first, later string }{
		"one word":         {"unknown,1\n", dates},
		"two words":        {both, dates},
		"after null words": {"n/a,1\n", strings.Repeat(both, 20) + dates},
		"after nulls":      {",1\n", strings.Repeat(both, 20) + dates},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			first := "d,v\n" + strings.Repeat(c.first, manyBatches)
			f.write("all.csv", first+c.later)
			f.write("first.csv", first)
			f.write("later.csv", "d,v\n"+c.later)
			for _, input := range []string{"all.csv", "first.csv later.csv", "-"} {
				for _, job := range []string{"sort IN --by d", "group IN --agg min(d)", "filter IN --where d<2023-06-01 then head -n 1"} {
					f.swivel(words(strings.Replace(job, "IN", input, 1))...).from(strings.NewReader(first+c.later)).exits(1, `"unknown" is`, "--null", "--type d=text")
				}
			}
			f.equal(f.output(words("group all.csv --agg max(d) --null unknown --null pending")...), "max_d\n2024-01-13\n")
			f.equal(f.output(words("group all.csv --agg max(d) --type d=text")...), "max_d\nunknown\n")
		})
	}

	f := newFolder(t)
	f.write("one.csv", "d,v\n"+strings.Repeat(both, manyBatches)+"13/01/2024,1\n")
	f.swivel(words("sort one.csv --by d")...).exits(1, `beside values such as "13/01/2024"`)
	f.write("prose.csv", "d,v\n"+strings.Repeat("a,1\nb,1\nc,1\nd,1\ne,1\nf,1\n", manyBatches)+dates)
	f.equal(f.output(words("group prose.csv --agg min(d)")...), "min_d\n02/03/2023\n")
}
