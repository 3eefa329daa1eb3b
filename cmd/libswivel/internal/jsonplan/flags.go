package jsonplan

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/cmd/internal/options"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A setter stores the value of one flag.
type setter func(value json.RawMessage) error

// flags has a setter for each key that a step may have.
type flags map[string]setter

func flagsOf(list ...options.Flag) flags {
	all := flags{}
	for _, f := range list {
		all[strings.ReplaceAll(f.Name, "-", "_")] = setterOf(f)
	}
	return all
}

// take sets the flags that given has, removes them from it, and returns their names.
func (f flags) take(given map[string]json.RawMessage) (names []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		value, ok := given[name]
		delete(given, name)
		if !ok || string(value) == "null" {
			continue
		}
		if err := f[name](value); err != nil {
			return nil, fault.Usagef("%s cannot be %s: %v", name, fault.Quote([]byte(value)), err)
		}
		names = append(names, name)
	}
	return names, nil
}

func setterOf(f options.Flag) setter {
	return func(value json.RawMessage) error {
		switch {
		case f.Placeholder == options.Bool || f.Placeholder == options.Number:
			return f.Set(string(value)) // A JSON string fails for its quotes.
		case f.Items != nil && value[0] == '[':
			var words []word
			if json.Unmarshal(value, &words) != nil {
				return errors.New("it takes text or a list of texts")
			}
			*f.Items = make([]string, len(words))
			for i, w := range words {
				(*f.Items)[i] = string(w)
			}
			return nil
		case f.Items != nil:
			*f.Items = nil
		}
		var w word
		if json.Unmarshal(value, &w) != nil {
			return errors.New("it takes text")
		}
		return f.Set(string(w))
	}
}

// A word is text, or a number or boolean as it is written.
type word string

func (w *word) UnmarshalJSON(raw []byte) error {
	if !strings.ContainsRune(`"[{`, rune(raw[0])) {
		*w = word(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(w))
}
