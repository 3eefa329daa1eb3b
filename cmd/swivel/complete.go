package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/io/table"
)

// choices is the annotation that lists the values of a flag.
const choices = "choices"

// addCompletions makes the shell offer the values of choices and the input's columns.
func (j *job) addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		// Registering fails only for a flag that is unknown or already has a function.
		if values := f.Annotations[choices]; values != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		} else if f.Value.Type() == columnsPlaceholder {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, j.completeColumns)
		}
	})
}

func (j *job) completeColumns(_ *cobra.Command, paths []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(j.stages) > 0 {
		paths = j.stages[0].args
	}
	options := j.input.ReadOptions
	options.Stdin, options.Select = strings.NewReader(""), nil // The terminal must not be read.
	in, err := table.NewInput(context.Background(), paths, options)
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
