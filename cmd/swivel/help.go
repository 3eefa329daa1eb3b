package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// version is set when a release is linked.
var version = ""

const (
	helpWidth = 100
	rootUsage = "swivel COMMAND [INPUT...] [flags] [then COMMAND [flags]]..."
)

const rootHelp = `swivel reshapes tables and converts them between CSV, Parquet and Arrow,
fast, and without changing a value.

INPUT is files, globs or folders, which make one table, or standard input.
"then" chains steps in one pass, and any step can have its own -o.
COLS is a list, with commas, of names, positions from 1, ranges a:b and /regexps/.`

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

func rootUsageText(root *cobra.Command) string {
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n\nCommands:\n", rootUsage, indent(chainExample.String()))
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			text += fmt.Sprintf("  %-12s%s\n", cmd.Name(), cmd.Short)
		}
	}
	return text + "\nswivel COMMAND --help shows a command's flags and examples, and swivel --version the version.\n"
}

func (c command) usageText(sections []*pflag.FlagSet) string {
	usage := c.usage
	if !c.makesRows {
		usage = "[INPUT...] " + usage
	}
	var examples []string
	for _, e := range c.examples {
		examples = append(examples, indent(e.String()))
	}
	text := fmt.Sprintf("Usage:\n  swivel %s %s\n\nExamples:\n%s\n", c.name, usage, strings.Join(examples, "\n\n"))
	for _, section := range sections {
		if section.HasFlags() {
			text += fmt.Sprintf("\n%s:\n%s", section.Name(), section.FlagUsagesWrapped(helpWidth))
		}
	}
	return text
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ")
}

func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "development build"
}
