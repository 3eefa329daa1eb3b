package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A command is one verb of the command line.
type command struct {
	name, summary string
	// usage follows the name and the inputs; details follow the summary.
	usage, details string
	examples       []example
	define         definition
	// outputFlags, if set, replaces the flags of an output of rows.
	outputFlags func(*options.Output) []options.Flag
	// makesRows is set for a command that takes other arguments than inputs.
	makesRows bool
	// copies is set for a command that, as the first step, wants even the empty rows of its input.
	copies bool
}

// A definition returns a command's own flags, and what fills in its stage once they are set.
type definition func(j *job, s *stage) (own []options.Flag, build func() error)

func commands() []command {
	return []command{
		convertCommand, explodeCommand, unpivotCommand, pivotCommand, groupCommand, distinctCommand, splitCommand,
		selectCommand, filterCommand, headCommand, schemaCommand, genCommand,
	}
}

// reshape defines a command that is a kernel.
func reshape[Options kernels.Options](flags func(*Options) []options.Flag) definition {
	return func(_ *job, s *stage) ([]options.Flag, func() error) {
		o := new(Options)
		return flags(o), func() (err error) {
			s.step, err = (*o).Step()
			return err
		}
	}
}

// newRoot returns the commands. Only those that args name get their flags, which
// fill in j; making them all would be a good part of a small run.
func (j *job) newRoot(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "swivel", Long: rootHelp, SilenceErrors: true, SilenceUsage: true}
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
		_, err := fmt.Fprint(j.stdout, rootUsageText(root))
		return err
	})
	for _, c := range commands() {
		cmd := &cobra.Command{Use: c.name, Short: c.summary, Long: c.summary + ".\n\n" + c.details, Run: func(*cobra.Command, []string) {}}
		if slices.Contains(args, c.name) {
			j.wire(cmd, c)
		}
		root.AddCommand(cmd)
	}
	return root
}

// wire gives cmd the flags of c, and makes it add a stage to j.
func (j *job) wire(cmd *cobra.Command, c command) {
	s := &stage{name: c.name}
	own, build := c.define(j, s)
	outputFlags, inputFlags := s.output.Flags(), j.input.Flags()
	if c.outputFlags != nil {
		outputFlags = c.outputFlags(&s.output)
	}
	if c.makesRows {
		inputFlags = nil
	}
	output, input := newSection("Output flags", outputFlags), newSection("Input flags", inputFlags)
	sections := []*pflag.FlagSet{newSection("Flags", own), output, input, newSection("Flags of the run", j.runFlags())}
	for _, section := range sections {
		cmd.Flags().AddFlagSet(section)
	}
	j.addCompletions(cmd)
	cmd.SetUsageFunc(func(*cobra.Command) error {
		_, err := fmt.Fprint(j.stdout, c.usageText(sections))
		return err
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case len(j.stages) == 0:
			j.input.Paths, j.input.CSV.Copy = args, c.copies
		case c.makesRows:
			return fault.Usagef("%s makes rows, so it must be the first step", c.name)
		case len(args) > 0:
			return fault.Usagef("%s comes after then, so it takes the rows of the step before, and not %s; inputs go after the first command", c.name, fault.Quote(args[0]))
		case j.made != nil && anyGiven(input) != "":
			return fault.Usagef("--%s says how to read files, and %s reads none; leave it out", anyGiven(input), j.stages[0].name)
		}
		s.hasOutputFlags, j.stages = anyGiven(output) != "", append(j.stages, s)
		return build()
	}
}
