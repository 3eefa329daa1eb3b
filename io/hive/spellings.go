package hive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var (
	wallClock = &arrow.TimestampType{Unit: arrow.Microsecond}
	instant   = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	// keyTypes are those in which two spellings may be one value, narrowest first.
	keyTypes = []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, cast.Decimal(cast.Digits128, 0), cast.Decimal(cast.Digits128, 18),
		arrow.FixedWidthTypes.Boolean, arrow.FixedWidthTypes.Date32, wallClock, instant, arrow.FixedWidthTypes.Time64us,
		&arrow.TimestampType{Unit: arrow.Nanosecond}, arrow.FixedWidthTypes.Timestamp_ns, arrow.FixedWidthTypes.Time64ns,
	}
)

// A folderTree has the subfolders of a folder, by their canonical names.
type folderTree map[string]*subfolder

type subfolder struct {
	name  string
	below folderTree
}

func treeOf(partitions [][]string, keys []plan.Column) folderTree {
	root := folderTree{}
	for _, names := range partitions {
		tree := root
		for _, name := range names {
			canonical := canonicalName(name, keys)
			if tree[canonical] == nil {
				tree[canonical] = &subfolder{name, folderTree{}}
			}
			tree = tree[canonical].below
		}
	}
	return root
}

// without returns the names in t that other lacks, sorted.
func (t folderTree) without(other folderTree) (names []string) {
	for canonical, folder := range t {
		if other[canonical] == nil {
			names = append(names, folder.name)
		}
	}
	slices.Sort(names)
	return names
}

// checkSpellings refuses to add a folder beside one that stays and may stand for the same
// value, since the rows that were to be replaced would stay with it. The keys are columns
// of the new rows, for the level of written and those below it.
func checkSpellings(written, table folderTree, keys []plan.Column) error {
	added, kept := written.without(table), table.without(written)
	if len(added) > 0 && !isDeclaredText(keys[0]) {
		// A folder that the key's own type reads is known to have another value.
		kept = slices.DeleteFunc(kept, func(name string) bool { return valuesOf([]string{name}, vec.ValueType(keys[0].Type), nil)[0] != "" })
		if err := findRespelling(keys[0], added, kept, written.without(nil)); err != nil {
			return err
		}
	}
	for _, canonical := range slices.Sorted(maps.Keys(written)) {
		if old := table[canonical]; old != nil {
			if err := checkSpellings(written[canonical].below, old.below, keys[1:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// isDeclaredText reports whether the user has said that the values of c are text.
func isDeclaredText(c plan.Column) bool {
	return c.DeclaredText || c.Untyped != nil && c.Untyped.Declared != nil && vec.IsString(c.Untyped.Declared)
}

// A reading is a type for a key, and the option, if any, that its cells need to have it.
type reading struct {
	t     arrow.DataType
	rules *cells.Rules
	flag  string
}

// readingsOf lists the ways to read key, starting with those that need no further option.
func readingsOf(key plan.Column) (readings []reading) {
	for _, t := range keyTypes {
		readings = append(readings, reading{t, key.Untyped, ""})
	}
	for _, t := range keyTypes {
		if cast.IsInstant(t) {
			for _, order := range []string{"dmy", "mdy"} {
				format, _ := cells.ParseDateFormat(order) // Both are known.
				readings = append(readings, reading{t, &cells.Rules{DateFormats: []cells.DateFormat{format}}, "--date-format " + order})
			}
		} else if key.Untyped != nil && key.Untyped.DecimalCommas {
			readings = append(readings, reading{t, &cells.Rules{DecimalMark: ','}, "--decimal-mark ,"})
		}
	}
	return readings
}

// valuesOf returns the value in the name of each folder as type t writes it, or "" if it is none.
func valuesOf(folders []string, t arrow.DataType, rules *cells.Rules) []string {
	texts := make([]string, len(folders))
	for i, folder := range folders {
		_, value, _ := strings.Cut(folder, "=")
		// Only a declared bool takes f and n for one value.
		if t.ID() != arrow.BOOL || len(value) >= len("true") {
			texts[i] = unescape(value)
		}
	}
	return respell(texts, t, rules)
}

// findRespelling returns an error if one of the folders added may stand for the value of one that is
// kept. It names a type only if all the folders that are written have it, as the cast would fail otherwise.
func findRespelling(key plan.Column, added, kept, written []string) error {
	if len(kept) == 0 {
		return nil
	}
	written = slices.DeleteFunc(written, func(name string) bool { return strings.HasSuffix(name, "="+nullValue) })
	var unsettled error
	for _, r := range readingsOf(key) {
		plain, byValue := valuesOf(kept, r.t, nil), map[string]int{}
		for i, value := range valuesOf(kept, r.t, r.rules) {
			byValue[cmp.Or(plain[i], value)] = i
		}
		for i, value := range valuesOf(added, r.t, r.rules) {
			old, found := byValue[value]
			if !found || value == "" {
				continue
			}
			if plain[old] == "" || r.flag != "" && key.Untyped == nil || slices.Contains(valuesOf(written, r.t, r.rules), "") {
				unsettled = cmp.Or(unsettled, twoSpellings(key, added[i], kept[old], "rename that folder to "+storage.Display(added[i])))
				break
			}
			hint := "add the step select --cast " + cells.ShellWord(key.Name+"="+cast.TypeName(r.t))
			if r.flag != "" {
				hint = "read the input with " + r.flag + " and " + hint
			}
			return twoSpellings(key, added[i], kept[old], hint)
		}
	}
	return cmp.Or(unsettled, findMissingZone(key, added, kept))
}

// findMissingZone returns an error if times with a zone meet times without, as any two may be the same.
func findMissingZone(key plan.Column, added, kept []string) error {
	first := func(folders []string, t arrow.DataType) int {
		return slices.IndexFunc(valuesOf(folders, t, nil), func(value string) bool { return value != "" })
	}
	i, old, typeName := first(added, instant), first(kept, wallClock), "timestamptz"
	if i < 0 || old < 0 {
		i, old, typeName = first(added, wallClock), first(kept, instant), "timestamp"
	}
	if i < 0 || old < 0 {
		return nil
	}
	return fmt.Errorf("the new rows have %s and the table has %s; only one has a zone, so old rows could stay; "+
		"derive the key anew as timezone('ZONE', %s::%s), with the zone of the times that name none",
		storage.Display(added[i]), storage.Display(kept[old]), fault.Quote(key.Name), typeName)
}

// twoSpellings returns the error for two folders that may stand for one value.
func twoSpellings(key plan.Column, added, kept, ifSame string) error {
	ifNot := "give the new one its folder with --if-exists append"
	if key.Untyped != nil && key.Untyped.Source.Name != "" && key.Untyped.Declared == nil {
		ifNot = "give --type " + cells.ShellWord(key.Untyped.Source.Name+"=text")
	}
	return fmt.Errorf("the new rows have %s and the table has %s, whose rows would stay; if they are one value, %s; if not, %s", storage.Display(added), storage.Display(kept), ifSame, ifNot)
}
