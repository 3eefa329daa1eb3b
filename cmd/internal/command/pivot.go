package command

import (
	"cmp"
	"encoding/json"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "pivot",
	Summary:    "Turn the values of a column into columns",
	Group:      Reshaping,
	Synonyms:   []string{"spread", "unstack", "crosstab"},
	Positional: []string{"on"},
	Usage:      "--on COLS [--by COLS] (--agg EXPR... | --values COLS)",
	Details: `Rows come in first-seen order. New columns are sorted by value, with null last.
A cell without data is null, or 0 for a count.

` + aggregatesHelp,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel pivot sales.csv --by year --on quarter --agg 'sum(sales)'`,
		Output:  "year,Q1,Q2\n2024,12.0,7.0\n2025,,4.0\n",
	}, {
		Command: `swivel pivot sales.csv --by year --on quarter --agg 'count()' --in Q1=first,Q2=second --totals`,
		Output:  "year,first,second,total\n2024,2,1,3\n2025,0,1,1\ntotal,2,2,4\n",
	}},
	Define: kernel(func(o *kernels.PivotOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.On, "on", "the columns whose values become columns"),
			options.ColumnList(&o.By, "by", "the keys of the rows (default: every column not otherwise used)"),
			aggregates(&o.Aggregates, "what fills the cells; may repeat"),
			options.ColumnList(&o.Values, "values", "fill each cell with its only value of these columns"),
			declaredColumns(o),
			options.Choice(&o.ColumnOrder, "column-order", "sorted (default) or first-seen", "sorted", "first-seen"),
			options.Parsed("fill", "VALUE", "the value of cells that had no row", func(text string) error {
				o.Fill = &text
				return nil
			}),
			options.Text(&o.Name, "name", "TEMPLATE", "the names of the columns (default: {on}, or {on}_{agg} for several aggregates)"),
			options.Count("max-columns", "refuse to make more columns (default: 10000)", 1, func(n int64) { o.MaxColumns = int(n) }),
			options.Toggle(&o.Totals, "totals", "add a column and a row of totals"),
		}
	}),
})

// declaredColumns returns --in. The items of an array are values taken whole, which may be null.
func declaredColumns(o *kernels.PivotOptions) options.Flag {
	f := options.Labels(&o.In, "in", "make these columns, in this order, and no others")
	setText := f.SetJSON
	f.FromJSON = func(value json.RawMessage) error {
		if value[0] != '[' {
			return setText(value)
		}
		items, err := options.ParseItems(value)
		for _, item := range items {
			o.InValues = append(o.InValues, kernels.PivotValue{Value: item.First, Name: *cmp.Or(item.Second, new(""))})
		}
		return err
	}
	return f
}
