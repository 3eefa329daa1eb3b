package plan

import (
	"slices"

	"github.com/swivel-etl/swivel/kernels/base/cells"
)

// Each file of a table has its own decimal mark and order of dates. The evidence
// keeps what each one shows. If they differ, the cells are respelled where they
// are parsed, so that every later node sees one spelling.

// spellings has the cells.Spelling of the columns that need one.
type spellings map[columnID]*cells.Spelling

// filesOf returns the files that the rows of a column come from, if there are several.
func (g *graph) filesOf(id columnID) []File {
	if files := g.nodes[id.node].firstScan().Schema.Files; len(files) > 1 {
		return files
	}
	return nil
}

// spansFiles reports whether c is untyped text from several files.
func (g *graph) spansFiles(c Column) bool {
	return c.Untyped != nil && c.values == nil && len(c.from) > 0 && g.filesOf(c.from[0]) != nil
}

// fileOf returns a file with its own rules for the columns ids, which count as one.
func (g *graph) fileOf(ids []columnID, number int) cells.File {
	file, origin := g.filesOf(ids[0])[number], g.nodes[ids[0].node]
	if origin.source != nil {
		for _, id := range ids {
			if rules := file.Rules(id.position); rules != nil {
				return cells.File{Name: file.Name, Rules: rules}
			}
		}
		return cells.File{}
	}
	// Text that a step cuts out has rules of its own, in the dialect of the file.
	for i := range origin.firstScan().Schema.Columns {
		if rules := file.Rules(i); rules != nil {
			return cells.File{Name: file.Name, Rules: g.column(ids[0]).Untyped.InDialectOf(rules)}
		}
	}
	return cells.File{}
}

// findSpellings returns the spellings of the columns that evidence is of.
func (g *graph) findSpellings(evidence map[columnID]*cells.Evidence) spellings {
	found, asNumbers := spellings{}, map[columnID]bool{}
	var guesses []*guess
	for _, made := range g.all {
		if !made.constant && g.filesOf(made.columns[0]) != nil {
			guesses = append(guesses, made)
			for _, id := range made.columns {
				asNumbers[id] = asNumbers[id] || made.form != Typed
			}
		}
	}
	// Columns that count as one prove their spelling together, so the widest guess decides.
	slices.SortStableFunc(guesses, func(a, b *guess) int { return len(b.columns) - len(a.columns) })
	for _, made := range guesses {
		ids := slices.DeleteFunc(slices.Clone(made.columns), func(id columnID) bool {
			_, decided := found[id]
			return decided || evidence[id] == nil
		})
		if len(ids) == 0 {
			continue
		}
		all := g.newEvidence(made)
		for _, id := range ids {
			all.Merge(evidence[id])
		}
		spelling := all.Spelling(func(number int) cells.File { return g.fileOf(ids, number) }, asNumbers[ids[0]])
		for _, id := range ids {
			found[id] = spelling
		}
	}
	return found
}

func (s spellings) any(is func(*cells.Spelling) bool) bool {
	for _, spelling := range s {
		if is(spelling) {
			return true
		}
	}
	return false
}
