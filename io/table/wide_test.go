package table_test

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/io/table"
	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestTooManyColumnsNameALimitThatWillDo(t *testing.T) {
	for output, columns := range map[string]int{"out.csv": 33_000, "out.arrow": 7200} {
		var header []string
		for i := range columns {
			header = append(header, "n"+strconv.Itoa(i))
		}
		convert := func(megabytes int64) error {
			ctx := flow.WithSettings(context.Background(), flow.Settings{MemoryLimit: megabytes * 1e6})
			in, err := table.Open(ctx, nil, table.ReadOptions{Stdin: strings.NewReader(strings.Join(header, ",") + "\n")})
			if err != nil {
				return err
			}
			defer in.Release()
			return table.Write(ctx, in, filepath.Join(t.TempDir(), output), table.WriteOptions{})
		}
		err := convert(128)
		if err == nil {
			t.Fatalf("%s: %d columns were not refused", output, columns)
		}
		limit, _ := strconv.ParseInt(strings.TrimSuffix(regexp.MustCompile(`\d+MB`).FindString(err.Error()), "MB"), 10, 64)
		if again := convert(limit); limit == 0 || again != nil {
			t.Errorf("%s: got %v, and then %v", output, err, again)
		}
	}
}
