package main

import "github.com/swivel-etl/swivel/cmd/internal/options"

var selectCommand = command{
	name:    "select",
	summary: "Choose, order, rename and cast columns",
	usage:   "[-c COLS]",
	details: `A cast is exact: a value that it would change is an error. The types are text, bool,
int8 to int64, uint8 to uint64, float32, float64, decimal(P,S), date, time,
timestamp[us] and timestamp[us,ZONE].`,
	examples: []example{{
		file: "sales.csv", content: "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
		command: `swivel select sales.csv -c sales,year --rename sales=amount --cast 'sales=decimal(9,2)'`,
		output:  "amount,year\n10.50,2024\n7.00,2024\n1.50,2024\n4.00,2025\n",
	}},
	define: reshape(options.Select),
}
