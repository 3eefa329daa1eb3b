package command

import (
	"strings"

	"github.com/swivel-etl/swivel/bench/gen"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

var _ = register(Command{
	Name:       "gen",
	Summary:    "Make a table of test data",
	Group:      Files,
	Positional: []string{"table", "rows?", "seed?"},
	Usage:      "visits|sales|wide|trips --rows N",
	Details:    `These are the tables of the benchmark. The same seed gives the same rows.`,
	Examples: []Example{{
		Command: `swivel gen sales --rows 1000 then group --agg 'count()' --agg 'distinct(quarter)'`,
		Output:  "count,distinct_quarter\n1000,4\n",
	}},
	MakesRows: true,
	Define: func(s *Stage) ([]options.Flag, func() error) {
		var names []string
		rows, seed := int64(1000), uint64(1)
		flags := []options.Flag{
			options.Repeated(&names, "table", "NAME", "the table: "+strings.Join(gen.Tables(), ", ")),
			options.Count("rows", "the number of rows (default: 1000)", 0, func(n int64) { rows = n }).WithShort("n"),
			options.Count("seed", "the seed of the random values (default: 1)", 0, func(n int64) { seed = uint64(n) }),
		}
		return flags, func() (err error) {
			if len(names) != 1 {
				return fault.Usagef("gen takes the name of one table: %s", strings.Join(gen.Tables(), ", "))
			}
			s.job.Source, err = gen.Source(names[0], rows, seed)
			return err
		}
	},
})
