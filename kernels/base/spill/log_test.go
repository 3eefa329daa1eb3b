package spill_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// samples has every layout: plain, sliced, empty, repeated, and with gaps.
func samples(t *testing.T) []*vec.Vector {
	text := arrow.BinaryTypes.String
	cols := []*vec.Vector{nil}
	for values, dataType := range map[string]arrow.DataType{
		`[1, null, -3]`:                        arrow.PrimitiveTypes.Int16,
		`[true, false, null]`:                  arrow.FixedWidthTypes.Boolean,
		`[null, null, null]`:                   arrow.Null,
		`["1.25", "2", null]`:                  &arrow.Decimal128Type{Precision: 9, Scale: 2},
		`["", "longer than one view", null]`:   arrow.BinaryTypes.StringView,
		`[["a"], null, ["b", null]]`:           arrow.ListOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}),
		`[{"x": "a"}, {"x": null}, {"x": ""}]`: arrow.StructOf(arrow.Field{Name: "x", Type: text, Nullable: true}),
	} {
		arr, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(values))
		if err != nil {
			t.Fatal(err)
		}
		v := vec.FromArrow(nil, arr)
		cols = append(cols, v, v.Slice(nil, 1, 3), v.Slice(nil, 0, 0), v.Take(nil, []int32{2, 0, -1, 1, 0}, true), vec.Nulls(nil, dataType, 2))
	}
	return cols
}

func show(cols []*vec.Vector) string {
	var shown []string
	for _, v := range cols {
		if v == nil {
			shown = append(shown, "nil")
			continue
		}
		rows, err := vec.ToArrow(memory.DefaultAllocator, nil, v.Type, v).MarshalJSON()
		shown = append(shown, fmt.Sprint(v.Type, string(rows), err))
	}
	return strings.Join(shown, "\n")
}

func TestBatchesComeBackToConcurrentUsers(t *testing.T) {
	var spilled, counted atomic.Int64
	dir := t.TempDir()
	log := spill.NewLog(dir, &spilled)
	defer log.Close()
	var users sync.WaitGroup
	for range 4 {
		cols := samples(t)
		users.Go(func() {
			pool := mem.NewPool()
			for n := range len(cols) + 1 {
				a := pool.NewArena()
				handle, err := log.Append(a, cols[:n])
				back, readErr := log.Read(a, handle)
				if err != nil || readErr != nil || show(back) != show(cols[:n]) {
					t.Errorf("%v, %v: got\n%s\nwant\n%s", err, readErr, show(back), show(cols[:n]))
					return
				}
				counted.Add(handle.Bytes())
				a.Release()
			}
		})
	}
	users.Wait()
	if spilled.Load() != counted.Load() {
		t.Errorf("counted %d bytes of %d", spilled.Load(), counted.Load())
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the file has the name %s", entries[0].Name())
	}
}

func TestFailureNamesTheFlag(t *testing.T) {
	log := spill.NewLog(filepath.Join(t.TempDir(), "gone"), new(atomic.Int64))
	if _, err := log.Append(nil, nil); err == nil || !strings.Contains(err.Error(), "--temp-dir") {
		t.Errorf("got %v", err)
	}
}
