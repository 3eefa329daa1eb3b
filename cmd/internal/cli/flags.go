package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/options"
)

// A flagValue is a flag as pflag wants it. It shows no default, as its help tells that.
type flagValue struct{ options.Flag }

func (v flagValue) Set(text string) error { return v.Flag.Set(text) }
func (v flagValue) Type() string          { return v.Placeholder }
func (flagValue) String() string          { return "" }

// newSection returns flags that the help shows together, under title.
func newSection(title string, flags []options.Flag) *pflag.FlagSet {
	section := pflag.NewFlagSet(title, pflag.ContinueOnError)
	section.SortFlags = false
	for _, f := range flags {
		section.VarPF(flagValue{f}, f.Name, f.Short, f.Help).NoOptDefVal = f.Bare
	}
	return section
}

// anyGiven returns the name of a flag of section that is on the command line, or "".
func anyGiven(section *pflag.FlagSet) (name string) {
	section.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			name = f.Name
		}
	})
	return name
}

// suggestFlag adds to the error on an unknown flag the one that is spelled most like it.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	nearest := options.Nearest(unknown.GetSpecifiedName(), names)
	if nearest == "" {
		return err
	}
	return fmt.Errorf("%w; did you mean --%s?", err, nearest)
}
