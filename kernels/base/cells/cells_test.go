package cells

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	commas     = &Rules{}
	semicolons = &Rules{DecimalCommas: true, ThousandsPoints: true}
	tabs       = &Rules{DecimalCommas: true}
	rowSpot    = Spot{Place: func(row int) fault.Place { return fault.Place{Line: int64(row + 1)} }}
)

func observe(rules *Rules, cells ...string) *Evidence {
	e := NewEvidence(rules)
	e.Observe(nil, vec.Strings(cells...), rowSpot)
	return e
}

func printed(v *vec.Vector) string {
	values := make([]string, v.Rows())
	for row := range values {
		values[row] = format.Value(v, row)
	}
	return strings.Join(values, "|")
}

func withFormat(name string, thisColumn bool) *Rules {
	rules := new(Rules)
	f, err := ParseDateFormat(name)
	if err != nil || rules.AddDateFormat(f, thisColumn) != nil {
		panic(name)
	}
	return rules
}

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		rules               *Rules
		cells, want, remark string
	}{
		{commas, "1| -2 |NA|0|", "int64 1|-2|null|0|null", ""},
		{commas, "9223372036854775807|-9223372036854775808", "int64 9223372036854775807|-9223372036854775808", ""},
		{commas, "1|1.5|1e3|.5|-0.0|nan|-Inf", "float64 1|1.5|1000|0.5|-0|NaN|-Inf", ""},
		{commas, "0.10000000000000001|0.30000000000000004", "float64 0.1|0.30000000000000004", ""},
		{commas, "12345678901234567890|12345678901234567891", "decimal(38,0) 12345678901234567890|12345678901234567891", ""},
		{commas, "9223372036854775808|1", "decimal(38,0) 9223372036854775808|1", ""},
		{commas, "1234567890123456.78|0.12345", "decimal(38,5) 1234567890123456.78000|0.12345", ""},
		{commas, "9007199254740993|1.5", "decimal(38,1) 9007199254740993.0|1.5", ""},
		{commas, "9223372036854775808|1.5", "decimal(38,1) 9223372036854775808.0|1.5", ""},
		{commas, "1000000000000000000|1152921504606846976|1.5", "decimal(38,1) 1000000000000000000.0|1152921504606846976.0|1.5", ""},
		{commas, "1234567890123456.50|-1234567890123456.25", "decimal(38,2) 1234567890123456.50|-1234567890123456.25", ""},
		{commas, "9007199254740991|1152921504606847000|9.2233720368547758e+18|1.5", "float64 9007199254740991|1152921504606847000|9223372036854776000|1.5", ""},
		{commas, "192.168.100.200|10.200.100.100", "text", "could be an IP address"},
		{commas, "9007199254740993|NaN", "text", "fits neither"},
		{commas, "1e400", "text", "fits neither"},
		{&Rules{PreferDecimals: true}, "1.50|2", "decimal(38,2) 1.50|2.00", ""},
		{commas, "1|007", "text", `"007" (line 2) has a leading zero`},
		{commas, "+4930123", "text", "leading zero or plus"},
		{commas, "0x1F|T", "text", ""},
		{commas, "1|2|3|x", "text", `"x" (line 4) is a word among numbers`},
		{commas, "NA|na", "text", "--null"},
		{commas, "NA|DE", "text", ""},
		{commas, "TRUE|false|#N/A| True", "bool true|false|null|true", ""},

		{commas, "1,234.50|7", "float64 1234.5|7", ""},
		{commas, "1,644|455", "int64 1644|455", "thousands commas"},
		{commas, "1,234,567", "int64 1234567", ""},
		{commas, "1,234|5,678", "text", "--decimal-mark"},
		{commas, "12,5", "text", "--decimal-mark ,"},
		{commas, "1,644|455|1,234,567", "int64 1644|455|1234567", ""},
		{commas, "1,2|3,4,5|6,7,8", "text", ""},

		{commas, "594918104|30303E102", "text", "--type v=float64"},
		{commas, "1e+05|3", "float64 100000|3", ""},
		{commas, "345.1|250.01|345.10", "float64 345.1|250.01|345.1", `both "345.1" (line 1) and "345.10"`},
		{commas, "345.1|250.10|1.0|1", "float64 345.1|250.1|1|1", ""},
		{commas, "$9.50|$1,200.00", "text", "--type v=float64"},
		{commas, "9%|10%|20%|1.5%", "text", "--type v=float64"},
		{commas, "9%|100%", "text", "--type v=int64"},
		{commas, "$9|€10", "text", "another unit"},
		{commas, "$|%|()|-|US$", "text", ""},
		{commas, "9:30:00|11:00 PM|9 am|NA", "time 09:30:00|23:00:00|09:00:00|null", ""},
		{commas, "9:30|10:15", "time 09:30:00|10:15:00", ""},
		{commas, "09:30:00.000000001", "time[ns] 09:30:00.000000001", ""},
		{commas, "4:22|3:15", "text", ""},
		{commas, "2024-01-05" + strings.Repeat("|0000-00-00", 30), "text", "--null 0000-00-00"},
		{commas, strings.Repeat("n/k|", 30) + "1", "text", "--null n/k"},
		{commas, "1|2|3|4|5|?|not known", "text", "--null '?' --null 'not known'"},
		{commas, "1|x", "text", ""},
		{commas, "1|-", "text", "--null -"},
		{commas, "US|US|US", "text", ""},
		{commas, "1/22/20|1/2/20", "text", "dates with --date-format %m/%d/%y"},
		{commas, "22.01.20", "text", "--date-format %d.%m.%y"},
		{commas, "Jan 2024|Feb 2024", "text", ""},
		{commas, "2024-1-5|2024-10-15", "date 2024-01-05|2024-10-15", ""},
		{commas, "| ", "text null|null", ""},
		{withFormat("%s", true), "0|-1.5|1700000000", "timestamp[us,UTC] 1970-01-01T00:00:00Z|1969-12-31T23:59:58.5Z|2023-11-14T22:13:20Z", ""},
		{withFormat("%s", false), "1700000000", "timestamp[us,UTC] 2023-11-14T22:13:20Z", ""},
		{withFormat("%s", false), "1|2", "int64 1|2", ""},
		{&Rules{Declared: arrow.FixedWidthTypes.Boolean}, "t|F|y|No|1|0|true|NA", "bool true|false|true|false|true|false|true|null", ""},
		{&Rules{Declared: arrow.PrimitiveTypes.Float64}, "$1,200.00|($3)|$(4)|-$5|$-6|7-|\u22128", "float64 1200|-3|-4|-5|-6|-7|-8", ""},
		{commas, "1.234", "float64 1.234", ""},
		{tabs, "1.234", "float64 1.234", ""},
		{tabs, "1,234|455", "text", "--decimal-mark"},
		{semicolons, "1.234|5", "text", "--decimal-mark"},
		{semicolons, "1.234|0.125", "float64 1.234|0.125", ""},
		{semicolons, "1.234|12,5", "float64 1234|12.5", ""},
		{semicolons, "1,234|0,125", "float64 1.234|0.125", ""},
		{semicolons, "1 234,5|1\u00a0000", "float64 1234.5|1000", ""},
		{semicolons, "192.168.100.200|10.217.168.110", "text", "IP address"},
		{semicolons, "192.168.100.200|1.256.000.000", "int64 192168100200|1256000000", ""},
		{tabs, "192.168.100.200|7", "int64 192168100200|7", ""},
		{semicolons, "1.5|2,5", "text", "unlike"},
		{commas, "555 123 456", "text", "unlike"},
		{&Rules{DecimalMark: ','}, "1.234|1,234", "float64 1234|1.234", ""},

		{commas, "2024-02-29|NULL", "date 2024-02-29|null", ""},
		{commas, "2023-02-29", "text", ""},
		{commas, "2024-01-31|2024-01-31 09:30:00.25", "timestamp[us] 2024-01-31T00:00:00|2024-01-31T09:30:00.25", ""},
		{commas, "1969-12-31T23:59:59.000000001", "timestamp[ns] 1969-12-31T23:59:59.000000001", ""},
		{commas, "2024-01-31T09:30+01:00|2024-01-31T09:30:00Z", "timestamp[us,UTC] 2024-01-31T08:30:00Z|2024-01-31T09:30:00Z", ""},
		{commas, "2024-01-31T09:30:00Z|2024-01-31T09:30:00", "text", "offset"},
		{commas, "04/05/2021|23/05/2021", "date 2021-05-04|2021-05-23", ""},
		{commas, "4/5/2021|5/23/2021 1:05 PM", "timestamp[us] 2021-04-05T00:00:00|2021-05-23T13:05:00", ""},
		{commas, "04/05/2021", "text", "--date-format"},
		{commas, "23/05/2021|05/23/2021", "text", "unlike"},
		{commas, "31 Jan 2024|Feb 1, 2024|2024/03/04", "date 2024-01-31|2024-02-01|2024-03-04", ""},
		{commas, "1/31/24", "text", "--date-format"},
		{withFormat("%m/%d/%Y", false), "04/05/2021", "date 2021-04-05", ""},
		{withFormat("DD.MM.YY", true), "04.05.21", "date 2021-05-04", ""},
		{withFormat("%Y%m%d", false), "20240131|20240201", "date 2024-01-31|2024-02-01", ""},
		{withFormat("%Y%m%d", false), "20240131|20249999", "int64 20240131|20249999", ""},
		{&Rules{Declared: arrow.PrimitiveTypes.Int8}, "007|1.0", "int8 7|1", ""},
	} {
		cells := strings.Split(c.cells, "|")
		r := observe(c.rules, cells...).ParsePlan()
		got := cast.TypeName(r.Type)
		if !r.IsText() {
			watch := &Watch{NewEvidence(c.rules), rowSpot}
			v, err := r.Convert(nil, vec.Strings(cells...), watch)
			if err != nil || !watch.ParsePlan().Same(r) {
				t.Fatalf("%s: %v, or converting gave other evidence: %s", c.cells, err, watch.ParsePlan().Type)
			}
			got += " " + printed(v)
		}
		if remark := r.Remark("v"); got != c.want || !strings.Contains(remark, c.remark) || (remark == "") != (c.remark == "") {
			t.Errorf("%s: got %s, %q; want %s, %q", c.cells, got, remark, c.want, c.remark)
		}
	}
}

func TestDeclaredTypesRefuseWhatWouldChange(t *testing.T) {
	for _, c := range [][2]string{
		{"int64", "1.5"}, {"int8", "128"}, {"uint64", "-1"}, {"float64", "1234567890123456.78"}, {"decimal(4,1)", "0.25"}, {"decimal(4,1)", "1000"},
		{"date", "2024-01-31T09:00:00"}, {"timestamp[s]", "2024-01-31T09:00:00.5"}, {"timestamp[us]", "2024-01-31T09:00:00Z"}, {"bool", "2"}, {"int64", "--5"}, {"int64", "(-5)"}, {"int64", "$5%"}, {"time", "24:00"}, {"time", "13 PM"}, {"int64", "1,234"},
		{"float32", "16777217"}, {"float32", "0.123456789"}, {"float32", "1e39"}, {"float32", "1e-46"},
	} {
		declared, err := cast.ParseType(c[0])
		if err != nil {
			t.Fatal(err)
		}
		if v, err := Declared(declared, nil).Convert(nil, vec.Strings(c[1]), nil); err == nil {
			t.Errorf("%s as %s gave %s", c[1], c[0], printed(v))
		}
	}
	pinned := observe(&Rules{Declared: arrow.PrimitiveTypes.Int64, Pinned: true}, "1").ParsePlan()
	if _, err := pinned.Convert(nil, vec.Strings("00501"), nil); err == nil {
		t.Error("a pinned int64 took 00501")
	}
}

func TestDeclaredFloat32TakesWhatItGivesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	short, long := []string{"0.1"}, []string{"0.1", "3.4028235e38", "1e-45", "0.100000001490116119384765625", "-Inf"}
	for range 2000 {
		short = append(short, fmt.Sprintf("%d.%03d", r.IntN(1000), r.IntN(1000)))
		long = append(long, strconv.FormatFloat(r.NormFloat64(), 'g', -1, 32))
	}
	for _, cells := range [][]string{short, long} {
		v, err := Declared(arrow.PrimitiveTypes.Float32, nil).Convert(nil, vec.Strings(cells...), nil)
		if err != nil {
			t.Fatal(err)
		}
		for row, got := range vec.Values[float32](v) {
			if want, _ := strconv.ParseFloat(cells[row], 32); got != float32(want) {
				t.Fatalf("%s became %v", cells[row], got)
			}
		}
	}
}

// checkColumn demands that the fast loops prove what the slow classifier does,
// and that a column typed as numbers has the values that strconv and big give.
func checkColumn(t *testing.T, rules *Rules, cells []string) {
	defer basetest.UseVectors(basetest.UseVectors(len(cells)%3 != 0))
	cells = slices.Repeat(cells, 4) // The vector loop takes only shapes that it has seen.
	fast, slow, text := observe(rules, cells...), NewEvidence(rules), vec.Strings(cells...)
	for row := range text.Size {
		(&Watch{slow, rowSpot}).show(text, row)
	}
	r := fast.ParsePlan()
	SortKeys(text, rules)
	if !fast.DefinitelyText() && !r.Same(slow.ParsePlan()) {
		t.Fatalf("%q: the fast loops find %s, and the classifier %s", cells, r.Type, slow.ParsePlan().Type)
	}
	for _, reading := range []*ParsePlan{r, fast.NumberPlan(), fast.OrderPlan()} {
		if reading.IsText() {
			continue
		}
		v, err := reading.Convert(nil, text, nil)
		if err != nil && !reading.adaptive {
			t.Fatalf("%q as %s: %v", cells, reading.Type, err)
		}
		for row := 0; err == nil && kindOf(v.Type) == numberKind && reading.mark == point && row < len(cells); row++ {
			cell, got := string(trim([]byte(cells[row]))), format.Value(v, row)
			want, unparsed := strconv.ParseFloat(cell, 64)
			switch {
			case unparsed != nil || math.IsNaN(want):
			case v.Type.ID() == arrow.FLOAT64:
				if f := vec.Values[float64](v)[row]; math.Float64bits(f) != math.Float64bits(want) {
					t.Fatalf("%s became %v", cell, f)
				}
				if !reading.adaptive && !math.IsInf(want, 0) && !givesBack(want, cell) {
					t.Fatalf("%s was taken for a float", cell)
				}
			case !sameNumber(got, cell):
				t.Fatalf("%s became %s", cell, got)
			}
		}
	}
}

func sameNumber(x, y string) bool {
	left, _ := new(big.Rat).SetString(x)
	right, _ := new(big.Rat).SetString(y)
	return left.Cmp(right) == 0
}

func givesBack(f float64, cell string) bool {
	for precision := -1; precision < len(cell); precision++ {
		if sameNumber(strconv.FormatFloat(f, 'e', precision, 64), cell) {
			return true
		}
	}
	return false
}

func TestRandomNumbers(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		cells, kind := make([]string, 1+random.IntN(6)), random.IntN(5)
		for i := range cells {
			f := random.NormFloat64() * math.Pow10(random.IntN(24)-6)
			cells[i] = []string{
				strconv.FormatInt(random.Int64()>>random.IntN(64)-5, 10),
				strconv.FormatFloat(f, 'f', -1, 64),
				strconv.FormatFloat(f, 'f', random.IntN(6), 64),
				strconv.FormatFloat(f, 'g', 15+random.IntN(4), 64),
				fmt.Sprintf("%d.%0*d", random.IntN(3000), 1+random.IntN(16), random.Int64()>>random.IntN(64)),
			}[kind]
		}
		checkColumn(t, []*Rules{commas, semicolons}[seed%2], cells)
		if r := observe(commas, cells...).ParsePlan(); kind == 1 && r.Type.ID() != arrow.FLOAT64 && strings.Contains(strings.Join(cells, ""), ".") {
			t.Fatalf("the shortest floats %q are %s", cells, r.Type)
		}
	}
}

func TestNearNumbersAmongNumbers(t *testing.T) {
	for seed := range uint64(800) {
		random := rand.New(rand.NewPCG(seed, 1))
		cells := make([]string, 40)
		for i := range cells {
			cells[i] = strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(3)), 'f', random.IntN(3), 64)
		}
		odd := make([]byte, random.IntN(10))
		for i := range odd {
			odd[i] = "0001234..--,+ /:e"[random.IntN(17)]
		}
		cells[20+random.IntN(20)] = string(odd)
		checkColumn(t, commas, cells[seed%3:])
	}
}

func TestRandomTimestamps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		want := time.Unix(random.Int64N(250e9)-60e9, 1000*random.Int64N(1e6)).In(time.FixedZone("", 900*(random.IntN(90)-45)))
		cell := want.Format(time.RFC3339Nano)
		v, err := observe(commas, cell).ParsePlan().Convert(nil, vec.Strings(cell), nil)
		if err != nil || v.Type.ID() != arrow.TIMESTAMP || vec.Values[int64](v)[0] != want.UnixMicro() {
			t.Fatalf("%s became %s, %v", cell, printed(v), err)
		}
	}
}

func FuzzTyping(f *testing.F) {
	for _, seed := range []string{"1|2.5|-3", "1,234|5", "9007199254740993|1e3", "2024-01-31|1/2/2024|13/2/2024 1:00", "true|NA| 1 ", "$1|(2.5)|3%", "9:30|9 PM|25:00", "1/22/20|Jan-24"} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, column string, inSemicolons bool) {
		rules := commas
		if inSemicolons {
			rules = semicolons
		}
		checkColumn(t, rules, strings.Split(column, "|"))
	})
}

func BenchmarkConvert(b *testing.B) {
	for name, cell := range map[string]func(*rand.Rand) string{
		"integers":   func(r *rand.Rand) string { return strconv.Itoa(r.IntN(1e6)) },
		"money":      func(r *rand.Rand) string { return fmt.Sprintf("%.2f", 1000*r.Float64()) },
		"floats":     func(r *rand.Rand) string { return fmt.Sprint(100 * r.Float64()) },
		"timestamps": func(r *rand.Rand) string { return time.Unix(r.Int64N(2e9), 0).UTC().Format(time.DateTime) },
	} {
		b.Run(name, func(b *testing.B) {
			random, cells, pool := rand.New(rand.NewPCG(1, 1)), make([]string, 8192), mem.NewPool()
			for i := range cells {
				cells[i] = cell(random)
			}
			text, watch := vec.Strings(cells...), &Watch{observe(commas, cells...), rowSpot}
			reading := watch.ParsePlan()
			for b.Loop() {
				a := pool.NewArena()
				if _, err := reading.Convert(a, text, watch); err != nil {
					b.Fatal(err)
				}
				a.Release()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(cells)), "ns/cell")
		})
	}
}
