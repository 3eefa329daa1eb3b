package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "flatten",
	Summary:    "Turn structs into columns",
	Group:      Reshaping,
	Synonyms:   []string{"normalize"},
	Positional: []string{"columns?"},
	Usage:      "[-c COLS]",
	Details: `Each field, at any depth, becomes a column such as actor.login, in the struct's place.
Any COLS may name such a field with no flatten, and only that field is read from Parquet.`,
	Examples: []Example{{
		Command: `swivel flatten events.parquet -c actor then select --drop commits`,
		Output:  "id,actor.login,actor.home.city\n1,ann,Oslo\n2,,\n3,ann,\n",
	}, {
		Command: `swivel group events.parquet --by actor.login --agg 'count()'`,
		Output:  "actor.login,count\nann,2\n,1\n",
	}},
	Define: kernel(func(o *kernels.FlattenOptions) []options.Flag {
		return []options.Flag{options.ColumnsOrAll(&o.Columns, "columns", "the structs to flatten (default: all)").WithShort("c")}
	}),
})
