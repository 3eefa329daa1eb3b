package table_test

import (
	"bytes"
	"context"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
)

// CSV goes to Parquet in a buffer, and back.
func ExampleRead() {
	ctx := context.Background()
	text, err := table.Read(ctx, strings.NewReader("zip;people\n00501;12\n"), table.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer text.Release()
	var buffer bytes.Buffer
	if err := table.WriteTo(ctx, text, &buffer, table.WriteOptions{Format: "parquet"}); err != nil {
		log.Fatal(err)
	}
	stored, err := table.Read(ctx, &buffer, table.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer stored.Release()
	if err := table.WriteTo(ctx, stored, os.Stdout, table.WriteOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zip,people
	// 00501,12
}

func TestMessagesDoNotCallAReaderOrWriterStandard(t *testing.T) {
	_, closed := io.Pipe()
	_ = closed.Close()
	for text, want := range map[string]string{"a,b\n1,2\n3\n": "the input, line 3", "a,b\n1,2\n": "cannot write the output"} {
		in, err := table.Read(t.Context(), strings.NewReader(text), table.ReadOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var out io.Writer = closed
		if strings.Contains(want, "input") {
			out = io.Discard
		}
		if err := table.WriteTo(t.Context(), in, out, table.WriteOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		in.Release()
	}
}
