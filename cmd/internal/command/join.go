package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "join",
	Summary:    "Add the columns of another table, by key",
	Group:      Choosing,
	Synonyms:   []string{"merge", "lookup", "vlookup", "left_join"},
	Positional: []string{"with", "on"},
	Usage:      "--with PATH... --on COLS [--how KIND]",
	Details: `The input is the left side, and --with the right, which is best the smaller one.
Rows keep the left order, and null keys match nothing. Two keys from CSV match as
written, and others by value. Input flags on this step apply to --with.`,
	Examples: []Example{{
		File: "staff.csv", Content: "id,name,boss\n1,Ann,1\n2,Bob,1\n3,Eve,2\n",
		Command: `swivel join staff.csv --with staff.csv --on boss=id -c name --prefix boss_`,
		Output:  "id,name,boss,boss_name\n1,Ann,1,Ann\n2,Bob,1,Ann\n3,Eve,2,Bob\n",
	}},
	Define: kernelWith("the right side", func(o *kernels.JoinOptions) []options.Flag {
		return []options.Flag{
			options.List(&o.On, "on", options.Keys, "the keys; one that has two names is LEFT=RIGHT"),
			options.ColumnsOrAll(&o.Columns, "columns", "the right columns to add (default: all but the keys)").WithShort("c"),
			options.Choice(&o.How, "how", "left keeps every row (default), inner those with a match, and full adds the right rows with none; "+
				"semi keeps the rows with a match and anti the others, and they add no columns", "left", "inner", "full", "semi", "anti"),
			options.Toggle(&o.Many, "many", "give a row for each match, where a second one would be an error"),
			options.Text(&o.Prefix, "prefix", "TEXT", "put this before the name of every added column"),
		}
	}),
})
