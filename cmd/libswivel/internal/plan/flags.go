package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A setter stores the value of one flag in an options struct.
type setter func(value json.RawMessage) error

type flags map[string]setter

// take sets the flags that given has, removes them from it, and returns their names.
func (f flags) take(given map[string]json.RawMessage) (names []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		value, ok := given[name]
		if delete(given, name); !ok || string(value) == "null" {
			continue
		}
		if err := f[name](value); err != nil {
			return nil, fault.Usagef("%s cannot be %s: %v", name, fault.Quote([]byte(value)), err)
		}
		names = append(names, name)
	}
	return names, nil
}

func decoded[T any](wanted string, set func(T) error) setter {
	return func(raw json.RawMessage) error {
		var value T
		if json.Unmarshal(raw, &value) != nil {
			return errors.New("it takes " + wanted)
		}
		return set(value)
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

func parsed(set func(string) error) setter {
	return decoded("text", func(w word) error { return set(string(w)) })
}

func text(target *string) setter {
	return parsed(func(text string) error {
		*target = text
		return nil
	})
}

func toggle(target *bool) setter {
	return decoded("true or false", func(on bool) error {
		*target = on
		return nil
	})
}

// optional makes a setter for a field where nil is the default.
func optional[T any](target **T, of func(*T) setter) setter {
	return func(value json.RawMessage) error {
		*target = new(T)
		return of(*target)(value)
	}
}

func count[T int | int64](target *T, least T) setter {
	return decoded("a whole number", func(n T) error {
		if *target = n; n < least {
			return fmt.Errorf("it takes a whole number from %d up", least)
		}
		return nil
	})
}

func char(target *byte) setter {
	return parsed(func(text string) (err error) {
		*target, err = csv.ParseChar("it", text)
		return err
	})
}

// items takes an array as it is, and cuts one text with split.
func items(target *[]string, split func(string) ([]string, error)) setter {
	return func(value json.RawMessage) error {
		if value[0] != '[' {
			return parsed(func(text string) (err error) {
				*target, err = split(text)
				return err
			})(value)
		}
		return decoded("text or a list of texts", func(words []word) error {
			*target = make([]string, len(words))
			for i, w := range words {
				(*target)[i] = string(w)
			}
			return nil
		})(value)
	}
}

func list(target *[]string) setter { return items(target, columns.Split) }

func repeated(target *[]string) setter {
	return items(target, func(text string) ([]string, error) { return []string{text}, nil })
}

func (p *Plan) inputFlags() flags {
	r, c := &p.read, &p.read.CSV
	return flags{
		"input": repeated(&p.paths), "select": list(&r.Select), "union": toggle(&r.Union), "source_col": text(&r.SourceColumn),
		"schema": text(&p.schemaPath), "bad_rows": text(&r.BadRows),
		"delimiter": char(&c.Delimiter), "escape": char(&c.Escape), "encoding": text(&c.Encoding),
		"quote": func(value json.RawMessage) error {
			if c.NoQuotes = string(value) == `"none"` || string(value) == `""`; c.NoQuotes {
				return nil
			}
			return char(&c.Quote)(value)
		},
		"skip":      optional(&c.Skip, func(n *int) setter { return count(n, 0) }),
		"no_header": toggle(&c.NoHeader), "names": list(&c.Names), "empty_rows": text(&c.EmptyRows), "pad_rows": toggle(&c.PadRows),
		"null": repeated(&c.Nulls), "type": repeated(&c.Types), "all_text": toggle(&c.AllText), "decimals": toggle(&c.Decimals),
		"decimal_mark": char(&c.DecimalMark), "date_format": repeated(&c.DateFormats),
	}
}

func outputFlags(path *string, o *table.WriteOptions) flags {
	return flags{
		"output": text(path), "format": text(&o.Format), "partition_by": list(&o.PartitionBy), "compression": text(&o.Parquet.Compression),
		"out_delimiter": char(&o.CSV.Delimiter), "write_header": optional(&o.CSV.Header, toggle), "excel": toggle(&o.CSV.Excel),
	}
}

func (p *Plan) runFlags() flags {
	return flags{
		"threads": count(&p.settings.Threads, 1), "temp_dir": text(&p.settings.TempDir), "quiet": toggle(&p.quiet),
		"memory_limit": parsed(func(text string) error {
			size, err := humanize.ParseBytes(text)
			if p.settings.MemoryLimit = int64(size); err != nil || size < humanize.MiByte || size > math.MaxInt64 {
				return errors.New("it takes a size from 1MiB up, such as 512MB")
			}
			return nil
		}),
	}
}
