package json_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// endless gives its text over and over.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(data []byte) (int, error) {
	for i := range data {
		data[i], e.at = e.text[e.at], (e.at+1)%len(e.text)
	}
	return len(data), nil
}

func objectOf(keys int, value string) string {
	members := make([]string, keys)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":%s`, i, value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestEndlessRowsAreRefused(t *testing.T) {
	for _, c := range []struct{ start, repeated, path, want string }{
		{`{"a":`, "[", "", "deeper than the limit of 100"},
		{`[{"a":`, `{"a":`, "", "deeper than the limit of 100"},
		{`{"a":`, "[", "rows", "deeper than the limit of 100"},
		{`{"a":"`, "x", "", "longer than the limit of 2.0 MiB"},
		{`{"a":"`, "x", "rows", "longer than the limit of 2.0 MiB"},
		{`[{"a":1},{"a":[`, "1,", "", "more values than the limit"},
		{`[{"a":1},`, "1,", "", "which is an object"},
	} {
		read := table.ReadOptions{Stdin: io.MultiReader(strings.NewReader(c.start), &endless{text: c.repeated}), JSON: json.ReadOptions{Path: c.path}}
		_, err := convert(flow.Settings{MemoryLimit: 16 << 20, TempDir: t.TempDir()}, nil, read, "-")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s...: got the error %v, want one with %q", c.start, c.repeated, err, c.want)
		}
	}
}

func TestSparseRowsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		objectOf(9000, "1"): "more different fields than the limit",
		`{"a":[` + objectOf(50, objectOf(50, "1")) + strings.Repeat(",{}", 50000) + "]}": "do not fit in memory",
	} {
		if _, err := convert(flow.Settings{MemoryLimit: 64 << 20}, nil, piped(text), "-"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestTheDeepestRowsGoThroughParquet(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, pair := range [][2]string{{"[", "]"}, {`{"a":`, "}"}} {
		text := `{"a":` + strings.Repeat(pair[0], flow.MaxDepth-1) + "1" + strings.Repeat(pair[1], flow.MaxDepth-1) + "}\n"
		for _, path := range []string{"deep.parquet", "deep.json"} {
			_, err := convert(flow.Settings{}, nil, piped(text), path)
			must(t, err)
			if got, err := convert(flow.Settings{}, []string{path}, table.ReadOptions{}, "-"); got != text {
				t.Errorf("%s gives %.40s and %v", path, got, err)
			}
		}
	}
}

func TestObjectsAreMapsPast200Keys(t *testing.T) {
	// The first row shows which: a struct gives it every field, and a map only its own.
	for keys, wantFirst := range map[int]string{199: `{"o":{"only":1,"k0":null,`, 200: `{"o":{"only":1}}`} {
		got, err := convert(flow.Settings{}, nil, piped(`{"o":{"only":1}}`+"\n"+`{"o":`+objectOf(keys, "2")+"}"), "-")
		if !strings.HasPrefix(got, wantFirst) {
			t.Errorf("with %d more keys, got %.40s and %v", keys, got, err)
		}
	}
	repeats := `{"o":` + strings.TrimSuffix(objectOf(300, "1"), "}") + `,"\u006b7":1}}`
	if _, err := convert(flow.Settings{}, nil, piped(repeats), "-"); err == nil || !strings.Contains(err.Error(), `the key "k7" is repeated`) {
		t.Errorf("a map with a repeated key gives the error %v", err)
	}
}

func TestDetect(t *testing.T) {
	for want, heads := range map[bool][]string{
		true: {`{"a":1}`, "\ufeff \n[]", "{}\n{}", "{}\n" + `{"a":1}`, `[{"a":"cut`, `{"a":1,}`, `{"a":1},` + "\n", `{"a":1}{"a":2}`, "[\n  {\n    \"a\": 1", `[{}, {"a":"cut`, "[1,2,3"},
		false: {"", "a,b", "[id],[name]", "[1],[2]", "{id},b", "[1]\n5", "{}\nx", `{"a":1},5`, "{\"a\":1}\t5", "{\"a\":1}\t{\"b\":2}", "[2024-01-31 10:00] x,y", "[1]\n[2]", `"{""a"":1}",5`,
			`["a"];["b"]`, "{1,2}\n{3,4}"},
	} {
		for _, head := range heads {
			if json.Detect([]byte(head), false) != want {
				t.Errorf("%q: want %v", head, want)
			}
		}
	}
}
