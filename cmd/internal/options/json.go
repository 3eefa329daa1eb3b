package options

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Key is the flag's name in a C plan.
func (f Flag) Key() string { return strings.ReplaceAll(f.Name, "-", "_") }

// SetJSON sets the flag to its value in a C plan. Text is one use of the flag,
// and an array has its items, each taken whole. As on the command line, a flag
// that collects adds to what earlier steps have given it.
func (f Flag) SetJSON(value json.RawMessage) error {
	switch {
	case f.FromJSON != nil:
		return f.FromJSON(value)
	case f.Placeholder == Bool || f.Placeholder == Number:
		return f.Set(string(value)) // A JSON string fails for its quotes.
	case f.Items != nil && value[0] == '[':
		return f.addItems(value)
	}
	var w word
	if json.Unmarshal(value, &w) != nil {
		return errors.New("it takes text")
	}
	return f.Set(string(w))
}

func (f Flag) addItems(array json.RawMessage) error {
	items, err := ParseItems(array)
	if err != nil {
		return err
	}
	if len(items) == 0 && f.allByDefault {
		return errors.New("it takes at least one column; leave it out for its default")
	}
	if *f.Items == nil {
		*f.Items = []string{} // A pivot tells no keys from the default ones.
	}
	for _, item := range items {
		text, err := f.text(item)
		if err != nil {
			return err
		}
		*f.Items = append(*f.Items, text)
	}
	return nil
}

// text returns an item as the command line would have it.
func (f Flag) text(item Item) (string, error) {
	form := strings.TrimPrefix(f.Placeholder, "[")
	switch {
	case item.isPair && item.Second == nil:
		return "", errors.New("the second of a pair cannot be null")
	case item.Second == nil:
		return *cmp.Or(item.First, new("null")), nil
	case strings.HasPrefix(form, "COL") && strings.Contains(*item.Second, "="):
		return "", errors.New("the second of a pair cannot hold =")
	case item.First == nil:
		return *item.Second, nil
	case form == "NAME=EXPR", strings.HasPrefix(form, "COL=") && strings.ContainsAny(*item.First, `,"`):
		return `"` + strings.ReplaceAll(*item.First, `"`, `""`) + `"=` + *item.Second, nil
	}
	return *item.First + "=" + *item.Second, nil
}

// An Item of an array is a value or, for a flag of the form A=B, a pair [A, B].
type Item struct {
	// First is nil for null, and Second if the item is not a pair.
	First, Second *string
	isPair        bool
}

// ParseItems reads an array of items.
func ParseItems(array json.RawMessage) (items []Item, err error) {
	if json.Unmarshal(array, &items) != nil {
		return nil, errors.New("it takes text, or a list of texts or of pairs of them")
	}
	return items, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (item *Item) UnmarshalJSON(raw []byte) error {
	item.isPair = raw[0] == '['
	if !item.isPair {
		raw = slices.Concat([]byte("["), raw, []byte(",null]"))
	}
	var pair []*word
	if err := json.Unmarshal(raw, &pair); err != nil || len(pair) != 2 {
		return errors.New("not a value or a pair")
	}
	item.First, item.Second = (*string)(pair[0]), (*string)(pair[1])
	return nil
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
