package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/mattn/go-runewidth"

	"github.com/swivel-etl/swivel/kernels/base/cast"
	"github.com/swivel-etl/swivel/kernels/base/cells"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"2 + 3 * 4 - -1": "15", "not 1 = 2 and false or true": "true", "'a' || 1 + 2": "a3", "1 = 1 is null": "false",
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808 + 1": "9223372036854775809", "0.1 + 0.2 = 0.3": "true",
		"0.00000000000000000001 * 0.00000000000000000001 * 3": "0.0000000000000000000000000000000000000003",
		"'NaN'::double = 'NaN'::double":                       "true", "'NaN'::double > 1e308": "true", "-0e0 = 0e0": "true", "-0e0 < 0e0": "false",
		"round(-2.5)": "-3", "round(99.95, 1)": "100.0", "round(1250, -2)": "1300", "round(5, -30)": "0", "round(0.49999999999999994e0)": "0",
		"log10(1000)": "3", "1 in (2, null)": "null", "1 not in (2, 3)": "true", "null and false": "false",
		"if(true, 1, cast('x' as int))": "1", "coalesce(1, sqrt(-1))": "1", "false and ln(0) > 1": "false", "case -1 when -1 then 'a' end": "a",
		"try_cast('x' as int)": "null", "try_cast(300 as int8)": "null", "'007'::int": "7", "1.5::text": "1.5",
		"substr('hello', 0, 2)": "h", "substr('héllo', -4, 2)": "él", "substr('hello', 3, -2)": "he", "right('héllo', -2)": "llo",
		"substr('hello', -7, 3)": "h", "substr('héllo', -7, 3)": "h", "substr('hello', -128, 3)": "", "substr('hello', -128)": "hello", "substr('hello', 8, -3)": "o",
		"'50%' like '50!%' escape '!'": "true", "'aba' like 'ab%ba'": "false", "string_split('ab', '')": `["a","b"]`,
		"extract(year from date '1066-10-14')": "1066", "week(date '2021-01-03')": "53", "date '1899-12-31' + interval 2 month": "1900-02-28T00:00:00",
		"time '23:00' + interval 2 hour": "01:00:00", "interval 1 day > interval 23 hour": "true", "-interval 2 day": "P-2D",
		"timestamp '2024-01-02 03:00' - date '2024-01-01'": "PT27H", "timestamp '2024-01-02 03:04:05'::time": "03:04:05",
		// Time functions go by a timestamp's own zone. Paris put its clocks on at 02:00 on 31 March, and back at 03:00 on 27 October.
		"hour(PARIS('2024-07-01 22:30:00Z'))": "0", "day(PARIS('2024-07-01 22:30:00Z'))": "2",
		"PARIS('2024-03-30 12:00') + interval 1 day":            "2024-03-31T12:00:00+02:00",
		"PARIS('2024-03-30 12:00') + interval 24 hour":          "2024-03-31T13:00:00+02:00",
		"date_trunc('day', PARIS('2024-03-31 12:00'))":          "2024-03-31T00:00:00+01:00",
		"date_trunc('hour', PARIS('2024-10-27 00:30:00Z'))":     "2024-10-27T02:00:00+02:00",
		"date_diff('hour', PARIS('2024-03-31'), '2024-04-01')":  "23",
		"strftime(PARIS('2024-07-01 22:30:00Z'), '%d %H:%M%z')": "02 00:30+02",
		"PARIS('2024-07-01 22:00:00Z') = date '2024-07-02'":     "true",
	} {
		text = inParis.ReplaceAllString(text, "cast($1 as timestamp[us,Europe/Paris])")
		if got, err := valueOf(text); got != want {
			t.Errorf("%s is %s (%v), want %s", text, got, err, want)
		}
	}
}

var inParis = regexp.MustCompile(`PARIS\(('.*?')\)`)

func TestErrorsMarkThePlace(t *testing.T) {
	// The mark is under what follows the @.
	for text, want := range map[string]string{
		"1 + @": "a value is expected", "(1 + 2@": `")" is expected`, "1 @2": "operator missing", "@'a": "not closed", "2 @^ 3": "pow(x, y)",
		"1 < 2 @< 3": "do not chain", "1 @-- 2": "no comments", "'é日本' || @uper('a')": "did you mean upper?", "@unusd": `did you mean "unused"?`,
		"@substr('a')": "substr(text, start, [count])", "1 + @'a'": "needs a number", "@between()": "no function", "1::@intt": "is not a type",
		"9223372036854775807 @+ 1": "overflows", "@abs(-9223372036854775808)": "overflows", "@cast(2.5 as int)": "does not fit",
		"99999999999999999999999999999999999999 @+ 1": "overflows", "@date '2024-02-30'": "does not fit", "@make_date(2023, 2, 29)": "no date",
		"date_trunc(@'fortnight', '2024-01-01')": "not a unit", "timezone(@'Local', '2024-01-01')": "not a time zone", "'a' ~ @'('": "regular expression",
		"@strptime('2024-01-13', '%Y-%d-%m')": "does not fit the format", "strftime('2024-01-01', @'%Q')": "directives", "if(true, 1, @'a')": "one kind",
		"@lpad('a', 99999999, 'b')": "at most", "date '2024-01-01' @+ 1.5": "there is no date + decimal", "lower('A') > @5": "write '5'",
		"timestamp '2024-01-01 10:00'@::date": "date_trunc", "date '2024-01-01' > 2024-01@-31": "write '2024-01-31'",
	} {
		before, after, _ := strings.Cut(text, "@")
		_, err := valueOf(before + after)
		mark := fmt.Sprintf("\n  %s%s\n  %s^", before, after, strings.Repeat(" ", runewidth.StringWidth(before)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), mark) {
			t.Errorf("%s: got %v\nwant %q and%s", text, err, want, mark)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, closing string, depth int) string {
		return strings.Repeat(open, depth) + "1" + strings.Repeat(closing, depth)
	}
	for _, brackets := range [][2]string{{"(", ")"}, {"abs(", ")"}, {"- (", ")"}, {"if(true, ", ", 2)"}} {
		depth := maxDepth / (1 + strings.Count(brackets[0], "-"))
		if got, err := valueOf(nest(brackets[0], brackets[1], depth)); got != "1" {
			t.Errorf("%s at the limit: %s, %.200v", brackets, got, err)
		}
		if _, err := valueOf(nest(brackets[0], brackets[1], depth+1)); err == nil || !strings.Contains(err.Error(), "nests more than 200") {
			t.Errorf("%s past the limit: %.200v", brackets, err)
		}
	}
	if got, err := valueOf(nest("", " + 1", 3000)); got != "3001" {
		t.Errorf("a long sum: %s, %.200v", got, err)
	}
	for _, text := range []string{nest("", " + 1", 100_000), nest("nullif(", ", 2)", 100), nest("case ", " when 1 then 1 when 2 then 2 end", 100), nest("1 in (", ")", 100_000)} {
		if _, err := valueOf(text); err == nil || len(err.Error()) > 500 {
			t.Errorf("%.40s...: %.600v", text, err)
		}
	}
}

// TestDecimalsAreExact has big.Rat as its oracle, on numbers of every length.
func TestDecimalsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	number := func() (string, *big.Rat) {
		digits := make([]byte, 1+r.IntN(37))
		for i := range digits {
			digits[i] = "00123456789999"[r.IntN(14)]
		}
		point := r.IntN(len(digits))
		text := "-"[:r.IntN(2)] + string(digits[:point]) + "." + string(digits[point:])
		value, _ := new(big.Rat).SetString(text)
		return text, value
	}
	floor := func(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }
	for range 2000 {
		left, x := number()
		right, y := number()
		digits := r.IntN(20)
		rounded, _ := new(big.Rat).SetString(x.FloatString(digits))
		float, _ := x.Float64()
		cases := map[string]*big.Rat{
			left + " + " + right: new(big.Rat).Add(x, y), left + " - " + right: new(big.Rat).Sub(x, y), left + " * " + right: new(big.Rat).Mul(x, y),
			"abs(" + left + ")": new(big.Rat).Abs(x), "floor(" + left + ")": floor(x), fmt.Sprintf("round(%s, %d)", left, digits): rounded,
			"ceil(" + left + ")":                                new(big.Rat).Neg(floor(new(big.Rat).Neg(x))),
			fmt.Sprintf("(%s < %s)::int", left, right):          big.NewRat(bit[int64](x.Cmp(y) < 0), 1),
			fmt.Sprintf("(%s * 1e0 = %.17e)::int", left, float): big.NewRat(1, 1),
		}
		if y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			cases[left+" % "+right] = new(big.Rat).Sub(x, whole.Mul(whole, y))
		}
		for text, want := range cases {
			printed, err := valueOf(text)
			if err != nil && len(left)+len(right) > cast.Digits128 && (strings.Contains(err.Error(), "overflows") || strings.Contains(err.Error(), "does not fit")) {
				continue
			}
			if got, ok := new(big.Rat).SetString(printed); !ok || got.Cmp(want) != 0 {
				t.Fatalf("%s is %s (%v), want %s", text, printed, err, want.FloatString(40))
			}
		}
	}
}

func TestShortcutsAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for range 100_000 {
		n, by := int64(r.Uint64())>>r.IntN(64), max(r.Int64()>>r.IntN(63), 1)
		if got, want := newDivisor(by).floor(n), new(big.Int).Div(big.NewInt(n), big.NewInt(by)).Int64(); got != want {
			t.Fatalf("%d divided by %d is %d, want %d", n, by, got, want)
		}
	}
	for days := int64(firstTableDay - 40); days < firstTableDay+tableDays+40; days++ {
		if date := theCalendar().date(days); date != slowDate(days) || theCalendar().monthStart(date.months()) != days-int64(date.day)+1 {
			t.Fatalf("day %d is %v", days, date)
		}
	}
}

func TestSearchesAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	text := func(most int) string {
		letters := make([]byte, r.IntN(most))
		for i := range letters {
			letters[i] = "aaaaaab"[r.IntN(7)]
		}
		return string(letters)
	}
	for range 2000 {
		texts, part := make([]string, 1+r.IntN(20)), text(1+r.IntN(70))
		for i := range texts {
			texts[i] = text(1+r.IntN(100)) + part[r.IntN(2)*len(part):] + text(3)
		}
		v := vec.Strings(texts...)
		for row, got := range containing(nil, v, []byte(part)) {
			if want := strings.Index(texts[row], part); got != (want >= 0) || index(v.Text(row), []byte(part)) != want {
				t.Fatalf("%q in row %d of %q", part, row, texts)
			}
		}
	}
}

func TestARulerCountsRunes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 1))
	for range 2000 {
		letters := []rune([]string{"a", "aaaaaaaé", "aé€😀", "😀"}[r.IntN(4)])
		texts, counts := make([]string, 1+r.IntN(20)), make([]int64, 20)
		for i := range texts {
			for range r.IntN(1 + r.IntN(90)) {
				texts[i] += string(letters[r.IntN(len(letters))])
			}
			counts[i] = r.Int64N(1+r.Int64N(90)) - 2
		}
		v := vec.Strings(texts...)
		chars := newRuler(nil, v)
		lengths, positions := chars.lengths(), chars.after(counts[:len(texts)])
		for row, text := range texts {
			runes := []rune(text)
			want := string(runes[:min(max(int(counts[row]), 0), len(runes))])
			if got := string(v.Data[v.Starts[row]:positions[row]]); got != want || int(lengths[row]) != len(runes) {
				t.Fatalf("%q has %d characters, and its first %d are %q", text, lengths[row], counts[row], got)
			}
		}
	}
}

// What try_cast makes of a value must not depend on the values beside it.
func TestTryCastIsCastOfEachRow(t *testing.T) {
	cells := strings.Split("1|2.5|300|x|1e2|1E-2|NaN|-inf|$5|R$5|5%|€5|(7)|1,234.5|1,234| 8 |NA||12a|0x1F|5 kr|2024-01-31|2024-02-30|3 Jan 2024|2024-01-31 10:00|true", "|")
	for _, target := range []arrow.DataType{arrow.PrimitiveTypes.Int8, intType, floatType, cast.Decimal(4, 1), dateType, timestampType, boolType} {
		convert := parsing(target, nil)
		all, err := trying(parsingOrNull(target, nil))(nil, vec.Strings(cells...))
		if err != nil {
			t.Fatal(err)
		}
		for row, cell := range cells {
			want := "null"
			if one, err := convert(nil, vec.Strings(cell)); err == nil {
				want = format.Value(one, 0)
			}
			if got := format.Value(all, row); got != want {
				t.Errorf("%q as %s is %s, want %s", cell, target, got, want)
			}
		}
	}
}

func TestALayoutReadsWhatTheGeneralParserDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	for _, pattern := range []string{"%d/%m/%Y %H:%M:%S", "%Y%m%d", "%F %H", "%m·%d·%YT%H%M"} {
		spelling, err := cells.ParseDateFormat(pattern)
		rules := &cells.Rules{Declared: timestampType}
		if err != nil || rules.AddDateFormat(spelling, true) != nil {
			t.Fatal(pattern, err)
		}
		texts := make([]string, 5000)
		for i := range texts {
			two := func(below int) string { return fmt.Sprintf("%02d", r.IntN(below)) }
			text := []byte(strings.NewReplacer("%Y", two(30)+two(100), "%m", two(14), "%d", two(33), "%H", two(25), "%M", two(61), "%S", two(61)).Replace(strings.ReplaceAll(pattern, "%F", "%Y-%m-%d")))
			if r.IntN(4) == 0 {
				text[r.IntN(len(text))] = "/:0 9a"[r.IntN(6)]
			}
			texts[i] = string(text[r.IntN(10)/9:])
		}
		general := cells.NewEvidence(rules).ParsePlan().ConvertOrNull
		want, badWant := general(nil, vec.Strings(texts...))
		got, badGot := layoutOf(pattern).before(general, true)(nil, vec.Strings(texts...))
		if badWant != nil || badGot != nil {
			t.Fatal(badWant, badGot)
		}
		for row, text := range texts {
			if format.Value(got, row) != format.Value(want, row) {
				t.Fatalf("%q is %s, want %s", text, format.Value(got, row), format.Value(want, row))
			}
		}
	}
}
