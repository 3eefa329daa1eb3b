package keys

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/columns"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

// randomColumns returns text and integers, and the key of each row as a string.
// Their values differ only in length, in zero bytes, or in being null.
func randomColumns(random *rand.Rand, rows, spread int) ([]*vec.Vector, []string) {
	texts, numbers := vec.NewBuilder(nil, rows, 0), make([]int64, rows)
	null, model := make([]bool, rows), make([]string, rows)
	for row := range rows {
		n := random.IntN(spread)
		text := strings.Repeat("\x00", n%15) + strings.Repeat(fmt.Sprint(n/15), min(n/15, 1+n%2*90))
		numbers[row], null[row] = random.Int64N(3)<<(8*random.IntN(2)), random.IntN(4) == 0
		if random.IntN(9) == 0 {
			texts.AppendNull()
			text = "null"
		} else {
			texts.Append([]byte(text))
		}
		model[row] = text + "|"
		if !null[row] {
			model[row] += fmt.Sprint(numbers[row])
		}
	}
	return []*vec.Vector{texts.Vector(arrow.BinaryTypes.String), vec.Of(arrow.PrimitiveTypes.Int64, numbers, null)}, model
}

func checkTable(t *testing.T, seed uint64, rows, spread int) {
	random, budget := rand.New(rand.NewPCG(seed, 0)), mem.NewBudget(1<<40)
	defer budget.Close()
	table, known := Table{Budget: budget}, map[string]int32{}
	var compactor Compactor
	for range 8 {
		cols, model := randomColumns(random, rows, spread)
		if seed%2 == 0 {
			cols = cols[:1]
			for row, key := range model {
				model[row], _, _ = strings.Cut(key, "|")
			}
		}
		for row, id := range table.Find(nil, Encode(nil, cols...)) {
			if want, seen := known[model[row]]; seen && id != want || !seen && id != -1 {
				t.Fatalf("seed %d: %q is found as %d", seed, model[row], id)
			}
		}
		want := make([]int32, rows)
		for row, key := range model {
			if _, seen := known[key]; !seen {
				known[key] = int32(len(known))
			}
			want[row] = known[key]
		}
		entries := compactor.Compact(nil, rows, cols, false)
		ids, _ := table.Intern(nil, Unpack(nil, entries.Pack(nil)))
		reverse := table.Reverse()
		if again := table.Find(nil, reverse.Keys(nil, ids)); !slices.Equal(again, ids) {
			t.Fatalf("seed %d: the keys of ids have other ids", seed)
		}
		reverse.Free()
		if entries.Of != nil {
			ids = vec.Gather(nil, ids, entries.Of)
		}
		if !slices.Equal(ids, want) {
			t.Fatalf("seed %d: the ids differ from those of a map", seed)
		}
	}
}

func TestTableMatchesMap(t *testing.T) {
	defer basetest.UseVectors(scan.Vectors())
	for _, vectors := range []bool{false, true} {
		basetest.UseVectors(vectors)
		for seed := range uint64(4) {
			checkTable(t, seed, 100, 40)
			checkTable(t, seed, 8000, 60000)
		}
		restore := basetest.Collide()
		checkTable(t, 0, 200, 300)
		checkTable(t, 1, 200, 300)
		restore()
	}
}

// Keys of each length go through another hash, and nearly all new ones through another loop.
func TestTableOfMostlyNewKeys(t *testing.T) {
	defer basetest.UseVectors(scan.Vectors())
	for _, vectors := range []bool{false, true} {
		basetest.UseVectors(vectors)
		random, list, known := rand.New(rand.NewPCG(3, 4)), NewList(nil), map[string]int32{}
		for batch := range 20 {
			texts, want := make([]string, 3000), make([]int32, 3000)
			var wantFresh []int32
			for row := range texts {
				n := batch*len(texts) + row
				if random.IntN(8) == 0 {
					n = random.IntN(n + 1)
				}
				texts[row] = strings.Repeat("x", n%47) + fmt.Sprint(n) + strings.Repeat("y", n%41)
				if _, seen := known[texts[row]]; !seen {
					known[texts[row]], wantFresh = int32(len(known)), append(wantFresh, int32(row))
				}
				want[row] = known[texts[row]]
			}
			ids, fresh := list.Intern(nil, Encode(nil, vec.Strings(texts...)))
			if !slices.Equal(ids, want) || !slices.Equal(fresh, wantFresh) {
				t.Fatalf("batch %d: the ids differ from those of a map", batch)
			}
			for row, v := 0, list.Values(nil, ids, []arrow.DataType{arrow.BinaryTypes.String})[0]; row < len(texts); row++ {
				if string(v.Text(row)) != texts[row] {
					t.Fatalf("batch %d: %q comes back as %q", batch, texts[row], v.Text(row))
				}
			}
		}
	}
}

// The last byte of a full key lies where others have their length, and a long key in front changes the loop that encodes it.
func TestKeysOfAboutTwelveBytes(t *testing.T) {
	defer basetest.UseVectors(scan.Vectors())
	for _, vectors := range []bool{false, true} {
		basetest.UseVectors(vectors)
		list := NewList(nil)
		list.Intern(nil, Encode(nil, vec.Nulls(nil, arrow.BinaryTypes.String, 1)))
		for n := 1; n <= fullBytes+1; n++ {
			for last := range 256 {
				text, want := string(append(make([]byte, n-1), byte(last))), int32(list.Len())
				ids, _ := list.Intern(nil, Encode(nil, vec.Strings(text)))
				behindLong := Encode(nil, vec.Strings(strings.Repeat("x", 20), text))
				again := list.table.Find(nil, Unpack(nil, behindLong.Pack(nil)))
				back := list.Values(nil, ids, []arrow.DataType{arrow.BinaryTypes.Binary})[0]
				if ids[0] != want || again[1] != want || list.table.Find(nil, behindLong)[1] != want || back.Null != nil || string(back.Text(0)) != text {
					t.Fatalf("%q gets the ids %d and %d, and not %d, or comes back as %q", text, ids[0], again[1], want, back.Text(0))
				}
			}
		}
	}
}

func TestCombinationsOfSharedDictionaries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var compactor Compactor
	var table Table
	var dictionaries []*vec.Vector
	for batch := range 40 {
		if batch%4 == 0 {
			dictionaries, _ = randomColumns(random, 30, 100)
			dictionaries[0].Shared, dictionaries[1].Shared = vec.NewShared(), vec.NewShared()
		}
		var cols []*vec.Vector
		for _, dictionary := range dictionaries {
			index := make([]int32, 200)
			for row := range index {
				index[row] = random.Int32N(30)
			}
			cols = append(cols, dictionary.Take(nil, index, false))
		}
		got, _ := table.Intern(nil, compactor.encode(nil, cols))
		if want := table.Find(nil, Encode(nil, cols...)); !slices.Equal(got, want) || (compactor.cross.Keys != nil) != (batch%4 > 0) {
			t.Fatalf("batch %d: the keys differ from those of Encode, or were not kept", batch)
		}
	}
}

func TestBatchesThatShareADictionary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var compactor Compactor
	var table Table
	var dictionary *vec.Vector
	known := map[string]int32{}
	for batch := range 600 {
		if batch%6 == 0 {
			dictionary = vec.Strings(fmt.Sprint(random.IntN(batch+2)), fmt.Sprint(random.IntN(batch+2)), fmt.Sprint(random.IntN(batch+2)))
			dictionary.Shared = vec.NewShared()
		}
		index, want := make([]int32, 8), make([]int32, 8)
		for row := range index {
			index[row] = random.Int32N(3)
			key := string(dictionary.Text(int(index[row])))
			if _, seen := known[key]; !seen {
				known[key] = int32(len(known))
			}
			want[row] = known[key]
		}
		entries := compactor.Compact(nil, len(index), []*vec.Vector{dictionary.Take(nil, index, false)}, true)
		if ids, _ := table.Intern(nil, entries.Encoded); !slices.Equal(vec.Gather(nil, ids, entries.Of), want) {
			t.Fatalf("batch %d: the ids are not in first-seen order", batch)
		}
	}
}

func TestListGivesItsValuesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	cols, _ := randomColumns(random, 5000, 3000)
	small, wide := make([]int16, 5000), make([]decimal128.Num, 5000)
	for row := range small {
		small[row], wide[row] = int16(random.IntN(600)-300), decimal128.FromI64(random.Int64N(600)-300)
	}
	cols = append(cols, vec.Of(arrow.PrimitiveTypes.Int16, small, cols[1].Null), vec.Of(&arrow.Decimal128Type{Precision: 9}, wide, cols[0].Null))
	for _, positions := range [][]int{{0}, {1}, {2}, {3}, {0, 1}, {1, 0}, {2, 3}, {3, 0, 2, 1, 0}} {
		chosen, list := columns.Pick(cols, positions), NewList(nil)
		var types []arrow.DataType
		for _, col := range chosen {
			types = append(types, col.Type)
		}
		all := Encode(nil, chosen...)
		list.Intern(nil, all.Take(nil, vec.Sequence(nil, 0, 100)))
		ids, _ := list.Intern(nil, all)
		list.Seal()
		for i, got := range list.Values(nil, ids, types) {
			for row := range ids {
				if want := chosen[i]; got.At(row) != want.At(row) || got.At(row) >= 0 && !slices.Equal(got.Bytes(row), want.Bytes(row)) {
					t.Fatalf("columns %v, row %d: column %d has %q for %q", positions, row, i, got.Bytes(row), want.Bytes(row))
				}
			}
		}
	}
}

func checkPairSet(t *testing.T, rows int, spread int32) {
	random, budget := rand.New(rand.NewPCG(7, 8)), mem.NewBudget(1<<40)
	defer budget.Close()
	set, known := PairSet{Budget: budget}, map[[2]int32]bool{}
	for range 12 {
		first, second := make([]int32, rows), make([]int32, rows)
		var want []int32
		for row := range first {
			first[row], second[row] = random.Int32N(spread), random.Int32N(spread)
			if pair := [2]int32{first[row], second[row]}; !known[pair] {
				known[pair], want = true, append(want, int32(row))
			}
		}
		if !slices.Equal(set.Add(nil, first, second), want) {
			t.Fatal("the new pairs differ from those of a map")
		}
	}
	err := set.Each(nil, 100, func(_ *mem.Arena, first, second []int32) error {
		for i := range first {
			pair := [2]int32{first[i], second[i]}
			if !known[pair] {
				return fmt.Errorf("the pair %v is unknown, or came twice", pair)
			}
			delete(known, pair)
		}
		return nil
	})
	if err != nil || len(known) > 0 {
		t.Fatalf("%d pairs are missing; error %v", len(known), err)
	}
}

func TestPairSetMatchesMap(t *testing.T) {
	defer basetest.UseVectors(scan.Vectors())
	for _, vectors := range []bool{false, true} {
		basetest.UseVectors(vectors)
		checkPairSet(t, 8000, 300)
		restore := basetest.Collide()
		checkPairSet(t, 100, 30)
		restore()
	}
}

func TestKeyOfAGibibyte(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a gibibyte of memory")
	}
	const size = 1<<30 + 5
	budget := mem.NewBudget(1 << 40)
	defer budget.Close()
	text := &vec.Vector{Type: arrow.BinaryTypes.Binary, Size: 3, Data: make([]byte, size, size+mem.Slack), Starts: []int32{0, 0, 0}, Ends: []int32{size, 40, size}}
	table := Table{Budget: budget}
	defer table.Free()
	if ids, _ := table.Intern(nil, Encode(nil, text)); !slices.Equal(ids, []int32{0, 1, 0}) || table.heapUsed != size+40 {
		t.Errorf("got ids %v and %d bytes of keys", ids, table.heapUsed)
	}
}

func TestFullHeapAsksToSpillAndThenRefuses(t *testing.T) {
	table := Table{heapUsed: maxHeap - 20}
	if table.Growth(1) < 1<<40 {
		t.Error("the table does not ask to be spilled")
	}
	defer func() {
		if _, refused := recover().(vec.Unsupported); !refused {
			t.Error("a key past the reach of a span was not refused")
		}
	}()
	table.keep(make([]byte, 20), 20)
}
