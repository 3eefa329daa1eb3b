package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const replaceInT = " --partition-by k -o t --format csv --if-exists replace"

// plant writes a file and the folders that lead to it.
func (f folder) plant(name, content string) {
	f.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.write(name, content)
}

// contents lists all that is in the folder, with the text of the files.
func (f folder) contents() (all string) {
	f.check(fs.WalkDir(os.DirFS(f.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		all += path + "\n"
		if err == nil && !entry.IsDir() {
			all += f.read(path)
		}
		return err
	}))
	return all
}

// valuesInT returns the column v of the table t, sorted.
func (f folder) valuesInT() string {
	f.Helper()
	return strings.Join(slices.Sorted(slices.Values(words(f.output(words("select t -c v --header")...))[1:])), " ")
}

// withKeys returns a folder with an old row in each of the partitions of t, and a new one for each key in new.csv.
func withKeys(t *testing.T, partitions, keys []string) folder {
	f := newFolder(t)
	for _, partition := range partitions {
		f.plant("t/k="+partition+"/part-0.csv", "v\nold\n")
	}
	f.write("new.csv", "k;v\n"+strings.Join(keys, ";new\n")+";new\n")
	return f
}

func TestReplaceRefusesAnotherSpelling(t *testing.T) {
	for _, c := range []struct{ folder, keys, option, cast string }{
		{"1.0", "1", "", "k=int64"},
		{"01", "1|2.5", "", "k=float64"},
		{"1", "01", "", "k=int64"},
		{"1.10", "1.1", "", "k=float64"},
		{"1.5", "1,5", "--decimal-mark ,", "k=float64"},
		{"09223372036854775809", "9223372036854775809", "", "k=decimal(38,0)"},
		{"True", "true", "", "k=bool"},
		{"2024-01-05", "5 Jan 2024", "", "k=date"},
		{"2024-01-02", "02.01.2024", "--date-format dmy", "k=date"},
		{"2024-01-13", "01-13-2024", "--date-format mdy", "k=date"},
		{"2024-01-05 00%3A00%3A00", "2024-01-05", "", "k=date"},
		{"2024-01-05 10%3A00%3A00.000000", "2024-01-05T10:00:00", "", "k=timestamp[us]"},
		{"2024-01-05 11%3A00%3A00%2B01", "2024-01-05T10:00:00Z", "", "k=timestamp[us,UTC]"},
		{"09%3A30%3A00", "9:30 AM", "", "k=time"},
	} {
		t.Run(c.keys, func(t *testing.T) {
			keys := strings.Split(c.keys, "|")
			inputs := []string{"new.csv", "new.parquet"}
			if c.option != "" {
				inputs = inputs[:1]
			}
			for _, input := range inputs {
				f := withKeys(t, []string{c.folder}, keys)
				f.output(words("convert new.csv --all-text -o new.parquet")...)
				before := f.contents()
				said := f.swivel(words("convert "+input+replaceInT)...).exits(1, "have k="+strings.ReplaceAll(keys[0], ":", "%3A"), "has k="+c.folder, c.option).stderr.String()
				if !strings.Contains(strings.ReplaceAll(said, "'", ""), "select --cast "+c.cast+";") {
					t.Errorf("no cast to %s in %s", c.cast, said)
				}
				f.equal(f.contents(), before)
				f.output(words("convert " + input + " " + c.option + " then select --cast " + c.cast + replaceInT)...)
				f.equal(f.valuesInT(), strings.TrimSpace(strings.Repeat("new ", len(keys))))
			}
		})
	}
}

func TestReplaceNamesARenameWhereNoCastWouldDo(t *testing.T) {
	for _, c := range []struct{ folder, keys, want string }{{"1.0", "1|other", "new new"}, {"13-01-2024", "2024-01-13", "new"}} {
		keys := strings.Split(c.keys, "|")
		f := withKeys(t, []string{c.folder}, keys)
		f.swivel(words("convert new.csv"+replaceInT)...).exits(1, "has k="+c.folder, "rename that folder to k="+keys[0]+";")
		f.check(os.Rename(f.path("t/k="+c.folder), f.path("t/k="+keys[0])))
		f.output(words("convert new.csv" + replaceInT)...)
		f.equal(f.valuesInT(), c.want)
	}
}

func TestReplaceRefusesTimesOfWhichOneHasAZone(t *testing.T) {
	for _, c := range []struct{ folder, key, typeName string }{
		{"2024-01-05 11%3A00%3A00", "2024-01-05T10:00:00Z", "timestamptz"},
		{"2024-01-05 10%3A00%3A00Z", "2024-01-05T11:00:00", "timestamp"},
	} {
		for _, input := range []string{"new.csv", "typed.parquet", "text.parquet"} {
			f := withKeys(t, []string{c.folder}, []string{c.key})
			f.output(words("convert new.csv -o typed.parquet")...)
			f.output(words("convert new.csv --all-text -o text.parquet")...)
			before, way := f.contents(), `timezone('ZONE', "k"::`+c.typeName+")"
			f.swivel(words("convert "+input+replaceInT)...).exits(1, strings.ReplaceAll(c.key, ":", "%3A"), c.folder, way)
			f.equal(f.contents(), before)
			f.output(append(words("derive "+input+replaceInT), "-e", "k = "+strings.Replace(way, "ZONE", "Europe/Paris", 1))...)
			f.equal(f.valuesInT(), "new")
		}
	}
}

func TestReplaceKeepsTextsApart(t *testing.T) {
	for _, c := range []struct{ partitions, keys, input, want string }{
		{"007 7", "7", "new.csv", "new old"},
		{"1.1 1.10", "1.10", "new.parquet", "new old"},
		{"007", "7 007", "new.csv", "new new"},
		{"f 1", "n t", "new.csv", "new new old old"},
		{"01-02-2024", "02-01-2024", "new.csv", "new old"},
		{"007", "7", "new.csv --type k=text", "new old"},
		{"007", "7", "new.csv --all-text", "new old"},
		{"007", "7", "new.parquet --type k=text then sort --by v", "new old"},
	} {
		f := withKeys(t, words(c.partitions), words(c.keys))
		f.output(words("convert new.csv --all-text -o new.parquet")...)
		f.output(words("convert " + c.input + replaceInT)...)
		f.equal(f.valuesInT(), c.want)
	}

	f := withKeys(t, []string{"007"}, []string{"7"})
	f.swivel(words("convert new.csv"+replaceInT)...).exits(1, "if not, give --type k=text")
	derived := "derive new.csv -e k=upper(k)"
	f.swivel(words(derived+replaceInT)...).exits(1, "--if-exists append")
	f.output(words(derived + strings.Replace(replaceInT, "replace", "append", 1))...)
	f.output(words(derived + replaceInT)...)
	f.equal(f.valuesInT(), "new old")
}

func TestReplaceComparesSpellingsAtEachLevel(t *testing.T) {
	f := newFolder(t)
	f.plant("t/a=x/k=1.0/part-0.csv", "v\nold\n")
	f.plant("t/a=y/k=1/part-0.csv", "v\nold\n")
	f.write("x.csv", "a,k,v\nx,1,new\n")
	f.write("y.csv", "a,k,v\ny,1,new\n")
	const replace = " --partition-by a,k -o t --format csv --if-exists replace"
	f.swivel(words("convert x.csv"+replace)...).exits(1, "have k=1 and the table has k=1.0")
	f.output(words("convert y.csv" + replace)...)
	f.equal(f.valuesInT(), "new old")
}

func TestAppendPassesOverEmptyFiles(t *testing.T) {
	for _, c := range [][2]string{{"parquet", ""}, {"csv", ""}, {"csv", "\n"}, {"jsonl", ""}, {"json", "[]"}} {
		f := newFolder(t)
		f.plant("t/k=a/part-0."+c[0], c[1])
		f.write("one.csv", "k,v,w\nb,1.5,x\n")
		f.write("two.csv", "w,k,v\ny,a,2\n")
		f.write("other.csv", "k,u\na,2\n")
		add := " -o t --if-exists append --format " + c[0] + " --partition-by "
		f.swivel(words("convert one.csv"+add+"w")...).exits(2, `partitioned by "k"`)
		f.output(words("convert one.csv" + add + "k")...)
		f.swivel(words("convert other.csv"+add+"k")...).exits(1, `has no column "u"`)
		f.output(words("convert two.csv" + add + "k")...)
		f.equal(f.output("convert", "t"), "v,w,k\n2,y,a\n1.5,x,b\n")
	}
}

func TestAppendGivesNullColumnsAType(t *testing.T) {
	for _, format := range []string{"parquet", "arrow", "jsonl", "xlsx"} {
		f := newFolder(t)
		f.write("a.jsonl", `{"k":"a","v":null,"l":[]}`)
		f.write("b.jsonl", `{"k":"b","v":1.5,"l":[1.5]}`)
		f.write("c.jsonl", `{"k":"c","v":2,"l":[2]}`)
		for _, input := range []string{"a.jsonl", "b.jsonl", "c.jsonl"} {
			f.output(words("convert " + input + " --partition-by k -o t --if-exists append --format " + format)...)
		}
		f.equal(f.output("convert", "t"), "v,l,k\n,[],a\n1.5,[1.5],b\n2,[2],c\n")
		if format == "parquet" || format == "arrow" {
			f.equal(f.types("convert", "t/k=c/part-0."+format), f.types("convert", "t/k=b/part-0."+format))
		}
	}
}
