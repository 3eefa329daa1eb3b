package plan

import (
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// categoriesOf reads the values of a Polars Enum, which its field lists as LENGTH;TEXT each.
func categoriesOf(field arrow.Field) (categories []string) {
	list, _ := field.Metadata.GetValue("_PL_ENUM_VALUES2")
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
