package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// A workbook is what all the sheets of a file share.
type workbook struct {
	*archive
	sheets []sheet
	epoch  epoch
	styles styles
	// recalculates is set if the writer asks for every formula to be worked out on opening.
	recalculates bool

	stringsPart string
	// mu guards strings. The pointer is weak so that one file loads its strings once for
	// all its passes, and yet a table of many files does not hold those of them all.
	mu      sync.Mutex
	strings weak.Pointer[sharedStrings]
}

type sheet struct {
	name string
	// part is empty for a chart, or anything else that has no cells.
	part string
}

func openWorkbook(ctx context.Context, in Input) (*workbook, error) {
	a, err := openArchive(ctx, in)
	if err != nil {
		return nil, err
	}
	roots, err := a.relationships(ctx, "")
	if err != nil {
		return nil, err
	}
	main := cmp.Or(targetOf(roots, "officeDocument"), "xl/workbook.xml")
	switch {
	case a.parts["/mimetype"] != nil && a.parts["/content.xml"] != nil:
		return nil, a.foreign("an OpenDocument file, such as a spreadsheet (ods)")
	case strings.HasSuffix(main, ".bin") || a.parts["/xl/workbook.bin"] != nil:
		return nil, a.foreign("a binary Excel workbook (xlsb)")
	case a.parts[partKey(main)] == nil:
		return nil, a.errorf("this is a zip archive with no workbook in it; unpack it first")
	}
	related, err := a.relationships(ctx, main)
	if err != nil {
		return nil, err
	}
	b, isWorkbook := &workbook{archive: a, stringsPart: a.usualPart(related, "sharedStrings")}, false
	err = a.read(ctx, main, func(s *scanner) {
		isWorkbook = string(s.name) == "workbook"
		b.readMain(s, related)
	})
	switch {
	case err != nil:
		return nil, err
	case !isWorkbook:
		return nil, a.errorf("this is an Office document, and not a workbook; copy its table into one")
	}
	// Without its styles a sheet's dates would pass for numbers, so a part that is named must be there.
	if name := a.usualPart(related, "styles"); name != "" {
		err = a.read(ctx, name, b.styles.read)
	}
	return b, err
}

// usualPart returns the part of a kind, or "". Some writers put it in its usual place and do not say so.
func (a *archive) usualPart(related []relationship, kind string) string {
	name, usual := targetOf(related, kind), "xl/"+kind+".xml"
	if name == "" && a.parts[partKey(usual)] != nil {
		return usual
	}
	return name
}

func isTrue(attribute string) bool { return attribute == "1" || attribute == "true" }

func (b *workbook) readMain(s *scanner, related []relationship) {
	parts := map[string]relationship{}
	for _, r := range related {
		parts[r.id] = r
	}
	var from1904, skipsLeapDay bool
	size := 0
	for name := range s.children {
		switch name {
		case "fileVersion":
			skipsLeapDay = s.attribute("appName") == "Calc"
		case "workbookPr":
			compatible := s.attribute("dateCompatibility")
			from1904, skipsLeapDay = isTrue(s.attribute("date1904")), skipsLeapDay || compatible != "" && !isTrue(compatible)
		case "calcPr":
			b.recalculates = isTrue(s.attribute("fullCalcOnLoad"))
		case "sheets":
			for range s.children {
				next := sheet{name: string(decodeEscapes([]byte(s.attribute("name"))))}
				id := s.attribute("id")
				if r, found := parts[id]; r.kind == "worksheet" {
					next.part = r.target
				} else if !found && id != "" {
					s.fail(fmt.Errorf("nothing says where the sheet %s is", fault.Quote(next.name)))
				}
				b.sheets, size = append(b.sheets, next), size+len(next.name)
				s.checkCount("sheets", len(b.sheets), mostEntries)
				s.checkSize(size)
			}
		}
	}
	if from1904 {
		b.epoch = epoch1904
	} else if skipsLeapDay {
		b.epoch = epoch1899
	}
}

// chooseSheet returns the sheet of a name or a position. For "" it returns the first
// with data, and a note if there are others.
func (b *workbook) chooseSheet(ctx context.Context, wanted string) (chosen sheet, note string, err error) {
	if wanted == "" {
		return b.firstWithData(ctx)
	}
	at := slices.IndexFunc(b.sheets, func(s sheet) bool { return s.name == wanted })
	if at < 0 {
		at = slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(wanted)) })
	}
	if position, err := strconv.Atoi(wanted); at < 0 && err == nil && position <= len(b.sheets) {
		at = position - 1
	}
	switch {
	case at < 0:
		return chosen, "", fault.Usagef("--sheet: %s has no sheet %s; it has %s", b.name, fault.Quote(wanted), listSheets(b.sheets))
	case b.sheets[at].part == "":
		return chosen, "", fault.Usagef("--sheet: %s in %s is a chart or the like, with no cells; choose another", fault.Quote(b.sheets[at].name), b.name)
	}
	return b.sheets[at], "", nil
}

func (b *workbook) firstWithData(ctx context.Context) (chosen sheet, note string, err error) {
	all := slices.DeleteFunc(slices.Clone(b.sheets), func(s sheet) bool { return s.part == "" })
	if len(all) == 0 {
		return chosen, "", b.errorf("it has no sheet of cells; check what wrote it")
	}
	chosen = all[0]
	if len(all) == 1 {
		return chosen, "", nil
	}
	seen := map[string]bool{}
	all = slices.DeleteFunc(all, func(s sheet) bool {
		again := seen[partKey(s.part)]
		seen[partKey(s.part)] = true
		return again || !b.hasData(ctx, s)
	})
	if len(all) > 0 {
		chosen = all[0]
	}
	if len(all) > 1 {
		note = fmt.Sprintf("read the sheet %s, and not %s; --sheet chooses one", fault.Quote(chosen.name), listSheets(all[1:]))
	}
	return chosen, note, nil
}

// hasData reads a sheet as far as its first value. A damaged one may have data.
func (b *workbook) hasData(ctx context.Context, of sheet) bool {
	p, err := b.open(ctx, of.part)
	if err != nil {
		return true
	}
	defer p.Close() //nolint:errcheck // It was only read.
	if p.findRows() {
		for depth := len(p.open); len(p.open) >= depth && p.next(); {
			if name := string(p.name); p.kind == startTag && !p.isEmpty && (name == "v" || name == "t" || name == "f") {
				return true
			}
		}
	}
	return p.err != nil
}

func listSheets(sheets []sheet) string {
	var names []string
	for _, s := range sheets {
		names = append(names, fault.Quote(s.name))
	}
	return csv.ListFirst(names, 20)
}
