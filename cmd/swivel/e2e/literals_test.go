package e2e_test

import (
	"strings"
	"testing"
)

const everyday = `id,zip,price,rate,iso,us,big,ok,done,name
100,00501,"$1,200.50",12%,2024-01-31,1/31/2024,"1,200",yes,TRUE,Ann
200,10001,$9.50,5%,2024-02-01,2/1/2024,950,no,FALSE,true
100200,02134,$100.00,N/A,2024-12-05,12/5/2024,"100,200",Yes,TRUE,"1,200"
`

func TestEqualsTakesTheColumnsOwnSpelling(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", everyday)
	for where, ids := range map[string]string{
		"price = $9.5": "200", "price = '$100'": "100200", "price != $9.5": "100 100200", "price = $1,200.5": "100",
		"price in ('$9.5', 100, 'free')": "200 100200", "rate = 5.0%": "200", "rate in 5.0%,N/A": "200 100200",
		"us = 02/01/2024": "200", "us in ('02/01/2024', '2024-12-05')": "200 100200", "done = yes": "100 100200",
		"big = 100,200": "100200", "price::text = '$9.5'": "", "id in 100,200": "100 200", "id > 1,000": "100200",
		// These are sought as they are written.
		"id = '100,200'": "", "id = 0100": "", "price = '€9.50'": "", "iso != 0000-00-00": "100 200 100200", "iso = pending": "",
		"name = 1,200": "100200", "name = true": "200", "ok = 'true'": "", "ok = yes": "100", "zip = 00501": "100", "name in (Ann, Bob)": "100",
	} {
		if got := words(f.output("filter", "a.csv", "--where", where, "then", "select", "-c", "id"))[1:]; strings.Join(got, " ") != ids {
			t.Errorf("%s keeps %v, want %s", where, got, ids)
		}
	}
	f.write("commas.csv", "id;x\n1;1,50\n2;2,25\n")
	f.equal(f.output("filter", "commas.csv", "--where", "x = 1,5", "then", "select", "-c", "id"), "id\n1\n")
}

func TestConditionsThatCouldOnlyMisleadAreRefused(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", everyday)
	for where, want := range map[string]string{
		"id = 100,200": "could be a list", "id != 100,200": "could be a list", "id = 100,200,300": "could be a list", "id = 100 200": "could be a list",
		"zip = 00501,10001": `"in 1,5"`, "iso = '02/01/2024'": "has the type date", "iso = 2024-01": "has the type date", "iso = 2024-02-30": "has the type date",
		"ok = true": "--type ok=bool", "ok != False and id > 1": "--type ok=bool", "name in ('Ann', 'Bob');": `";"`,
	} {
		f.swivel("filter", "a.csv", "--where", where).exits(2, want)
	}
	f.equal(f.output(words("filter a.csv --where ok=true --type ok=bool then select -c id")...), "id\n100\n100200\n")
}

func TestCellsPastTheSamplesDecideHowAValueIsRead(t *testing.T) {
	f := newFolder(t)
	for _, c := range []struct{ usual, rare, where string }{
		{"7", `"100,200"`, "x = 100,200"},
		{"007", `"007,008"`, "x = 007,008"},
		{"$7.00", "free\n$9.50", "x = $9.50"},
		{"2024-01-31", "02/01/2024", "x = 02/01/2024"},
	} {
		usual := strings.Repeat(c.usual+"\n", 300_000)
		f.write("a.csv", "x\n"+usual+c.rare+"\n"+usual+usual[:len(usual)/3])
		f.equal(f.output("filter", "a.csv", "--where", c.where, "then", "group", "--agg", "count()"), "count\n1\n")
	}
}

func TestNewNamesLoseTheirQuotes(t *testing.T) {
	f := newFolder(t)
	f.write("a.csv", "k,v\nx,1\n")
	for command, want := range map[string]string{
		`select --rename k="a,b",v="c=""d"""`:                        `"a,b","c=""d""" x,1`,
		`select --rename k=5"x6",v="a"b`:                             `"5""x6""","""a""b" x,1`,
		`unpivot --in v="a,b" --name-col "n" --value-col "w,z"`:      `k,n,"w,z" x,"a,b",1`,
		`unpivot -c v --position "p" --row-number "r" --no-name-col`: `k,value,r,p x,1,1,1`,
		`pivot --on k --agg sum(v) --in x="a,b",y=c,"z=d,e"`:         `"a,b",c,"d,e" 1,,`,
		`distinct -c k --as "a,b"`:                                   `"a,b" 1`,
		`explode -c k --sep ; --as "a,b" --position "p"`:             `"a,b",v,p x,1,1`,
		`convert --source-col "a,b"`:                                 `k,v,"a,b" x,1,a.csv`,
	} {
		args := words(command)
		f.equal(strings.Join(words(f.output(append([]string{args[0], "a.csv"}, args[1:]...)...)), " "), want)
	}
	f.swivel(words(`pivot a.csv --on k --agg sum(v) --in x="a=b"`)...).exits(2, "cannot hold =")
}
