package options

import (
	"encoding/json"
	"errors"
	"strings"
)

// Key is the flag's name in a C plan.
func (f Flag) Key() string { return strings.ReplaceAll(f.Name, "-", "_") }

// SetJSON sets the flag to its value in a C plan. Text is one use of the flag,
// and an array has its items, each taken whole.
func (f Flag) SetJSON(value json.RawMessage) error {
	switch {
	case f.FromJSON != nil:
		return f.FromJSON(value)
	case f.Placeholder == Bool || f.Placeholder == Number:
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

// A word is text, or a number or boolean as it is written.
type word string

func (w *word) UnmarshalJSON(raw []byte) error {
	if !strings.ContainsRune(`"[{`, rune(raw[0])) {
		*w = word(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(w))
}
