package meaning

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	pandasKey = "pandas"
	// frameKey has what pandas says of the whole frame, and dtypeKey what it says of one column.
	frameKey = ownPrefix + "frame"
	dtypeKey = ownPrefix + "dtype"
	// indexKey has the column's level in the frame's index.
	indexKey = ownPrefix + "index"
)

// A dtype is pandas' entry for a column, which holds while that has Type.
type dtype struct {
	Entry object
	Type  string
}

func typeName(t arrow.DataType) string { return vec.ValueType(t).Fingerprint() }

// A RangeIndex is an index that pandas stores as its bounds alone.
type RangeIndex struct {
	Name              string
	Start, Stop, Step int64
}

// Len is the number of rows that the index is for.
func (r *RangeIndex) Len() int64 {
	if r.Step < 0 {
		return max(0, (r.Start-r.Stop-r.Step-1)/-r.Step)
	}
	return max(0, (r.Stop-r.Start+r.Step-1)/r.Step)
}

// Field returns the column that holds the index.
func (r *RangeIndex) Field() arrow.Field {
	f := arrow.Field{Name: r.Name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
	entry := object{"name": encode(r.Name), "field_name": encode(r.Name), "pandas_type": encode("int64"), "numpy_type": encode("int64"), "metadata": nil}
	f.Metadata = with(with(f.Metadata, dtypeKey, dtype{entry, typeName(f.Type)}), indexKey, 0)
	return f
}

// IsRowLabel reports whether f is an index of pandas that has no name, and so is no data.
func IsRowLabel(f arrow.Field) bool {
	return strings.HasPrefix(f.Name, "__index_level_") && f.Metadata.FindKey(indexKey) >= 0
}

func spreadPandas(fields []arrow.Field, table arrow.Metadata) (_ arrow.Metadata, named *RangeIndex) {
	var frame object
	var parts struct {
		Index   []json.RawMessage `json:"index_columns"`
		Columns []object          `json:"columns"`
	}
	if !decode(table, pandasKey, &frame) || !decode(table, pandasKey, &parts) || frame == nil {
		return table, nil
	}
	positions := positionsOf(fields)
	for _, entry := range parts.Columns {
		if i, ok := positions[cmp.Or(entry.text("field_name"), entry.text("name"))]; ok && entry != nil {
			fields[i].Metadata = with(fields[i].Metadata, dtypeKey, dtype{entry, typeName(fields[i].Type)})
		}
	}
	for level, index := range parts.Index {
		var name string
		var bounds RangeIndex
		if json.Unmarshal(index, &name) == nil {
			if i, ok := positions[name]; ok {
				fields[i].Metadata = with(fields[i].Metadata, indexKey, level)
			}
		} else if json.Unmarshal(index, &bounds) == nil && bounds.Name != "" && bounds.Step != 0 {
			if _, taken := positions[bounds.Name]; !taken {
				named = &bounds
			}
		}
	}
	delete(frame, "index_columns")
	delete(frame, "columns")
	return with(withoutKey(table, pandasKey), frameKey, frame), named
}

func gatherPandas(fields []arrow.Field, table arrow.Metadata) arrow.Metadata {
	entries := make([]object, len(fields))
	var frame object
	sameShape := decode(table, frameKey, &frame)
	for i, f := range fields {
		var d dtype
		if decode(f.Metadata, dtypeKey, &d) && d.Type == typeName(f.Type) {
			entries[i] = d.Entry
		}
		sameShape = sameShape && entries[i] != nil && cmp.Or(entries[i].text("field_name"), entries[i].text("name")) == f.Name
	}
	kept, index, levels := []object{}, []string{}, map[string]int{}
	for i, f := range fields {
		entry, level := entries[i], 0
		isIndex := entry != nil && decode(f.Metadata, indexKey, &level) && (sameShape || IsRowLabel(f))
		switch {
		case entry == nil:
			continue
		case entry.text("pandas_type") == "categorical" && (!sameShape || f.Type.ID() != arrow.DICTIONARY):
			continue
		case isIndex:
			index, levels[f.Name] = append(index, f.Name), level
		case sameShape:
		case entry.holdsNoNull():
			continue
		default:
			entry["name"], entry["field_name"] = encode(f.Name), encode(f.Name)
		}
		kept = append(kept, entry)
	}
	if len(kept) == 0 {
		return table
	}
	if !sameShape {
		frame = object{"column_indexes": encode([]object{})}
	}
	slices.SortStableFunc(index, func(a, b string) int { return levels[a] - levels[b] })
	frame["index_columns"], frame["columns"] = encode(index), encode(kept)
	return with(table, pandasKey, frame)
}

// holdsNoNull reports whether an entry names one of NumPy's own integers or
// bools. That adds nothing to the column's type, and a step may add nulls.
func (o object) holdsNoNull() bool {
	name := o.text("numpy_type")
	return name == "bool" || strings.HasPrefix(strings.TrimPrefix(name, "u"), "int") && name == o.text("pandas_type")
}

// mergeDtypes returns the metadata with the dtype that suits the values of both a and b.
func mergeDtypes(merged, a, b arrow.Metadata) arrow.Metadata {
	var first, second dtype
	switch {
	case !decode(a, dtypeKey, &first) || !decode(b, dtypeKey, &second) || first.Type != second.Type:
		return merged
	case first.Entry.holdsNoNull():
		return with(merged, dtypeKey, second)
	case second.Entry.holdsNoNull() || first.Entry.text("numpy_type") == second.Entry.text("numpy_type"):
		return with(merged, dtypeKey, first)
	}
	return merged
}
