package command

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

var _ = register(Command{
	Name:       "split",
	Summary:    "Make several tables of one, by key",
	Group:      Reshaping,
	Positional: []string{"key", "to"},
	Usage:      "--key COLS --to PATH=COLS...",
	Details: `Each output has the key and its own columns, with one row for each key, in
first-seen order. Two different rows for one key are an error.`,
	Examples: []Example{{
		File: "people.csv", Content: "ID,Name,Phone No\n1,Ann,555-0101\n2,Bob,555-0102\n1,Ann,555-0101\n",
		Command: `swivel split people.csv --key ID --to names.csv=Name --to 'phones.csv=Phone No'`,
		Output:  "",
	}, {
		Command: `swivel convert phones.csv`,
		Output:  "ID,Phone No\n1,555-0101\n2,555-0102\n",
	}},
	Define: func(s *Stage) ([]options.Flag, func() error) {
		var o kernels.SplitOptions
		s.Options = &o
		add := func(path string, specs []string) {
			o.Tables, s.Targets = append(o.Tables, specs), append(s.Targets, path)
		}
		var texts []string
		to := options.Repeated(&texts, "to", "PATH=COLS", "an output and its columns; may repeat")
		to.FromJSON = func(value json.RawMessage) error { return parseJSONTargets(value, add) }
		flags := []options.Flag{
			options.ColumnList(&o.Key, "key", "the key that every output gets"),
			to,
			options.Choice(&o.OnConflict, "on-conflict", "of different rows for one key, keep the first, the last or all (default: error)", "error", "first", "last", "all"),
		}
		return flags, func() error {
			for _, text := range texts {
				path, specs, err := parseTarget(text)
				if err != nil {
					return err
				}
				add(path, specs)
			}
			s.stepTo = o.StepTo
			return nil
		}
	},
})

// parseTarget cuts PATH=COLS after a known extension if there is one, since
// both folders and columns may have an equals sign in their names.
func parseTarget(target string) (path string, specs []string, err error) {
	at := strings.IndexByte(target, '=')
	for i := range target {
		if target[i] == '=' && table.NamesFormat(target[:i]) {
			at = i
			break
		}
	}
	if at <= 0 || at == len(target)-1 {
		return "", nil, fault.Usagef("--to takes PATH=COLUMNS, and not %s", fault.Quote(target))
	}
	specs, err = columns.Split(target[at+1:])
	return target[:at], specs, err
}

func parseJSONTargets(value json.RawMessage, add func(path string, specs []string)) error {
	var targets []struct {
		Path    string
		Columns json.RawMessage
	}
	malformed := errors.New(`it takes a list of {"path": PATH, "columns": COLS}`)
	if json.Unmarshal(value, &targets) != nil {
		return malformed
	}
	for _, target := range targets {
		var specs []string
		if target.Columns != nil && options.ColumnList(&specs, "", "").SetJSON(target.Columns) != nil {
			return malformed
		}
		add(target.Path, specs)
	}
	return nil
}
