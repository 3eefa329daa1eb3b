package hive

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// A Key is a column that the names of folders hold.
type Key struct {
	Name string
	// values has the value, still escaped, of each file that has one.
	values map[*storage.File]string
	// found is set if it lies within a folder or glob, and not above what the user named.
	found bool
}

// InPartition reports whether f lies below a name=value folder.
func InPartition(f *storage.File) bool { return strings.Contains(filepath.Dir(f.Path), "=") }

// FindKeys returns a key for each name=value folder below the one that holds all the files.
func FindKeys(files []*storage.File) []*Key {
	if !slices.ContainsFunc(files, InPartition) {
		return nil
	}
	here, _ := filepath.Abs(".") // Without it, relative paths still compare with each other.
	folders := func(path string) []string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		return strings.FieldsFunc(filepath.Clean(path), func(r rune) bool { return r == filepath.Separator })
	}
	root := folders(files[0].Base)
	for _, f := range files[1:] {
		base, shared := folders(f.Base), 0
		for shared < min(len(root), len(base)) && root[shared] == base[shared] {
			shared++
		}
		root = root[:shared]
	}
	var keys []*Key
	for _, f := range files {
		named := len(folders(f.Base))
		for depth, folder := range folders(filepath.Dir(f.Path)) {
			name, value, ok := strings.Cut(folder, "=")
			name = unescape(name)
			if !ok || name == "" || depth < len(root) {
				continue
			}
			i := slices.IndexFunc(keys, func(key *Key) bool { return key.Name == name })
			if i < 0 {
				i, keys = len(keys), append(keys, &Key{Name: name, values: map[*storage.File]string{}})
			}
			keys[i].values[f], keys[i].found = value, keys[i].found || depth >= named
		}
	}
	return slices.DeleteFunc(keys, func(key *Key) bool { return !key.found && len(key.values) < len(files) })
}

// Values returns a vector of one row for each file that has the key. It is text if
// that is asked for, and otherwise of the first type that holds all the values.
func (k *Key) Values(text bool) map[*storage.File]*vec.Vector {
	parse, values := asText, map[*storage.File]*vec.Vector{}
	if !text {
		parse = k.parser()
	}
	for f, value := range k.values {
		if value == nullValue {
			values[f] = vec.Nulls(nil, parse("").Type, 1).Flat(nil)
		} else {
			values[f] = parse(unescape(value))
		}
	}
	return values
}

// Texts returns the different values that are not null, sorted.
func (k *Key) Texts() (texts []string) {
	for _, value := range k.values {
		if value != nullValue {
			texts = append(texts, unescape(value))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// IsText reports whether no other type holds all the values.
func (k *Key) IsText() bool { return vec.IsString(k.parser()("").Type) }

// parser returns the first of keyParsers that gives every value back as it is written.
func (k *Key) parser() func(string) *vec.Vector {
	texts := k.Texts()
	for _, parse := range keyParsers {
		if len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return format.Value(parse(text), 0) != text }) {
			return parse
		}
	}
	return asText
}

func asText(text string) *vec.Vector { return vec.Strings(text) }

// keyParsers ignore errors: what they cannot read comes back as another text.
var keyParsers = []func(string) *vec.Vector{
	func(text string) *vec.Vector {
		n, _ := strconv.ParseInt(text, 10, 64)
		return vec.Of(arrow.PrimitiveTypes.Int64, []int64{n}, nil)
	},
	func(text string) *vec.Vector {
		x, _ := strconv.ParseFloat(text, 64)
		return vec.Of(arrow.PrimitiveTypes.Float64, []float64{x}, nil)
	},
	func(text string) *vec.Vector {
		return vec.Of(arrow.FixedWidthTypes.Boolean, []bool{text == "true"}, nil)
	},
	func(text string) *vec.Vector {
		day, _ := time.Parse(time.DateOnly, text)
		return vec.Of(arrow.FixedWidthTypes.Date32, []arrow.Date32{arrow.Date32FromTime(day)}, nil)
	},
}
