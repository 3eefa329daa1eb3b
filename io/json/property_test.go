package json_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A maker gives random values of one shape.
type maker func() string

type dice struct {
	*rand.Rand
	// tame keeps to what DuckDB reads without loss.
	tame bool
}

func (d dice) pick(texts ...string) string { return texts[d.IntN(len(texts))] }

func (d dice) text() string {
	var text strings.Builder
	for range d.IntN(4) {
		text.WriteString(d.pick("a", "word ", "é", "😀", `\"`, `\\`, `\n`, `\u0001`, `\ud83d\ude00`, `\/`, "}{", "],[", "NA", "007", strings.Repeat("long", 20)))
	}
	return `"` + text.String() + `"`
}

func (d dice) scalar() maker {
	moment := func(layout string) maker {
		return func() string {
			return time.Unix(d.Int64N(2e9), d.Int64N(1000)*1e6).In(time.FixedZone("", 3600*d.IntN(3))).Format(`"` + layout + `"`)
		}
	}
	makers := []maker{
		func() string { return fmt.Sprint(d.Int64N(2000) - 1000) },
		func() string { return fmt.Sprint(d.Int64() >> d.IntN(64)) },
		func() string { return fmt.Sprint(d.NormFloat64()) },
		func() string { return d.pick("true", "false") },
		d.text,
		moment(time.DateOnly),
		moment(time.DateTime),
		func() string { return fmt.Sprint("1", d.Uint64()) },
		func() string { return d.pick("1e5", "-0", "2.50", "1E-7", "0.1", "3") },
		moment(time.RFC3339Nano),
	}
	if d.tame {
		makers = makers[:7]
	}
	return makers[d.IntN(len(makers))]
}

// shape returns values of one type, but for nulls and for rare ones that a sample is likely to miss.
func (d dice) shape(depth int) maker {
	usual := d.scalar()
	switch kind := d.IntN(10); {
	case depth == 0:
	case kind < 2:
		usual = d.object(depth - 1)
	case kind < 4:
		item := d.shape(depth - 1)
		usual = func() string { return "[" + d.join(d.IntN(4), func(int) string { return item() }) + "]" }
	case kind == 4 && !d.tame:
		value := d.shape(min(depth-1, d.IntN(2)))
		usual = func() string {
			first := d.IntN(400)
			return "{" + d.join(d.IntN(6), func(i int) string { return fmt.Sprintf(`"k\t%d":%s`, first+i, value()) }) + "}"
		}
	}
	rare, nulls := usual, d.IntN(3)
	if d.IntN(8) == 0 && !d.tame {
		rare = d.shape(max(depth-1, 0))
	}
	return func() string {
		if d.IntN(10) < nulls {
			return "null"
		} else if d.IntN(100) == 0 {
			return rare()
		}
		return usual()
	}
}

func (d dice) join(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), d.pick(",", ",", ", "))
}

func (d dice) object(depth int) maker {
	count := 1 + d.IntN(6)
	keys, values, percent := make([]string, count), make([]maker, count), make([]int, count)
	for i := range count {
		keys[i] = fmt.Sprintf(`"%s%d"%s`, d.pick("a", "é", `q\"`, "a key of more than sixteen bytes "), i, d.pick(":", ": "))
		values[i], percent[i] = d.shape(depth), []int{100, 100, 70, 1}[d.IntN(4)]
	}
	percent[0] = 100
	return func() string {
		turn := d.IntN(20) / 19
		return "{" + d.join(count, func(i int) string {
			if i = (i + turn) % count; d.IntN(100) < percent[i] {
				return keys[i] + values[i]()
			}
			return ""
		}) + "}"
	}
}

func (d dice) rows(count int) []string {
	row, rows := d.object(3), make([]string, count)
	for i := range rows {
		rows[i] = row()
	}
	return rows
}

// layOut writes rows in one of the ways that are read, and returns the path to them.
func (d dice) layOut(t *testing.T, rows []string) (text, path string) {
	array := func(rows []string) string { return "[" + strings.Join(rows, d.pick(",", ",\n", " , ")) + "]" }
	page := func(rows []string) string {
		return `{"before":[1.5e3,{"data":"]"},[],{}],"data":{"n":null,"the.rows":` + array(rows) + `,"after":{"the.rows":[true]}},"last":"\ud83d\ude00"}`
	}
	half := len(rows) / 2
	switch d.IntN(8) {
	case 0:
		return "\ufeff\r\n" + strings.Join(rows, "\r\n\r\n"), ""
	case 1:
		return strings.Join(rows, d.pick("", " ")), ""
	case 2:
		for _, row := range rows {
			text += indented(t, row) + d.pick("\n", "")
		}
		return text, ""
	case 3:
		return array(rows[:half]) + "[]\n" + array(rows[half:]), ""
	case 4:
		return indented(t, array(rows)), ""
	case 5:
		return page(rows[:half]) + "\n" + indented(t, page(rows[half:])), "data.the.rows"
	}
	return strings.Join(rows, "\n") + "\n", ""
}

func gzipped(t *testing.T, text string) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// A file is written on a guess, and standard output only after the proof.
func TestRowsAreThoseOfEncodingJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	defer basetest.UseVectors(basetest.UseVectors(true))
	retried := 0
	for seed := range uint64(32) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := dice{Rand: rand.New(rand.NewPCG(seed, 1))}
			basetest.UseVectors(seed%4 > 0)
			rows := d.rows(2 + d.IntN(200))
			cut := d.IntN(len(rows))
			text, path := d.layOut(t, rows)
			must(t, os.WriteFile("all", []byte(text), 0o666))
			must(t, os.WriteFile("a.jsonl", []byte(strings.Join(rows[:cut+1], "\n")), 0o666))
			must(t, os.WriteFile("b.gz", gzipped(t, "["+strings.Join(rows[cut+1:], ",")+"]"), 0o666))
			run := func(threads int, paths []string, read table.ReadOptions, to string) string {
				stats := new(flow.Stats)
				out, err := convert(flow.Settings{Threads: threads, MorselSize: 8 << (seed % 11), Stats: stats}, paths, read, to)
				must(t, err)
				if to != "-" && stats.Passes.Load() > 1 {
					retried++
				}
				return out
			}
			options := table.ReadOptions{JSON: json.ReadOptions{Path: path}}
			want := run(2, []string{"all"}, options, "-")
			checkSameRows(t, strings.Join(rows, "\n"), want)

			run(1, []string{"all"}, options, "one.parquet")
			options.Stdin = strings.NewReader(text)
			run(3, nil, options, "three.parquet")
			run(3, []string{"a.jsonl", "b.gz"}, table.ReadOptions{}, "files.jsonl")
			if read(t, "one.parquet") != read(t, "three.parquet") {
				t.Error("threads and a pipe change the bytes")
			}
			if got := run(2, []string{"one.parquet"}, table.ReadOptions{}, "-"); got != want {
				t.Errorf("through Parquet the rows are\n%.900s\nand not\n%.900s", got, want)
			}
			if got := read(t, "files.jsonl"); got != want {
				t.Errorf("from two files the rows are\n%.900s\nand not\n%.900s", got, want)
			}
		})
	}
	if retried < 10 {
		t.Errorf("only %d guesses were wrong, which leaves their way untested", retried)
	}
}

func TestBadLinesLeaveNoTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range uint64(40) {
		d := dice{Rand: rand.New(rand.NewPCG(seed, 2))}
		good, other := d.rows(60), d.rows(60)
		var lines []string
		var want, got []int64
		for i, row := range good {
			lines = append(lines, row)
			if bad := other[i]; d.IntN(5) == 0 {
				lines = append(lines, d.pick(bad[:1+d.IntN(len(bad)-1)], `{"new":1,"new":`+bad+"}", bad+",", "["+bad+"]", "words", `{"new":"`+"\xff"+`"}`))
				want = append(want, int64(len(lines)))
			}
		}
		settings := flow.Settings{Threads: 3, MorselSize: 8 << (seed % 11)}
		must(t, os.WriteFile("in.jsonl", []byte(strings.Join(lines, "\n")), 0o666))
		clean, err := convert(settings, nil, piped(strings.Join(good, "\n")), "-")
		must(t, err)
		sifted, err := convert(settings, []string{"in.jsonl"}, table.ReadOptions{CSV: csv.ReadOptions{BadRow: func(row csv.BadRow) error {
			if got = append(got, row.Line); row.Text != strings.TrimSpace(lines[row.Line-1]) {
				t.Errorf("seed %d: line %d is set aside as %s", seed, row.Line, row.Text)
			}
			return nil
		}}}, "-")
		must(t, err)
		if sifted != clean || !slices.Equal(got, want) {
			t.Fatalf("seed %d: lines %v are set aside, and not %v, or the rest differs", seed, got, want)
		}
		_, err = convert(settings, []string{"in.jsonl"}, table.ReadOptions{}, "out.parquet")
		if place := fmt.Sprintf("in.jsonl, line %d:", want[0]); err == nil || !strings.HasPrefix(err.Error(), place) {
			t.Fatalf("seed %d: got the error %v, want one at %s", seed, err, place)
		}
	}
}

func TestDuckDBAgrees(t *testing.T) {
	peers := os.Getenv("SWIVEL_PEERS")
	if peers == "" {
		t.Skip("SWIVEL_PEERS names no folder with duckdb")
	}
	t.Chdir(t.TempDir())
	const seeds = 12
	var script strings.Builder
	for seed := range uint64(seeds) {
		d := dice{rand.New(rand.NewPCG(seed, 3)), true}
		name := fmt.Sprint(seed)
		must(t, os.WriteFile(name+".jsonl", []byte(strings.Join(d.rows(300), "\n")), 0o666))
		for _, to := range []string{".parquet", ".json"} {
			_, err := convert(flow.Settings{MorselSize: 512}, []string{name + ".jsonl"}, table.ReadOptions{}, name+to)
			must(t, err)
		}
		for _, from := range []string{".parquet", ".json", ".jsonl"} {
			scan := "read_json('" + name + from + "', sample_size = -1, field_appearance_threshold = 0)"
			if from == ".parquet" {
				scan = "'" + name + from + "'"
			}
			fmt.Fprintf(&script, "COPY (FROM %s) TO '%s%s.duckdb' (FORMAT json);\n", scan, name, from)
		}
	}
	if out, err := exec.CommandContext(t.Context(), filepath.Join(peers, "duckdb"), "-c", script.String()).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for seed := range seeds {
		want := read(t, fmt.Sprint(seed, ".jsonl.duckdb"))
		checkSameRows(t, want, read(t, fmt.Sprint(seed, ".parquet.duckdb")))
		checkSameRows(t, want, read(t, fmt.Sprint(seed, ".json.duckdb")))
	}
}
