package kernels

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/swivel-etl/swivel/kernels/base/arith"
	"github.com/swivel-etl/swivel/kernels/base/bulk"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/internal/piece"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// UnpivotOptions are the options of Unpivot.
type UnpivotOptions struct {
	// Columns become rows, and Keep stay columns. Either one alone implies the rest.
	Columns, Keep []string
	// In, in place of Columns, has groups of columns that each become a row, as
	// COLUMNS=LABEL or as SQL's (a, b) AS 'x'. ValueColumn then has a name for
	// each column of a group, with commas between.
	In []string
	// NameColumn is "name" and ValueColumn "value" if they are empty.
	NameColumn, ValueColumn string
	// NoNameColumn leaves the names out.
	NoNameColumn bool
	// DropNulls drops the rows whose values are all null.
	DropNulls bool
	// AsText makes the values text, for columns that have no exact common type.
	AsText bool
	// Pattern takes each column's whole name apart. Each named group becomes a
	// column of names, but for "value", which says in which column the values go.
	Pattern string
	// Position and RowNumber name columns that count, from 1, the rows made of
	// one input row and the input rows.
	Position, RowNumber string
	// ByColumn gives all the rows of the first column, then those of the second, and
	// so on. No row goes on until the input has ended.
	ByColumn bool
}

// Unpivot turns columns into rows, row by row unless ByColumn is set.
//
//	id  q1  q2         id  name  value
//	1   5   null  ->   1   q1    5
//	                   1   q2    null
//
// The values get the narrowest type that holds them all. One that it would
// change, such as 9007199254740993 beside floats, is an error.
func Unpivot(ctx context.Context, in array.RecordReader, options UnpivotOptions) (array.RecordReader, error) {
	return Apply(ctx, in, options)
}

// UnpivotBatch is Unpivot on one batch. The caller releases those that it returns.
func UnpivotBatch(ctx context.Context, in arrow.RecordBatch, options UnpivotOptions) ([]arrow.RecordBatch, error) {
	return applyToBatch(ctx, in, options)
}

// Step implements Options.
func (o UnpivotOptions) Step() (plan.Step, error) {
	groups, err := parseGroups(o.In)
	switch {
	case err != nil:
		return nil, err
	case groups != nil && (len(o.Columns) > 0 || o.Pattern != ""):
		return nil, fault.Usagef("--in names the columns and their labels, so it goes with neither -c nor --pattern")
	case len(o.Columns) == 0 && len(o.Keep) == 0 && groups == nil:
		return nil, fault.Usagef("unpivot needs the columns to turn into rows, -c COLUMNS, or those to keep, --keep COLUMNS")
	}
	var pattern *regexp.Regexp
	if o.Pattern != "" {
		if _, err := regexp.Compile(o.Pattern); err != nil {
			return nil, fault.Usagef("--pattern is not a regular expression: %v", err)
		}
		pattern, _ = regexp.Compile(`^(?:` + o.Pattern + `)$`)
		if pattern == nil || strings.Join(pattern.SubexpNames(), "") == "" {
			return nil, fault.Usagef(`--pattern needs a named group, as in '(?P<value>qty|price)_(?P<month>\d+)'`)
		}
	}
	return plan.Cutting(plan.StepFunc(func(in *plan.Node) (*plan.Node, error) {
		n, u := in.Then("unpivot"), &unpivoter{UnpivotOptions: o, groups: groups}
		out, err := u.bind(n, pattern)
		n.Details, n.RowWise = joined("", slices.Concat(o.Columns, o.In))+joined("keeping", o.Keep), o.RowNumber == ""
		n.Schema = in.Schema.With(out)
		n.Schema.RowsDropped = n.Schema.RowsDropped || o.DropNulls
		if o.ByColumn {
			n.Details, n.Holds = n.Details+"column by column", true
		}
		n.Open = func(env *flow.Env) (plan.Operator, error) {
			if o.ByColumn {
				held := newSlotStore(env, u, columns.Pick(in.Schema.Dictionaries(), u.kept))
				return plan.Operator{Sink: held, Rest: held.scan}, nil
			}
			u.rows = new(flow.Counter)
			return plan.Streaming(u.apply), nil
		}
		return n, err
	})), nil
}

// An unpivoter makes the same slots, which are rows, of each input row.
type unpivoter struct {
	UnpivotOptions
	groups []columnGroup
	kept   []int
	slots  int
	// labels have a row for each slot.
	labels    []*vec.Vector
	positions *vec.Vector
	stacks    []*stack
	rows      *flow.Counter
}

func (u *unpivoter) bind(n *plan.Node, pattern *regexp.Regexp) ([]plan.Column, error) {
	in := n.Inputs[0].Schema
	labelNames, labels, err := u.choose(in, pattern)
	if err != nil {
		return nil, err
	}
	out := plan.Chosen(columns.Pick(in.Columns, u.kept))
	for i := 0; i < len(labelNames) && !u.NoNameColumn; i++ {
		label, values := n.Labels(labelNames[i], labels[i])
		out, u.labels = append(out, label), append(u.labels, values)
	}
	for _, s := range u.stacks {
		column, err := s.bind(n, u.AsText, u.DropNulls)
		if err != nil {
			return nil, err
		}
		out = append(out, column)
	}
	for _, name := range []string{u.RowNumber, u.Position} {
		if name != "" {
			out = append(out, plan.NewColumn(name, arrow.PrimitiveTypes.Int64))
		}
	}
	u.positions = rowNumbers(&flow.Batch{Rows: u.slots}, 0)
	return out, checkNames(out, "choose another name with --name-col or --value-col")
}

// choose sets the kept columns, and returns what arrange does for the others.
func (u *unpivoter) choose(in plan.Schema, pattern *regexp.Regexp) (labelNames []string, labels [][]string, err error) {
	chosen, badColumn := resolve(in, "-c", u.Columns)
	kept, badKeep := resolve(in, "--keep", u.Keep)
	grouped, groupLabels, badGroup := u.arrangeGroups(in)
	if err := cmp.Or(badColumn, badKeep, badGroup); err != nil {
		return nil, nil, err
	}
	u.kept = kept
	if len(u.Keep) == 0 {
		u.kept = columns.Others(len(in.Columns), chosen, grouped)
	}
	if u.groups != nil {
		return []string{cmp.Or(u.NameColumn, "name")}, [][]string{groupLabels}, nil
	}
	if len(u.Columns) == 0 {
		chosen = otherData(in, kept)
	}
	if len(chosen) == 0 {
		return nil, nil, fault.Usagef("--keep leaves no column to unpivot")
	}
	return u.arrange(in.Names(), chosen, pattern)
}

// arrange gives each chosen column its stack and slot. It returns the names of
// the label columns, and the label of each slot in each.
func (u *unpivoter) arrange(names []string, chosen []int, pattern *regexp.Regexp) (labelNames []string, labels [][]string, err error) {
	valueName := cmp.Or(u.ValueColumn, "value")
	if pattern == nil {
		u.slots, u.stacks = len(chosen), []*stack{{name: valueName, sources: chosen}}
		return []string{cmp.Or(u.NameColumn, "name")}, [][]string{columns.Pick(names, chosen)}, nil
	}
	var labelGroups []int
	for group, name := range pattern.SubexpNames() {
		if name != "" && name != "value" {
			labelNames, labelGroups = append(labelNames, name), append(labelGroups, group)
		}
	}
	labels = make([][]string, len(labelNames))
	slots, stacks := map[string]int{}, map[string]*stack{}
	for _, i := range chosen {
		match := pattern.FindStringSubmatch(names[i])
		if match == nil {
			return nil, nil, fault.Usagef("--pattern does not match the whole name of column %s; widen it, or leave the column out of -c", fault.Quote(names[i]))
		}
		parts, valueGroup := columns.Pick(match, labelGroups), pattern.SubexpIndex("value")
		slot, known := slots[strings.Join(parts, "\x00")]
		if !known || valueGroup < 0 {
			slot, slots[strings.Join(parts, "\x00")] = u.slots, u.slots
			u.slots++
			for label, part := range parts {
				labels[label] = append(labels[label], part)
			}
		}
		if valueGroup >= 0 {
			valueName = match[valueGroup]
		}
		if stacks[valueName] == nil {
			stacks[valueName] = &stack{name: valueName}
			u.stacks = append(u.stacks, stacks[valueName])
		}
		s := stacks[valueName]
		s.extend(slot + 1)
		if s.sources[slot] >= 0 {
			return nil, nil, fault.Usagef("--pattern gives columns %s and %s the same place; add a named group that tells them apart", fault.Quote(names[s.sources[slot]]), fault.Quote(names[i]))
		}
		s.sources[slot] = i
	}
	for _, s := range u.stacks {
		s.extend(u.slots)
	}
	return labelNames, labels, nil
}

// apply cuts a large batch into slices whose values stay in cache.
func (u *unpivoter) apply(b *flow.Batch, emit flow.Emit) error {
	if b.Rows <= flow.BatchRows {
		return u.rowByRow(b, emit)
	}
	const leastRows = 1024
	return piece.Each(b, max(leastRows, 4*flow.BatchRows/u.slots), func(b *flow.Batch) error { return u.rowByRow(b, emit) })
}

// rowNumbers counts the rows of b from 1, after some earlier ones.
func rowNumbers(b *flow.Batch, before int64) *vec.Vector {
	numbers := mem.Make[int64](b.Arena, b.Rows)
	for row := range numbers {
		numbers[row] = before + int64(row) + 1
	}
	return vec.Of(arrow.PrimitiveTypes.Int64, numbers, nil)
}

func (u *unpivoter) rowByRow(b *flow.Batch, emit flow.Emit) error {
	var firstRow int64
	var err error
	if u.RowNumber != "" {
		if firstRow, err = u.rows.Before(b); err != nil {
			return err
		}
	}
	values := make([]*vec.Vector, len(u.stacks))
	for i, s := range u.stacks {
		if values[i], err = s.stacked(b); err != nil {
			return err
		}
	}
	kept := b.With(columns.Pick(b.Cols, u.kept))
	if u.RowNumber != "" {
		kept.Cols = append(kept.Cols, rowNumbers(b, firstRow))
	}
	drop := u.dropped(b, values)
	step := piece.MostRows(slices.Concat(kept.Cols, u.labels))
	for from, all := 0, b.Rows*u.slots; from < all; from += step {
		if err := u.emitPiece(kept, values, drop, from, min(from+step, all), emit); err != nil {
			return err
		}
	}
	return nil
}

// dropped marks the values, slot after slot, that make no row; or is nil.
func (u *unpivoter) dropped(b *flow.Batch, values []*vec.Vector) []bool {
	if !u.DropNulls {
		return nil
	}
	drop := values[0].NullRows(b.Arena)
	for _, v := range values[1:] {
		drop = arith.And(b.Arena, drop, v.NullRows(b.Arena))
	}
	return drop
}

// emitPiece emits the output rows from, up to but without to, less those dropped.
func (u *unpivoter) emitPiece(kept *flow.Batch, values []*vec.Vector, drop []bool, from, to int, emit flow.Emit) error {
	scratch := kept.Piece(to == kept.Rows*u.slots)
	defer scratch.Release()
	a := scratch.Arena
	rows, slots, places := mem.Make[int32](a, to-from+1), mem.Make[int32](a, to-from+1), mem.Make[int32](a, to-from+1)
	n, stride := 0, vec.Staggered(kept.Rows)
	for row := from / u.slots; row*u.slots < to; row++ {
		first, end := max(from-row*u.slots, 0), min(to-row*u.slots, u.slots)
		made := placesOfRow(slots[n:], places[n:], mem.Cast[uint8](drop), first, end, first*stride+row, stride)
		bulk.Fill(rows[n:n+made], int32(row))
		n += made
	}
	if n == 0 {
		return nil
	}
	out := piece.Repeat(scratch, rows[:n])
	cols := slices.Clip(out.Cols[:len(u.kept)])
	for _, label := range u.labels {
		cols = append(cols, label.Take(a, slots[:n], false))
	}
	for _, v := range values {
		v = v.Take(a, places[:n], false)
		if u.DropNulls && len(values) == 1 {
			v.Null, v.Gaps = nil, false // Later steps need not look for any.
		}
		cols = append(cols, v)
	}
	cols = append(cols, out.Cols[len(u.kept):]...)
	if u.Position != "" {
		cols = append(cols, u.positions.Take(a, slots[:n], false))
	}
	return emit(out.With(cols))
}

// placesOfRow lists the slots of one row, from slot up to end, that are not
// dropped, and the places of their values. It returns how many there are.
// Inlined, its loop would run out of registers.
//
//go:noinline
func placesOfRow(slots, places []int32, dropped []uint8, slot, end, place, stride int) (n int) {
	for places = places[:len(slots)]; slot < end; slot, place = slot+1, place+stride {
		slots[n], places[n] = int32(slot), int32(place)
		n++
		if uint(place) < uint(len(dropped)) {
			n -= int(dropped[place])
		}
	}
	return n
}
