package json_test

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// convert copies paths, or else read.Stdin, to a path. For "-" it returns JSON lines.
func convert(settings flow.Settings, paths []string, read table.ReadOptions, to string) (string, error) {
	ctx := flow.WithSettings(context.Background(), settings)
	in, err := table.Open(ctx, paths, read)
	if err != nil {
		return "", err
	}
	defer in.Release()
	var out strings.Builder
	write := table.WriteOptions{Stdout: &out}
	if to == "-" {
		write.Format = "jsonl"
	}
	err = table.Write(ctx, in, to, write)
	return out.String(), err
}

func piped(text string) table.ReadOptions { return table.ReadOptions{Stdin: strings.NewReader(text)} }

// decodeRows is the oracle: the values of text as encoding/json reads them, or the items of its arrays.
func decodeRows(text string) (rows []any, err error) {
	text = strings.TrimLeft(strings.TrimPrefix(text, "\ufeff"), " \t\r\n")
	values := stdjson.NewDecoder(strings.NewReader(text))
	values.UseNumber()
	for {
		var value any
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		items, isArray := value.([]any)
		if isArray != (text[0] == '[') {
			return nil, errors.New("arrays are mixed with other values")
		}
		if !isArray {
			items = []any{value}
		}
		rows = append(rows, items...)
	}
}

// difference says how two decoded values differ, if they do by more than spelling. A missing key is null.
func difference(want, got any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for _, object := range []map[string]any{want, got} {
				for key := range object {
					if err := difference(want[key], got[key]); err != nil {
						return fmt.Errorf("%q: %w", key, err)
					}
				}
			}
			return nil
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if err := difference(want[i], got[i]); err != nil {
					return fmt.Errorf("item %d: %w", i, err)
				}
			}
			return nil
		}
	case stdjson.Number:
		if got, ok := got.(stdjson.Number); ok && (got == want || sameNumber(want, got)) {
			return nil
		}
	case string:
		if got, ok := got.(string); ok && (got == want || sameMoment(want, got)) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return fmt.Errorf("got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(want))
}

func sameNumber(a, b stdjson.Number) bool {
	if digits, _, _ := strings.Cut(strings.ToLower(string(a)), "e"); strings.Trim(digits, "-0.") == "" {
		return strings.Trim(string(b), "-0.") == "" // Zero may have any exponent.
	}
	x, okX := new(big.Rat).SetString(string(a))
	y, okY := new(big.Rat).SetString(string(b))
	return okX && okY && x.Cmp(y) == 0
}

func sameMoment(a, b string) bool {
	parse := func(text string) (moment time.Time, ok bool) {
		for _, clock := range []string{"", "T15:04", "T15:04:05"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
				moment, err := time.Parse(time.DateOnly+clock+zone, strings.ReplaceAll(strings.Replace(text, " ", "T", 1), " ", ""))
				if err == nil {
					return moment, true
				}
			}
		}
		return moment, false
	}
	x, okX := parse(a)
	y, okY := parse(b)
	return okX && okY && x.Equal(y)
}

func checkSameRows(t testing.TB, want, got string) {
	t.Helper()
	wantRows, err := decodeRows(want)
	must(t, err)
	gotRows, err := decodeRows(got)
	must(t, err)
	if len(gotRows) != len(wantRows) {
		t.Fatalf("got %d rows, want %d", len(gotRows), len(wantRows))
	}
	must(t, difference(wantRows, gotRows))
}

func indented(t testing.TB, text string) string {
	var out bytes.Buffer
	must(t, stdjson.Indent(&out, []byte(text), "", "  "))
	return out.String()
}
