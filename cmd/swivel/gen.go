package main

import (
	"strings"

	"github.com/swivel-etl/swivel/bench/gen"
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
	define: func(f flagSet, _ *job) func(*stage) error {
		rows, seed := int64(1000), int64(1)
		f.count("rows", "the number of rows (default: 1000)", 0, func(n int64) { rows = n })
		f.count("seed", "the seed of the random values (default: 1)", 0, func(n int64) { seed = n })
		return func(s *stage) (err error) {
			if len(s.args) != 1 {
				return fault.Usagef("gen takes the name of one table: %s", strings.Join(gen.Tables(), ", "))
			}
			s.source, err = gen.Source(s.args[0], rows, uint64(seed))
			return err
		}
	},
}
