package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "unique",
	Summary:    "Keep one row for each key",
	Group:      Choosing,
	Synonyms:   []string{"uniq", "dedup", "deduplicate", "drop_duplicates"},
	Positional: []string{"by?"},
	Usage:      "[--by COLS] [--keep first|last]",
	Details: `Rows keep their order, and null is a key like any other. CSV cells compare as written,
unless --type gives their column a type.`,
	Examples: []Example{{
		File: "sales.csv", Content: salesRows,
		Command: `swivel unique sales.csv --by year,quarter --keep last`,
		Output:  "year,quarter,sales\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n",
	}},
	Define: kernel(func(o *kernels.UniqueOptions) []options.Flag {
		return []options.Flag{
			options.ColumnsOrAll(&o.By, "by", "the keys (default: all columns)"),
			options.Choice(&o.Keep, "keep", "which row of a key stays (default: first)", "first", "last"),
		}
	}),
})
