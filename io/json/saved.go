package json

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// ParseType reads back what cast.TypeName gives for the types that JSON can have,
// for SharedOptions.Saved. For any other it returns Null, which leaves the type open.
func ParseType(name string) arrow.DataType {
	t, rest := cutType(name, 0)
	if t == nil || rest != "" {
		return arrow.Null
	}
	return t
}

// cutType returns the type that text starts with, or nil.
func cutType(text string, depth int) (t arrow.DataType, rest string) {
	if depth > flow.MaxDepth {
		return nil, ""
	}
	if rest, ok := strings.CutPrefix(text, "struct<"); ok {
		return cutFields(rest, depth)
	}
	rest, isList := strings.CutPrefix(text, "list<")
	if !isList {
		var isMap bool
		if rest, isMap = strings.CutPrefix(text, "map<text, "); !isMap {
			return cutScalarType(text)
		}
	}
	t, rest = cutType(rest, depth+1)
	switch {
	case t == nil || !strings.HasPrefix(rest, ">"):
		return nil, ""
	case isList:
		return arrow.ListOf(t), rest[1:]
	}
	return arrow.MapOf(arrow.BinaryTypes.String, t), rest[1:]
}

func cutFields(text string, depth int) (t arrow.DataType, rest string) {
	var fields []arrow.Field
	for more := true; more; text, more = strings.CutPrefix(rest, ", ") {
		name, typeText := cutName(text)
		t, rest = cutType(typeText, depth+1)
		if t == nil {
			return nil, ""
		}
		fields = append(fields, arrow.Field{Name: name, Type: t})
	}
	if rest, ok := strings.CutPrefix(rest, ">"); ok {
		return arrow.StructOf(fields...), rest
	}
	return nil, ""
}

// cutName cuts a field at the first colon that a type follows, as its name may hold others.
func cutName(text string) (name, rest string) {
	for rest = text; rest != ""; {
		_, rest, _ = strings.Cut(rest, ": ")
		if t, _ := cutScalarType(rest); t != nil || strings.HasPrefix(rest, "struct<") || strings.HasPrefix(rest, "list<") || strings.HasPrefix(rest, "map<") {
			return text[:len(text)-len(rest)-len(": ")], rest
		}
	}
	return text, ""
}

func cutScalarType(text string) (t arrow.DataType, rest string) {
	name, _, _ := strings.Cut(text, ">")
	name, _, _ = strings.Cut(name, ", ") // No space follows the comma in decimal(18,2).
	if name == cast.TypeName(jsonText) {
		return jsonText, text[len(name):]
	}
	t, _ = cast.ParseType(name)
	return t, text[len(name):]
}
