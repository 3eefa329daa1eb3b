package main

import (
	"cmp"
	"fmt"
	"strings"
)

// operands has a column of each kind that functions take. Few of its values repeat, so no tool can compute once for many rows.
var operands = computed("operands.parquet", 5e6, `(dice(i, 1) % 1000000000)::BIGINT - 400000000 AS a, 1 + (dice(i, 2) % 1000000)::BIGINT AS b,
	if(dice(i, 3) % 5 = 0, NULL, dice(i, 4) % 1000000)::BIGINT AS gappy, 0.001 + dice(i, 5) % 100000000 / 1e6 AS x, 0.5 + dice(i, 6) % 100000000 / 4e7 AS y,
	((dice(i, 7) % 10000000)::DECIMAL(12, 0) * 0.01)::DECIMAL(12, 2) AS price, ((1 + dice(i, 8) % 1000000)::DECIMAL(8, 0) * 0.0001)::DECIMAL(8, 4) AS rate,
	dice(i, 9) % 2 = 0 AS p, if(dice(i, 10) % 9 = 0, NULL, dice(i, 11) % 3 = 0) AS q,
	[' ', '', '', ''][1 + (dice(i, 12) % 4)::INT] || ['Oslo', 'new york', 'Lima', 'SAN JOSE', 'Cairo', 'Zürich', 'Perth'][1 + (dice(i, 13) % 7)::INT]
		|| ',' || hex(dice(i, 14) % 10000000) || ',wk' || dice(i, 15) % 53 || ['', '', ' '][1 + (dice(i, 16) % 3)::INT] AS s,
	hex(dice(i, 17) % 4000000000) AS code, (dice(i, 18) % 1000000000)::TEXT AS digits, if(dice(i, 19) % 10 = 0, 'n/a', (dice(i, 20) % 10000000 / 100)::TEXT) AS dirty,
	DATE '1990-01-01' + (dice(i, 21) % 15000)::INT AS d, DATE '1990-01-01' + (dice(i, 22) % 15000)::INT AS e,
	TIMESTAMP '2015-01-01' + to_seconds((dice(i, 23) % 300000000)::BIGINT) AS t, TIMESTAMP '2015-01-01' + to_seconds((dice(i, 24) % 300000000)::BIGINT) AS u,
	strftime(TIMESTAMP '2015-01-01' + to_seconds((dice(i, 25) % 300000000)::BIGINT), '%d/%m/%Y %H:%M:%S') AS stamp,
	list_transform(range(1 + (dice(i, 26) % 3)::INT), lambda k: 'tag' || dice(i, 30 + k) % 500) AS tags, {'lat': dice(i, 27) % 100000000 / 1e6, 'id': i} AS place`)

// A timedCall is an expression as swivel, Polars and, if it differs, DuckDB write it. Polars' is empty if it has none.
type timedCall struct{ name, swivel, polars, sql string }

// functionsSuite times every operator and function. Each result is reduced to one value, so that writing it hides nothing.
func functionsSuite() []workload {
	var suite []workload
	for _, kind := range []struct {
		reduce string
		calls  []timedCall
	}{{"sum", numberCalls}, {"sum", conditionCalls}, {"max", textCalls}, {"max", timeCalls}} {
		for _, call := range kind.calls {
			j := newJob(fmt.Sprintf(`group --agg "v=%s(%s)"`, kind.reduce, call.swivel), fmt.Sprintf("SELECT %s(%s) AS v FROM {t}", kind.reduce, cmp.Or(call.sql, call.swivel)),
				fmt.Sprintf("%s = map(c, %s)\nt.select(v=(%s).%s())", operandNames, pythonList(strings.ReplaceAll(operandNames, " ", "")), call.polars, kind.reduce)).rounded("")
			w := newWorkload("fn-"+call.name, operands, j, "parquet", faster(1))
			if call.polars == "" {
				w.peers = []string{duckdbCLI, duckdbRunner}
			}
			suite = append(suite, w)
		}
	}
	return suite
}

// operandNames are Python's variables for the columns. The table itself is t there, so that column is c('t').
const operandNames = "a, b, gappy, x, y, price, rate, p, q, s, code, digits, dirty, d, e, u, stamp, tags, place"

var numberCalls = []timedCall{
	{name: "add", swivel: "a + b", polars: "a + b"},
	{name: "add-float", swivel: "x + y", polars: "x + y"},
	{name: "add-decimal", swivel: "price + rate", polars: "price + rate"},
	{name: "subtract", swivel: "a - 7", polars: "a - 7"},
	{name: "subtract-dates", swivel: "d - e", polars: "(d - e).dt.total_days()"},
	{name: "negate", swivel: "-a", polars: "-a"},
	{name: "multiply", swivel: "b * b", polars: "b * b"},
	{name: "multiply-float", swivel: "x * y", polars: "x * y"},
	{name: "multiply-decimal", swivel: "price * rate", polars: "price.cast(pl.Float64) * rate.cast(pl.Float64)"},
	{name: "divide", swivel: "a / b", polars: "a / b"},
	{name: "quotient", swivel: "b // 7", polars: "b // 7"},
	{name: "remainder", swivel: "gappy % b", polars: "gappy % b"},
	{name: "field", swivel: "place.lat", polars: "place.struct.field('lat')"},
	{name: "case", swivel: "case when a < 0 then b when a < 300000000 then b + 1 else 0 end", polars: "pl.when(a < 0).then(b).when(a < 300000000).then(b + 1).otherwise(0)"},
	{name: "if", swivel: "if(p, x, y)", polars: "pl.when(p).then(x).otherwise(y)"},
	{name: "coalesce", swivel: "coalesce(gappy, 0)", polars: "gappy.fill_null(0)"},
	{name: "nullif", swivel: "nullif(b, 7)", polars: "pl.when(b != 7).then(b)"},
	{name: "greatest", swivel: "greatest(a, b)", polars: "pl.max_horizontal(a, b)"},
	{name: "least", swivel: "least(x, y)", polars: "pl.min_horizontal(x, y)"},
	{name: "cast", swivel: "cast(a as double)", polars: "a.cast(pl.Float64)"},
	{name: "cast-text", swivel: "cast(digits as bigint)", polars: "digits.cast(pl.Int64)"},
	{name: "try_cast", swivel: "try_cast(dirty as double)", polars: "dirty.cast(pl.Float64, strict=False)"},
	{name: "try_cast-narrow", swivel: "try_cast(b as int16)", polars: "b.cast(pl.Int16, strict=False)", sql: "try_cast(b as smallint)"},
	{name: "abs", swivel: "abs(a)", polars: "a.abs()"},
	{name: "sign", swivel: "sign(a)", polars: "a.sign()"},
	{name: "round", swivel: "round(x, 2)", polars: "x.round(2, mode='half_away_from_zero')"},
	{name: "round-decimal", swivel: "round(rate, 2)", polars: "rate.round(2, mode='half_away_from_zero')"},
	{name: "floor", swivel: "floor(x)", polars: "x.floor()"},
	{name: "ceil", swivel: "ceil(x)", polars: "x.ceil()"},
	{name: "sqrt", swivel: "sqrt(x)", polars: "x.sqrt()"},
	{name: "pow", swivel: "pow(x, y)", polars: "x.pow(y)"},
	{name: "exp", swivel: "exp(y)", polars: "y.exp()"},
	{name: "ln", swivel: "ln(x)", polars: "x.log()"},
	{name: "log10", swivel: "log10(x)", polars: "x.log10()"},
	{name: "length", swivel: "length(s)", polars: "s.str.len_chars()"},
	{name: "length-list", swivel: "len(tags)", polars: "tags.list.len()"},
	{name: "string_split", swivel: "len(string_split(s, ','))", polars: "s.str.split(',').list.len()"},
	{name: "year", swivel: "year(t)", polars: "c('t').dt.year().cast(pl.Int64)"},
	{name: "quarter", swivel: "quarter(t)", polars: "c('t').dt.quarter()"},
	{name: "month", swivel: "month(d)", polars: "d.dt.month()"},
	{name: "week", swivel: "week(t)", polars: "c('t').dt.week()"},
	{name: "isoyear", swivel: "isoyear(t)", polars: "c('t').dt.iso_year().cast(pl.Int64)"},
	{name: "day", swivel: "day(t)", polars: "c('t').dt.day()"},
	{name: "dayofweek", swivel: "dayofweek(t)", polars: "c('t').dt.weekday() % 7"},
	{name: "dayofyear", swivel: "dayofyear(t)", polars: "c('t').dt.ordinal_day()"},
	{name: "hour", swivel: "hour(t)", polars: "c('t').dt.hour()"},
	{name: "minute", swivel: "minute(t)", polars: "c('t').dt.minute()"},
	{name: "second", swivel: "second(t)", polars: "c('t').dt.second()"},
	{name: "date_diff", swivel: "date_diff('day', t, u)", polars: "(u.dt.date() - c('t').dt.date()).dt.total_days()"},
	{name: "epoch", swivel: "epoch(t)", polars: "c('t').dt.epoch('us') / 1e6"},
	{name: "epoch_ms", swivel: "epoch_ms(t)", polars: "c('t').dt.epoch('ms')"},
}

var conditionCalls = []timedCall{
	{name: "equal", swivel: "gappy = b", polars: "gappy == b"},
	{name: "equal-text", swivel: "code != digits", polars: "code != digits"},
	{name: "less", swivel: "a < b", polars: "a < b"},
	{name: "less-float", swivel: "x >= 50", polars: "x >= 50"},
	{name: "less-decimal", swivel: "price > 500.25", polars: "price > 500.25"},
	{name: "less-text", swivel: "code < digits", polars: "code < digits"},
	{name: "between", swivel: "b between 1000 and 500000", polars: "b.is_between(1000, 500000)"},
	{name: "in", swivel: "b in (2, 3, 5, 7, 11, 13, 17, 19)", polars: "b.is_in([2, 3, 5, 7, 11, 13, 17, 19])"},
	{name: "like", swivel: "s like '%york%wk1%'", polars: "s.str.contains('york.*wk1')"},
	{name: "ilike", swivel: "s ilike '%jose%'", polars: "s.str.contains('(?i)jose')"},
	{name: "match", swivel: "s ~ '[A-F]{3},wk'", polars: "s.str.contains('[A-F]{3},wk')", sql: "regexp_matches(s, '[A-F]{3},wk')"},
	{name: "and", swivel: "p and q", polars: "p & q"},
	{name: "or", swivel: "p or q", polars: "p | q"},
	{name: "not", swivel: "not q", polars: "~q"},
	{name: "is-null", swivel: "gappy is null", polars: "gappy.is_null()"},
	{name: "contains", swivel: "contains(s, 'york')", polars: "s.str.contains('york', literal=True)"},
	{name: "starts_with", swivel: "starts_with(s, 'Lima')", polars: "s.str.starts_with('Lima')"},
	{name: "ends_with", swivel: "ends_with(s, 'wk7')", polars: "s.str.ends_with('wk7')"},
	{name: "regexp_matches", swivel: "regexp_matches(s, '^ ?[a-z]+ [a-z]+,')", polars: "s.str.contains('^ ?[a-z]+ [a-z]+,')"},
	{name: "list_contains", swivel: "list_contains(tags, 'tag7')", polars: "tags.list.contains('tag7')"},
}

var textCalls = []timedCall{
	{name: "concatenate", swivel: "code || '-' || digits", polars: "code + '-' + digits"},
	{name: "subscript", swivel: "tags[1]", polars: "tags.list.get(0)"},
	{name: "case-text", swivel: "case when p then code else 'none' end", polars: "pl.when(p).then(code).otherwise(pl.lit('none'))"},
	{name: "cast-to-text", swivel: "cast(a as text)", polars: "a.cast(pl.String)"},
	{name: "trim", swivel: "trim(s)", polars: "s.str.strip_chars(' ')"},
	{name: "ltrim", swivel: "ltrim(s)", polars: "s.str.strip_chars_start(' ')"},
	{name: "rtrim", swivel: "rtrim(code, '0123')", polars: "code.str.strip_chars_end('0123')"},
	{name: "substr", swivel: "substr(s, 3, 9)", polars: "s.str.slice(2, 9)"},
	{name: "left", swivel: "left(s, 7)", polars: "s.str.head(7)"},
	{name: "right", swivel: "right(s, 7)", polars: "s.str.tail(7)"},
	{name: "split_part", swivel: "split_part(s, ',', 2)", polars: "s.str.split_exact(',', 1).struct.field('field_1')"},
	{name: "lower", swivel: "lower(s)", polars: "s.str.to_lowercase()"},
	{name: "upper", swivel: "upper(s)", polars: "s.str.to_uppercase()"},
	{name: "replace", swivel: "replace(s, ',', '; ')", polars: "s.str.replace_all(',', '; ', literal=True)"},
	{name: "lpad", swivel: "lpad(digits, 12, '0')", polars: "digits.str.pad_start(12, '0')"},
	{name: "rpad", swivel: "rpad(code, 12, '.')", polars: "code.str.pad_end(12, '.')"},
	{name: "concat", swivel: "concat(code, digits)", polars: "pl.concat_str(code, digits, ignore_nulls=True)"},
	{name: "concat_ws", swivel: "concat_ws('-', code, digits)", polars: "pl.concat_str(code, digits, separator='-', ignore_nulls=True)"},
	{name: "nfc_normalize", swivel: "nfc_normalize(s)", polars: "s.str.normalize('NFC')"},
	{name: "md5", swivel: "md5(code)"},
	{name: "sha256", swivel: "sha256(code)"},
	{name: "regexp_extract", swivel: "regexp_extract(s, 'wk([0-9]+)', 1)", polars: "s.str.extract('wk([0-9]+)', 1)"},
	{name: "regexp_replace", swivel: "regexp_replace(s, '[0-9]+', '#', 'g')", polars: "s.str.replace_all('[0-9]+', '#')"},
	{name: "strftime", swivel: "strftime(t, '%Y/%m/%d %H:%M')", polars: "c('t').dt.strftime('%Y/%m/%d %H:%M')"},
	{name: "array_to_string", swivel: "array_to_string(tags, '+')", polars: "tags.list.join('+')"},
}

var timeCalls = []timedCall{
	{name: "add-days", swivel: "d + 30", polars: "d + pl.duration(days=30)"},
	{name: "add-month", swivel: "t + interval 1 month", polars: "c('t').dt.offset_by('1mo')"},
	{name: "interval", swivel: "t + interval (b) second", polars: "c('t') + pl.duration(seconds=b)"},
	{name: "date_trunc", swivel: "date_trunc('month', t)", polars: "c('t').dt.truncate('1mo')"},
	{name: "make_date", swivel: "make_date(1950 + b % 99, 1 + b % 12, 1 + b % 28)", polars: "pl.date(1950 + b % 99, 1 + b % 12, 1 + b % 28)"},
	{name: "strptime", swivel: "strptime(stamp, '%d/%m/%Y %H:%M:%S')", polars: "stamp.str.to_datetime('%d/%m/%Y %H:%M:%S', cache=False)"},
	{name: "try_strptime", swivel: "try_strptime(stamp, '%m/%d/%Y %H:%M:%S')", polars: "stamp.str.to_datetime('%m/%d/%Y %H:%M:%S', strict=False, cache=False)"},
	{name: "to_timestamp", swivel: "to_timestamp(a)", polars: "pl.from_epoch(a).dt.replace_time_zone('UTC')"},
	{name: "timezone", swivel: "timezone('Europe/Paris', t)", polars: "c('t').dt.replace_time_zone('Europe/Paris', ambiguous='latest', non_existent='null').dt.convert_time_zone('UTC')"},
}
