// Package hive reads and writes the name=value folders of a partitioned table.
// It knows no file format.
package hive

import (
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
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

// unescape takes text as it is if it was never escaped, as in 50%.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}
