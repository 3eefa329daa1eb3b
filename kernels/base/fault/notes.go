package fault

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// shownFiles is how many files a folded note names. Notes on fewer are not folded.
const shownFiles = 3

var (
	// noteSyntax matches a note on one file: its name, any place within it, and the remark.
	noteSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^([^"\n]+?)(?:, (?:line|row|sheet|cell) [^:]*)?: (.*)$`)
	})
	// countSyntax matches users' text, or else a number, in group 1, with the word that it counts.
	countSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quoted + `|--[a-z-]+ \d+|\b(\d{1,18})\b( [a-z]+)?`) })
)

// FoldNotes says once, in the place of the first, what notes say of many files.
// Where their numbers differ it gives the range, so that an odd file still shows.
func FoldNotes(notes []string) []string {
	if len(notes) < shownFiles {
		return notes
	}
	groups, byShape := []*noteGroup(nil), map[string]*noteGroup{}
	for _, note := range notes {
		match := noteSyntax().FindStringSubmatch(note)
		if match == nil {
			groups = append(groups, &noteGroup{notes: []string{note}})
			continue
		}
		var numbers []int64
		shape := replaceCounts(match[2], func(n int64, word string) string {
			numbers = append(numbers, n)
			return "\x00" + strings.TrimSuffix(word, "s")
		})
		if byShape[shape] == nil {
			byShape[shape] = &noteGroup{least: numbers, most: slices.Clone(numbers)}
			groups = append(groups, byShape[shape])
		}
		byShape[shape].add(note, match[1], match[2], numbers)
	}
	var folded []string
	for _, g := range groups {
		folded = append(folded, g.fold()...)
	}
	return folded
}

// A noteGroup is notes that differ only in their files and numbers.
type noteGroup struct {
	notes, files []string
	least, most  []int64
	// remark is the longest, which has any plurals.
	remark string
}

func (g *noteGroup) add(note, file, remark string, numbers []int64) {
	g.notes, g.files = append(g.notes, note), append(g.files, file)
	for i, n := range numbers {
		g.least[i], g.most[i] = min(g.least[i], n), max(g.most[i], n)
	}
	if len(remark) > len(g.remark) {
		g.remark = remark
	}
}

func (g *noteGroup) fold() []string {
	files := slices.Compact(g.files)
	if len(files) < shownFiles {
		return g.notes
	}
	named := strings.Join(files[:shownFiles], ", ")
	if more := len(files) - shownFiles; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	i := -1
	return []string{fmt.Sprintf("in each of %d files (%s): ", len(files), named) + replaceCounts(g.remark, func(_ int64, word string) string {
		i++
		if g.least[i] == g.most[i] {
			return fmt.Sprint(g.least[i], word)
		}
		return fmt.Sprint(g.least[i], " to ", g.most[i], word)
	})}
}

// replaceCounts rewrites each number of a remark with the word after it, which starts with its space.
func replaceCounts(remark string, with func(n int64, word string) string) string {
	return countSyntax().ReplaceAllStringFunc(remark, func(found string) string {
		match := countSyntax().FindStringSubmatch(found)
		n, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil {
			return found
		}
		return with(n, match[2])
	})
}
