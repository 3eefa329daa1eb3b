package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// grammar has, for each kind of value, its leaves and then its forms, in which <kind> stands for another.
// It stays clear of errors, and of the ways in which swivel means to differ.
var grammar = map[string]struct{ leaves, forms string }{
	"small": {"k ; k ; -3 ; -1 ; 0 ; 1 ; 2 ; 5", "coalesce(<small>, <small>) ; (<int> % 7) ; if(<bool>, <small>, <small>)"},
	"int": {"i ; j ; k ; 0 ; -7 ; 1000::bigint", `(<int> + <int>) ; (<int> - <int>) ; (<int> * <small>) ; (<int> // <small>) ; (<int> % <int>) ; (- <int>) ; abs(<int>) ;
		sign(<exact>)::bigint ; round(<int>, -2) ; length(<text>) ; nullif(<int>, <small>) ; greatest(<int>, <int>, k) ; least(<int>, <int>) ; coalesce(<int>, <int>, 0) ;
		case when <bool> then <int> when <bool> then <int> end ; case <small> when 1 then <int> when 2 then j else <int> end ; (<date> - <date>) ; len(<list>) ;
		year(<instant>) ; quarter(<instant>) ; month(<instant>) ; week(<instant>) ; isoyear(<instant>) ; day(<instant>) ; dayofweek(<instant>) ; dayofyear(<instant>) ;
		hour(<time>) ; minute(<time>) ; second(<time>) ; date_diff(<unit>, <instant>, <instant>) ; epoch_ms(<instant>) ; try_cast(regexp_extract(<text>, '\d+') as bigint)`},
	"exact": {"p ; q ; i ; 0.5 ; -12.125", `(<exact> + <exact>) ; (<exact> - <int>) ; (<exact> * q) ; (<exact> % 2.5) ; (- <exact>) ; abs(<exact>) ; round(<exact>) ; round(<exact>, 1) ;
		round(<exact>, -1) ; floor(<exact> * 1.0) ; ceil(<exact> * 1.0) ; coalesce(<exact>, <exact>) ; greatest(<exact>, <exact>) ; if(<bool>, <exact>, <int>)`},
	"float": {"(x * 1e0) ; 25e-1 ; (i / 8)", `(<float> + <float>) ; (<float> * <small>) ; (<float> - <int>) ; (<float> / <small>) ; (<float> % 75e-1) ; abs(<float>) ; round(<float>) ;
		round(<float>, <small>::int) ; floor(<float>) ; ceil(<float>) ; sqrt(abs(<float>)) ; least(<float>, <float>) ; epoch(<date>)`},
	"inexact": {"(p / q)", "ln(abs(<exact>) + 1) ; log10(abs(<float>) + 1) ; exp(<small> / 3) ; pow(abs(<exact>), <small> / 4 + 2) ; (<exact> / <exact>) ; epoch(<time>) ; epoch(<time> - <time>)"},
	"text": {"s ; s ; u ; c ; 'a' ; '' ; 'É, b'", `(<text> || <text>) ; lower(<text>) ; upper(<text>) ; trim(<text>) ; ltrim(<text>) ; rtrim(<text>) ; trim(<text>, <part>) ; rtrim(<text>, 'aé') ;
		substr(<text>, abs(<small>)) ; substr(<text>, abs(<small>), abs(<small>)) ; substr(<text> || 'filling', <small>, <small>) ; left(<text>, <small>) ; right(<text>, <small>) ; replace(<text>, <part>, <text>) ;
		lpad(<text>, (<small> + 6)::int, 'é-') ; rpad(<text>, <small>::int, '.') ; concat(<text>, <int>, <text>) ; concat_ws(<part>, <text>, <text>, <text>) ; split_part(<text>, <part>, <small>) ;
		regexp_extract(<text>, <regexp>) ; regexp_extract(<text>, '(a)|(\d)', 2) ; regexp_replace(<text>, <regexp>, '[\0]') ; regexp_replace(<text>, <regexp>, '', 'gi') ; nfc_normalize(<text>) ;
		md5(<text>) ; sha256(<text>) ; coalesce(<text>, <text>) ; nullif(<text>, 'a') ; greatest(<text>, <text>) ; if(<bool>, <text>, <text>) ; strftime(<time>, <format>) ; <list>[<small>] ;
		array_to_string(<list>, '+') ; cast(<date> as text) ; cast(<int> as text)`},
	"part":   {"',' ; 'a' ; ' ' ; 'ab' ; 'é' ; '' ; c", "left(<text>, 1)"},
	"regexp": {`'a+' ; '^.b' ; '[0-9]+$' ; 'é|,' ; '\s' ; 'b*'`, "if(<bool>, 'a.', 'B')"},
	"like":   {"'a%' ; '%b' ; '%a%b%' ; 'a_%' ; '%' ; 'A' ; '%É%' ; 'a%a' ; '_'", "('%' || <part> || '%')"},
	"list":   {"string_split(s, ',') ; string_split(c, '')", "string_split(<text>, 'a') ; if(<bool>, <list>, <list>)"},
	"bool": {"b ; true ; (i > j) ; (c = 'a')", `(<bool> and <bool>) ; (<bool> or <bool>) ; (not <bool>) ; (<int> <comparison> <int>) ; (<exact> <comparison> <exact>) ; (<float> <comparison> <float>) ;
		(<text> <comparison> <text>) ; (<instant> <comparison> <instant>) ; (d <comparison> '2001-02-03') ; (<int> is null) ; (<text> is not null) ; (<bool> is true) ; (<bool> is not false) ;
		(<int> between <int> and <int>) ; (<exact> not between 0 and 50.5) ; (<small> in (1, 2.0, -3)) ; (<int> not in (0, 1, 2, 3, 5, 8)) ; (<small> in (k, null, 1)) ; (<text> in ('a', '', 'ab')) ;
		(<text> like <like>) ; (<text> not ilike <like>) ; regexp_matches(<text>, <regexp>) ; contains(<text>, <part>) ; starts_with(<text>, <part>) ; ends_with(<text>, <part>) ; list_contains(<list>, <part>)`},
	"comparison": {"= ; != ; < ; <= ; > ; >=", "<>"},
	"date":       {"d ; date '2024-02-29'", "(<date> + <small>::int) ; (<date> - 400) ; make_date(2000 + <small>, 2, 20 + <small>) ; date_trunc('day', <time>)::date ; coalesce(<date>, '1999-12-31')"},
	"time": {"t ; timestamp '2024-03-31 02:30:00'", `(<instant> + <interval>) ; (<instant> - <interval>) ; date_trunc(<unit>, <instant>) ; epoch_ms(<small> * 123456789) ; greatest(<time>, <time>) ;
		timezone(<zone>, timezone(<zone>, <time>)) ; timezone(<zone>, to_timestamp(i * 100000.25)) ; strptime(strftime(<time>, '%d/%m/%Y %H:%M'), '%d/%m/%Y %H:%M')`},
	"instant":  {"d ; t", "<date> ; <time>"},
	"interval": {"interval 1 month ; interval 7 day ; interval '1 year 90 minutes' ; interval '36' hour", "interval (<small>) month ; (<interval> * 3) ; (<interval> - <interval>)"},
	"unit":     {"'year' ; 'quarter' ; 'month' ; 'week' ; 'day' ; 'hour' ; 'minute' ; 'second' ; 'millisecond'", "'days'"},
	"zone":     {"'Europe/Paris' ; 'America/New_York' ; 'Asia/Kolkata' ; 'UTC'", "if(<bool>, 'Australia/Sydney', 'UTC')"},
	"format":   {"'%Y-%m-%d %H:%M:%S.%f' ; '%a %A %b %B %-d %y' ; '%j %u %w %U %W %G-%V' ; '%I%p %g %% %c'", "'%x'"},
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func randomExpression(r *rand.Rand, kind string, depth int) string {
	choices := grammar[kind].forms
	if depth == 0 || depth < 3 && sometimes(r) {
		choices = grammar[kind].leaves
	}
	return placeholder.ReplaceAllStringFunc(strings.TrimSpace(oneOf(r, strings.Split(choices, ";")...)), func(inner string) string {
		return randomExpression(r, strings.Trim(inner, "<>"), max(depth-1, 0))
	})
}

// operands returns rows for the grammar's columns. Some have few values, which makes dictionaries in Parquet.
func operands(r *rand.Rand, rows int) string {
	text := func(pieces ...string) string {
		var b strings.Builder
		for range r.IntN(oneOf(r, 3, 8, 60)) {
			b.WriteString(oneOf(r, pieces...))
		}
		return `"` + oneOf(r, "a", "Ab", " x") + b.String() + `"`
	}
	date := func() string {
		return fmt.Sprintf("%d-%02d-%02d", oneOf(r, 1969, 2000, 2024, 1975+r.IntN(55)), 1+r.IntN(12), 1+r.IntN(28))
	}
	lines := []string{"id,i,j,k,p,q,x,s,u,c,b,d,t"}
	for id := range rows {
		cells := []string{
			fmt.Sprint(r.IntN(20001) - 10000), fmt.Sprint(r.IntN(41) - 20), fmt.Sprint(r.IntN(9) - 3),
			fmt.Sprintf("%.2f", float64(r.IntN(20001)-10000)/100), fmt.Sprintf("%.1f", float64(r.IntN(21)-5)/2), fmt.Sprint(float64(r.IntN(4001)-2000) / 16),
			text("a", "b", "B", ",", " ", "12"), text("a", "é", "É", "e\u0301", "ß", "日本", "\u00a0", ","), oneOf(r, "a", "ab", "B", "é"), oneOf(r, "true", "false"),
			date(), fmt.Sprintf("%s %02d:%02d:%02d%s", date(), r.IntN(24), r.IntN(60), r.IntN(60), oneOf(r, "", ".5", ".000123")),
		}
		for i := range cells {
			if id > 0 && r.IntN(8) == 0 {
				cells[i] = ""
			}
		}
		lines = append(lines, fmt.Sprint(id, ",", strings.Join(cells, ",")))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestExpressionsAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f := newFolder(t)
		ask := func(script string) string {
			const settings = "SET TimeZone='UTC'; SET threads=1; SET ieee_floating_point_ops=false;\n"
			return f.program(duckdb, "-bail", "-list", "-noheader", "t.db").from(strings.NewReader(settings + script)).exits(0).stdout.String()
		}
		f.write("in.csv", operands(r, oneOf(r, 5, 300, 300)))
		ask(`CREATE TABLE t(id BIGINT, i BIGINT, j BIGINT, k BIGINT, p DECIMAL(20,2), q DECIMAL(4,1), x DOUBLE, s TEXT, u TEXT, c TEXT, b BOOL, d DATE, t TIMESTAMP);
			COPY t FROM 'in.csv' (` + strictCSV + `); COPY t TO 'in.parquet';`)
		input := oneOf(r, "in.csv", "in.parquet")
		derive, script := []string{"derive", input, "-o", "out.parquet"}, "CREATE TABLE got AS FROM 'out.parquet';\n"
		var expressions []string
		for n := range 80 {
			kind := oneOf(r, "int", "int", "exact", "float", "inexact", "text", "text", "bool", "bool", "date", "time", "list")
			e := randomExpression(r, kind, 3)
			differs := "got IS DISTINCT FROM want"
			// A CSV column that is only passed on is a float64, and logarithms differ in their last digit.
			if kind == "inexact" || kind == "exact" && input == "in.csv" {
				differs += " AND coalesce(abs(got - want) > 1e-13 * abs(want), true)"
			}
			expressions, derive = append(expressions, e), append(derive, "-e", fmt.Sprintf("e%d = %s", n, e))
			script += fmt.Sprintf("SELECT %[1]d, * FROM (SELECT id, e%[1]d AS got FROM got) FULL JOIN (SELECT id, %s AS want, source FROM t source) USING (id) WHERE %s LIMIT 1;\n", n, e, differs)
		}
		f.output(derive...)
		condition := randomExpression(r, "bool", 3)
		f.output("filter", input, "--where", condition, "then", "select", "-c", "id", "-o", "kept.csv")
		script += fmt.Sprintf("SELECT %d, id FROM read_csv('kept.csv', header=true, columns={id: 'BIGINT'}) a FULL JOIN (SELECT id FROM t WHERE %s) b USING (id) WHERE a.id IS DISTINCT FROM b.id LIMIT 1;", len(expressions), condition)
		expressions = append(expressions, condition)
		for line := range strings.Lines(ask(script)) {
			var n int
			_, err := fmt.Sscanf(line, "%d|", &n)
			f.check(err)
			t.Errorf("%s on %s\nexpression|id|got|want|row: %.900s", expressions[n], input, line)
		}
	})
}

// Decimals take 64 bits, 128 or more from batch to batch, and sums overflow 64 bits within a batch or between them.
func TestExactNumbersNearTheLimitsAgreeWithDuckDB(t *testing.T) {
	t.Parallel()
	duckdb := filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	expressions := []string{
		"p + q", "p - i", "q - p", "p * r", "p * (1 - r) * (1 + r)", "p * (1 - r) + p * (1 - r)", "(- p)", "abs(p)", "round(p)", "round(q, -1)", "floor(p)", "ceil(q)",
		"p % r", "i // 7", "i % 1000", "if(p < q, p, q * r)", "(p * r >= q)::int", "(p = q)::int", "coalesce(p + r, q)", "i", "p",
	}
	eachSeed(t, 4, func(t *testing.T, r *rand.Rand) {
		t.Parallel()
		f := newFolder(t)
		ask := func(script string) string {
			return f.program(duckdb, "-bail", "-csv", "-noheader", "t.db", "-c", script).exits(0).stdout.String()
		}
		// Each row group has its own size of numbers, most of them close to a power of two.
		digits := func(die int) string {
			return fmt.Sprintf(`if(hash(n, %d, %d) %% 50 = 0, NULL, (if(hash(n * 7 + %[2]d) %% 3 = 0, -1, 1) * ((1::HUGEINT << [6, 31, 49, 50, 56, 62, 63][1 + (hash(n // 2048 * 9 + %[1]d + %[2]d) %% 7)::INT])
				- 1 - hash(n * 11 + %[2]d) %% 60))::DECIMAL(19, 0))`, r.IntN(1000), die)
		}
		ask(fmt.Sprintf(`CREATE TABLE t AS SELECT n, hash(n) %% %d AS k, (%s * 0.01)::DECIMAL(22, 2) AS p, (%s * 0.001)::DECIMAL(24, 3) AS q, %s::BIGINT AS i,
			((1 + hash(n * 3) %% 11)::INT * 0.01)::DECIMAL(3, 2) AS r FROM range(16000) AS rows(n); COPY t TO 'in.parquet' (ROW_GROUP_SIZE 2048)`, oneOf(r, 1, 4, 3000), digits(1), digits(2), digits(3)))
		derive, group := []string{"derive", "in.parquet", "-o", "rows.parquet"}, []string{"filter", "in.parquet", "--where", "r < 0.11", "then", "group", "--by", "k", "-o", "sums.csv"}
		var columns, sums []string
		for n, e := range expressions {
			derive, columns = append(derive, "-e", fmt.Sprintf("e%d = %s", n, e)), append(columns, fmt.Sprintf("%s AS e%d", e, n))
			group, sums = append(group, "--agg", fmt.Sprintf("e%d=sum(%s)", n, e)), append(sums, fmt.Sprintf("sum(e%d)::TEXT", n))
		}
		f.output(derive...)
		f.output(group...)
		f.output("group", "in.parquet", "--by", "k", "--agg", "mean=mean(abs(i))", "--agg", "median=median(abs(i))", "-o", "middles.parquet")
		want := "SELECT *, " + strings.Join(columns, ", ") + " FROM t"
		differences := ask(fmt.Sprintf(`(FROM 'rows.parquet' EXCEPT %[1]s) LIMIT 1; (%[1]s EXCEPT FROM 'rows.parquet') LIMIT 1;
			(SELECT k::TEXT, %[2]s FROM (%[1]s) WHERE r < 0.11 GROUP BY k EXCEPT FROM read_csv('sums.csv', all_varchar = true)) LIMIT 1;
			FROM 'middles.parquet' JOIN (SELECT k, avg(abs(i)) AS a, median(abs(i)) AS m FROM t GROUP BY k) USING (k) WHERE abs(mean - a) > 5e-16 * a OR abs(median - m) > 5e-16 * m LIMIT 1`, want, strings.Join(sums, ", ")))
		if differences != "" {
			t.Errorf("these rows differ:\n%s", differences)
		}
	})
}
