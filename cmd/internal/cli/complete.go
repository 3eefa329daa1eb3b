package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/io/table"
)

// addCompletions makes the shell offer the values of choices and the inputs' columns.
func (j *job) addCompletions(cmd *cobra.Command, s *command.Stage) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		// Registering fails only for a flag that is unknown or already has a function.
		if v, _ := f.Value.(flagValue); v.Choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(v.Choices, cobra.ShellCompDirectiveNoFileComp))
		} else if v.Placeholder == options.Columns || v.Placeholder == options.Keys {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, j.completeColumns(s, f.Name))
		}
	})
}

func (j *job) completeColumns(s *command.Stage, flag string) cobra.CompletionFunc {
	return func(_ *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
		in := j.Input
		if len(j.Stages) == 0 {
			in.Paths = paths
		}
		done := typed[:strings.LastIndexAny(typed, ",:")+1]
		switch {
		case s.With == nil:
		case flag == "columns" || flag == "select":
			in = *s.With
		case flag == "on" && strings.Contains(typed[len(done):], "="):
			in, done = *s.With, typed[:strings.LastIndexByte(typed, '=')+1]
		}
		var offers []string
		for _, name := range columnNames(in) {
			if strings.HasPrefix(done+name, typed) && escapeControls(name) == name {
				offers = append(offers, done+name)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// columnNames returns none if the input cannot be read.
func columnNames(in options.Input) []string {
	in.Stdin, in.Select = strings.NewReader(""), nil // The terminal must not be read.
	opened, err := table.NewInput(context.Background(), in.Paths, in.ReadOptions)
	if err != nil {
		return nil
	}
	defer opened.Close()
	return opened.Schema().Names()
}
