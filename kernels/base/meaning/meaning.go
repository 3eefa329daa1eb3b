// Package meaning keeps the metadata of other programs true while a table changes.
//
// pandas and GeoParquet describe columns in the metadata of the whole table.
// Spread moves each column's part to its field, where it follows the column
// through any step. Gather describes the fields that reach an output again.
package meaning

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// The keys of field metadata that other programs define.
const (
	fieldIDKey           = "PARQUET:field_id"
	logicalTypeKey       = "PARQUET:logical_type"
	extensionKey         = "ARROW:extension:name"
	extensionMetadataKey = "ARROW:extension:metadata"
	polarsPrefix         = "_PL_"
)

// ownPrefix starts the keys that exist only between Spread and Gather.
const ownPrefix = "swivel:"

// Spread gives fields what table says of each. It returns the rest of table,
// which holds only while the columns stay as they are, and pandas' index if it
// has a name and no column.
func Spread(fields []arrow.Field, table arrow.Metadata) (rest arrow.Metadata, index *RangeIndex) {
	table, index = spreadPandas(fields, table)
	return spreadGeo(fields, table), index
}

// Gather returns the schema of an output, undoing Spread. SameRows says that it has just the input's rows.
func Gather(fields []arrow.Field, rest arrow.Metadata, sameRows bool) *arrow.Schema {
	table := gatherGeo(fields, gatherPandas(fields, rest), sameRows)
	fields = slices.Clone(fields)
	for i, f := range fields {
		// Polars' keys describe a dictionary.
		isPlain := f.Type.ID() != arrow.DICTIONARY
		fields[i].Metadata = without(f.Metadata, func(key string) bool {
			return strings.HasPrefix(key, ownPrefix) || isPlain && strings.HasPrefix(key, polarsPrefix)
		})
	}
	table = without(table, func(key string) bool { return strings.HasPrefix(key, ownPrefix) })
	return arrow.NewSchema(fields, &table)
}

// Derived returns f for another column that has some of its values, such as their maximum.
func Derived(f arrow.Field) arrow.Field {
	f.Metadata = without(f.Metadata, func(key string) bool { return key == fieldIDKey || key == indexKey })
	return f
}

// Filled returns f for a column that also holds fill. Text loses the labels that fill would belie.
func Filled(f arrow.Field, fill string) arrow.Field {
	if vec.LayoutOf(f.Type) != vec.Text || slices.Contains(Categories(f), fill) {
		return f
	}
	if (labelOf(f) == "arrow.json" || labelOf(f) == "json") && json.Valid([]byte(fill)) {
		return f
	}
	f.Type, f.Metadata = vec.StorageType(f.Type), arrow.Metadata{}
	return f
}

// labelOf names what the values of f stand for beyond their type, or is empty.
func labelOf(f arrow.Field) string {
	if extension, ok := vec.ValueType(f.Type).(arrow.ExtensionType); ok {
		return strings.TrimSpace(extension.ExtensionName() + " " + extension.Serialize())
	}
	if name := get(f.Metadata, extensionKey); name != "" {
		return strings.TrimSpace(name + " " + get(f.Metadata, extensionMetadataKey))
	}
	return strings.ToLower(get(f.Metadata, logicalTypeKey))
}

func get(m arrow.Metadata, key string) string {
	value, _ := m.GetValue(key)
	return value
}

// decode reports whether m has key, with JSON that fits into.
func decode[T any](m arrow.Metadata, key string, into *T) bool {
	text, ok := m.GetValue(key)
	return ok && json.Unmarshal([]byte(text), into) == nil
}

func encode[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value) // All of it came from JSON, or is plain text and numbers.
	return text
}

// with returns m with key set to value as JSON.
func with[T any](m arrow.Metadata, key string, value T) arrow.Metadata {
	m = withoutKey(m, key)
	return arrow.NewMetadata(append(slices.Clip(m.Keys()), key), append(slices.Clip(m.Values()), string(encode(value))))
}

func withoutKey(m arrow.Metadata, key string) arrow.Metadata {
	return without(m, func(other string) bool { return other == key })
}

func without(m arrow.Metadata, drop func(key string) bool) arrow.Metadata {
	if !slices.ContainsFunc(m.Keys(), drop) {
		return m
	}
	var keys, values []string
	for i, key := range m.Keys() {
		if !drop(key) {
			keys, values = append(keys, key), append(values, m.Values()[i])
		}
	}
	return arrow.NewMetadata(keys, values)
}

// positionsOf returns where each name is among fields.
func positionsOf(fields []arrow.Field) map[string]int {
	positions := make(map[string]int, len(fields))
	for i, f := range fields {
		positions[f.Name] = i
	}
	return positions
}

// An object is JSON of another program's, whose members we mostly pass on unread.
type object map[string]json.RawMessage

func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text) // Anything else counts as no text.
	return text
}
