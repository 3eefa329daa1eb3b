package meaning

import (
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	categoriesKey = ownPrefix + "categories"
	// enumKey lists the values of a Polars Enum, each as LENGTH;TEXT. Older releases have oldEnumKey.
	enumKey, oldEnumKey = "_PL_ENUM_VALUES2", "_PL_ENUM_VALUES"
)

// Categories returns the values of ordered categories, least first, and nil for
// any other column. It is empty if the column has an order that is not known.
func Categories(f arrow.Field) (categories []string) {
	if decode(f.Metadata, categoriesKey, &categories) || !vec.IsString(f.Type) {
		return categories
	}
	list, ok := f.Metadata.GetValue(enumKey)
	if !ok {
		list = get(f.Metadata, oldEnumKey)
	}
	for list != "" {
		length, rest, _ := strings.Cut(list, ";")
		n, err := strconv.Atoi(length)
		if err != nil || n < 0 || n > len(rest) {
			return nil
		}
		categories, list = append(categories, rest[:n]), rest[n:]
	}
	return categories
}

// LacksCategories reports whether only its dictionary tells the order of f, as with pandas.
func LacksCategories(f arrow.Field) bool {
	dictionary, ok := f.Type.(*arrow.DictionaryType)
	return ok && dictionary.Ordered && vec.IsString(f.Type) && Categories(f) == nil
}

// WithCategories returns f with the order of a dictionary, or an unknown one if that is nil.
func WithCategories(f arrow.Field, dictionary *vec.Vector) arrow.Field {
	categories := []string{}
	for i := 0; dictionary != nil && i < dictionary.Size; i++ {
		categories = append(categories, string(dictionary.Text(i)))
	}
	f.Metadata = with(f.Metadata, categoriesKey, categories)
	return f
}

// commonOrder returns the one of two lists that has the other in the same order, or else an unknown order.
func commonOrder(a, b []string) []string {
	if len(a) < len(b) {
		a, b = b, a
	}
	matched := 0
	for _, category := range a {
		if matched < len(b) && b[matched] == category {
			matched++
		}
	}
	if matched < len(b) || len(b) == 0 {
		return []string{}
	}
	return slices.Clone(a)
}

// Ranker returns the function that gives text its positions among categories, as int32.
// Its error is a fault.Cell.
func Ranker(categories []string) func(*mem.Arena, *vec.Vector) (*vec.Vector, error) {
	positions := make(map[string]int32, len(categories))
	for i, category := range categories {
		positions[category] = int32(i)
	}
	return func(a *mem.Arena, v *vec.Vector) (*vec.Vector, error) {
		return v.Map(a, func(text *vec.Vector) (*vec.Vector, error) {
			ranks := mem.Make[int32](a, text.Size)
			for i := range ranks {
				rank, known := positions[mem.String(text.Text(i))]
				ranks[i] = rank
				if !known && text.At(i) >= 0 {
					return nil, fault.InRow(i, "%s has no known place among the column's ordered categories, as the input has several lists of them; compare as text with select --cast COLUMN=text", fault.Quote(text.Text(i)))
				}
			}
			return vec.Of(arrow.PrimitiveTypes.Int32, ranks, text.Null), nil
		})
	}
}
