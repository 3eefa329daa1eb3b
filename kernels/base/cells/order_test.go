package cells

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestOrderPlans(t *testing.T) {
	manyWords := strings.Repeat("|a|b", 20)
	for _, c := range []struct {
		rules *Rules
		// want is the values, text, or a part of the refusal.
		cells, want string
	}{
		{commas, "$9.50|$98.00|$1,200.00|NA", "9.5|98|1200|null"},
		{commas, "$1,200|$3,400", "1200|3400"},
		{commas, "+9%|100 %|0", "9|100|0"},
		{commas, "12.50|(3.25)|(1,200.00)", "12.5|-3.25|-1200"},
		{semicolons, "1.200,50\u00a0€|3,5- €", "1200.5|-3.5"},
		{semicolons, "R$ 10,00|R$ 9,00", "10|9"},
		{commas, "4:22|3:15", "04:22:00|03:15:00"},
		{commas, "$1|$2|3%", `line 3, column "v": "3%" has another unit than the "$"`},
		{commas, "$1|$2|TBD", "--null TBD"},
		{commas, "9,5|10,5", "--decimal-mark ,"},
		{commas, "23/05/2021|05/23/2021", "COL=FORMAT"},
		{commas, "1/22/20|22/1/20", "COL=FORMAT"},
		{commas, "1/22/20|1/23/2020", "COL=FORMAT"},
		{commas, "Jan 2024|Feb 2024", "--date-format '%b %Y'"},
		{commas, "unknown|unknown|2024-01-05", "--null unknown"},
		{commas, "2024-01-05" + manyWords, "--type v=text"},
		{commas, strings.Repeat("a|b|", 100) + "2024-01-05|2024-01-06" + manyWords, "--type v=text"},
		{commas, strings.Repeat("a|b|c|d|e|f|", 30) + "2024-01-05|2024-01-06", "text"},
		{commas, strings.Repeat("a|b|", 100) + "5%|10%" + manyWords, "text"},
		{commas, "25:10:00|9:30:00", "no time of day"},
		{commas, "2024-01-31T09:30:00Z|2024-01-31T09:30:00", "offset"},
		{commas, "007|12", "text"},
		{commas, "1984" + manyWords, "text"},
		{commas, "x|9:30" + manyWords, "text"},
		{&Rules{Declared: arrow.BinaryTypes.String}, "$1|€2", "text"},
	} {
		cells := strings.Split(c.cells, "|")
		r := observe(c.rules, cells...).OrderPlan()
		got := "text"
		if err := r.Refusal("v"); err != nil {
			got = err.Error()
		} else if !r.IsText() {
			v, err := r.Convert(nil, vec.Strings(cells...), nil)
			if err != nil {
				t.Fatalf("%s: %v", c.cells, err)
			}
			got = printed(v)
		}
		if got != c.want && (!r.refused || c.want == "text" || !strings.Contains(got, c.want)) {
			t.Errorf("%s: got %s, want %s", c.cells, got, c.want)
		}
	}
}

func TestUnitsDifferAcrossWorkers(t *testing.T) {
	e := observe(commas, "$1")
	e.Merge(observe(commas, "2", "£3"))
	if err := e.NumberPlan().Refusal("v"); err == nil || !strings.Contains(err.Error(), `"£3" has another unit`) {
		t.Errorf("got %v", err)
	}
}

func TestSortKeys(t *testing.T) {
	for _, c := range [][2]string{
		{"Mar|Total|January|feb", "January|feb|Mar|Total"},
		{"Sun|Tues|Monday|THU", "Monday|Tues|THU|Sun"},
		{"7/27/20|12/1/19|7/9/20", "12/1/19|7/9/20|7/27/20"},
		{"1/10/20|1/9/20|1/2/20", "1/2/20|1/9/20|1/10/20"},
		{"2/1/2020|1/2/2020|1/3/2020", "2/1/2020|1/2/2020|1/3/2020"},
		{"23/05/2021|05/24/2021|22/05/2021", "23/05/2021|05/24/2021|22/05/2021"},
		{"Feb-24|Dec-23|Jan-24", "Dec-23|Jan-24|Feb-24"},
		{"Feb 2|Jan 10|Jan 9", "Jan 9|Jan 10|Feb 2"},
		{"100%|9%|(1%)", "(1%)|9%|100%"},
		{"1 PM|9 AM", "9 AM|1 PM"},
		{"May|Ann|Bob", "text"},
	} {
		cells := strings.Split(c[0], "|")
		keys, got := SortKeys(vec.Strings(cells...), commas), "text"
		if keys.Layout() != vec.Text {
			rank := func(cell string) int {
				if row := slices.Index(cells, cell); keys.At(row) >= 0 {
					return int(vec.Values[int64](keys)[row])
				}
				return 1 << 60
			}
			got = strings.Join(slices.SortedStableFunc(slices.Values(cells), func(x, y string) int { return rank(x) - rank(y) }), "|")
		}
		if got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestLiterals(t *testing.T) {
	for _, c := range []struct {
		rules                *Rules
		cells, literal, want string
	}{
		{commas, "$9.50", "$1,000", "1000"},
		{commas, "$9.50", "100", "100"},
		{commas, "$9.50", "€100", ""},
		{commas, "9%", "9.5%", "9.5"},
		{commas, "9", "x", ""},
		{commas, "9", "NA", ""},
		{semicolons, "1,5", "2,5", "2.5"},
		{semicolons, "1,5", "2.5", "2.5"},
		{semicolons, "1,5", "1.234,5", "1234.5"},
		{commas, "09:30", "9 PM", "21:00:00"},
		{commas, "23/05/2021", "04/05/2021", "2021-05-04"},
		{commas, "2021-05-23", "04/05/2021", ""},
		{withFormat("%m/%d/%y", true), "1/22/20", "2020-02-01", "2020-02-01"},
		{commas, "a", "007", "007"},
	} {
		got := ""
		if v, ok := observe(c.rules, c.cells).OrderPlan().Literal(c.literal); ok {
			got = printed(v)
		}
		if got != c.want {
			t.Errorf("%s beside %s: got %q, want %q", c.literal, c.cells, got, c.want)
		}
	}
}
