package fault

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Spelling is one kind of caller's way to name options. Messages are written
// with the command's flags, and respelled where they leave for another caller.
type Spelling int

// The spellings, each with its form of --sep ';'.
const (
	Go     Spelling = iota // Separator ";"
	JSON                   // "sep": ";"
	Python                 // sep=";"
)

type callerKey struct{}

// A caller is what Respell needs to know of a run.
type caller struct {
	spelling Spelling
	paths    []string
}

// WithSpelling returns a context whose runs name options as s does, and leave paths alone.
func WithSpelling(ctx context.Context, s Spelling, paths ...string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{s, paths})
}

// Respell returns err in the spelling of ctx, which is Go's by default.
func Respell(ctx context.Context, err error) error {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c.spelling.Error(err, c.paths...)
}

// RespellNote is Respell for a note.
func RespellNote(ctx context.Context, note string) string {
	c, _ := ctx.Value(callerKey{}).(caller)
	return c.spelling.Text(note, c.paths...)
}

// An option is a flag of the command. The list of them is in options.go.
type option struct {
	name, short string
	// field is empty if Go has nothing like the flag.
	field string
	// isSwitch is set for a flag that needs no value.
	isSwitch bool
	// choices are the words that it takes, with spaces between.
	choices string
}

// Keyword returns the name of a flag as a parameter in Python.
func Keyword(flag string) string {
	if slices.Contains([]string{"as", "in", "with", "from", "if", "not"}, flag) {
		return flag + "_"
	}
	return strings.ReplaceAll(flag, "-", "_")
}

// Name returns the name of the option that has a long flag.
func (s Spelling) Name(flag string) string {
	switch s {
	case Python:
		return Keyword(flag) + "="
	case JSON:
		return strconv.Quote(strings.ReplaceAll(flag, "-", "_"))
	}
	i := slices.IndexFunc(options, func(o option) bool { return o.name == flag && o.field != "" })
	if i < 0 {
		return "--" + flag
	}
	return options[i].field
}

// spell returns o with a value, which may be empty.
func (s Spelling) spell(o option, value string) string {
	switch {
	case s == Python && o.isSwitch:
		return s.Name(o.name) + "True"
	case s == Python || value == "":
		return s.Name(o.name) + value
	case s == JSON:
		return s.Name(o.name) + ": " + value
	case o.name == "quote" && value == `"none"`:
		return "CSV.NoQuotes"
	}
	return s.Name(o.name) + " " + value
}

const quoted = `"(?:\\.|[^"\\\n])*"`

var (
	// tokenSyntax matches a flag, in group 1, or else what must stay as it is: users'
	// text in quotes or on an indented line, an escape, or a command line.
	tokenSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\n[ \t].*|\\.|` + quoted + "|`[^`]*`" + `|swivel \w+ -o|(?:^|[ (\n])(--?[a-z]+(?:-[a-z]+)*)\b`)
	})
	// valueSyntax matches what may be the value of the flag before it: group 1 needs no
	// quotes, groups 2 and 3 are text, and group 4 is a word that only some flags take.
	valueSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ (?:(` + quoted + `|[A-Z]+(?:=\w+)?\b|\d+\b)|'([^']*)'|([.,\\]|(?:none|dmy|mdy|[a-z]+-\d\w*)\b)|([a-z-]+))`)
	})
)

// Text returns a message with its flags respelled. It leaves alone the paths,
// which a message shows with no quotes.
func (s Spelling) Text(message string, paths ...string) string {
	masked := message
	for _, path := range paths {
		if tokenSyntax().MatchString(path) || strings.ContainsAny(path, "\"`") {
			masked = strings.ReplaceAll(masked, path, strings.Repeat("x", len(path)))
		}
	}
	var out strings.Builder
	done := 0
	for _, match := range tokenSyntax().FindAllStringSubmatchIndex(masked, -1) {
		start, end := match[2], match[3]
		if start < done {
			continue
		}
		i := slices.IndexFunc(options, func(o option) bool { return message[start:end] == "--"+o.name || message[start:end] == "-"+o.short })
		if i < 0 {
			continue
		}
		value, length := options[i].value(message[end:])
		out.WriteString(message[done:start] + s.spell(options[i], value))
		done = end + length
	}
	return out.String() + message[done:]
}

// value returns the value of o at the start of rest, as a literal, and its length there.
func (o option) value(rest string) (literal string, length int) {
	match := valueSyntax().FindStringSubmatch(rest)
	switch {
	case match == nil || o.isSwitch || match[4] != "" && !slices.Contains(strings.Fields(o.choices), match[4]):
		return "", 0
	case match[1] != "":
		return match[1], len(match[0])
	}
	return strconv.Quote(match[2] + match[3] + match[4]), len(match[0])
}

// Error returns err with its flags respelled, as Text does. The result matches
// whatever err matches in errors.Is and errors.As.
func (s Spelling) Error(err error, paths ...string) error {
	if err == nil {
		return nil
	}
	var typed error
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		paths = append(slices.Clip(paths), failed.Path)
	}
	if data, ok := errors.AsType[*Data](err); ok {
		paths = append(slices.Clip(paths), data.File)
		typed = &Data{Place: data.Place, Column: data.Column, Problem: s.Text(data.Problem, paths...)}
	} else if usage, ok := errors.AsType[*Usage](err); ok {
		typed = &Usage{s.Text(usage.Problem, paths...)}
	}
	text := s.Text(err.Error(), paths...)
	switch {
	case text == err.Error():
		return err
	case typed == nil:
		return &respelled{text, []error{err}}
	case typed.Error() == text:
		return typed
	}
	return &respelled{text, []error{typed, err}}
}

type respelled struct {
	text   string
	causes []error
}

func (e *respelled) Error() string   { return e.text }
func (e *respelled) Unwrap() []error { return e.causes }
