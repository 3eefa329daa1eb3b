package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// parse fills in j from the command line. It leaves no stage if that asked for help.
func (j *job) parse(args []string) error {
	var prefix []string
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		prefix, args = args[:1], args[1:]
	}
	for more := true; more; {
		root := j.newRoot(args)
		end := stepEnd(root, args)
		step := args[:end]
		more = end < len(args)
		if more {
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
		if args[i] == "then" {
			return i
		}
		if takesNext(cmd.Flags(), args[i]) {
			i++
		}
	}
	return len(args)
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
