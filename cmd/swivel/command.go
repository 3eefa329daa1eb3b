package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// version is set when a release is linked.
var version = ""

// A command is one verb of the command line.
type command struct {
	name, summary string
	// usage follows the name and the inputs; details follow the summary.
	usage, details string
	examples       []example
	// define adds the command's own flags. What it returns is called once they
	// are parsed, and fills in the stage.
	define func(flags flagSet, j *job) func(s *stage) error
	// makesRows is set for a command that takes other arguments than inputs.
	makesRows bool
}

// An example is shown in the help, and run by the tests.
type example struct {
	file, content string
	command       string
	output        string
}

func (e example) String() string {
	text := "$ " + e.command + "\n" + e.output
	if e.file != "" {
		text = "$ cat " + e.file + "\n" + e.content + text
	}
	return text
}

func commands() []command {
	return []command{
		convertCommand, explodeCommand, unpivotCommand, pivotCommand, groupCommand, distinctCommand, splitCommand,
		selectCommand, filterCommand, headCommand, schemaCommand, genCommand,
	}
}

// reshape returns what define returns for a command that is a kernel.
func reshape[Options kernels.Options](options *Options) func(*stage) error {
	return func(s *stage) (err error) {
		s.step, err = (*options).Step()
		return err
	}
}

const rootHelp = `swivel reshapes tables and converts them between CSV, Parquet and Arrow,
fast, and without changing a value.

INPUT is files, globs or folders, which make one table, or standard input.
"then" chains steps in one pass, and any step can have its own -o.
COLS is a list, with commas, of names, positions from 1, ranges a:b and /regexps/.`

// newRoot returns the commands, with flags that fill in j.
func (j *job) newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "swivel COMMAND [INPUT...] [flags] [then COMMAND [flags]]...", Long: rootHelp, Version: versionText(),
		Example:       indent(explodeCommand.examples[1].String()),
		SilenceErrors: true, SilenceUsage: true, DisableFlagsInUseLine: true,
	}
	root.SetOut(j.stdout)
	root.SetErr(j.stderr)
	root.SetVersionTemplate("swivel {{.Version}}\n")
	for _, c := range commands() {
		root.AddCommand(j.newCommand(c))
	}
	return root
}

func (j *job) newCommand(c command) *cobra.Command {
	s := &stage{name: c.name}
	own, output, input, running := newFlagSet("Flags"), newFlagSet("Output flags"), newFlagSet("Input flags"), newFlagSet("Flags of the run")
	build := c.define(own, j)
	s.defineFlags(output)
	j.defineRunFlags(running)
	use := c.name + " " + c.usage
	if !c.makesRows {
		j.input.defineFlags(input)
		use = c.name + " [INPUT...] " + c.usage
	}
	var examples []string
	for _, e := range c.examples {
		examples = append(examples, indent(e.String()))
	}
	cmd := &cobra.Command{
		Use: strings.TrimSpace(use), Short: c.summary, Long: c.summary + ".\n\n" + c.details, Example: strings.Join(examples, "\n\n"),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(j.stages) > 0 && (len(args) > 0 || c.makesRows) {
				return fault.Usagef("%s comes after then, so it takes the rows of the step before; inputs go after the first command", c.name)
			}
			s.args, j.stages = args, append(j.stages, s)
			output.VisitAll(func(f *pflag.Flag) { s.hasOutputFlags = s.hasOutputFlags || f.Changed })
			return build(s)
		},
	}
	sections := []flagSet{own, output, input, running}
	for _, section := range sections {
		cmd.Flags().AddFlagSet(section.FlagSet)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := fmt.Fprint(cmd.OutOrStdout(), usageText(cmd, sections))
		return err
	})
	j.addCompletions(cmd)
	return cmd
}

func usageText(cmd *cobra.Command, sections []flagSet) string {
	text := fmt.Sprintf("Usage:\n  swivel %s\n\nExamples:\n%s\n", cmd.Use, cmd.Example)
	for _, section := range sections {
		if section.HasFlags() {
			text += fmt.Sprintf("\n%s:\n%s", section.Name(), section.FlagUsagesWrapped(helpWidth))
		}
	}
	return text
}

const helpWidth = 100

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ")
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	} else if version == "" {
		return "development build"
	}
	return version
}

// parse fills in j from the command line. It leaves no stage if that asked for help.
func (j *job) parse(args []string) error {
	var prefix []string
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		prefix, args = args[:1], args[1:]
	}
	for more := true; more; {
		root := j.newRoot()
		end := stepEnd(root, args)
		step := args[:end]
		if more = end < len(args); more {
			args = args[end+1:]
		}
		if len(step) == 0 && (more || len(j.stages) > 0) {
			return fault.Usagef("then must stand between two commands")
		}
		if !more {
			step = slices.Concat(prefix, step)
		}
		root.SetArgs(append([]string{}, step...))
		before := len(j.stages)
		cmd, err := root.ExecuteC()
		switch {
		case prefix != nil && more:
		case err != nil && len(j.stages) == before:
			return fault.Usagef("%s\nSee %s --help.", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  "), cmd.CommandPath())
		case err != nil:
			return err
		case len(j.stages) == before:
			j.stages = nil
			return nil
		}
	}
	return nil
}

// stepEnd returns the position of the first "then" that is not a flag's value.
func stepEnd(root *cobra.Command, args []string) int {
	cmd, _, err := root.Find(args)
	if err != nil {
		cmd = root
	}
	for i := 0; i < len(args); i++ {
		var flag *pflag.Flag
		switch arg := args[i]; {
		case arg == "then":
			return i
		case strings.HasPrefix(arg, "--"):
			flag = cmd.Flags().Lookup(arg[2:])
		case len(arg) == 2 && arg[0] == '-':
			flag = cmd.Flags().ShorthandLookup(arg[1:])
		}
		if flag != nil && flag.NoOptDefVal == "" {
			i++
		}
	}
	return len(args)
}
