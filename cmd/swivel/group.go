package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

var groupCommand = command{
	name:    "group",
	summary: "Aggregate the rows of each key",
	usage:   "[--by COLS] --agg EXPR...",
	details: `Keys come in first-seen order, and a null key is a group.

` + aggregatesHelp,
	examples: []example{{
		file: "sales.csv", content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		command: `swivel group sales.csv --by year --agg 'sum(sales)' --agg "quarters=join(quarter,';')"`,
		output:  "year,sum_sales,quarters\n2024,19.0,Q1;Q2;Q1\n2025,4.0,Q2\n",
	}},
	define: reshape(options.Group),
}

const aggregatesHelp = `EXPR is [NAME=]FUNC(COL). FUNC is sum, count, distinct, mean, min, max, first,
last, median, stddev, list or join(COL,';'); count() counts rows. All but list pass
over nulls. Sums of integers and decimals, and of numbers from CSV, are exact.`
