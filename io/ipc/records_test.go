package ipc_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// numbered is a stream of batches of these sizes, in which row i holds i as text, or bad UTF-8 if it is among bad.
func numbered(sizes []int, bad map[int]bool, opts ...arrowipc.Option) []byte {
	var out bytes.Buffer
	schema := arrow.NewSchema([]arrow.Field{{Name: "s", Type: arrow.BinaryTypes.String}}, nil)
	w, builder, row := arrowipc.NewWriter(&out, append(opts, arrowipc.WithSchema(schema))...), array.NewStringBuilder(memory.DefaultAllocator), 0
	var err error
	for _, size := range sizes {
		for end := row + size; row < end; row++ {
			if bad[row] {
				builder.Append("\xff")
			} else {
				builder.Append(fmt.Sprintf("%0100d", row))
			}
		}
		err = errors.Join(err, w.Write(array.NewRecordBatch(schema, []arrow.Array{builder.NewArray()}, int64(size))))
	}
	err = errors.Join(err, w.Close())
	return must(out.Bytes(), err)
}

func TestBatchesUnderWayKeepTheirOrder(t *testing.T) {
	sizes := []int{5, 45_000, 1, 0, 300, 2, 7000, 3, 4, 9}
	for name, opts := range map[string][]arrowipc.Option{
		"plain": nil, "lz4": {arrowipc.WithLZ4()}, "zstd": {arrowipc.WithZstd()}, "partly stored": {arrowipc.WithLZ4(), arrowipc.WithMinSpaceSavings(0.5)},
	} {
		row := 0
		err := read(t, numbered(sizes, nil, opts...), func(records array.RecordReader) error {
			defer records.Release()
			for records.Next() {
				for i, column := 0, records.RecordBatch().Column(0); i < column.Len(); i, row = i+1, row+1 {
					if got := column.ValueStr(i); got != fmt.Sprintf("%0100d", row) {
						return fmt.Errorf("got %s", got)
					}
				}
			}
			return records.Err()
		})
		if err != nil || row != 52_324 {
			t.Errorf("%s: at row %d: %v", name, row, err)
		}
	}
}

func TestTheFirstDamagedBatchIsReported(t *testing.T) {
	stream := numbered([]int{5, 5, 9000, 1, 1}, map[int]bool{9009: true, 9010: true}, arrowipc.WithLZ4())
	if _, err := count(t, stream[:len(stream)-20]); !strings.Contains(fmt.Sprint(err), "damaged after row 10 ") {
		t.Errorf("got %v", err)
	}
}
