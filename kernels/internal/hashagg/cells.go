package hashagg

import (
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

const (
	// A dense map costs 4 bytes for each place and a sparse one about 50 for each
	// cell. The gap between the two ratios keeps the map from flapping.
	sparseFromRatio, denseFromRatio = 24, 8
	// smallPlaces are dense however few are filled.
	smallPlaces = 1 << 18
	// widestComputed is the bits in a group's mask.
	widestComputed = 32
	// vacant is the group of a cell id that no pair has.
	vacant = -1
)

// A cellMap gives ids to the pairs of a group and a column that occur.
//
// While there are only the few columns that came first, an id is computed:
// group times width plus column. That saves a cache miss for each row and puts
// the results in order, at the price of vacant ids. After that, ids are looked
// up: in a plain array while it is well filled and in a hash table otherwise, so
// that a pivot costs rows plus cells, never rows times columns.
type cellMap struct {
	budget *mem.Budget
	count  int
	// width, while ids are computed, is above 0, and filled marks each group's columns.
	width  int
	filled mem.Slab[uint32]
	// allFilled spares keeping those marks, where a cell with no row may as well exist.
	allFilled bool
	// dense has, for each column and group, the cell plus one.
	dense []mem.Slab[int32]

	isSparse bool
	sparse   keys.Table
	// groups and columns have those of each cell, while the map is sparse.
	groups, columns mem.Slab[int32]
	// byGroup lists the cells by group, and groupEnds where each group's end, after seal.
	byGroup, groupEnds mem.Slab[int32]
}

// intern returns the cell of each row; ids are below groupCount and columnCount.
func (m *cellMap) intern(a *mem.Arena, groups, columns []int32, groupCount, columnCount int) []int32 {
	affordable := func(width int) bool { return width <= widestComputed || m.allFilled && groupCount*width <= smallPlaces }
	if m.count == 0 && affordable(columnCount) {
		m.width = columnCount
	}
	if columnCount <= m.width && affordable(m.width) {
		return m.computeIDs(a, groups, columns, groupCount)
	}
	if m.width > 0 {
		m.list()
		m.makeDense(m.count/m.width, m.width)
		m.width = 0
	}
	places, most := groupCount*columnCount, m.count+len(groups)
	if m.isSparse && places <= denseFromRatio*m.count {
		m.makeDense(groupCount, columnCount)
	} else if !m.isSparse && places > max(sparseFromRatio*most, smallPlaces) {
		m.makeSparse(a)
	}
	if m.isSparse {
		cells, fresh := m.sparse.Intern(a, keys.Pairs(a, groups, columns))
		m.groups.Append(m.budget, vec.Gather(a, groups, fresh)...)
		m.columns.Append(m.budget, vec.Gather(a, columns, fresh)...)
		m.count = m.sparse.Len()
		return cells
	}
	m.growDense(groupCount, columnCount)
	cells, dense := mem.Make[int32](a, len(groups))[:len(groups)], m.dense
	columns = columns[:len(groups)]
	// The first loop only loads, so its misses overlap; the second finds them in cache.
	all := int32(0)
	for row, group := range groups {
		cells[row] = dense[columns[row]].Items[group] - 1
		all |= cells[row]
	}
	if all >= 0 {
		return cells
	}
	count := int32(m.count)
	for row, group := range groups {
		place, isNew := &dense[columns[row]].Items[group], int32(0)
		if *place == 0 {
			isNew = 1
		}
		count += isNew
		*place |= count & -isNew
		cells[row] = *place - 1
	}
	m.count = int(count)
	return cells
}

func (m *cellMap) computeIDs(a *mem.Arena, groups, columns []int32, groupCount int) []int32 {
	m.count = groupCount * m.width
	if !m.allFilled {
		m.filled.Grow(m.budget, groupCount)
		mem.Ahead(m.filled.Items, groups, func(from, to int) {
			filled, columns := m.filled.Items, columns[from:to]
			for row, group := range groups[from:to] {
				filled[group] |= 1 << (columns[row] & (widestComputed - 1))
			}
		})
	}
	return bulk.Cross(a, groups, m.width, columns)
}

// exists is 1 if a cell whose id is computed does, and otherwise 0.
func (m *cellMap) exists(group, column int) int {
	if m.allFilled {
		return 1
	}
	return int(m.filled.Items[group] >> (column & (widestComputed - 1)) & 1)
}

func (m *cellMap) growDense(groupCount, columnCount int) {
	for len(m.dense) < columnCount {
		m.dense = append(m.dense, mem.Slab[int32]{})
	}
	for column := range m.dense {
		m.dense[column].Grow(m.budget, groupCount)
	}
}

func (m *cellMap) makeDense(groupCount, columnCount int) {
	m.sparse.Free()
	m.growDense(groupCount, columnCount)
	for cell, group := range m.groups.Items {
		if group != vacant {
			m.dense[m.columns.Items[cell]].Items[group] = int32(cell + 1)
		}
	}
	m.groups.Free()
	m.columns.Free()
	m.isSparse = false
}

// list fills groups and columns, and frees what a map that is not sparse has instead.
func (m *cellMap) list() {
	if m.isSparse {
		return
	}
	m.groups.Grow(m.budget, m.count)
	m.columns.Grow(m.budget, m.count)
	for cell := range m.count {
		m.groups.Items[cell], m.columns.Items[cell] = vacant, int32(cell) // Each is still a pair of its own.
	}
	for cell := 0; m.width > 0 && cell < m.count; cell++ {
		if group, column := cell/m.width, cell%m.width; m.exists(group, column) == 1 {
			m.groups.Items[cell], m.columns.Items[cell] = int32(group), int32(column)
		}
	}
	m.filled.Free()
	for column := range m.dense {
		for group, next := range m.dense[column].Items {
			if next > 0 {
				m.groups.Items[next-1], m.columns.Items[next-1] = int32(group), int32(column)
			}
		}
		m.dense[column].Free()
	}
	m.dense = nil
}

func (m *cellMap) makeSparse(a *mem.Arena) {
	m.list()
	m.isSparse, m.sparse.Budget = true, m.budget
	const atOnce = 1 << 13
	for from := 0; from < m.count; from += atOnce {
		scratch, to := a.Child(), min(from+atOnce, m.count)
		m.sparse.Intern(scratch, keys.Pairs(scratch, m.groups.Items[from:to], m.columns.Items[from:to]))
		scratch.Release()
	}
}

// seal ends the interning and prepares for cellsOf.
func (m *cellMap) seal(groupCount int) {
	if m.width > 0 && !m.allFilled {
		m.filled.Grow(m.budget, groupCount)
	}
	if !m.isSparse {
		m.growDense(groupCount, 0)
		return
	}
	m.sparse.Free()
	m.groupEnds.Grow(m.budget, groupCount+1)
	m.byGroup.Grow(m.budget, m.count)
	next := m.groupEnds.Items[1:]
	vec.SortedStarts(next, m.groups.Items)
	for cell, group := range m.groups.Items {
		if group != vacant {
			m.byGroup.Items[next[group]] = int32(cell)
			next[group]++
		}
	}
}

// cellsOf returns the cells of the groups from, up to but without to, by group,
// with the group and the column of each.
func (m *cellMap) cellsOf(a *mem.Arena, from, to int) (cells, groups, columns []int32) {
	if m.isSparse {
		cells = m.byGroup.Items[m.groupEnds.Items[from]:m.groupEnds.Items[to]]
		return cells, vec.Gather(a, m.groups.Items, cells), vec.Gather(a, m.columns.Items, cells)
	}
	most := (to-from)*max(len(m.dense), m.width) + 1
	cells, groups, columns = mem.Make[int32](a, most), mem.Make[int32](a, most), mem.Make[int32](a, most)
	n := 0
	for group := from; group < to; group++ {
		for column := 0; column < m.width && group*m.width < m.count; column++ {
			cells[n], groups[n], columns[n] = int32(group*m.width+column), int32(group), int32(column)
			n += m.exists(group, column)
		}
		for column := range m.dense {
			cell := m.dense[column].Items[group] - 1
			cells[n], groups[n], columns[n] = cell, int32(group), int32(column)
			n += int(uint32(^cell) >> 31)
		}
	}
	return cells[:n], groups[:n], columns[:n]
}
