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
// and an array has its items, each taken whole.
func (f Flag) SetJSON(value json.RawMessage) error {
	switch {
	case f.FromJSON != nil:
		return f.FromJSON(value)
	case f.Placeholder == Bool || f.Placeholder == Number:
		return f.Set(string(value)) // A JSON string fails for its quotes.
	case f.Items != nil && value[0] == '[':
		items, err := ParseItems(value)
		*f.Items = make([]string, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			(*f.Items)[i], err = f.text(items[i])
		}
		return err
	case f.Items != nil:
		*f.Items = nil
	}
	var w word
	if json.Unmarshal(value, &w) != nil {
		return errors.New("it takes text")
	}
	return f.Set(string(w))
}

// text returns an item as the command line would have it.
func (f Flag) text(item Item) (string, error) {
	form := strings.TrimPrefix(f.Placeholder, "[")
	switch {
	case item.Second == nil:
		return *cmp.Or(item.First, new("null")), nil
	case strings.HasPrefix(form, "COL") && strings.Contains(*item.Second, "="):
		return "", errors.New("the second of a pair cannot hold =")
	case item.First == nil:
		return *item.Second, nil
	case strings.HasPrefix(form, "COL=") && strings.ContainsAny(*item.First, `,"`):
		return `"` + strings.ReplaceAll(*item.First, `"`, `""`) + `"=` + *item.Second, nil
	}
	return *item.First + "=" + *item.Second, nil
}

// An Item of an array is a value or, for a flag of the form A=B, a pair [A, B].
type Item struct {
	// First is nil for null, and Second if the item is not a pair.
	First, Second *string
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
	if raw[0] != '[' {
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
