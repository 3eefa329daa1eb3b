package options

import "github.com/swivel-etl/swivel/kernels"

// Explode returns the flags of explode.
func Explode(o *kernels.ExplodeOptions) []Flag {
	return []Flag{
		List(&o.Columns, "columns", Columns, "the columns to explode; several explode in step"),
		Text(&o.Separator, "sep", "TEXT", "what separates the items of text"),
		toggle(&o.Regex, "regex", "take --sep as a regular expression"),
		toggle(&o.Trim, "trim", "remove the spaces around each item"),
		toggle(&o.DropEmpty, "drop-empty", "drop empty items, and the rows of nulls and empty lists"),
		toggle(&o.Pad, "pad", "fill with nulls where the lists of one row differ in length"),
		Text(&o.Position, "position", "NAME", "add a column that numbers the items of each row from 1"),
		List(&o.As, "as", "NAMES", "rename the exploded columns"),
	}
}

// Unpivot returns the flags of unpivot.
func Unpivot(o *kernels.UnpivotOptions) []Flag {
	return []Flag{
		List(&o.Columns, "columns", Columns, "the columns to turn into rows (default: all that are not kept)"),
		List(&o.Keep, "keep", Columns, "the columns to keep (default: all the others)"),
		Text(&o.NameColumn, "name-col", "NAME", "the column of names (default: name)"),
		toggle(&o.NoNameColumn, "no-name-col", "leave the column of names out"),
		Text(&o.ValueColumn, "value-col", "NAME", "the column of values (default: value)"),
		toggle(&o.DropNulls, "drop-nulls", "drop the rows whose value is null"),
		toggle(&o.AsText, "as-text", "make the values text, for columns with no type in common"),
		Text(&o.Pattern, "pattern", "REGEXP", "take names apart: each named group is a column, and the group value names the columns of values"),
		Text(&o.Position, "position", "NAME", "add a column that numbers the rows made of one row from 1"),
		Text(&o.RowNumber, "row-number", "NAME", "add a column with the number of the input row, from 1"),
	}
}

// Pivot returns the flags of pivot.
func Pivot(o *kernels.PivotOptions) []Flag {
	return []Flag{
		List(&o.On, "on", Columns, "the columns whose values become columns"),
		List(&o.By, "by", Columns, "the keys of the rows (default: every column not otherwise used)"),
		several(&o.Aggregates, "agg", "EXPR", "what fills the cells; may repeat", "("),
		List(&o.Values, "values", Columns, "fill each cell with its only value of these columns"),
		List(&o.In, "in", "VALUE[=NAME],...", "make these columns, in this order, and no others"),
		choice(&o.ColumnOrder, "column-order", "sorted (default) or first-seen", "sorted", "first-seen"),
		parsed("fill", "VALUE", "the value of cells that had no row", func(text string) error {
			o.Fill = &text
			return nil
		}),
		Text(&o.Name, "name", "TEMPLATE", "the names of the columns (default: {on}, or {on}_{agg} for several aggregates)"),
		count("max-columns", "refuse to make more columns (default: 10000)", 1, func(n int64) { o.MaxColumns = int(n) }),
		toggle(&o.Totals, "totals", "add a column and a row of totals"),
	}
}

// Group returns the flags of group.
func Group(o *kernels.GroupOptions) []Flag {
	return []Flag{
		List(&o.By, "by", Columns, "the keys (default: none, which gives one row)"),
		several(&o.Aggregates, "agg", "EXPR", "what to work out for each key; may repeat", "("),
	}
}

// Distinct returns the flags of distinct.
func Distinct(o *kernels.DistinctOptions) []Flag {
	return []Flag{
		List(&o.Columns, "columns", Columns, "the values to count; several columns make tuples"),
		List(&o.By, "by", Columns, "the keys (default: none, which gives one row)"),
		Text(&o.As, "as", "NAME", "the name of the counts (default: distinct_COL)"),
		toggle(&o.Approximate, "approx", "estimate with a HyperLogLog sketch, with a standard error of 0.8%"),
	}
}

// Select returns the flags of select.
func Select(o *kernels.SelectOptions) []Flag {
	return []Flag{
		List(&o.Columns, "columns", Columns, "the columns to keep, in this order (default: all)"),
		List(&o.Drop, "drop", Columns, "the columns to leave out"),
		several(&o.Rename, "rename", "OLD=NEW", "give a column another name; may repeat", "="),
		several(&o.Cast, "cast", "COL=TYPE", "give a column another type; may repeat", "="),
	}
}

// Filter returns the flags of filter.
func Filter(o *kernels.FilterOptions) []Flag {
	return []Flag{
		Repeated(&o.Where, "where", "CONDITION", "COL OP VALUE; may repeat"),
	}
}

// Head returns the flags of head, and sets its default.
func Head(o *kernels.HeadOptions) []Flag {
	o.Rows = 10
	return []Flag{
		count("rows", "the number of rows to keep (default: 10)", 0, func(n int64) { o.Rows = n }),
	}
}

// Split returns the flags of split but its outputs, which are not written alike in arguments and JSON.
func Split(o *kernels.SplitOptions) []Flag {
	return []Flag{
		List(&o.Key, "key", Columns, "the key that every output gets"),
		choice(&o.OnConflict, "on-conflict", "of different rows for one key, keep the first, the last or all (default: error)", "error", "first", "last", "all"),
	}
}

// Gen returns the flags of gen, and sets their defaults.
func Gen(rows *int64, seed *uint64) []Flag {
	*rows, *seed = 1000, 1
	return []Flag{
		count("rows", "the number of rows (default: 1000)", 0, func(n int64) { *rows = n }),
		count("seed", "the seed of the random values (default: 1)", 0, func(n int64) { *seed = uint64(n) }),
	}
}
