package main

import (
	"strings"

	"github.com/swivel-etl/swivel/bench/gen"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

var genCommand = command{
	name:    "gen",
	summary: "Make a table of test data",
	usage:   "visits|sales|wide|trips --rows N",
	details: `These are the tables of the benchmark. The same seed gives the same rows.`,
	examples: []example{{
		command: `swivel gen sales --rows 1000 then group --agg 'count()' --agg 'distinct(quarter)'`,
		output:  "count,distinct_quarter\n1000,4\n",
	}},
	makesRows: true,
	define: func(j *job, _ *stage) ([]options.Flag, func() error) {
		var rows int64
		var seed uint64
		return options.Gen(&rows, &seed), func() (err error) {
			args := j.input.Paths
			j.input.Paths = nil
			if len(args) != 1 {
				return fault.Usagef("gen takes the name of one table: %s", strings.Join(gen.Tables(), ", "))
			}
			j.made, err = gen.Source(args[0], rows, seed)
			return err
		}
	},
}
