package plan

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// TextOptions are what the user has said about reading text. They hold for the
// text that steps cut out as they do for the columns of a CSV file.
type TextOptions interface {
	// For returns the rules and null words of the column name. If it has the items
	// of a column, that is list, with listRules if it is untyped.
	For(name, list string, listRules *cells.Rules) (rules *cells.Rules, nullWords []string)
	// Check returns a usage error if an option names a column that is neither
	// in the table nor among cut.
	Check(cut []string) error
}

// CutText returns a column for text that n cuts out of the text column from,
// and the words that n is to make null in it. If isItems is set, the pieces are
// the items of a list, and what the user said of from is meant for them.
func (n *Node) CutText(name string, from Column, isItems bool) (c Column, nullWords []string) {
	c = NewColumn(name, vec.StorageType(from.Type))
	options, list, listRules := n.Inputs[0].Schema.Text, "", from.Untyped
	if listRules != nil {
		listRules = listRules.OfParts(isItems)
	}
	if isItems {
		list = from.Name
	}
	switch {
	case !vec.IsString(c.Type):
	case options != nil:
		c.Untyped, nullWords = options.For(name, list, listRules)
	default:
		c.Untyped = listRules
	}
	n.graph.cut = append(n.graph.cut, name)
	return c, nullWords
}

// Labels returns a column for texts that n takes from the plan, such as the
// names of columns, and those texts as its values.
func (n *Node) Labels(name string, texts []string) (Column, *vec.Vector) {
	c, nullWords := n.CutText(name, NewColumn("", arrow.BinaryTypes.String), false)
	c.Untyped = cmp.Or(c.Untyped, new(cells.Rules))
	c.values = cells.MarkWords(nil, vec.Strings(texts...), nullWords)
	c.values.Shared = vec.NewShared()
	return c, c.values
}
