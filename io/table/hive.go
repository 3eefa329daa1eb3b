package table

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// hiveNull is the value in the name of a folder that stands for null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// hiveFolder returns the name of the folder for a row of a key column. The name
// always holds a = and never a separator, so it is one new level whatever the text.
func hiveFolder(column string, v *vec.Vector, row int) string {
	name := escape(column, strings.HasPrefix(column, ".")) + "=" // Every reader passes over .k=a.
	if v.At(row) < 0 {
		return name + hiveNull
	}
	value := format.Value(v, row)
	// DuckDB takes NULL for a null too.
	name += escape(value, value == hiveNull || strings.EqualFold(value, "null"))
	// Spark passes over what Hadoop is still copying, and Windows drops a final point.
	if last := len(name) - 1; strings.HasSuffix(name, "._COPYING_") || runtime.GOOS == "windows" && name[last] == '.' {
		return name[:last] + escape(name[last:], true)
	}
	return name
}

// escape writes as %XX the bytes that Hive and Spark do, and the first one if
// asked. Any more would be misread: Spark takes each %XX for a whole character,
// and DuckDB and Polars leave them in the names of columns.
func escape(text string, first bool) string {
	special := "\"#%'*/:=?[\\]^{\x7f"
	if runtime.GOOS == "windows" {
		special += " <>|"
	}
	var escaped []byte
	for i, c := range []byte(text) {
		if c < ' ' || strings.IndexByte(special, c) >= 0 || first && i == 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// hiveKeys returns the keys of a batch as their folders will stand for them.
// Empty text becomes null, as in Hive, because Spark fails on a folder k=.
func hiveKeys(env *flow.Env, a *flow.Arena, names []string, keys []*vec.Vector) []*vec.Vector {
	for k, v := range keys {
		if v.Layout() != vec.Text {
			continue
		}
		var rows []int32
		for row := range v.Rows() {
			if i := v.At(row); i >= 0 && v.Starts[i] == v.Ends[i] {
				if rows == nil {
					rows = vec.Sequence(a, 0, v.Rows())
				}
				rows[row] = -1
			}
		}
		if rows != nil {
			keys[k] = v.Take(a, rows, true)
			env.Notef("--partition-by: empty text in %s reads back as null, since Hive folders have one name for both; give those rows another value to keep them apart", fault.Quote(names[k]))
		}
	}
	return keys
}

// unescape takes text as it is if it was never escaped, as in 50%.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return validText(text)
}

func validText(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }

// A hiveKey is a column that the names of folders hold.
type hiveKey struct {
	name string
	// values has the value, still escaped, of each part that has one.
	values map[*part]string
	// found is set if it lies within a folder or glob, and not above what the user named.
	found bool
}

// addHiveColumns gives parts a column for each name=value folder below the one
// that holds all the inputs. A column in the file itself wins.
func addHiveColumns(ctx context.Context, parts []*part, opts csv.ReadOptions) {
	keys := slices.DeleteFunc(findHiveKeys(parts), func(key *hiveKey) bool { return !key.found && len(key.values) < len(parts) })
	if len(keys) == 0 {
		return
	}
	names := parts[0].source.Schema().Names()
	for _, key := range keys {
		if !slices.Contains(names, key.name) {
			names = append(names, key.name)
		}
	}
	declared := declaredRules(ctx, names, opts)
	for _, key := range keys {
		parse, rules := key.parser(), declared[key.name]
		if rules != nil {
			parse = asText
		}
		for _, p := range parts {
			value, ok := key.values[p]
			if !ok || slices.ContainsFunc(p.columns, func(c plan.Column) bool { return c.Name == key.name }) {
				continue
			}
			if value == hiveNull {
				p.addConstant(key.name, vec.Nulls(nil, parse("").Type, 1).Flat(nil))
			} else {
				p.addConstant(key.name, parse(unescape(value)))
			}
			p.columns[len(p.columns)-1].Untyped = rules
		}
	}
}

func findHiveKeys(parts []*part) []*hiveKey {
	if !slices.ContainsFunc(parts, func(p *part) bool { return strings.Contains(filepath.Dir(p.path), "=") }) {
		return nil
	}
	here, _ := filepath.Abs(".") // Without it, relative paths still compare with each other.
	folders := func(path string) []string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		return strings.FieldsFunc(filepath.Clean(path), func(r rune) bool { return r == filepath.Separator })
	}
	root := folders(parts[0].base)
	for _, p := range parts[1:] {
		base, shared := folders(p.base), 0
		for shared < min(len(root), len(base)) && root[shared] == base[shared] {
			shared++
		}
		root = root[:shared]
	}
	var keys []*hiveKey
	for _, p := range parts {
		named := len(folders(p.base))
		for depth, folder := range folders(filepath.Dir(p.path)) {
			name, value, ok := strings.Cut(folder, "=")
			name = unescape(name)
			if !ok || name == "" || depth < len(root) {
				continue
			}
			i := slices.IndexFunc(keys, func(key *hiveKey) bool { return key.name == name })
			if i < 0 {
				i, keys = len(keys), append(keys, &hiveKey{name: name, values: map[*part]string{}})
			}
			keys[i].values[p], keys[i].found = value, keys[i].found || depth >= named
		}
	}
	return keys
}

// parser returns the first of keyParsers that gives every value back as it is written.
func (k *hiveKey) parser() func(string) *vec.Vector {
	var texts []string
	for _, value := range k.values {
		if value != hiveNull {
			texts = append(texts, unescape(value))
		}
	}
	for _, parse := range keyParsers {
		if len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return format.Value(parse(text), 0) != text }) {
			return parse
		}
	}
	return asText
}

func asText(text string) *vec.Vector { return vec.Strings(text) }

// declaredRules returns the rules of those columns that opts give a type. It asks
// package csv, with an empty file that has all the names: opts may choose by position.
func declaredRules(ctx context.Context, names []string, opts csv.ReadOptions) map[string]*cells.Rules {
	if len(opts.Types) == 0 && !opts.AllText && opts.Schema == nil {
		return nil
	}
	opts.Names, opts.Skip, opts.Encoding = names, new(0), "utf-8"
	empty := func(bool) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil }
	source, err := csv.NewSource(ctx, csv.Input{Open: empty}, opts)
	if err != nil {
		return nil // CheckColumns reports what is wrong with the options.
	}
	declared := map[string]*cells.Rules{}
	for i, c := range source.Schema().Columns {
		if c.Untyped.Declared != nil {
			declared[names[i]] = c.Untyped
		}
	}
	return declared
}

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
