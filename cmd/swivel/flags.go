package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/columns"
)

// A flagSet is one section of a command's help. Its methods never reset their
// target, as the flags of the input and the run are defined anew for each step.
type flagSet struct{ *pflag.FlagSet }

func newFlagSet(title string) flagSet {
	flags := pflag.NewFlagSet(title, pflag.ContinueOnError)
	flags.SortFlags = false
	return flagSet{flags}
}

// A parser is a flag that shows no default. Its placeholder stands in the help.
type parser struct {
	placeholder string
	set         func(string) error
}

func (p parser) Set(text string) error { return p.set(text) }
func (p parser) Type() string          { return p.placeholder }
func (parser) String() string          { return "" }

var shorthands = map[string]string{"columns": "c", "output": "o", "delimiter": "d", "quiet": "q"}

func (f flagSet) parsed(name, placeholder, help string, set func(string) error) *pflag.Flag {
	return f.VarPF(parser{placeholder, set}, name, shorthands[name], help)
}

func (f flagSet) text(target *string, name, placeholder, help string) {
	f.parsed(name, placeholder, help, func(text string) error {
		*target = text
		return nil
	})
}

// choice is text whose values the shell can complete.
func (f flagSet) choice(target *string, name, help string, values ...string) {
	f.text(target, name, "WORD", help)
	f.Lookup(name).Annotations = map[string][]string{choices: values}
}

// repeated collects each use of the flag.
func (f flagSet) repeated(target *[]string, name, placeholder, help string) {
	f.parsed(name, placeholder, help, func(text string) error {
		*target = append(*target, text)
		return nil
	})
}

// several is repeated, and also takes items with commas between, provided that
// each piece has the mark of a whole item. Commas in quotes or brackets stay.
func (f flagSet) several(target *[]string, name, placeholder, help, mark string) {
	f.parsed(name, placeholder, help, func(text string) error {
		pieces := regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\((?:"[^"]*"|'[^']*'|[^)])*\)|\[[^\]]*\]|[^,])+`).FindAllString(text, -1)
		if strings.Join(pieces, ",") != text || text == "" || slices.ContainsFunc(pieces, func(piece string) bool { return !strings.Contains(piece, mark) }) {
			pieces = []string{text}
		}
		*target = append(*target, pieces...)
		return nil
	})
}

// list collects the items, separated by commas, of each use of the flag.
func (f flagSet) list(target *[]string, name, placeholder, help string) {
	f.parsed(name, placeholder, help, func(text string) error {
		items, err := columns.Split(text)
		*target = append(*target, items...)
		return err
	})
}

const columnsPlaceholder = "COLS"

func (f flagSet) columns(target *[]string, name, help string) {
	f.list(target, name, columnsPlaceholder, help)
}

func (f flagSet) toggle(target *bool, name, help string) {
	f.BoolVarP(target, name, shorthands[name], *target, help)
}

func (f flagSet) char(target *byte, name, help string) {
	f.parsed(name, "CHAR", help, func(text string) (err error) {
		*target, err = csv.ParseChar("it", text)
		return err
	})
}

// count takes a whole number from least up.
func (f flagSet) count(name, help string, least int64, set func(int64)) {
	f.parsed(name, "N", help, func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least {
			return fmt.Errorf("it takes a whole number from %d up", least)
		}
		set(n)
		return nil
	})
}
