package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// parse fills in j from the command line. It leaves no stage if that asked for help.
func (j *job) parse(args []string) error {
	var prefix []string
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		prefix, args = args[:1], args[1:]
	}
	if prefix == nil && len(args) > 1 && args[0] == "help" && !strings.HasPrefix(args[1], "-") && args[1] != "help" && args[1] != "completion" {
		if _, err := command.Find(args[1]); err != nil {
			return err // cobra would show the help of the whole program.
		}
	}
	for more := true; more; {
		root := j.newRoot(args)
		var step []string
		step, args, more = cutStep(root, args)
		if len(step) == 0 && (more || len(j.Stages) > 0) {
			return fault.Usagef("then must stand between two commands")
		}
		if !more {
			step = slices.Concat(prefix, step)
		}
		root.SetArgs(append([]string{}, step...))
		before := len(j.Stages)
		cmd, err := root.ExecuteC()
		switch {
		case prefix != nil && more:
		case err != nil && len(j.Stages) == before:
			return fault.Usagef("%s\nSee %s --help.", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  "), cmd.CommandPath())
		case err != nil:
			return err
		case len(j.Stages) == before:
			j.Stages = nil
			return nil
		}
	}
	return nil
}

// cutStep cuts args at the first "then" that is not a flag's value. In the step,
// each further path of a flag that takes several gets the flag before it.
func cutStep(root *cobra.Command, args []string) (step, rest []string, more bool) {
	cmd, _, err := root.Find(args)
	if err != nil {
		cmd = root
	}
	takesPaths := ""
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "then":
			return step, args[i+1:], true
		case len(arg) > 1 && arg[0] == '-':
			takesPaths, _, _ = strings.Cut(arg, "=")
			if f := cmd.Flags().Lookup(strings.TrimPrefix(takesPaths, "--")); f == nil || f.Value.Type() != options.Paths {
				takesPaths = ""
			}
		case takesPaths != "":
			step = append(step, takesPaths)
		}
		step = append(step, arg)
		if takesNext(cmd.Flags(), arg) && i+1 < len(args) {
			i++
			step = append(step, args[i])
		}
	}
	return step, nil, false
}

// takesNext reports whether arg ends in a flag whose value is the next argument.
func takesNext(flags *pflag.FlagSet, arg string) bool {
	needsValue := func(f *pflag.Flag) bool { return f != nil && f.NoOptDefVal == "" }
	if name, isLong := strings.CutPrefix(arg, "--"); isLong {
		return needsValue(flags.Lookup(name))
	}
	for i := 1; i < len(arg) && arg[0] == '-'; i++ {
		if needsValue(flags.ShorthandLookup(arg[i : i+1])) {
			return i == len(arg)-1
		}
	}
	return false
}
