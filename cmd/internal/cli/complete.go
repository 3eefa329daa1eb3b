package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
)

// addCompletions makes the shell offer the values of choices and the input's columns.
func (j *job) addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		// Registering fails only for a flag that is unknown or already has a function.
		if v, _ := f.Value.(flagValue); v.Choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(v.Choices, cobra.ShellCompDirectiveNoFileComp))
		} else if v.Placeholder == options.Columns {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, j.completeColumns)
		}
	})
}

func (j *job) completeColumns(_ *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(j.Stages) > 0 {
		paths = j.Input.Paths
	}
	read := j.Input.ReadOptions
	read.Stdin, read.Select = strings.NewReader(""), nil // The terminal must not be read.
	in, err := table.NewInput(context.Background(), paths, read)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer in.Close()
	var offers []string
	done := typed[:strings.LastIndexAny(typed, ",:")+1]
	for _, name := range in.Schema().Names() {
		if strings.HasPrefix(done+name, typed) && escapeControls(name) == name {
			offers = append(offers, done+name)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
