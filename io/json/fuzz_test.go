package json_test

import (
	stdjson "encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/json"
	"github.com/swivel-etl/swivel/kernels/flow"
)

var seedTexts = []string{
	`{"a":1,"b":{"c":[true,{"d":"\ud83d\ude00\n"}]}}` + "\n" + `{"b":null,"a":0.5}`,
	"{\n \"t\": \"2024-01-31T09:30:00.5+01:00\"\n}\n{\"t\":\"2024-01-31 09:30Z\",\"n\":12345678901234567890}",
	`[{"a":-1.5e+3,"b":[null,"\u00e9"]}, {"a":1e400}] []`,
	`{"a":"2024-02-28"}{"a":"2024-02-29","b":[10,2E2]}`,
	"{\"a\":1}\n{\"a\":2}7{\"a\":3}",
}

func FuzzRead(f *testing.F) {
	for i, text := range seedTexts {
		f.Add(text, uint8(7*i))
	}
	f.Fuzz(checkAnyText)
}

func TestDamagedTexts(t *testing.T) {
	d := dice{Rand: rand.New(rand.NewPCG(1, 4))}
	for range 300 {
		text := d.pick(seedTexts...)
		for range 1 + d.IntN(2) {
			at := d.IntN(len(text))
			text = text[:at] + d.pick("", "", "0", "9", "-", ".", "e", " ", "\n", ",", ":", `"`, `\`, "{", "}", "[", "]", "\x00", "\xc3", text[d.IntN(at+1):at]) + text[at+d.IntN(2):]
		}
		t.Run("", func(t *testing.T) {
			t.Logf("%q", text)
			checkAnyText(t, text, uint8(d.IntN(40)))
		})
	}
}

// checkAnyText demands the rows of encoding/json, or else an error for which there is a cause, whatever the size of blocks.
func checkAnyText(t *testing.T, text string, size uint8) {
	if !json.Detect([]byte(text[:min(len(text), 4096)]), false) {
		return
	}
	got, err := convert(flow.Settings{Threads: 2, MorselSize: 1 + int(size)}, nil, piped(text), "-")
	whole, wholeErr := convert(flow.Settings{Threads: 1}, nil, piped(text), "-")
	if (err == nil) != (wholeErr == nil) || err == nil && got != whole {
		t.Fatalf("small chunks give %q and %v, and one chunk %q and %v", got, err, whole, wholeErr)
	}
	sifting := piped(text)
	sifting.CSV.BadRow = func(csv.BadRow) error { return nil }
	sifted, siftErr := convert(flow.Settings{Threads: 2, MorselSize: 1 + int(size)}, nil, sifting, "-")
	if strings.Contains(fmt.Sprint(err, siftErr), "internal error") || err == nil && sifted != got {
		t.Fatalf("got %v, and with bad rows set aside %q and %v", err, sifted, siftErr)
	}
	for line := range strings.Lines(sifted) {
		if !stdjson.Valid([]byte(line)) {
			t.Fatalf("the output has the line %s", line)
		}
	}
	if err == nil {
		checkSameRows(t, text, got)
		return
	}
	stricter := []string{"is repeated", "surrogate", "UTF-8", "nest deeper", "which is an object", "no columns"}
	// A value after a row, on its line, is refused unless it is an object too.
	if !strings.Contains(err.Error(), `found "{`) {
		stricter = append(stricter, "expected the end of the line")
	}
	if _, invalid := decodeRows(text); invalid == nil && !slices.ContainsFunc(stricter, func(cause string) bool { return strings.Contains(err.Error(), cause) }) {
		t.Fatalf("valid JSON is refused: %v", err)
	}
}

func TestOddNumbersKeepTheirValues(t *testing.T) {
	odd := strings.Fields(`0 -0 -0.0 1.000 1.234 1e+2 100e-2 1e19 1e0000001 0e99999 1e400 1e-400 5e-324 1e99999999999999999999 9223372036854775809 -9223372036854775807
		9007199254740993 0.1000000000000000055 1.7976931348623157e308 0.` + strings.Repeat("0", 50) + "1 " + strings.Repeat("9", 39))
	for i, a := range odd {
		for _, b := range odd[i:] {
			text := `{"n":` + a + "}\n" + `{"n":` + b + "}"
			got, err := convert(flow.Settings{Threads: 1, MorselSize: 64}, nil, piped(text), "-")
			if err != nil {
				t.Fatalf("%s and %s: %v", a, b, err)
			}
			checkSameRows(t, text, got)
		}
	}
}
