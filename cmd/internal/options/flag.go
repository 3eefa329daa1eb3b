// Package options has the kinds of flag, and the flags that all commands share.
// A flag sets a field in the options of package kernels, table or flow, which
// check how the values go together. The command fills the flags from its
// arguments, and the C library from JSON.
package options

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/columns"
)

// A Flag sets one option. Making it leaves the option as it is, so that every
// step of a chain can offer the flags of the input and of the run.
type Flag struct {
	// Name is the long name; Short is one letter, or empty.
	Name, Short string
	// Placeholder stands for the value in Help.
	Placeholder, Help string
	// Set takes one use of the flag. Its error says what "it takes".
	Set func(text string) error
	// Bare is the value of a flag that may stand without one.
	Bare string
	// Choices are what a shell may offer.
	Choices []string
	// Items is what Set adds to, if the flag collects.
	Items *[]string
	// FromJSON, if set, takes the flag's value in a C plan, in place of Set and Items.
	FromJSON func(value json.RawMessage) error
	// allByDefault refuses an empty array, which the kernel would take for no flag at all.
	allByDefault bool
}

// WithShort returns f with a name of one letter.
func (f Flag) WithShort(letter string) Flag {
	f.Short = letter
	return f
}

// The placeholders that also tell the type of a value.
const (
	Bool    = "bool"
	Number  = "N"
	Columns = "COLS"
	// Keys are columns that may have another name in a second input.
	Keys = "COL[=COL],..."
	// Paths also takes the arguments after its own, as a shell expands a glob.
	Paths = "PATH..."
)

// Parsed returns a flag that gives each use to set.
func Parsed(name, placeholder, help string, set func(string) error) Flag {
	return Flag{Name: name, Placeholder: placeholder, Help: help, Set: set}
}

// Text returns a flag that takes any text.
func Text(target *string, name, placeholder, help string) Flag {
	return Parsed(name, placeholder, help, func(text string) error {
		*target = text
		return nil
	})
}

// NewName returns a flag for the name of a new column, which may be in double quotes. In a C plan it is taken whole.
func NewName(target *string, name, help string) Flag {
	f := Text(target, name, "NAME", help)
	f.FromJSON = f.SetJSON
	f.Set = func(text string) error {
		*target = columns.Unquote(text)
		return nil
	}
	return f
}

// path refuses empty text, which an unset variable gives, and which would turn the flag off.
func path(target *string, name, placeholder, help string) Flag {
	return Parsed(name, placeholder, help, func(text string) error {
		*target = text
		if text == "" {
			return errors.New("it takes a path")
		}
		return nil
	})
}

// Choice leaves checking its value to the options that it sets.
func Choice(target *string, name, help string, values ...string) Flag {
	f := Text(target, name, "WORD", help)
	f.Choices = values
	return f
}

// TextOrJSON returns a flag for the format of a report.
func TextOrJSON(target *string, name, help string) Flag {
	f := Parsed(name, "FORMAT", help, func(text string) error {
		*target = text
		if text != "text" && text != "json" {
			return errors.New("it takes text or json")
		}
		return nil
	})
	f.Choices = []string{"text", "json"}
	return f
}

func collecting(target *[]string, name, placeholder, help string, split func(string) ([]string, error)) Flag {
	f := Parsed(name, placeholder, help, func(text string) error {
		items, err := split(text)
		*target = append(*target, items...)
		return err
	})
	f.Items = target
	return f
}

// Repeated returns a flag that collects each use.
func Repeated(target *[]string, name, placeholder, help string) Flag {
	return collecting(target, name, placeholder, help, func(text string) ([]string, error) { return []string{text}, nil })
}

// Several is Repeated, and also takes items with commas between, provided that
// each piece has an equals sign. Commas in quotes or brackets stay.
func Several(target *[]string, name, placeholder, help string) Flag {
	return collecting(target, name, placeholder, help, func(text string) ([]string, error) { return cutPairs(text), nil })
}

// NewNames is Several for items that end in =NAME, where the name may be in double quotes.
func NewNames(target *[]string, name, placeholder, help string) Flag {
	return collecting(target, name, placeholder, help, func(text string) ([]string, error) {
		items := cutPairs(text)
		for i, item := range items {
			for at, c := range item {
				if c == '=' && columns.Unquote(item[at+1:]) != item[at+1:] {
					items[i] = item[:at+1] + columns.Unquote(item[at+1:])
					break
				}
			}
		}
		return items, nil
	})
}

func cutPairs(text string) []string {
	if !strings.Contains(text, ",") {
		return []string{text}
	}
	pieces := regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\((?:"[^"]*"|'[^']*'|[^)])*\)|\[[^\]]*\]|[^,])+`).FindAllString(text, -1)
	if strings.Join(pieces, ",") != text || slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(piece, "=") }) {
		return []string{text}
	}
	return pieces
}

// Labels returns a List of values, each of which may have a new name after =.
func Labels(target *[]string, name, help string) Flag {
	return collecting(target, name, "VALUE[=NAME],...", help, columns.SplitPairs)
}

// List returns a flag that collects the items, separated by commas, of each use.
func List(target *[]string, name, placeholder, help string) Flag {
	return collecting(target, name, placeholder, help, columns.Split)
}

// ColumnList returns a List of columns, which a shell completes.
func ColumnList(target *[]string, name, help string) Flag { return List(target, name, Columns, help) }

// ColumnsOrAll returns a ColumnList that stands for all the columns if it is left out.
func ColumnsOrAll(target *[]string, name, help string) Flag {
	f := ColumnList(target, name, help)
	f.allByDefault = true
	return f
}

func boolean(name, help string, set func(bool)) Flag {
	f := Parsed(name, Bool, help, func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("it takes true or false")
		}
		set(on)
		return nil
	})
	f.Bare = "true"
	return f
}

// Toggle returns a flag that needs no value.
func Toggle(target *bool, name, help string) Flag {
	return boolean(name, help, func(on bool) { *target = on })
}

func char(target *byte, name, help string) Flag {
	return Parsed(name, "CHAR", help, func(text string) (err error) {
		if *target, err = csv.ParseChar(name, text); err != nil {
			return errors.New("it takes one ASCII character, or tab")
		}
		return nil
	})
}

// Count takes a whole number from least up.
func Count(name, help string, least int64, set func(int64)) Flag {
	return Parsed(name, Number, help, func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least {
			return fmt.Errorf("it takes a whole number from %d up, in digits", least)
		}
		set(n)
		return nil
	})
}

// Nearest returns the one of names that typed most likely stands for, or "".
func Nearest(typed string, names []string) (nearest string) {
	typed = strings.ToLower(typed)
	least := 1 + (len(typed)+1)/3
	for _, name := range names {
		distance := levenshtein.ComputeDistance(typed, name)
		if len(typed) >= 3 && strings.HasPrefix(name, typed) {
			distance = min(distance, 1)
		}
		if distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}
