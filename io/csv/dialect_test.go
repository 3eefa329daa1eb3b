package csv

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// lines makes a file of rows that are written with " / " between them.
func lines(rows string) string { return strings.ReplaceAll(rows, " / ", "\n") + "\n" }

// A readCase wants no note at all if note is empty.
type readCase struct {
	text       string
	options    ReadOptions
	want, note string
}

// check reads each case in many ways, and then again with the schema that it would save.
func check(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		for seed := range uint64(16) {
			w := randomWay(rand.New(rand.NewPCG(seed, 5)))
			got, err := read(t, lines(c.text), c.options, w)
			notes := strings.Join(got.notes, "\n")
			if err != nil || got.String() != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("%.200q with %+v: got %.200q, %q, %v; want %.200q, %q", c.text, w, got, notes, err, c.want, c.note)
				break
			}
			if seed > 0 {
				continue
			}
			saved := savedSchema(t, lines(c.text), c.options)
			if got, err := read(t, lines(c.text), ReadOptions{Schema: saved, PadRows: c.options.PadRows, EmptyRowsAreData: c.options.EmptyRowsAreData}, w); err != nil || got.String() != c.want {
				t.Errorf("%.200q with its schema %+v: got %.200q, %v; want %.200q", c.text, saved.Dialect, got, err, c.want)
			}
		}
	}
}

func savedSchema(t *testing.T, text string, options ReadOptions) *SavedSchema {
	source, err := NewSource(t.Context(), inputOf(text, false), options)
	if err != nil {
		t.Fatal(err)
	}
	schema := SavedSchema{Version: SchemaVersion, Dialect: new(source.Dialect())}
	for _, name := range source.Schema().Names() {
		schema.Columns = append(schema.Columns, SavedColumn{Name: name, Type: "text"})
	}
	data, err := json.Marshal(schema)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := ParseSchema(data)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestFirstRow(t *testing.T) {
	const data, unclear = "looks like data", "could be data"
	var cases []readCase
	for note, texts := range map[string][]string{
		data: {
			"1,2024-01-05,10.5 / 2,2024-01-06,20.5", "1,2,3 / 4,5,6", "7 / 8 / 9", "Ann,25,Rome / Bob,30,Oslo", "a,1 / b,2",
			"Ann,25,170 / Bob,30,180", "Ann,1985 / Bob,1990", "1,a,x", "true,x / false,y", "5 Jan 2024,$1.50 / 6 Jan 2024,$2.00",
			"1,NA,x / 2,5,y", "1,2 / 1,2", "2020,1.5 / 2021,2.5",
		},
		unclear: {"id,9,10 / a,1,2", "0,1,2 / 5,3,8", "size,10,20,30 / a,11,25,13", "Ann,Rome / Bob,Rome", "A01,x / A02,y", "1,x,3 / 2,7,4", "k,2019 / a,3500"},
		"": {
			"country,2019,2020 / Fiji,1,2", "country,2019,2020 / Fiji,1234,5678", "country,2019 / Fiji,1", "2019,2020 / 1,2", "country,2019,2020",
			"c,6/2/20,7/27/20 / US,1,2", "2024-01-01,2024-01-02 / 1,2", "name,city / Ann,Rome", "id,1,2 / 7,3,4", "id,1,2 / a,x,y",
			"age,0-4,5-9 / a,1,2", "k,false,true / a,1,2", "q1,q2 / 1,2", "k,v / a,x / b,1", "a,b", "k,v / a,- / b,1 / c,2",
		},
	} {
		for _, text := range texts {
			want := strings.ReplaceAll(text, ",", "|")
			if note == data {
				first, _, _ := strings.Cut(text, " / ")
				want = "c1|c2|c3"[:3*strings.Count(first, ",")+2] + " / " + want
			}
			cases = append(cases, readCase{text, ReadOptions{}, want, note})
		}
	}
	check(t, append(cases, []readCase{
		{"1,2 / 3,4 / 1,2", ReadOptions{Header: true}, "1|2 / 3|4 / 1|2", ""},
		{"id,9,10 / a,1,2", ReadOptions{NoHeader: true}, "c1|c2|c3 / id|9|10 / a|1|2", ""},
		{",, / 1,a,x", ReadOptions{}, "c1|c2|c3 / 1|a|x", "blank or repeated"},
		{",, / k,v,w / 1,a,x", ReadOptions{}, "k|v|w / 1|a|x", ""},
		{"# note / 1,2 / 3,4", ReadOptions{}, "c1|c2 / 1|2 / 3|4", data},
		{"# note / 1,2 / 3,4", ReadOptions{NoHeader: true}, "c1|c2 / 1|2 / 3|4", "skipped 1 line"},
		{",2022,2022 / site,count,hours / A,1,2.5", ReadOptions{}, "c1|2022|2022_2 / site|count|hours / A|1|2.5", "--header-rows 2"},
		{"site,depth / ,m / A,1", ReadOptions{}, "site|depth / <null>|m / A|1", "--header-rows 2"},
		{"site,depth / ,m / A,1", ReadOptions{HeaderRows: 1}, "site|depth / <null>|m / A|1", ""},
		{"site,depth / ,m / A,1 / site,depth / ,m / B,2", ReadOptions{HeaderRows: 2}, "site|depth_m / A|1 / B|2", "header again"},
		{",2022,,2023, / site,n,h,n,h / A,1,2,3,4", ReadOptions{HeaderRows: 2}, "site|2022_n|2022_h|2023_n|2023_h / A|1|2|3|4", ""},
		{"Sales, / n,h / 1,2", ReadOptions{HeaderRows: 2}, "Sales_n|Sales_h / 1|2", ""},
		{"Report /  / ,2022, / site,n,h / A,1,2", ReadOptions{HeaderRows: 2}, "site|2022_n|2022_h / A|1|2", "skipped 2 lines"},
		{",a,,b / ,x,, / k,p,q,r / A,1,2,3", ReadOptions{HeaderRows: 3}, "k|a_x_p|a_x_q|b_r / A|1|2|3", ""},
	}...))
}

func TestRowsThatAreNotData(t *testing.T) {
	const total = "--footer 1"
	many, manyRead := strings.Repeat("a,1 / ", 3000), strings.Repeat("a|1 / ", 3000)
	check(t, []readCase{
		{"k,i,v / N,a,10 / Total,,30", ReadOptions{}, "k|i|v / N|a|10 / Total|<null>|30", `line 3: the last row, "Total"`},
		{"k,i,v / N,a,10 / ,\"GRAND TOTAL:\",30 / ,, /  / ", ReadOptions{}, "k|i|v / N|a|10 / <null>|GRAND TOTAL:|30", total},
		{"k,i,v / N,a,10 / Total sales,,30", ReadOptions{}, "k|i|v / N|a|10 / Total sales|<null>|30", total},
		{"k,v / " + many + "Total,2", ReadOptions{}, "k|v / " + manyRead + "Total|2", total},
		{"k,v / " + many + "Total,2 / b,1 / Total,2", ReadOptions{}, "k|v / " + manyRead + "Total|2 / b|1 / Total|2", ""},
		{"k,v / Up,1 / Total Recall,2", ReadOptions{}, "k|v / Up|1 / Total Recall|2", ""},
		{"k,i,v / BP,UK,1 / Total,France,2", ReadOptions{}, "k|i|v / BP|UK|1 / Total|France|2", ""},
		{"k,v / Total,1 / a,2", ReadOptions{}, "k|v / Total|1 / a|2", ""},
		{"k,v / Total,1", ReadOptions{}, "k|v / Total|1", ""},
		{"k,v / a,1 / Total,1", ReadOptions{Footer: new(0)}, "k|v / a|1 / Total|1", ""},
		{"k,v / a,1 / Total,1 /  / ,", ReadOptions{Footer: new(1)}, "k|v / a|1", ""},
		{"k;v / a;1 / Total;1 / \"Source: / x\" / a, b, c", ReadOptions{Footer: new(3)}, "k|v / a|1", ""},
		{"k,v / a,1", ReadOptions{Footer: new(5)}, "k|v", ""},

		{"city,n / Rome,1 / city,n / Oslo,2", ReadOptions{}, "city|n / Rome|1 / Oslo|2", "1 line with the header again"},
		{"city,n / Rome,1 / \ufeffcity,n / \"city\",\"n\" / Oslo,2", ReadOptions{}, "city|n / Rome|1 / Oslo|2", "2 lines"},
		{"k,v / " + many + "k,v / " + many + "k,2", ReadOptions{}, "k|v / " + manyRead + manyRead + "k|2", "header again"},
		{"n / 1 / n / 2", ReadOptions{}, "n / 1 / 2", "header again"},
		{"word / a / word", ReadOptions{}, "word / a / word", ""},
		{"word / word / word", ReadOptions{}, "word / word / word", ""},

		{"# note / a;b / 1;3 / # more / 6;7", ReadOptions{}, "a|b / 1|3 / 6|7", "1 comment line"},
		{"# note / a,b / 1,3 / # more, less / #fff,7", ReadOptions{}, "a|b / 1|3 / #fff|7", "1 comment line"},
		{"a,b / 1,3 / #more / 6,7", ReadOptions{}, "a|b / 1|3 / 6|7", "1 comment line"},
		{"# note / v / 1 / # more / 2", ReadOptions{}, "v / 1 / 2", "1 comment line"},
		{"# of items / 1 / 2", ReadOptions{}, "# of items / 1 / 2", ""},
		{"k,v / # of items,3 / #1,4", ReadOptions{}, "k|v / # of items|3 / #1|4", ""},
		{"# note / k,v / # of items,3", ReadOptions{NoComments: true, Skip: new(1)}, "k|v / # of items|3", ""},
		{"%a,\"b / k;v / %1;2 / x;\"y / %z\" / %", ReadOptions{Comment: '%'}, "k|v / x|y\n%z", ""},
		{"v / #x / 1", ReadOptions{Comment: '#'}, "v / 1", ""},

		{"a,b / , / 1,2 / ,", ReadOptions{EmptyRowsAreData: true}, "a|b / <null>|<null> / 1|2 / <null>|<null>", ""},
		{"a /  / ", ReadOptions{EmptyRowsAreData: true}, "a / <null> / <null>", ""},
	})
}

func TestRareDialects(t *testing.T) {
	check(t, []readCase{
		{"name, city / Ann, Paris / Bob,  ", ReadOptions{}, "name|city / Ann|Paris / Bob|<null>", ""},
		{`"a", "b,c" / "x", " y, ""z"""`, ReadOptions{}, `a|b,c / x| y, "z"`, ""},
		{"name | n / Ann  | 1", ReadOptions{}, "name|n / Ann|1", ""},
		{"name,city, zip / Ann, Paris, 1", ReadOptions{}, "name|city|zip / Ann| Paris| 1", ""},
		{"39, State / 50, Self", ReadOptions{}, "c1|c2 / 39|State / 50|Self", "looks like data"},
		{"a,b / 1,4, / 2,5,", ReadOptions{}, "a|b / 1|4 / 2|5", ""},
		{"1|a| / 2|b|", ReadOptions{Names: []string{"k", "v"}}, "k|v / 1|a / 2|b", ""},
		{"1|a| / 2|b|", ReadOptions{}, "c1|c2 / 1|a / 2|b", "dropped 1 column"},
		{`k::v / 1::a:b / 2::"c::d" / 3::`, ReadOptions{LongDelimiter: "::"}, "k|v / 1|a:b / 2|c::d / 3|<null>", ""},
		{"k\x01v / 1\x01a", ReadOptions{Delimiter: 1}, "k|v / 1|a", ""},
		{"  k \t v /  1  \"a  b\"  /  / 2\tc", ReadOptions{LongDelimiter: Whitespace}, "k|v / 1|a  b / 2|c", ""},
		{"k::v / 1::a", ReadOptions{}, "k::v / 1::a", "-d '::'"},
		{"k\x01v / 1\x01a", ReadOptions{}, "k\x01v / 1\x01a", `-d '\x01'`},
		{"k v / a 1", ReadOptions{}, "k v / a 1", "-d whitespace"},
		{"full name / Ann Lee / Bob Ray", ReadOptions{}, "full name / Ann Lee / Bob Ray", ""},
		{"start time / 2024-01-05 10:00", ReadOptions{}, "start time / 2024-01-05 10:00", ""},
		{"v\r\r / 1\r\r / 2\r\r", ReadOptions{}, "v / 1 / 2", ""},
		{"'a','b' / 'x',1", ReadOptions{}, "'a'|'b' / 'x'|1", `--quote "'"`},
		{"k,v / 1,\"12 Main St / Springfield, IL\"", ReadOptions{}, "k|v / 1|12 Main St\nSpringfield, IL", ""},
		{"k,v / x,\"Hello / Bob, hi\"", ReadOptions{}, "k|v / x|Hello\nBob, hi", ""},
		{"k\tv / 1\t\"a / 2\tb\"", ReadOptions{Quote: '"'}, "k|v / 1|a\n2\tb", ""},
		{`k,v / \N,"\N" / a\N,\N`, ReadOptions{}, `k|v / <null>|\N / a\N|<null>`, ""},
		{"k,v / " + strings.Repeat("a,b / ", 99) + `\N,b / ` + strings.Repeat("a,b / ", 99) + "a,b", ReadOptions{}, "k|v / " + strings.Repeat("a|b / ", 99) + "<null>|b / " + strings.Repeat("a|b / ", 99) + "a|b", ""},
		{`k,v / \N,\\N`, ReadOptions{Escape: '\\'}, `k|v / <null>|\N`, ""},
		{"v / \x81 / \x8d", ReadOptions{Encoding: "latin1"}, "v / \u0081 / \u008d", ""},
		{"v / \x84\x31\xa4\x37", ReadOptions{Encoding: "gb18030"}, "v / \ufffd", ""},
	})
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []readCase{
		{text: "k\tv / 1\t\"Heroes / 2\tplain / 3\tdisc 12\"", want: "line 2: a quoted field runs over lines"},
		{text: "k,v,w / 1,\"Heroes,x / 2,y,12\"", want: "--quote none"},
		{text: "k,v / 1,'a,b'", want: `use --quote "'"`},
		{text: `"a","b" / "r1",1,2 / "r2",3,4`, want: "use --skip 1 --names row,a,b"},
		{text: "k::v / 1::a / 2::a,b", want: "use -d '::'"},
		{text: "a,b\r\r / 1,2\r\r / 3\r\r", want: "line 3: the row has 1 field"},
		{text: "a,b / " + strings.Repeat("1,2, / ", 99) + "1,2,3", want: "line 101: the row has 3 fields, and the table has 2"},
		{text: "k::v / 1::2::3", options: ReadOptions{LongDelimiter: "::"}, want: `"1::2::3"`},
		{text: "k,v / 1,\"a / 2,b / 3,c", options: ReadOptions{Footer: new(1)}, want: "line 2: the quote that opens here"},
		{text: "v / a / \x81", options: ReadOptions{Encoding: "cp1252"}, want: "line 3: \"\ufffd\" has bytes that are not cp1252"},
		{text: "\xff\xfev\x00\n\x00\x00\xd8a\x00\x0a", want: "not UTF-16"},
		{text: "\xff\xfev\x00\n\x00\xfd\xff\n\x00\x00\xd8a\x00\n\x00", want: "line 3: "},
		{text: "v / \x84\x31\xa4\x37 / a / \xff", options: ReadOptions{Encoding: "gb18030"}, want: "line 4: "},
		{text: "v", options: ReadOptions{Encoding: "iso-2022-kr"}, want: "is not known"},
		{text: "a,b / 1 / 2", options: ReadOptions{BadRow: func(BadRow) error { return nil }}, want: "line 2: every row is bad"},
	} {
		for seed := range uint64(12) {
			w := randomWay(rand.New(rand.NewPCG(seed, 6)))
			if _, err := read(t, lines(c.text), c.options, w); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%.99q with %+v: got %v, want %s", c.text, w, err, c.want)
				break
			}
		}
	}
}

func TestAnOpenQuoteCostsOneLine(t *testing.T) {
	const rows = 4000
	for _, last := range []string{"9,z", `9,"z"`, `9,z"`} {
		for seed := range uint64(8) {
			w := randomWay(rand.New(rand.NewPCG(seed, 7)))
			if seed%2 == 0 {
				w.morsel, w.sizeLimit = 200, 8<<10
			}
			var bad []string
			got, err := read(t, lines("k,v / 1,\"open / "+strings.Repeat("2,b / ", rows)+last), ReadOptions{BadRow: func(row BadRow) error {
				bad = append(bad, fmt.Sprint(row.Line, ":", row.Text))
				return nil
			}}, w)
			if err != nil || !slices.Equal(bad, []string{`2:1,"open`}) || len(got.lines) != rows+1 || got.lines[rows] != rows+3 || got.rows[rows+1][1] != strings.TrimPrefix(strings.Replace(last, `"z"`, "z", 1), "9,") {
				t.Fatalf("ending in %s with %+v: set aside %.99q and read %d rows, %v", last, w, bad, len(got.lines), err)
			}
		}
	}
}

// FuzzRewrite demands that a dialect that is rewritten reads as the plain one does.
func FuzzRewrite(f *testing.F) {
	f.Add("1,\"a,\"\"\n\"\r\n,5\" pipe\n", uint64(1))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if strings.ContainsAny(text, ":\x1f") {
			return
		}
		text = "a,b\n" + text
		w := randomWay(rand.New(rand.NewPCG(seed, 8)))
		options := ReadOptions{Delimiter: ',', Quote: '"', Skip: new(0), Header: true, Footer: new(0), PadRows: true}
		want, wantErr := read(t, text, options, w)
		options.Delimiter, options.LongDelimiter = 0, "::"
		got, err := read(t, strings.ReplaceAll(text, ",", "::"), options, w)
		if (err == nil) != (wantErr == nil) || err == nil && strings.ReplaceAll(got.String(), "::", ",") != want.String() {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
