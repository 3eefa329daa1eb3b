package e2e_test

import (
	"strings"
	"testing"
)

func TestMistypedValuesAreRefused(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", "id,price,day\n1,$9.50,2024-01-31\n5,$2.00,2024-02-01\n")
	for where, words := range map[string][]string{
		"id = 1,5":        {`column "id" has the type int64`, `"1,5" would match nothing`, `"in 1,5"`, "write '1,5'"},
		"id != 1,5":       {"write '1,5'"},
		"id in 1 5,7":     {"write '1 5'"},
		"id = 5%":         {"write '5%'"},
		"price = 9,5":     {"write '9,5'"},
		"id=>1":           {"the operators are", "write '>1'"},
		"id=<price":       {"the operators are"},
		"day=>2024-01-31": {"the operators are"},
	} {
		f.swivel("filter", "t.csv", "--where", where).exits(2, words...)
	}
	for where, ids := range map[string]string{
		"id in 1,5": "1 5", "id = 1.5": "", "id>=1": "1 5", "id = '1,5'": "", `id != "1,5"`: "1 5", "id='>1'": "", "day='>2024-01-31'": "",
		"id != pending": "1 5", "id != ?": "1 5", "id!=<NA>": "1 5", "id = 12A": "", "id = 007": "", "id = 2 + 3": "5", "id = ''": "",
		"price = $9.50": "1", "day != 0000-00-00": "1 5",
	} {
		f.equal(strings.Join(words(f.output("filter", "t.csv", "--where", where, "then", "select", "-c", "id"))[1:], " "), ids)
	}
	f.swivel("filter", "t.csv", "--type", "id=int64", "--where", "id = 1,5").exits(2, "write '1,5'")
	f.equal(f.output("filter", "t.csv", "--type", "id=int64", "--where", "id = '1,5'"), "id,price,day\n")
}

func TestValuesThatACellHasAreNotMistyped(t *testing.T) {
	f := newFolder(t)
	f.write("commas.csv", "x;y\n1,5;a\n2;b\n")
	f.equal(f.output("filter", "commas.csv", "--where", "x = 1,5"), "x,y\n\"1,5\",a\n")
	f.write("thousands.csv", "x,y\n\"1,644\",a\n455,b\n")
	f.equal(f.output("filter", "thousands.csv", "--where", "x = 1,644"), "x,y\n\"1,644\",a\n")
	// No sample holds the cell.
	half := strings.Repeat("1,a\n", 400_000)
	late := "x,y\n" + half + half[:1236] + "<5,b\n" + half
	f.write("late.csv", late)
	f.equal(f.output("filter", "late.csv", "--where", "x=<5"), "x,y\n<5,b\n")
	f.equal(f.swivel("filter", "--where", "x=<5").from(strings.NewReader(late)).exits(0).stdout.String(), "x,y\n<5,b\n")
}

func TestAggregateNamesLoseTheirQuotes(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", "k,n\nx,2\n")
	f.equal(f.output("group", "t.csv", "--agg", `"a,b"=count(),"c=f(""d"")" = sum(n),5" pipes=max(n)`), `"a,b","c=f(""d"")","5"" pipes"`+"\n1,2,2\n")
	f.equal(f.output("pivot", "t.csv", "--on", "k", "--agg", `"a,b"=count(),c=sum(n)`), "\"x_a,b\",x_c\n1,2\n")
}

func TestCastsToFloatsTakeWhatADeclaredTypeDoes(t *testing.T) {
	f := newFolder(t)
	for _, c := range []struct{ cell, to, want string }{
		{"0.1", "float32", "0.1"},
		{`"1,234.1"`, "float32", "1234.1"},
		{"3.4028235e38", "float32", "3.4028235e+38"},
		{"0.100000001490116119384765625", "float32", "0.1"},
		{"9223372036854775808", "float64", "9223372036854776000"},
		{"16777217", "float32", ""},
		{"0.123456789", "float32", ""},
		{"1.0e39", "float32", ""},
		{"9007199254740993", "float64", ""},
		{"0.1", "float16", ""},
	} {
		f.write("t.csv", "k,x\na,NA\nb,"+c.cell+"\n")
		want := "k,x\na,\nb," + c.want + "\n"
		for _, line := range []string{"derive t.csv --type x=TYPE -e x=x::TYPE", "select t.csv --cast x=TYPE", "derive t.csv -e x=x::TYPE"} {
			args := words(strings.ReplaceAll(line, "TYPE", c.to))
			if c.want == "" {
				f.swivel(args...).exits(1, "line 3", "does not fit")
			} else {
				f.equal(f.output(args...), want)
			}
		}
		f.equal(f.output("derive", "t.csv", "-e", "x = try_cast(x as "+c.to+")"), want)
	}
	f.write("t.csv", "x\n0.1\n")
	f.output("convert", "t.csv", "-o", "t.parquet")
	f.swivel("select", "t.parquet", "--cast", "x=float32").exits(1, "does not fit")
	f.equal(f.output("derive", "t.parquet", "-e", "x = x::text::float32"), "x\n0.1\n")
}
