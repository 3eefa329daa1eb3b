package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// newRoot returns the commands. Only those that args name get their flags, which
// fill in j; making them all would be a good part of a small run.
func (j *job) newRoot(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "swivel", Long: rootHelp, SilenceErrors: true, SilenceUsage: true}
	root.Args = func(_ *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			_, err = command.Find(args[0])
		}
		return err
	}
	// The flags of an unknown command must not hide that it is unknown.
	root.FParseErrWhitelist.UnknownFlags = len(args) > 0 && !strings.HasPrefix(args[0], "-")
	root.SetOut(j.stdout)
	root.SetErr(j.stderr)
	root.SetFlagErrorFunc(suggestFlag)
	wantsVersion := root.Flags().BoolP("version", "v", false, "show the version")
	root.RunE = func(*cobra.Command, []string) error {
		if *wantsVersion {
			_, err := fmt.Fprintln(j.stdout, "swivel", versionText())
			return err
		}
		return root.Help()
	}
	cobraUsage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		if cmd != root {
			return cobraUsage(cmd)
		}
		_, err := fmt.Fprint(j.stdout, rootUsageText())
		return err
	})
	for _, c := range command.All() {
		cmd := &cobra.Command{Use: c.Name, Short: c.Summary, Run: func(*cobra.Command, []string) {}}
		if slices.Contains(args, c.Name) {
			j.wire(cmd, j.NewStage(c))
		}
		root.AddCommand(cmd)
	}
	if slices.Contains(args, "completion") {
		root.InitDefaultCompletionCmd()
		// cobra checks the arguments only of a command that can run.
		completion, _, _ := root.Find([]string{"completion"})
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		completion.Args = func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fault.Usagef("there is no completion for %s; name bash, zsh, fish or powershell", fault.Quote(args[0]))
			}
			return nil
		}
	}
	return root
}

// wire gives cmd the flags of s, and makes it add s to j.
func (j *job) wire(cmd *cobra.Command, s *command.Stage) {
	own, inputFlags := s.OwnFlags, s.InputFlags
	if s.MakesRows {
		own, inputFlags = own[1:], nil
	}
	output, input := newSection("Output flags", s.OutputFlags), newSection("Input flags", inputFlags)
	sections := []*pflag.FlagSet{newSection("Flags", own), output, input, newSection("Flags of the run", j.runFlags())}
	for _, section := range sections {
		cmd.Flags().AddFlagSet(section)
	}
	j.addCompletions(cmd, s)
	cmd.Long = s.Summary + ".\n\n" + s.Details
	cmd.SetUsageFunc(func(*cobra.Command) error {
		_, err := fmt.Fprint(j.stdout, usageText(s.Command, sections))
		return err
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case s.MakesRows:
			*s.OwnFlags[0].Items = args
		case len(j.Stages) == 0:
			j.Input.Paths, j.Input.CSV.Copy = args, s.Copies
		case len(args) > 0:
			return fault.Usagef("%s comes after then, so it takes the rows of the step before, and not %s; inputs go after the first command", s.Name, fault.Quote(args[0]))
		case j.Source != nil && s.With == nil && anyGiven(input) != "":
			return fault.Usagef("--%s says how to read files, and %s reads none; leave it out", anyGiven(input), j.Stages[0].Name)
		}
		j.hasOutputFlags = append(j.hasOutputFlags, anyGiven(output) != "")
		return j.Add(s)
	}
}
