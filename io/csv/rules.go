package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/plan"
)

// CheckColumns returns a usage error if an option names a column that is not
// among those of the whole table. One file may lack it.
func (o ReadOptions) CheckColumns(names []string) error {
	_, _, err := o.columnRules(names, cells.Rules{}, true)
	return err
}

// Columns returns an untyped column for each name, with what the options add to
// the common rules, and the words that are null in each.
func (o ReadOptions) Columns(names []string, common cells.Rules) (untyped []plan.Column, nullWords [][]string, err error) {
	rules, nullWords, err := o.columnRules(names, common, false)
	untyped = make([]plan.Column, len(rules))
	for i := range rules {
		untyped[i] = plan.NewColumn(names[i], arrow.BinaryTypes.String)
		untyped[i].Untyped = &rules[i]
	}
	return untyped, nullWords, err
}

// rulesOf returns what a delimiter says of the cells between.
func rulesOf(delimiter byte) cells.Rules {
	return cells.Rules{Delimiter: delimiter, DecimalCommas: delimiter != ',', ThousandsPoints: delimiter == ';'}
}

// Declared returns the rules of those among all the columns of a table that the options give a
// type. It returns none if the options are wrong, which the plan reports.
func (o ReadOptions) Declared(names []string) map[string]*cells.Rules {
	if len(o.Types) == 0 && !o.AllText && o.Schema == nil {
		return nil
	}
	rules, _, err := o.columnRules(names, rulesOf(cmp.Or(o.WithSaved().syntax().delimiter, ',')), false)
	declared := map[string]*cells.Rules{}
	for i, name := range names {
		if err == nil && rules[i].Declared != nil {
			declared[name] = &rules[i]
		}
	}
	return declared
}

// columnRules returns the rules and the null words of each column. If strict, an
// option that names an unknown column is an error.
func (o ReadOptions) columnRules(names []string, common cells.Rules, strict bool) ([]cells.Rules, [][]string, error) {
	common.DecimalMark, common.PreferDecimals = o.DecimalMark, o.Decimals
	if o.AllText {
		common.Declared = arrow.BinaryTypes.String
	}
	rules, words := slices.Repeat([]cells.Rules{common}, len(names)), make([][]string, len(names))
	for i, name := range names {
		rules[i].Source = cells.Source{Name: name, Position: i}
	}
	each := func(flag string, options []string, parse func(value string, named bool) (func(i int), error)) error {
		for _, option := range options {
			at := strings.LastIndexByte(option, '=')
			apply, err := parse(option[at+1:], at > 0)
			if err != nil {
				return err
			}
			chosen, err := choose(names, option[:max(at, 0)])
			if err != nil && strict {
				return fmt.Errorf("%s: %w", flag, err)
			}
			for _, i := range chosen {
				apply(i)
			}
		}
		return nil
	}
	var tooMany error
	err := cmp.Or(
		each("--null", o.Nulls, func(word string, _ bool) (func(int), error) {
			return func(i int) { words[i] = append(words[i], strings.Trim(word, " ")) }, nil
		}),
		each("--type", o.Types, func(name string, named bool) (func(int), error) {
			if !named {
				return nil, fault.Usagef("--type takes COLUMN=TYPE, and not %s", fault.Quote(name))
			}
			t, err := declarable(name)
			return func(i int) { rules[i].Declared = t }, err
		}),
		each("--date-format", o.DateFormats, func(name string, named bool) (func(int), error) {
			format, err := cells.ParseDateFormat(name)
			return func(i int) { tooMany = cmp.Or(tooMany, rules[i].AddDateFormat(format, named)) }, err
		}),
	)
	return rules, words, cmp.Or(err, tooMany, o.Schema.pin(names, rules))
}

func declarable(name string) (arrow.DataType, error) {
	t, err := cast.ParseType(name)
	if err != nil {
		return nil, err
	}
	return t, cells.CheckDeclared(t)
}

// choose returns the columns of a list, or all for an empty one. If some are
// unknown it returns the others too.
func choose(names []string, list string) (chosen []int, unknown error) {
	if list == "" {
		return columns.Others(len(names)), nil
	}
	specs, unknown := columns.Split(list)
	for _, spec := range specs {
		found, err := columns.Resolve(names, []string{spec})
		chosen, unknown = append(chosen, found...), cmp.Or(unknown, err)
	}
	return chosen, unknown
}
