package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

const null = "<null>"

type file struct{ *bytes.Reader }

func (file) Close() error { return nil }

// A way is how text reaches the reader; none may change what is read.
type way struct {
	morsel, threads int
	stream, vectors bool
	// sizeLimit, if not 0, is that of a row.
	sizeLimit int64
}

func randomWay(random *rand.Rand) way {
	return way{[]int{1, 3, 7, 63, 64, 65, 200, 0}[random.IntN(8)], 1 + random.IntN(3), random.IntN(2) == 0, random.IntN(2) == 0, 0}
}

func inputOf(text string, stream bool) Input {
	return Input{Name: "t.csv", Open: func(bool) (io.ReadCloser, error) {
		if stream {
			return io.NopCloser(iotest.HalfReader(strings.NewReader(text))), nil
		}
		return file{bytes.NewReader([]byte(text))}, nil
	}}
}

// A result is the names and then the rows, with the line of each row.
type result struct {
	rows  [][]string
	lines []int64
	notes []string
}

func read(t testing.TB, text string, options ReadOptions, w way) (result, error) {
	defer basetest.UseVectors(basetest.UseVectors(w.vectors))
	var r result
	ctx := flow.WithSettings(t.Context(), flow.Settings{Threads: w.threads, MorselSize: w.morsel, MemoryLimit: 8 * w.sizeLimit, Note: func(note string) { r.notes = append(r.notes, note) }})
	source, err := NewSource(ctx, inputOf(text, w.stream), options)
	if err != nil {
		return r, err
	}
	r.rows = [][]string{source.Schema().Names()}
	err = plan.Run(ctx, source, plan.Output{Form: plan.AsText, Open: func(*flow.Env, plan.Schema) (flow.Sink, error) {
		return flow.Ordered(func(b *flow.Batch) (func() error, error) {
			return func() error {
				for row := range b.Rows {
					cells := slices.Repeat([]string{null}, len(b.Cols))
					for i, col := range b.Cols {
						if col.At(row) >= 0 {
							cells[i] = string(col.Text(row))
						}
					}
					r.rows, r.lines = append(r.rows, cells), append(r.lines, b.Place(row).Line)
				}
				return nil
			}, nil
		}, func() error { return nil }), nil
	}})
	return r, err
}

func (r result) String() string {
	var rows []string
	for _, row := range r.rows {
		rows = append(rows, strings.Join(row, "|"))
	}
	return strings.Join(rows, " / ")
}

var plain = ReadOptions{Delimiter: ',', Quote: '"', Skip: new(0), NoComments: true, EmptyRows: "keep"}

func TestRandomTablesComeBack(t *testing.T) {
	pieces := []string{"a", "b", "é", ",", `"`, `""`, "\n", "\r\n", "\r", " ", strings.Repeat("x", 70), ";"}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 1))
		width := 1 + random.IntN(4)
		want := result{rows: [][]string{[]string{"a", "b", "c", "d"}[:width]}}
		text := strings.Join(want.rows[0], ",")
		for range random.IntN(12) {
			ending := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
			if strings.HasSuffix(text, "\r") {
				ending = "\r\n" // After a blank line that ends in CR, LF would join the two.
			}
			text += ending
			want.lines = append(want.lines, 1+countLines([]byte(text)))
			row, fields := make([]string, width), make([]string, width)
			for i := range row {
				for range random.IntN(4) {
					row[i] += pieces[random.IntN(len(pieces))]
				}
				switch fields[i] = row[i]; {
				case strings.ContainsAny(row[i], ",\r\n") || strings.HasPrefix(row[i], `"`) || random.IntN(4) == 0:
					fields[i] = `"` + strings.ReplaceAll(row[i], `"`, `""`) + `"`
				case row[i] == "":
					row[i] = null
				}
			}
			if strings.TrimSpace(row[0]) == "a" { // It could repeat the header.
				row[0], fields[0] = "z", "z"
			}
			want.rows, text = append(want.rows, row), text+strings.Join(fields, ",")
		}
		if random.IntN(2) == 0 || strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") {
			text += "\r\n"
		}
		if strings.HasPrefix(text, "a\r\r\n") {
			continue // That is one line end.
		}
		w := randomWay(random)
		got, err := read(t, text, plain, w)
		if err != nil || got.String() != want.String() || !slices.Equal(got.lines, want.lines) {
			t.Fatalf("%q read with %+v:\n got %q %v, %v\nwant %q %v", text, w, got, got.lines, err, want, want.lines)
		}
	}
}

func TestEscapedLineEndsAreCountedAsWritten(t *testing.T) {
	const text = "v\n" + "a\\\r\\\nb\n" + "c\r" + "\\\nd\\\rx\n" + "\"e\r\\\n\r\"\n" + "f\n"
	want := []int64{2, 5, 6, 9, 13}
	for seed := range uint64(24) {
		w := randomWay(rand.New(rand.NewPCG(seed, 7)))
		if got, err := read(t, text, ReadOptions{Escape: '\\', Delimiter: ',', Quote: '"'}, w); err != nil || !slices.Equal(got.lines, want) {
			t.Fatalf("with %+v: got lines %v, %v; want %v", w, got.lines, err, want)
		}
	}
}

// FuzzRead demands that every way of reading agrees, and that text which
// encoding/csv accepts gives the same cells.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2\n", "# c\nk, v\na, 1\nk, v\n# d\n", "k,v\na,1\nk,v\n,\nTotal,1\r\n,\n\n", "k,v\n1,\"a\n2,b\"\n",
		"\"a\"\"\",b\r\n\"x\ny\",5\" pipe\n", "a,\"b", "\"a\"x,b\n,\n\n1", "a\\,b,c\\\n\\\\\n\xff"} {
		f.Add(seed, uint64(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 2))
		options := []ReadOptions{{}, {Copy: true, PadRows: true}, {Escape: '\\', Delimiter: ','}, {NoQuotes: true, NoHeader: true}}[seed%4]
		first, firstErr := read(t, text, options, way{threads: 1, vectors: true})
		w := randomWay(random)
		second, secondErr := read(t, text, options, w)
		if fmt.Sprint(first, first.lines, firstErr) != fmt.Sprint(second, second.lines, secondErr) {
			t.Fatalf("with %+v: %q %v, %v\nbut at first: %q %v, %v", w, second, second.lines, secondErr, first, first.lines, firstErr)
		}
		if _, inData := errors.AsType[*flow.DataError](firstErr); firstErr != nil && !inData {
			t.Fatal(firstErr)
		}

		text = "x,y\n" + strings.ToValidUTF8(strings.ReplaceAll(text, "\r", ""), "?")
		want, err := stdcsv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			return
		}
		got, err := read(t, text, plain, w)
		if err != nil || strings.ReplaceAll(got.String(), null, "") != strings.ReplaceAll(result{rows: want}.String(), null, "") {
			t.Fatalf("got %q, %v; encoding/csv has %q", got, err, want)
		}
	})
}

func TestDialectsAndOddRows(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    ReadOptions
		want, note string
	}{
		{"semicolons", "a;b\n1,5;2\n", ReadOptions{}, "a|b / 1,5|2", ""},
		{"tabs", "a\tb, c\n1\t2, 3\n", ReadOptions{}, "a|b, c / 1|2, 3", ""},
		{"bars", "a|b\n1|2\n", ReadOptions{}, "a|b / 1|2", ""},
		{"sep line", "sep=;\r\na,x;b\r\n1;2\r\n", ReadOptions{}, "a,x|b / 1|2", ""},
		{"lists in a comma file", "id,tags\n1,a;b;c\n2,d;e;f\n", ReadOptions{}, "id|tags / 1|a;b;c / 2|d;e;f", ""},
		{"lists with no header", "x,a;b;c\ny,d;e;f\n", ReadOptions{Names: []string{"k", "v"}}, "k|v / x|a;b;c / y|d;e;f", ""},
		{"one column of lists", "tags\na;b\nc;d\n", ReadOptions{}, "tags / a;b / c;d", ""},
		{"decimal commas with no header", "1;2,5\n3;4,5\n", ReadOptions{NoHeader: true}, "c1|c2 / 1|2,5 / 3|4,5", "took ';'"},
		{"title", "Sales report\n\nid,v\n1,2\n", ReadOptions{}, "id|v / 1|2", "skipped 2 lines"},
		{"padded title", "Sales;;\n;;\nid;v;w\n1;2;3\n", ReadOptions{}, "id|v|w / 1|2|3", "skipped 2 lines"},
		{"title with a comma", "Sales, 2024\nid;v\n1;2,5\n2;3\n", ReadOptions{}, "id|v / 1|2,5 / 2|3", "skipped 1 line"},
		{"comment", "# made today, by export\nid,v\n1,2\n", ReadOptions{}, "id|v / 1|2", "skipped 1 line"},
		{"comments above numbered columns", "# made today;;\n#;;\nNo.;1;2\nid;a;b\n1;2;3\n4;5;6\n", ReadOptions{}, "No.|1|2 / id|a|b / 1|2|3 / 4|5|6", "--skip 3"},
		{"title above years", "Population\ncountry,2023,2024\nFiji,1,2\n", ReadOptions{}, "country|2023|2024 / Fiji|1|2", "skipped 1 line"},
		{"titles above words", "Staff\nMay\nname;city\nAnn;Rome\nBob;Oslo\n", ReadOptions{}, "name|city / Ann|Rome / Bob|Oslo", "skipped 2 lines"},
		{"one word above tabs", "Staff\nname\tcity\nAnn\tRome\n", ReadOptions{}, "name|city / Ann|Rome", "skipped 1 line"},
		{"a sentence above commas", "Sales, all shops\nid,a,b\n1,2,3\n", ReadOptions{}, "id|a|b / 1|2|3", "skipped 1 line"},
		{"lists after single items", "tags\na\nc;d\ne;f\n", ReadOptions{}, "tags / a / c;d / e;f", ""},
		{"a list in the last row", "tags\nred\nblue\ngreen;red\n", ReadOptions{}, "tags / red / blue / green;red", ""},
		{"a remark beside a column", "name,\nAnn,\nCy,x\nDi,\n", ReadOptions{}, "name|c2 / Ann|<null> / Cy|x / Di|<null>", ""},
		{"short rows of words first", "name,age,note\nAnn,NA\nBob,31\n", ReadOptions{PadRows: true}, "name|age|note / Ann|NA|<null> / Bob|31|<null>", ""},
		{"pandas index", ",value\n0,x\n", ReadOptions{}, "c1|value / 0|x", `column 1 is "c1"`},
		{"second header", "a,b\nkg,cm\n1,2\n3,4\n", ReadOptions{}, "a|b / kg|cm / 1|2 / 3|4", "--skip 1"},
		{"skip", "a,b\nkg,cm\n1,2\n", ReadOptions{Skip: new(1)}, "kg|cm / 1|2", ""},
		{"repeated names", " a ,a,a_2\n1,2,3\n", ReadOptions{}, "a|a_3|a_2 / 1|2|3", "unique"},
		{"delimiter at line ends", "a,b,\n1,2,\n3,4\n", ReadOptions{}, "a|b / 1|2 / 3|4", "dropped 1 column"},
		{"late value under no name", "a,b,\n" + strings.Repeat("1,2,\n", 70) + "1,2,3\n", ReadOptions{}, "a|b|c3" + strings.Repeat(" / 1|2|<null>", 70) + " / 1|2|3", "c3"},
		{"blank lines", "a,b\n\n1,2\n\n\n", ReadOptions{}, "a|b / 1|2", ""},
		{"blank lines in one column", "a\n1\n\n2\n\n", ReadOptions{Copy: true}, "a / 1 / <null> / 2 / <null>", ""},
		{"bare rows", "a,b\n,\n1,2\n,\n", ReadOptions{}, "a|b / 1|2", "skipped 2 rows"},
		{"bare rows in a copy", "a,b\n,\n1,2\n,\n,\n", ReadOptions{Copy: true}, "a|b / <null>|<null> / 1|2", "kept 1 row"},
		{"bare rows kept", "a,b\n1,2\n,\n", ReadOptions{EmptyRows: "keep"}, "a|b / 1|2 / <null>|<null>", "kept 1 row"},
		{"stray quotes", "a,b\n5\" pipe,6\"\" x\n\"q\" ,\"\"\n", ReadOptions{}, `a|b / 5" pipe|6"" x / q|`, ""},
		{"no quotes", "a\tb\n\"x\ty\n", ReadOptions{NoQuotes: true}, `a|b / "x|y`, ""},
		{"escapes", "a,b\n\"x\\\"y\",1\\,2\nC:\\new,\\\\\n", ReadOptions{Escape: '\\'}, `a|b / x"y|1,2 / C:\new|\`, ""},
		{"short rows", "a,b,c\n1\n2,3\n", ReadOptions{PadRows: true}, "a|b|c / 1|<null>|<null> / 2|3|<null>", ""},
		{"null words", "a,b\n.,.\n-,-\n", ReadOptions{Nulls: []string{".", "b=-"}}, "a|b / <null>|<null> / -|<null>", ""},
		{"utf-8 mark", "\ufeff\"a\",b\n1,2", ReadOptions{Encoding: "latin1"}, "a|b / 1|2", ""},
		{"utf-16", "\xff\xfea\x00,\x00b\x00\n\x00\xe9\x00,\x002\x00", ReadOptions{}, "a|b / é|2", ""},
		{"windows-1252", "a,b\n\x80,2\n", ReadOptions{Encoding: "cp1252"}, "a|b / €|2", ""},
		{"only a header", "a,b", ReadOptions{}, "a|b", ""},
		{"empty", "", ReadOptions{}, "", ""},
	} {
		for seed := range uint64(12) {
			w := randomWay(rand.New(rand.NewPCG(seed, 3)))
			got, err := read(t, c.text, c.options, w)
			if err != nil || got.String() != c.want || !strings.Contains(strings.Join(got.notes, "\n"), c.note) {
				t.Errorf("%s with %+v: got %q, %q, %v; want %q, %q", c.name, w, got, got.notes, err, c.want, c.note)
				break
			}
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	many := strings.Repeat("1,\"x\ny\"\n", 100)
	for text, want := range map[string]string{
		"a,b\n" + many + "1,2,3\n4\n":          "t.csv, line 202: the row has 3 fields",
		"a,b\n" + many + "1":                   "t.csv, line 202: the row has 1 field,",
		"a,b\n" + many + "1,\"2\n3,4\n":        "t.csv, line 202: the quote that opens here is never closed",
		"a,b\n" + many + "\"1\n\",\"2\n":       "t.csv, line 203: the quote that opens here is never closed",
		"a,b\n" + many + "\"x\"y,2\n":          "t.csv, line 202: text follows a closing quote",
		"a,b\n" + many + "1,\"\ncaf\xe9\"":     "t.csv, line 203: byte 0xE9",
		"\"a,b\n1,2\n":                         "t.csv, line 1: the quote that opens here",
		"a\x00,\x00b\x00\n\x001\x00,\x002":     "--encoding utf-16le",
		"name\nAnn\nBob\nLee, Ann\n":           "t.csv, line 4: the row has 2 fields",
		"name,age\nLee, Ann,NA\nRay, Bob,31\n": "t.csv, line 2: the row has 3 fields",
		"a,b\nx,y,z\np,q,r\n":                  "t.csv, line 2: the row has 3 fields",
	} {
		for seed := range uint64(12) {
			w := randomWay(rand.New(rand.NewPCG(seed, 4)))
			if _, err := read(t, text, ReadOptions{}, w); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("with %+v: got %v, want %s", w, err, want)
				break
			}
		}
	}
}

func TestBadRowsComeInOrder(t *testing.T) {
	var got []string
	options := ReadOptions{BadRow: func(row BadRow) error {
		got = append(got, fmt.Sprint(row.Line, ":", row.Text))
		return nil
	}}
	r, err := read(t, "a,b\n1,2\n3\n4,5\n6,7,8\n\"9\"x,0\n", options, way{morsel: 3, threads: 3})
	if want := []string{"3:3", "5:6,7,8", `6:"9"x,0`}; err != nil || !slices.Equal(got, want) || r.String() != "a|b / 1|2 / 4|5" {
		t.Errorf("set aside %q and read %q, %v", got, r, err)
	}
}
