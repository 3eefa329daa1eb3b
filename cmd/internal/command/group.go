package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "group",
	Summary:    "Aggregate the rows of each key",
	Group:      Aggregating,
	Synonyms:   []string{"aggregate", "agg", "groupby", "summarize", "count"},
	Positional: []string{"by?"},
	Usage:      "[--by COLS] --agg EXPR...",
	Details: `Keys come in first-seen order, and a null key is a group.

` + aggregatesHelp,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel group sales.csv --by year --agg 'sum(sales)' --agg "quarters=join(quarter,';')"`,
		Output:  "year,sum_sales,quarters\n2024,19.0,Q1;Q2;Q1\n2025,4.0,Q2\n",
	}, {
		File: "orders.csv", Content: "shop,price,discount\nA,20.00,0.25\nB,8.00,0\nA,10.00,0.5\n",
		Command: `swivel group orders.csv --by shop --agg 'net=sum(price * (1 - discount))' --agg 'high=quantile(price, 0.9)'`,
		Output:  "shop,net,high\nA,20.0000,19\nB,8.0000,8\n",
	}},
	Define: kernel(func(o *kernels.GroupOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.By, "by", "the keys (default: none, which gives one row)"),
			aggregates(&o.Aggregates, "what to work out for each key; may repeat"),
		}
	}),
})

const aggregatesHelp = `EXPR is [NAME=]FUNC(X), where X is one or more columns, or an expression as in
derive. FUNC is sum, count, distinct, mean, min, max, first, last, median,
quantile(X,0.9), stddev, var, corr(X,Y), list or join(X,';'); count() counts rows.
All but list pass over nulls. avg, std and count_distinct are other names for mean,
stddev and distinct. Sums of integers and decimals, and of numbers from CSV, are exact.`

// aggregates returns --agg. The name in a pair is taken whole, as that of a derived column is.
func aggregates(target *[]string, help string) options.Flag {
	f := options.Calls(target, "agg", "EXPR", help)
	f.FromJSON = options.Calls(target, "agg", "NAME=EXPR", help).SetJSON
	return f
}
