package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/flow"
)

func TestRowGroupsHaveTheSizeAskedFor(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 7))
		want := randomRecord(rng, 1+rng.IntN(pick(rng, 100, 100, 1500)))
		opts := WriteOptions{RowGroupSize: pick[int64](rng, 1, 7, 64, 600, 1<<62)}
		data := must(writeRecords(with(flow.Settings{Threads: 1}), opts, want))
		left := want.NumRows()
		for i, group := range groupsOf(data) {
			if group.Rows != min(left, opts.RowGroupSize) {
				t.Fatalf("seed %d: row group %d has %d rows, not %d", seed, i, group.Rows, opts.RowGroupSize)
			}
			left -= group.Rows
		}
		sameValues(t, must(readAll(t.Context(), data)), want)
		if !bytes.Equal(data, must(writeRecords(with(flow.Settings{Threads: 3}), opts, want))) {
			t.Errorf("seed %d: three threads give other bytes than one", seed)
		}
	}
}

func TestRowGroupSizePastTheLimit(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	record := recordOf(texts(400, func(i int) string { return fmt.Sprint(i, long) }))
	small := with(flow.Settings{MemoryLimit: 128e6})
	_, err := writeRecords(small, WriteOptions{RowGroupSize: 400}, record)
	wantError(t, err, "a row group of 400 rows")
	hints := regexp.MustCompile(`--row-group-size (\d+), or --memory-limit (\d+)MB`).FindStringSubmatch(err.Error())
	rows, megabytes := must(strconv.ParseInt(hints[1], 10, 64)), must(strconv.ParseInt(hints[2], 10, 64))
	must(writeRecords(small, WriteOptions{RowGroupSize: rows}, record))
	must(writeRecords(with(flow.Settings{MemoryLimit: megabytes * 1e6}), WriteOptions{RowGroupSize: 400}, record))
	wantError(t, WriteOptions{RowGroupSize: -1}.Check(), "--row-group-size")
}
