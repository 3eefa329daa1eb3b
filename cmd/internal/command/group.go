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
		File: "sales.csv", Content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		Command: `swivel group sales.csv --by year --agg 'sum(sales)' --agg "quarters=join(quarter,';')"`,
		Output:  "year,sum_sales,quarters\n2024,19.0,Q1;Q2;Q1\n2025,4.0,Q2\n",
	}},
	Define: kernel(func(o *kernels.GroupOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.By, "by", "the keys (default: none, which gives one row)"),
			options.Several(&o.Aggregates, "agg", "EXPR", "what to work out for each key; may repeat", "("),
		}
	}),
})

const aggregatesHelp = `EXPR is [NAME=]FUNC(COL). FUNC is sum, count, distinct, mean, min, max, first,
last, median, stddev, list or join(COL,';'); count() counts rows. All but list pass
over nulls. avg, std and count_distinct are other names for mean, stddev and distinct.
Sums of integers and decimals, and of numbers from CSV, are exact.`
