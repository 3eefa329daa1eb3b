package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

var splitCommand = command{
	name:    "split",
	summary: "Make several tables of one, by key",
	usage:   "--key COLS --to PATH=COLS...",
	details: `Each output has the key and its own columns, with one row for each key, in
first-seen order. Two different rows for one key are an error.`,
	examples: []example{{
		file: "people.csv", content: "ID,Name,Phone No\n1,Ann,555-0101\n2,Bob,555-0102\n1,Ann,555-0101\n",
		command: `swivel split people.csv --key ID --to names.csv=Name --to 'phones.csv=Phone No'`,
		output:  "",
	}, {
		command: `swivel convert phones.csv`,
		output:  "ID,Phone No\n1,555-0101\n2,555-0102\n",
	}},
	define: func(_ *job, s *stage) ([]options.Flag, func() error) {
		var o kernels.SplitOptions
		var targets []string
		to := options.Repeated(&targets, "to", "PATH=COLS", "an output and its columns; may repeat")
		return slices.Insert(options.Split(&o), 1, to), func() error {
			for _, target := range targets {
				path, specs, err := parseTarget(target)
				if err != nil {
					return err
				}
				o.Tables, s.targets = append(o.Tables, specs), append(s.targets, path)
			}
			s.stepTo = o.StepTo
			return nil
		}
	},
}

// parseTarget cuts PATH=COLS after a known extension if there is one, since
// both folders and columns may have an equals sign in their names.
func parseTarget(target string) (path string, specs []string, err error) {
	at := strings.IndexByte(target, '=')
	if found := regexp.MustCompile(`(?i)\.(csv|tsv|parquet|arrow|gz|zst)=`).FindStringIndex(target); found != nil {
		at = found[1] - 1
	}
	if at <= 0 || at == len(target)-1 {
		return "", nil, fault.Usagef("--to takes PATH=COLUMNS, and not %s", fault.Quote(target))
	}
	specs, err = columns.Split(target[at+1:])
	return target[:at], specs, err
}
