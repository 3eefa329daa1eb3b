package csv

import (
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// ForCutText returns the options as they hold for text that steps cut out of a
// table with the columns names. Its Check takes the place of CheckColumns.
func (o ReadOptions) ForCutText(names []string) plan.TextOptions {
	o.Schema = nil // It describes the columns of files.
	return cutOptions{o, names}
}

type cutOptions struct {
	ReadOptions
	names []string
}

func (o cutOptions) Check(cut []string) error {
	return o.CheckColumns(slices.Concat(o.names, columns.Pick(cut, o.newAmong(cut))))
}

func (o cutOptions) newAmong(cut []string) (positions []int) {
	for i, name := range cut {
		if !slices.Contains(o.names, name) && slices.Index(cut, name) == i {
			positions = append(positions, i)
		}
	}
	return positions
}

// For ignores errors in the options, as Check reports them.
func (o cutOptions) For(name, list string, listRules *cells.Rules) (*cells.Rules, []string) {
	// What was said of all columns, or of the list's, comes first.
	general, names, at := o.only(func(list string) bool { return list == "" }), []string{name}, 0
	if i := slices.Index(o.names, list); i >= 0 {
		general, names, at = o.ReadOptions, o.names, i
	}
	all, words, _ := general.columnRules(names, cells.Rules{}, false)
	rules, nullWords := all[at], words[at]
	if listRules != nil {
		rules = *listRules
	}
	if slices.Contains(o.names, name) {
		return &rules, nullWords
	}
	// Positions, ranges and patterns choose among the table's own columns.
	own := o.only(func(list string) bool {
		specs, _ := columns.Split(list)
		return slices.Contains(specs, name)
	})
	own.AllText = false
	for _, option := range []*[]string{&own.Nulls, &own.Types, &own.DateFormats} {
		for i, text := range *option {
			(*option)[i] = "1" + text[strings.LastIndexByte(text, '='):]
		}
	}
	all, words, _ = own.columnRules([]string{""}, rules, false)
	return &all[0], append(nullWords, words[0]...)
}

// only returns the options less those of the form [COLUMNS=]VALUE whose columns keep refuses.
func (o cutOptions) only(keep func(list string) bool) ReadOptions {
	kept := o.ReadOptions
	for _, option := range []*[]string{&kept.Nulls, &kept.Types, &kept.DateFormats} {
		*option = slices.DeleteFunc(slices.Clone(*option), func(text string) bool {
			return !keep(text[:max(strings.LastIndexByte(text, '='), 0)])
		})
	}
	return kept
}
