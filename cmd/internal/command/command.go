// Package command is the one table of swivel's commands. The command line, its
// help and completion, the C plan, Python's functions and docs/commands.md are
// all made from it.
//
// To add a command, add a file like explode.go and run make docs. A front end
// makes a Job, and for each step a Stage, whose flags it sets from its own syntax.
package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// A Command is one entry of the table.
type Command struct {
	Name, Summary string
	Group         Group
	// Synonyms are other tools' names for the command. They only lead to a suggestion.
	Synonyms []string
	// Positional names the flags that Python takes by position, after the source.
	// One that may be left out ends in a question mark.
	Positional []string
	// Usage follows the name and the inputs; Details follow the summary.
	Usage, Details string
	Examples       []Example
	Define         Definition
	// OutputFlags, if set, replaces the flags of an output of rows.
	OutputFlags func(*options.Output) []options.Flag
	// MakesRows is set for a command with no input. On the command line, its
	// arguments are the values of its first flag.
	MakesRows bool
	// Copies is set for a command that changes no row, and so wants even the empty rows of its input.
	Copies bool
}

// A Group is a heading in the list of commands.
type Group int

// The groups, in the order of the help.
const (
	Files Group = iota
	Reshaping
	Aggregating
	Choosing
)

func (g Group) String() string {
	return [...]string{"Convert and inspect", "Reshape", "Aggregate", "Work on rows and columns"}[g]
}

// An Example is shown in the help, and run by the tests.
type Example struct {
	// File is made with Content before the command runs; it may be empty.
	File, Content string
	Command       string
	Output        string
}

// salesRows is the table of many examples.
const salesRows = "year,quarter,sales\n2024,Q1,10.5\n2024,Q2,7\n2024,Q1,1.5\n2025,Q2,4\n"

func (e Example) String() string {
	text := "$ " + e.Command + "\n" + e.Output
	if e.File != "" {
		text = "$ cat " + e.File + "\n" + e.Content + text
	}
	return text
}

// A Definition returns a command's own flags, and a function, which may be nil,
// that checks them and fills in the stage once they are set.
type Definition func(s *Stage) (own []options.Flag, build func() error)

// kernel defines a command that turns one table into one.
func kernel[Options kernels.Options](flags func(*Options) []options.Flag) Definition {
	return func(s *Stage) ([]options.Flag, func() error) {
		o := new(Options)
		s.Options = o
		return flags(o), func() (err error) {
			s.step, err = (*o).Step()
			return err
		}
	}
}

// twoInputOptions are those of a kernel with a second input.
type twoInputOptions interface {
	// StepWith checks the options, and returns a step that reads other when it
	// runs. Other is nil if the call is only for the check.
	StepWith(other plan.Source) (plan.Step, error)
}

// kernelWith defines a command that has a second input, in --with. The input
// flags of its step apply to that one, which the job opens and closes.
func kernelWith[Options twoInputOptions](withHelp string, flags func(*Options) []options.Flag) Definition {
	return func(s *Stage) ([]options.Flag, func() error) {
		o := new(Options)
		s.Options, s.With = o, new(options.Input)
		with := options.Repeated(&s.With.Paths, "with", options.Paths, withHelp)
		return slices.Insert(flags(o), 0, with), func() error {
			s.stepWith = (*o).StepWith
			_, err := s.stepWith(nil)
			return err
		}
	}
}

var entries []*Command

// register adds c to the table, which stays sorted by group and name.
func register(c Command) *Command { //nolint:unparam // The result lets an entry be a declaration.
	at, _ := slices.BinarySearchFunc(entries, &c, func(a, b *Command) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	entries = slices.Insert(entries, at, &c)
	return &c
}

// All returns the commands, by group and name.
func All() []*Command { return entries }

// Find returns the command of a name, or an error that suggests the nearest.
func Find(name string) (*Command, error) {
	var names []string
	for _, c := range entries {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	nearest := options.Nearest(name, names)
	if i := slices.IndexFunc(entries, func(c *Command) bool { return slices.Contains(c.Synonyms, strings.ToLower(name)) }); i >= 0 {
		nearest = entries[i].Name
	}
	if nearest != "" {
		return nil, fault.Usagef("unknown command %s; did you mean %s?", fault.Quote(name), nearest)
	}
	return nil, fault.Usagef("unknown command %s; the commands are %s", fault.Quote(name), strings.Join(names, ", "))
}
