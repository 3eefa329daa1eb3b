package cli

import (
	"cmp"
	"flag"
	"fmt"
	"go/format"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/cmd/internal/command"
	"github.com/swivel-etl/swivel/cmd/internal/options"
)

var update = flag.Bool("update", false, "write anew the files that are made from the table of commands")

const generatedBy = "Code generated from the table of commands by make docs. DO NOT EDIT."

func TestReferenceIsCurrent(t *testing.T) {
	for path, text := range map[string]string{
		"docs/commands.md":                         reference(),
		"kernels/base/fault/options.go":            optionList(t),
		"cmd/libswivel/python/swivel/_commands.py": pythonModule(t),
	} {
		if *update {
			if err := os.WriteFile("../../../"+path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if current, _ := os.ReadFile("../../../" + path); string(current) != text {
			t.Errorf("%s is stale; run make docs", path)
		}
	}
}

func reference() string {
	const shared = "\nOutput flags:\n"
	text := "# Commands\n\nThis page is made from the help by `make docs`.\n\n    " + rootUsage + "\n\n" + rootHelp + "\n"
	for _, c := range command.All() {
		own, _, _ := strings.Cut(help(c.Name), shared)
		text += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", c.Name, own)
	}
	_, common, _ := strings.Cut(help("convert"), shared)
	text += "\n## Flags of every command\n\ngen has no input flags. Of the output flags, schema has `-o` and `--format text|json`.\n\n```text" + shared + common + "```\n"
	return text + "\n## Shell completion\n\n`swivel completion bash|zsh|fish|powershell` prints a script that completes commands, flags and the input's\n" +
		"column names. In bash, with the bash-completion package: `source <(swivel completion bash)`.\n"
}

// indirectFields has Go's words for the flags that set no exported field themselves.
var indirectFields = map[string]string{"output": "a path", "schema": "CSV.Schema", "to": "Tables", "with": "the second input"}

// optionList returns the source of the list by which package fault respells flags.
func optionList(t *testing.T) string {
	type option struct {
		short, field string
		isSwitch     bool
		choices      []string
	}
	list := map[string]option{}
	for _, c := range command.All() {
		for nth := range allFlags(new(command.Job), c) {
			f, field := fieldOf(c, nth)
			o, seen := list[f.Name]
			if field != "" && o.field != "" && field != o.field {
				t.Errorf("--%s sets %s in %s, and %s elsewhere; messages need one name for both", f.Name, field, c.Name, o.field)
			}
			list[f.Name] = option{
				short: cmp.Or(o.short, f.Short), field: cmp.Or(o.field, field, indirectFields[f.Name]),
				isSwitch: f.Placeholder == options.Bool && (o.isSwitch || !seen), choices: append(o.choices, f.Choices...),
			}
		}
	}
	text := "// " + generatedBy + "\n\npackage fault\n\nvar options = []option{\n"
	for _, name := range slices.Sorted(maps.Keys(list)) {
		o := list[name]
		text += fmt.Sprintf("{%q, %q, %q, %t, %q},\n", name, o.short, o.field, o.isSwitch, strings.Join(slices.Compact(slices.Sorted(slices.Values(o.choices))), " "))
	}
	source, err := format.Source([]byte(text + "}\n"))
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func allFlags(j *command.Job, c *command.Command) []options.Flag {
	s := j.NewStage(c)
	j.Stages = append(j.Stages, s)
	return slices.Concat(s.OwnFlags, s.OutputFlags, s.InputFlags, j.Run.Flags())
}

// fieldOf sets the nth flag of c, and returns the field of the Go options that this changes, or "".
func fieldOf(c *command.Command, nth int) (f options.Flag, field string) {
	j := new(command.Job)
	f = allFlags(j, c)[nth]
	values := func() map[string]string {
		all := map[string]string{}
		addFields(all, "", reflect.ValueOf(j.Stages[0].Options))
		addFields(all, "", reflect.ValueOf(j.Stages[0].Output.WriteOptions))
		addFields(all, "Settings.", reflect.ValueOf(j.Run.Settings))
		for _, in := range j.Inputs() {
			addFields(all, "", reflect.ValueOf(in.ReadOptions))
		}
		return all
	}
	before := values()
	for _, sample := range slices.Concat(f.Choices, []string{"7", "true", "1GB"}) {
		if f.Set(sample) == nil {
			break
		}
	}
	after := values()
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] {
			return f, name
		}
	}
	return f, ""
}

// addFields adds the value of each exported field of a struct, to any depth, to the text under its name.
func addFields(all map[string]string, prefix string, value reflect.Value) {
	if !value.IsValid() {
		return
	}
	for field, inner := range reflect.Indirect(value).Fields() {
		switch {
		case !field.IsExported():
		case field.Anonymous:
			addFields(all, prefix, inner)
		case inner.Kind() == reflect.Struct:
			addFields(all, prefix+field.Name+".", inner)
		default:
			all[prefix+field.Name] += fmt.Sprint(inner)
		}
	}
}
