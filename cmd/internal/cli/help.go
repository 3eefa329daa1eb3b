package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/cmd/internal/command"
)

// version is that of the release, if this is one.
var version = ""

const (
	helpWidth = 100
	rootUsage = "swivel COMMAND [INPUT...] [flags] [then COMMAND [flags]]..."
)

const rootHelp = `swivel reshapes tables and converts them between CSV, Parquet, Arrow, JSON and xlsx,
fast, and without changing a value.

INPUT is files, globs, folders, zips or s3:// and http(s):// paths, which make one
table, or standard input.
"then" chains steps in one pass, and any step can have its own -o.
COLS is a list, with commas, of names, positions from 1, ranges a:b and /regexps/.`

func rootUsageText() string {
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", rootUsage, indent(command.ChainExample.String()))
	commands := command.All()
	for i, c := range commands {
		if i == 0 || c.Group != commands[i-1].Group {
			text += fmt.Sprintf("\n%s:\n", c.Group)
		}
		text += fmt.Sprintf("  %-12s%s\n", c.Name, c.Summary)
	}
	return text + `
swivel COMMAND --help shows a command's flags and examples, and swivel --version the version.
swivel completion bash|zsh|fish|powershell prints a script that completes them in the shell.
`
}

func usageText(c *command.Command, sections []*pflag.FlagSet) string {
	usage := c.Usage
	if !c.MakesRows {
		usage = "[INPUT...] " + usage
	}
	var examples []string
	for _, e := range c.Examples {
		examples = append(examples, indent(e.String()))
	}
	text := fmt.Sprintf("Usage:\n  swivel %s %s\n\nExamples:\n%s\n", c.Name, usage, strings.Join(examples, "\n\n"))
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
