package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A usedColumn is a column that a scan reads.
type usedColumn struct {
	// position is that among the file's columns.
	position int
	// node counts only the leaves that are read, and by their place in scan.usedLeaves.
	*node
}

// project adds the leaves of n to those that are read, and returns its node for
// the scan. Of a struct it takes only the fields on paths, if there are any.
func (s *scan) project(n *node, paths [][]string) *node {
	projected := &node{field: n.field, first: len(s.usedLeaves), levels: n.levels}
	if len(n.children) == 0 {
		s.usedLeaves = append(s.usedLeaves, n.first)
		s.hasDictionaryType = s.hasDictionaryType || s.leaves[n.first].dictionaryType() != nil
	}
	whole := n.field.Type.ID() != arrow.STRUCT || len(paths) == 0 || slices.ContainsFunc(paths, func(path []string) bool { return len(path) == 0 })
	var nulls arrow.ArrayData
	for i, child := range n.children {
		var within [][]string
		for _, path := range paths {
			if !whole && path[0] == child.field.Name {
				within = append(within, path[1:])
			}
		}
		// Only a leaf can tell where the struct itself is null.
		lastChance := i == len(n.children)-1 && len(s.usedLeaves) == projected.first
		if whole || within != nil || lastChance {
			projected.children = append(projected.children, s.project(child, within))
			continue
		}
		if nulls == nil {
			nulls = array.MakeArrayOfNull(memory.NewGoAllocator(), n.field.Type, narrowRows).Data()
		}
		projected.children = append(projected.children, &node{field: child.field, omitted: nulls.Children()[i]})
	}
	projected.leaves = len(s.usedLeaves) - projected.first
	return projected
}
