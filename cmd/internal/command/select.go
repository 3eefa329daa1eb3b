package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "select",
	Summary:    "Choose, order, rename and cast columns",
	Group:      Choosing,
	Synonyms:   []string{"cut", "rename", "cast", "drop"},
	Positional: []string{"columns?"},
	Usage:      "[-c COLS]",
	Details: `A cast is exact: a value that it would change is an error. The types are text, bool,
int8 to int64, uint8 to uint64, float32, float64, decimal(P,S), date, time,
timestamp[us], timestamp[us,ZONE], duration[us] and binary.`,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel select sales.csv -c sales,year --rename sales=amount --cast 'sales=decimal(9,2)'`,
		Output:  "amount,year\n10.50,2024\n7.00,2024\n1.50,2024\n4.00,2025\n",
	}},
	Define: kernel(func(o *kernels.SelectOptions) []options.Flag {
		return []options.Flag{
			options.ColumnsOrAll(&o.Columns, "columns", "the columns to keep, in this order (default: all)").WithShort("c"),
			options.ColumnList(&o.Drop, "drop", "the columns to leave out"),
			options.NewNames(&o.Rename, "rename", "OLD=NEW", "give a column another name; may repeat"),
			options.Several(&o.Cast, "cast", "COL=TYPE", "give a column another type; may repeat"),
		}
	}),
})
