package cells

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// fileFacts are what the cells of one file, among several, have shown.
type fileFacts struct {
	file  int
	facts facts
	// example is the first cell whose value depends on the spelling.
	example string
}

const dependsOnSpelling = marked | orderMatters

// EnterFile says that the next cells are from the file of this number. Each file
// has to show its facts anew, so that they can be told apart later.
func (e *Evidence) EnterFile(file int) {
	if file == e.file || e.has(someWord) {
		return
	}
	e.files = append(e.files, fileFacts{e.file, e.facts, e.example})
	e.earlier |= e.facts
	e.facts &= severalUnits | twins
	e.file, e.example, e.shapes = file, "", [2]shapes{}
	clear(e.quantities)
}

// A File is one of several that a column comes from.
type File struct {
	Name  string
	Rules *Rules
}

// A Spelling is the decimal mark or the order of dates of each file of a column.
type Spelling struct {
	// mark is that of all the cells, if they are numbers, once they are respelled.
	mark      mark
	isNumbers bool
	// own has the files whose cells must be respelled.
	own map[int]fileSpelling
	// note tells of a file that borrows, and doubt of one that cannot.
	note  string
	doubt *ParsePlan
}

// A fileSpelling is a decimal mark, or else a date format.
type fileSpelling struct {
	fileFacts
	File
	mark   mark
	format *DateFormat
	// proven is set if the file's cells rule out the others. If usual is set they
	// do not, but the file by itself would be read so.
	proven, usual bool
}

// flag returns the option that gives this spelling, which also names it.
func (f fileSpelling) flag() string {
	if f.format != nil {
		return "--date-format " + ShellWord(f.format.name)
	}
	return "--decimal-mark " + string(f.mark.char())
}

// Spelling finds how each file spells the cells, from its own values. A file that
// cannot prove it borrows from those of its delimiter, if they all agree. The result
// is nil if the cells can be read as if they were in one file. Quantities and codes
// stay text, and so are left as they are, unless asNumbers is set.
func (e *Evidence) Spelling(fileOf func(file int) File, asNumbers bool) *Spelling {
	if e.has(someWord) || !e.has(dependsOnSpelling) || e.rules.DatesOnly || e.Pinned() ||
		e.has(quantity|coded) && !e.formatsOpen() && !asNumbers && e.rules.Declared == nil {
		return nil
	}
	files := e.fileSpellings(fileOf)
	if len(files) == 0 {
		return nil
	}
	// lenders has a file of each proven spelling, by delimiter; proven has one whatever the delimiter.
	lenders, proven := map[byte]map[string]fileSpelling{}, map[string]fileSpelling{}
	for _, f := range slices.Backward(files) {
		if lenders[f.Rules.Delimiter] == nil {
			lenders[f.Rules.Delimiter] = map[string]fileSpelling{}
		}
		if f.proven {
			lenders[f.Rules.Delimiter][f.flag()], proven[f.flag()] = f, f
		}
	}
	s, differ := &Spelling{isNumbers: files[0].format == nil}, false
	for i := range files {
		f := &files[i]
		switch from := slices.Collect(maps.Values(lenders[f.Rules.Delimiter])); {
		case f.proven:
		case len(from) == 1 && (!s.isNumbers || f.facts&(notNumber<<from[0].mark) == 0):
			if !f.usual || f.mark != from[0].mark {
				s.note = cmp.Or(s.note, fmt.Sprintf("is read in %s as in %s (%s), since values such as %s do not show their spelling",
					fault.Quote(f.Name), fault.Quote(from[0].Name), from[0].flag(), fault.Quote(f.example)))
			}
			f.mark, f.format = from[0].mark, from[0].format
		case !f.usual || len(from) > 0:
			return &Spelling{doubt: f.doubt(slices.Collect(maps.Values(proven)))}
		}
		differ = differ || f.flag() != files[0].flag()
	}
	if !differ {
		s.mark = files[0].mark
		return s
	}
	s.own = map[int]fileSpelling{}
	for _, f := range files {
		if f.format != nil || f.mark == comma {
			s.own[f.file] = f
		}
	}
	return s
}

// fileSpellings returns, in order, the files with cells that depend on the
// spelling. There are none unless every file has numbers, or every file dates.
func (e *Evidence) fileSpellings(fileOf func(file int) File) (files []fileSpelling) {
	merged := map[int]fileFacts{}
	for _, f := range e.files {
		all := merged[f.file]
		merged[f.file] = fileFacts{f.file, all.facts | f.facts, cmp.Or(all.example, f.example)}
	}
	isDates := e.has(someMoment) && (!e.has(someNumber) || e.formatsOpen())
	if !isDates && (e.rules.DecimalMark != 0 || !e.has(notAddress)) {
		return nil
	}
	for _, number := range slices.Sorted(maps.Keys(merged)) {
		f := fileSpelling{fileFacts: merged[number]}
		if f.facts&someValue == 0 {
			continue
		}
		f.File = fileOf(number)
		if f.Rules == nil || f.Rules.Delimiter == 0 {
			return nil // The cells are not the file's own, but such as the name of its folder.
		}
		own := &Evidence{rules: f.Rules, formats: e.formats, facts: f.facts, unit: e.unit}
		switch format := own.likelyFormat(); {
		case isDates && !own.has(notFormat<<format):
			f.format, f.proven = &e.formats[format], !own.orderUnproven()
		case !isDates && own.fits(own.likelyMark()):
			f.mark, f.usual = own.likelyMark(), !own.markUnproven()
			f.proven = f.usual && (!f.Rules.DecimalCommas || own.has(notNumber<<point|notNumber<<comma))
		case isDates || !own.needsCommaMark():
			return nil
		}
		if own.has(when(isDates, orderMatters) | when(!isDates, marked)) {
			files = append(files, f)
		}
	}
	return files
}

// doubt is the plan for a column of which f cannot be read, given a file of each proven spelling.
func (f fileSpelling) doubt(proven []fileSpelling) *ParsePlan {
	r := new(Evidence).markDoubt()
	if f.format != nil {
		r = new(Evidence).orderDoubt()
	}
	r.witness = witness{Value: f.example, Place: fault.Place{File: f.Name}, facts: dependsOnSpelling}
	switch {
	case len(proven) == 0:
		return r
	case len(proven) == 1 && (f.format != nil || f.facts&(notNumber<<proven[0].mark) == 0):
		return r.unless(fmt.Sprintf("if it is spelled as in %s, use %s; if not, convert this file by itself first", fault.Quote(proven[0].Name), proven[0].flag()))
	}
	return r.unless("the other files do not settle it, so convert this one by itself first")
}

// Follow makes e, which has seen every cell after any respelling, call for what s has found.
func (e *Evidence) Follow(s *Spelling) { e.spelling = s }

// Spelled returns what e follows, or nil.
func (e *Evidence) Spelled() *Spelling { return e.spelling }

// Respells reports whether the files differ, so that cells must pass Respell. S may be nil.
func (s *Spelling) Respells() bool { return s != nil && s.own != nil }

// IsPlain reports whether the files agree and each proves it. S may be nil.
func (s *Spelling) IsPlain() bool { return s == nil || s.own == nil && s.doubt == nil && s.note == "" }

// Respell gives the cells of a file a decimal point, or writes them as ISO dates.
func (s *Spelling) Respell(a *mem.Arena, text *vec.Vector, file int) *vec.Vector {
	f, differs := s.own[file]
	if !differs {
		return text
	}
	text = text.Flat(a)
	plain := vec.NewBuilder(a, text.Size, text.TextSize())
	for row := range text.Size {
		cell := text.Text(row)
		plain.End(f.appendPlain(plain.Room(max(len(cell), len(time.RFC3339Nano))), cell))
	}
	respelled := plain.Vector(text.Type)
	respelled.Null = text.Null
	return respelled
}

func (f fileSpelling) appendPlain(out, cell []byte) []byte {
	if isMissing(trim(cell)) {
		return append(out, cell...)
	}
	if f.format == nil {
		for _, c := range cell {
			if c == ',' {
				out = append(out, '.')
			} else if c != '.' {
				out = append(out, c)
			}
		}
		return out
	}
	m, ok := f.format.parse(trim(cell))
	layout := time.DateOnly
	switch {
	case !ok:
		return append(out, cell...)
	case m.facts&zoned != 0:
		layout = time.RFC3339Nano
	case m.facts&timed != 0:
		layout = "2006-01-02T15:04:05.999999999"
	}
	return time.Unix(m.seconds, int64(m.nanos)).UTC().AppendFormat(out, layout)
}
