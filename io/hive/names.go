// Package hive reads and writes the name=value folders of a partitioned table.
// It knows no file format.
package hive

import (
	"cmp"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// nullValue is the value in the name of a folder that stands for null.
const nullValue = "__HIVE_DEFAULT_PARTITION__"

// folderName returns the name of the folder for a row of a key column. The name
// always holds a = and never a separator, so it is one new level whatever the text.
func folderName(column string, v *vec.Vector, row int) string {
	name := escape(column, strings.HasPrefix(column, ".")) + "=" // Every reader passes over .k=a.
	if v.At(row) < 0 {
		return name + nullValue
	}
	value := format.Value(v, row)
	// DuckDB takes NULL for a null too.
	name += escape(value, value == nullValue || strings.EqualFold(value, "null"))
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

// folderKeys returns the keys of a batch as their folders will stand for them.
// Empty text becomes null, as in Hive, because Spark fails on a folder k=.
func folderKeys(env *flow.Env, a *flow.Arena, names []string, keys []*vec.Vector) []*vec.Vector {
	for k, v := range keys {
		if v.Layout() != vec.Text || v.Repeats() && !hasEmpty(v) {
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

// hasEmpty reports whether some value of v is empty text or null, whether or not a row uses it.
func hasEmpty(v *vec.Vector) bool {
	for i, start := range v.Starts {
		if start == v.Ends[i] {
			return true
		}
	}
	return false
}

// canonicalName gives one text for the names of all folders that stand for the same value of
// one of keys. Writers escape differently, and spell typed values differently: 1.0 for 1, or
// a space for the T of a timestamp. A key of text is only ever the same as written.
func canonicalName(folder string, keys []plan.Column) string {
	name, value, _ := strings.Cut(folder, "=")
	name = unescape(name)
	if value == nullValue {
		return strconv.Quote(name)
	}
	value = unescape(value)
	if k := slices.IndexFunc(keys, func(key plan.Column) bool { return key.Name == name }); k >= 0 {
		value = cmp.Or(respell([]string{value}, vec.ValueType(keys[k].Type), nil)[0], value)
	}
	return strconv.Quote(name) + "=" + value
}

// respell returns each text as a value of type t is written, or "" if it is none or t is text. Rules may be nil.
func respell(texts []string, t arrow.DataType, rules *cells.Rules) []string {
	values := make([]string, len(texts))
	if vec.IsString(t) || cells.CheckDeclared(t) != nil {
		return values
	}
	// A time with no offset is in its writer's zone, which is unknown, so it equals no instant.
	var local []string
	if timestamp, ok := t.(*arrow.TimestampType); ok && timestamp.TimeZone != "" {
		local = respell(texts, &arrow.TimestampType{Unit: timestamp.Unit}, rules)
	}
	v, err := cells.Declared(t, rules).ConvertOrNull(nil, vec.Strings(texts...))
	for i := range values {
		if err == nil && v.At(i) >= 0 && (local == nil || local[i] == "") {
			values[i] = format.Value(v, i)
		}
	}
	return values
}

// unescape takes text as it is if it was never escaped, as in 50%.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}
