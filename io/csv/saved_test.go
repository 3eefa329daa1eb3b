package csv

import (
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestOptionsOverruleASavedSchema(t *testing.T) {
	saved, err := ParseSchema([]byte(`{"version": 1, "columns": [
		{"name": "day", "type": "date", "date_formats": ["dmy"]}, {"name": "n", "type": "int64"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		column, cell string
		options      ReadOptions
		want         string
	}{
		{"day", "04/05/2021", ReadOptions{}, "date 2021-05-04"},
		{"day", "04/05/2021", ReadOptions{DateFormats: []string{"day=mdy"}}, "date 2021-04-05"},
		{"day", "04/05/2021", ReadOptions{DateFormats: []string{"mdy"}}, "date 2021-04-05"},
		{"day", "04/05/2021", ReadOptions{DateFormats: []string{"%Y%m%d"}}, "date 2021-05-04"},
		{"day", "04/05/2021", ReadOptions{Types: []string{"day=timestamp[s]"}}, "timestamp[s] 2021-05-04T00:00:00"},
		{"n", "20210504", ReadOptions{DateFormats: []string{"n=%Y%m%d"}}, "date 2021-05-04"},
		{"n", "007", ReadOptions{AllText: true}, "text 007"},
	} {
		c.options.Schema = saved
		rules, _, err := c.options.columnRules([]string{c.column}, cells.Rules{}, true)
		if err != nil {
			t.Fatal(err)
		}
		text, evidence := vec.Strings(c.cell), cells.NewEvidence(&rules[0])
		evidence.Observe(nil, text, cells.Spot{Place: func(int) fault.Place { return fault.Place{} }})
		v, err := evidence.ParsePlan().Convert(nil, text, nil)
		if err != nil {
			t.Errorf("%+v: %v", c.options, err)
		} else if got := cast.TypeName(v.Type) + " " + format.Value(v, 0); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.options, got, c.want)
		}
	}
}
