package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// pythonModule returns the source of Python's functions, as ruff would format it.
func pythonModule(t *testing.T) string {
	text := "# " + generatedBy + `
"""A function and a method for each command. With output=PATH, any of them runs at once and writes its rows there."""

from __future__ import annotations

import os
from typing import Literal, TypedDict, Unpack

from ._signatures import Columns, Pairs, Path, Targets, Texts, Value, Values, shows_flags
from ._sources import ArrowStream, Source

__all__ = [
`
	names, methods := []string{"    \"read\",\n"}, ""
	for _, c := range command.All() {
		names = append(names, fmt.Sprintf("    %q,\n", c.Name))
		// The schema of a result is its Arrow schema.
		if !c.MakesRows && c.Name != "schema" {
			methods += fmt.Sprintf("    %s = %[1]s\n", c.Name)
		}
	}
	slices.Sort(names)
	text += strings.Join(names, "") + "]\n"

	var j command.Job
	output := new(options.Output).Flags()
	text += pythonFlags("RunFlags", "TypedDict", j.Run.Flags()) + pythonFlags("InputFlags", "RunFlags", j.Input.Flags()) +
		pythonFlags("FormatFlags", "InputFlags", output[1:]) + pythonFlags("Flags", "FormatFlags", output[:1])
	for _, c := range command.All() {
		text += pythonFunction(t, j.NewStage(c))
	}
	return text + fmt.Sprintf(pythonEnd, methods)
}

const pythonEnd = `

@shows_flags
def read(source: Source, **flags: Unpack[InputFlags]) -> Result:
    """Start a chain of steps on files, or on a table in memory. Nothing is read until the result is."""
    return call("convert", locals())


class Steps:
    """The methods of a result. Each is the function of its name, with the result as its source."""

%s
    @shows_flags
    def write(self: ArrowStream, path: Path, **flags: Unpack[FormatFlags]) -> None:
        """Run the steps, and write the rows to path, in the format that its extension names."""
        convert(self, os.fspath(path), **flags)


from ._result import Result, call  # noqa: E402  # Result extends Steps.
`

// pythonFlags returns a TypedDict of flags that commands share.
func pythonFlags(name, base string, flags []options.Flag) string {
	text := fmt.Sprintf("\n\nclass %s(%s, total=False):\n", name, base) + docstring(describeFlags(flags)) + "\n"
	for _, f := range flags {
		text += fmt.Sprintf("    %s: %s\n", fault.Keyword(f.Name), pythonType(f))
	}
	return text
}

func pythonFunction(t *testing.T, s *command.Stage) string {
	parameters, shared, result := []string{"source: Source"}, "Flags", "Result"
	if s.MakesRows {
		parameters = nil
	}
	var named []options.Flag
	all := slices.Concat(s.OwnFlags, s.OutputFlags)
	for _, item := range s.Positional {
		name, isOptional := strings.CutSuffix(item, "?")
		i := slices.IndexFunc(all, func(f options.Flag) bool { return f.Name == name })
		if i < 0 {
			t.Fatalf("%s has no flag %s, which Positional names", s.Name, name)
		}
		parameters, named = append(parameters, pythonParameter(all[i], isOptional)), append(named, all[i])
		if name == "output" {
			shared = "FormatFlags"
		}
	}
	for _, f := range s.OwnFlags {
		if pythonType(f) == "Targets" {
			result = "None" // Reading a result would write the targets again.
		}
		if slices.ContainsFunc(named, func(other options.Flag) bool { return other.Name == f.Name }) {
			continue
		}
		if !slices.Contains(parameters, "*") {
			parameters = append(parameters, "*")
		}
		parameters, named = append(parameters, pythonParameter(f, true)), append(named, f)
	}
	if s.Command.OutputFlags != nil {
		shared = "InputFlags"
	}
	body := fmt.Sprintf("call(%q, locals())", s.Name)
	if result != "None" {
		body = "return " + body
	}
	return fmt.Sprintf("\n\n@shows_flags\ndef %s(\n    %s,\n    **flags: Unpack[%s],\n) -> %s:\n%s    %s\n", s.Name, strings.Join(parameters, ",\n    "),
		shared, result, docstring(s.Summary+".\n\n"+fault.Python.Text(s.Details)+"\n\n"+describeFlags(named)), body)
}

func pythonParameter(f options.Flag, isOptional bool) string {
	text := fault.Keyword(f.Name) + ": " + pythonType(f)
	switch {
	case !isOptional:
		return text
	case f.Placeholder == options.Bool:
		return text + " = False"
	}
	return text + " | None = None"
}

// pythonType tells a flag's type by its placeholder. The names are those of _signatures.py.
func pythonType(f options.Flag) string {
	known := map[string]string{
		options.Bool: "bool", options.Number: "int", options.Columns: "Columns", options.Paths: "Source",
		"PATH": "Path", "FILE": "Path", "DIR": "Path", "SIZE": "str | int", "VALUE": "Value", "VALUE[=NAME],...": "Values", "PATH=COLS": "Targets",
	}
	switch {
	case known[f.Placeholder] != "":
		return known[f.Placeholder]
	case f.Choices != nil && f.Name != "format": // A format may also name a compression.
		return `Literal["` + strings.Join(f.Choices, `", "`) + `"]`
	case f.Items == nil:
		return "str"
	case strings.Contains(f.Placeholder, "=") || f.Placeholder == "EXPR":
		return "Pairs"
	}
	return "Texts"
}

func describeFlags(flags []options.Flag) string {
	var lines []string
	for _, f := range flags {
		help := strings.NewReplacer("; may repeat", "", " (default: standard output)", "", "=false", "False").Replace(fault.Python.Text(f.Help))
		lines = append(lines, fault.Keyword(f.Name)+": "+help)
	}
	return strings.Join(lines, "\n")
}

// docstring indents text and wraps its long lines.
func docstring(text string) string {
	const width = 112
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		for len(line) > width {
			at := strings.LastIndexByte(line[:width], ' ')
			lines, line = append(lines, "    "+line[:at]), "   "+line[at:]
		}
		lines = append(lines, strings.TrimRight("    "+line, " "))
	}
	return "    r\"\"\"\n" + strings.Join(lines, "\n") + "\n    \"\"\"\n"
}
