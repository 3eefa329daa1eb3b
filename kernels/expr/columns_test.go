package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/swivel-etl/swivel/kernels"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/expr"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
)

var (
	text, integer = arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	person        = arrow.StructOf(arrow.Field{Name: "login", Type: text, Nullable: true}, arrow.Field{Name: "id", Type: integer, Nullable: true})
)

// sample has four rows of many types. The dictionary of word has a value that no row uses.
var sample = sync.OnceValue(func() arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	add := func(name string, arr arrow.Array) {
		fields, arrays = append(fields, arrow.Field{Name: name, Type: arr.DataType(), Nullable: true}), append(arrays, arr)
	}
	parse := func(t arrow.DataType, values string) arrow.Array {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader("["+values+"]"))
		if err != nil {
			panic(err)
		}
		return arr
	}
	dictionary := func(ordered bool, indices, values string) arrow.Array {
		t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text, Ordered: ordered}
		return array.NewDictionaryArray(t, parse(t.IndexType, indices), parse(text, values))
	}
	add("n", parse(integer, "4, 0, null, -2"))
	add("b", parse(arrow.PrimitiveTypes.Int8, "127, -128, 1, null"))
	add("u", parse(arrow.PrimitiveTypes.Uint64, "18446744073709551615, 0, 1, null"))
	add("f", parse(arrow.PrimitiveTypes.Float32, `0.1, "NaN", null, -0.0`))
	add("h", parse(arrow.FixedWidthTypes.Float16, `1.5, 2, null, 0`))
	add("p", parse(&arrow.Decimal256Type{Precision: 50, Scale: 2}, `"1.25", "-3.50", null, "0"`))
	add("s", parse(arrow.BinaryTypes.LargeString, `"12", "x", null, "é"`))
	add("raw", parse(arrow.BinaryTypes.Binary, `"/w==", "", null, "YQ=="`))
	add("word", dictionary(false, "0, null, 2, 0", `"7", "bad", "0"`))
	add("size", dictionary(true, "2, 0, null, 1", `"small", "medium", "large"`))
	add("d", parse(arrow.FixedWidthTypes.Date32, `"2024-01-31", "1600-02-29", null, "1970-01-01"`))
	add("t", parse(&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "Asia/Tokyo"}, `"2024-01-31T20:00:00Z", "1969-12-31T23:59:59Z", null, "2262-01-01T00:00:00Z"`))
	add("clock", parse(arrow.FixedWidthTypes.Time32s, `"09:30:00", "00:00:00", null, "23:59:59"`))
	add("span", parse(arrow.FixedWidthTypes.Duration_ms, `1500, -1, null, 0`))
	add("tags", parse(arrow.LargeListOf(text), `["a", "b"], [], null, [null, "c"]`))
	add("actor", parse(person, `{"login": "ann", "id": 1}, null, {"id": 3}, {"login": "bo", "id": 4}`))
	add("actor.id", parse(integer, "10, 20, 30, 40"))
	add("team", parse(arrow.ListOf(person), `[{"login": "cy"}], [], null, [null]`))
	add("m", parse(arrow.MapOf(text, integer), `[{"key": "a", "value": 1}], [], null, [{"key": "b", "value": 2}, {"key": "a", "value": 3}]`))
	add("nothing", parse(arrow.Null, "null, null, null, null"))
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, 4)
})

// lastColumn runs a step on the sample, and prints the last column of its result.
func lastColumn(t testing.TB, options kernels.Options) (string, error) {
	in, err := array.NewRecordReader(sample().Schema(), []arrow.RecordBatch{sample()})
	if err != nil {
		return "", err
	}
	defer in.Release()
	out, err := kernels.Apply(t.Context(), in, options)
	if err != nil {
		return "", err
	}
	defer out.Release()
	var values []string
	for out.Next() {
		v := vec.FromArrow(nil, out.RecordBatch().Column(out.Schema().NumFields()-1))
		for row := range v.Rows() {
			values = append(values, format.Value(v, row))
		}
	}
	return strings.Join(values, " "), out.Err()
}

func derived(t testing.TB, expression string) (string, error) {
	return lastColumn(t, kernels.DeriveOptions{Expressions: []string{"result = " + expression}})
}

var columnCases = map[string]string{
	"b * b": "16129 16384 1 null", "-b": "-127 128 -1 null", "u + 1": "18446744073709551616 1 2 null", "u // 2": "9223372036854775807 0 0 null", "u > n": "true false null null",
	"p * p": "1.5625 12.2500 null 0.0000", "round(p, 1)": "1.3 -3.5 null 0.0", "p / n": "0.3125 null null -0", "8 % n": "0 null null 0",
	"f = 0.1": "true false null false", "f > 1": "false true null false", "f in (0, 'NaN')": "false true null true", "h >= 1.5": "true true null false",
	"if(s ~ '^\\d+$', s::int, -1)": "12 -1 -1 -1", "n > 0 and ln(n) > 1": "true false null false", "n <= 0 or sqrt(n) = 2": "true true null true",
	"coalesce(n, cast(s as int))": "4 0 null -2", "try_cast(s as int)": "12 null null null", "left(md5(raw), 4)": "0059 d41d null 0cc1",
	"word::int + 1": "8 null 1 8", "coalesce(word, 'none')": "7 none 0 7", "14 // word::int": "2 null null 2", "concat(word, '!')": "7! ! 0! 7!",
	"size > 'small'": "true false null true", "coalesce(size, 'large') < 'medium'": "false true false false", "least(size, 'medium')": "medium small medium medium",
	"day(t)": "1 1 null 1", "t >= '2024-02-01'": "true false null true", "year(d)": "2024 1600 null 1970", "hour(clock)": "9 0 null 23",
	"epoch(span * 2)": "3 -0.002 null 0", "span > interval 1 second": "true false null false", "clock - time '09:00'": "PT30M PT-9H null PT14H59M59S",
	"tags[1]": "a null null null", "tags[-1]": "b null null c", "len(tags)": "2 0 null 2", "list_contains(tags, 'c')": "false false null true",
	"array_to_string(tags, '+')": "a+b  null c", "coalesce(tags, string_split('z', ','))": `["a","b"] [] ["z"] [null,"c"]`,
	"actor.login": "ann null null bo", "actor.id": "10 20 30 40", `"actor".id`: "1 null 3 4", "team[1].login": "cy null null null", "m['a']": "1 null null 3",
	"nothing + 1": "null null null null", "coalesce(nothing, n)": "4 0 null -2", "s like word || '%'": "false null null false",
}

func TestColumnsOfEveryLayout(t *testing.T) {
	for expression, want := range columnCases {
		if got, err := derived(t, expression); got != want || err != nil {
			t.Errorf("%s is %s (%v), want %s", expression, got, err, want)
		}
	}
}

func TestPlainFormTakesFields(t *testing.T) {
	for where, want := range map[string]int{"actor.login = ann": 1, "actor.login in ann,bo": 2, "s != actor.login": 2, "s != word.csv": 3, `actor.login = 'bo' or "actor".id = 3`: 2} {
		if got, err := lastColumn(t, kernels.FilterOptions{Where: []string{where}}); len(strings.Fields(got)) != want || err != nil {
			t.Errorf("%s keeps %d rows (%v), want %d", where, len(strings.Fields(got)), err, want)
		}
	}
}

func TestErrorsNameTheRow(t *testing.T) {
	for expression, want := range map[string]string{
		"if(n < 4, sqrt(n), 0)": `row 4, column "n": -2 has no square root`, "n = 0 and s::int > 1": `row 2: "x" does not fit`,
		"ln(word::int)": `row 3, column "word": 0 has no logarithm`, "t + interval 1 year": "row 4", "if(n = 0, 'x'::int, 1)": "row 2",
		"size < 'huge'": `"huge" is not one of the categories`, "actor.name": `its fields are "login", "id"`, "acter.login": `there is no column "acter.login"`,
	} {
		if _, err := derived(t, expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

var counted int

var registered = sync.OnceValue(func() error {
	return expr.Register(expr.Function{
		Name: "count_values", Usage: "count_values(text)", Takes: []expr.Param{expr.Text}, Returns: text,
		Loop: func(in *expr.Input) (*vec.Vector, error) {
			counted += in.Rows
			return in.Args[0], nil
		},
	})
})

func TestRegisteredFunctionRunsOncePerValue(t *testing.T) {
	if err := registered(); err != nil {
		t.Fatal(err)
	}
	if expr.Register(expr.Function{Name: "lower", Bind: func(*expr.Call) error { return nil }}) == nil {
		t.Error("lower was replaced")
	}
	in, _ := array.NewRecordReader(sample().Schema(), []arrow.RecordBatch{sample()})
	defer in.Release()
	long, err := kernels.Unpivot(t.Context(), in, kernels.UnpivotOptions{Keep: []string{"s"}, Columns: []string{"n", "b", "actor.id"}})
	if err != nil {
		t.Fatal(err)
	}
	defer long.Release()
	counted = 0
	out, err := kernels.Derive(t.Context(), long, kernels.DeriveOptions{Expressions: []string{"x = count_values(s) || count_values('!')"}})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Release()
	rows := 0
	for out.Next() {
		rows += int(out.RecordBatch().NumRows())
	}
	// The constant is folded each time that the step is planned, which is at most thrice.
	if rows != 12 || counted < 4+1 || counted > 4+3 || out.Err() != nil {
		t.Errorf("%d values for %d rows (%v)", counted, rows, out.Err())
	}
}

func TestConditionsAreStated(t *testing.T) {
	for where, want := range map[string]string{
		"n > 1": "0 > 1", "n in 1,2": "0 in 1 2", "1 <= b and s is not null and n = b": "1 >= 1, 6 is not null", "d between '2024-01-01' and date '2024-12-31'": "10 >= 2024-01-01, 10 <= 2024-12-31",
		"n > 1.5": "", "n != 1": "", "n = 1 or n = 2": "", "not n > 1": "", "n + 1 > 2": "", "size > small": "",
	} {
		var got []string
		filter, _ := kernels.FilterOptions{Where: []string{where}}.Step()
		_, err := lastColumn(t, step(func(in *plan.Node) (*plan.Node, error) {
			n, err := filter.Plan(in)
			if err != nil {
				return nil, err
			}
			got = nil
			for _, c := range n.Conditions {
				got = append(got, fmt.Sprint(c.Column, " ", c.Op))
				for row := 0; c.Values != nil && row < c.Values.Rows(); row++ {
					got[len(got)-1] += " " + format.Value(c.Values, row)
				}
			}
			return n, nil
		}))
		if strings.Join(got, ", ") != want || err != nil {
			t.Errorf("%s states %q (%v), want %s", where, got, err, want)
		}
	}
}

type step plan.StepFunc

func (s step) Step() (plan.Step, error) { return plan.StepFunc(s), nil }

func checkRefusal(t *testing.T, expression string, err error) {
	_, isUsage := errors.AsType[*flow.UsageError](err)
	_, isData := errors.AsType[*flow.DataError](err)
	if err != nil && !isUsage && !isData {
		t.Errorf("%s: %.900v", expression, err)
	}
}

// TestAnyTypesAreServedOrRefused would see a panic as an error of another kind.
func TestAnyTypesAreServedOrRefused(t *testing.T) {
	operands := []string{"null", "'x'", "2", "0.5", "interval 1 month", "'2024-01-01'"}
	for _, field := range sample().Schema().Fields() {
		operands = append(operands, field.Name)
	}
	unary := "-X ; not X ; abs(X) ; round(X) ; sign(X) ; len(X) ; upper(X) ; md5(X) ; year(X) ; hour(X) ; epoch(X) ; epoch_ms(X) ; date_trunc('week', X) ; strftime(X, '%H') ; (X).id ; " +
		"timezone('UTC', X) ; try_cast(X as date) ; try_cast(X as int) ; try_cast(X as time) ; try_cast(X as interval) ; X in (1, 2) ; array_to_string(X, ',') ; string_split('a', X)"
	binary := strings.Split("X + Y ; X - Y ; X * Y ; X % Y ; X = Y ; X < Y ; greatest(X, Y) ; coalesce(X, Y) ; (X)[Y] ; contains(X, Y) ; date_diff('hour', X, Y)", " ; ")
	for _, x := range operands {
		forms := strings.Split(unary, " ; ")
		for _, y := range operands {
			for _, form := range binary {
				forms = append(forms, strings.ReplaceAll(form, "Y", y))
			}
		}
		for _, form := range forms {
			expression := strings.ReplaceAll(form, "X", x)
			_, err := derived(t, expression)
			checkRefusal(t, expression, err)
		}
	}
}

// FuzzExpressions demands a result or a clear refusal, from the parser on.
func FuzzExpressions(f *testing.F) {
	for expression := range columnCases {
		f.Add(expression)
	}
	for _, condition := range []string{"s = New York", `s in ('a', "b,c"),d`, "s !~ ^a|b", "2 is not null", "case n when 1 then interval '1 day' end", "extract(day from t)::decimal(4,1)"} {
		f.Add(condition)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		_, err := derived(t, expression)
		checkRefusal(t, expression, err)
		_, err = lastColumn(t, kernels.FilterOptions{Where: []string{expression}})
		checkRefusal(t, expression, err)
	})
}

func TestARepeatedSubexpressionFollowsItsColumns(t *testing.T) {
	for expressions, want := range map[string]string{
		"x = n * 2; y = n * 2 + n * 2":                               "16 0 null -8",
		"x = n * 2; n = n + 1; y = n * 2":                            "10 2 null -2",
		"k = 1; x = n + k; k = 2; y = n + k":                         "6 2 null 0",
		"x = n - b; k = n; n = b; b = k; y = n - b":                  "123 -128 null null",
		"x = if(n > 0, ln(n), 0); y = if(n > 0, ln(n) + 1, n) > 2":   "true false null false",
		"x = n * 0.5; y = coalesce(n * 0.5, 7); z = n * 0.5 + y + x": "6.0 0.0 null -3.0",
	} {
		if got, err := lastColumn(t, kernels.DeriveOptions{Expressions: strings.Split(expressions, "; ")}); err != nil || got != want {
			t.Errorf("%s gives %s (%v), want %s", expressions, got, err, want)
		}
	}
}
