package keys_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// codedBatch has integers near a centre, which may wrap, and a new dictionary
// with repeated values, a null value and gaps.
func codedBatch(r *rand.Rand, centre int64, reach int) []*vec.Vector {
	const rows = 300
	numbers, null, index, words := make([]int64, rows), make([]bool, rows), make([]int32, rows), make([]string, 12)
	for row := range numbers {
		numbers[row], null[row], index[row] = centre+int64(r.IntN(2*reach)-reach), r.IntN(9) == 0, int32(r.IntN(len(words)+1)-1)
		if null[row] {
			numbers[row] = r.Int64()
		}
	}
	for i := 1; i < len(words); i++ {
		words[i] = fmt.Sprint("a rather long word ", r.IntN(reach))
	}
	dictionary := vec.Strings(words...)
	dictionary.Null, dictionary.Shared = append([]bool{true}, make([]bool, len(words)-1)...), vec.NewShared()
	return []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int64, numbers, null), dictionary.Take(nil, index, true)}
}

func TestCodesAreEqualJustForEqualKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, centre := range []int64{0, -1e15, math.MaxInt64 - 20, math.MinInt64 + 20} {
		coder, cache := keys.NewCoder(nil, codedBatch(r, centre, 20)), keys.CodeCache(nil)
		var table keys.Table
		codeOf, idOf, coded, refused := map[int32]int32{}, map[int32]int32{}, 0, 0
		for _, reach := range slices.Repeat([]int{20, 20, 60, 1e6}, 10) {
			cols := codedBatch(r, centre, reach)
			codes := coder.Codes(nil, cols, &cache)
			if codes == nil {
				refused++
				continue
			}
			coded++
			ids, _ := table.Intern(nil, keys.Encode(nil, cols...))
			for row, code := range codes {
				if _, ok := codeOf[ids[row]]; !ok {
					codeOf[ids[row]], idOf[code] = code, ids[row]
				}
				if code < 0 || int(code) >= coder.Size || codeOf[ids[row]] != code || len(idOf) != len(codeOf) {
					t.Fatalf("near %d, key %d has code %d of %d, and %d keys have %d codes", centre, ids[row], code, coder.Size, len(codeOf), len(idOf))
				}
			}
		}
		if coded != 30 || refused != 10 {
			t.Errorf("near %d, %d batches had codes and %d none", centre, coded, refused)
		}
	}
}

func TestMoreThanCountsDifferentCodes(t *testing.T) {
	if codes := []int32{5, 70, 5, 1 << 19, 70}; !keys.MoreThan(codes, 2) || keys.MoreThan(codes, 3) {
		t.Errorf("%v has three different codes", codes)
	}
}

func TestCompactFoldsRuns(t *testing.T) {
	for _, period := range []int{50, 1000} {
		values := make([]int64, 2000)
		for row := range values {
			values[row] = int64(row/4%period) * 1e12
		}
		e := new(keys.Compactor).Compact(nil, len(values), []*vec.Vector{vec.Of(arrow.PrimitiveTypes.Int64, values, nil)}, true)
		if want := min(period, len(values)/4); !e.Distinct || len(e.Keys) != want {
			t.Fatalf("%d entries, and not %d", len(e.Keys), want)
		}
		for row, entry := range e.Of {
			if int(entry) != row/4%period || e.First[entry] != 4*entry {
				t.Fatalf("row %d has entry %d, first seen in row %d", row, entry, e.First[entry])
			}
		}
	}
}

func TestCompactFoldsADictionaryBesideAFewWideValues(t *testing.T) {
	const rows, devices = 4000, 600
	names, hours := make([]string, devices), make([]int64, 500)
	for i := range names {
		names[i] = fmt.Sprint("device ", i)
	}
	for i := range hours {
		hours[i] = int64(i/250) * 3600e6
	}
	device, reading := make([]int32, rows), make([]int32, rows)
	for row := range device {
		device[row], reading[row] = int32(row%devices), int32(row/8)
	}
	hour := vec.Of(arrow.FixedWidthTypes.Timestamp_us, hours, nil).Take(nil, reading, false)
	for _, hour := range []*vec.Vector{hour, hour.Flat(nil)} {
		// Too many of the first rows differ for the hash table to be tried.
		e := new(keys.Compactor).Compact(nil, rows, []*vec.Vector{hour, vec.Strings(names...).Take(nil, device, false)}, false)
		if len(e.Keys) != 2*devices {
			t.Fatalf("%d entries, and not %d", len(e.Keys), 2*devices)
		}
		for row, entry := range e.Of {
			if first := int(e.First[entry]); device[first] != device[row] || first/(rows/2) != row/(rows/2) {
				t.Fatalf("row %d is folded into row %d", row, first)
			}
		}
	}
}
