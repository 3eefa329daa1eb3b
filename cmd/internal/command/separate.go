package command

import (
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
)

var _ = register(Command{
	Name:       "separate",
	Summary:    "Cut text into columns",
	Group:      Reshaping,
	Synonyms:   []string{"extract"},
	Positional: []string{"columns"},
	Usage:      "-c COL (--sep TEXT --into NAMES | --pattern REGEXP)",
	Details: `The parts take the column's place, and get their types as CSV columns do. An empty
part is null. A pattern may match anywhere in the text, unless it has ^ and $.`,
	Examples: []Example{{
		File: "rates.csv", Content: "key,rate\nEUR/DE,12.7 b\nEUR/FR,9.1\n",
		Command: `swivel separate rates.csv -c key --sep / --into unit,geo then separate -c rate --sep ' ' --into rate,flag --pad`,
		Output:  "unit,geo,rate,flag\nEUR,DE,12.7,b\nEUR,FR,9.1,\n",
	}, {
		Command: `swivel separate rates.csv -c key --pattern '/(?P<geo>\w+)'`,
		Output:  "geo,rate\nDE,12.7 b\nFR,9.1\n",
	}},
	Define: kernel(func(o *kernels.SeparateOptions) []options.Flag {
		return []options.Flag{
			options.ColumnList(&o.Columns, "columns", "the column to cut").WithShort("c"),
			options.Text(&o.Separator, "sep", "TEXT", "what separates the parts"),
			options.List(&o.Into, "into", "NAMES", "the names of the parts, or of the pattern's groups"),
			options.Text(&o.Pattern, "pattern", "REGEXP", "make a column of each named group"),
			options.Toggle(&o.Pad, "pad", "give nulls where there are too few parts, or no match"),
			options.Toggle(&o.Rest, "rest", "leave the rest in the last column where there are too many parts"),
			options.Toggle(&o.Trim, "trim", "remove the spaces around each part"),
		}
	}),
})
