package cells

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/basetest"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/scan"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func TestSmallIntegersAgreeWithThePortableLoop(t *testing.T) {
	odd := []string{"", "007", "00", "-1", "1.5", "12345", "0123456789", "1e3", "12:", "/1", " 7", "\xb1"}
	taken := 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 7))
		batches := make([]*vec.Vector, 3)
		for i := range batches {
			texts, null := make([]string, 1+random.IntN(60)), make([]bool, 60)
			for row := range texts {
				switch draw := random.IntN(100); {
				case draw == 0:
					texts[row] = odd[random.IntN(len(odd))]
				case draw < 20 && seed%2 == 0:
					null[row] = true
				default:
					texts[row] = fmt.Sprint(random.IntN(int(powersOfTen[1+random.IntN(smallDigits)])))
				}
			}
			batches[i] = vec.Strings(texts...)
			if seed%2 == 0 {
				batches[i].Null = null[:len(texts)]
			}
		}
		parse := func(vectors bool) (parsed []*plain, e *Evidence) {
			defer basetest.UseVectors(basetest.UseVectors(vectors))
			e = NewEvidence(&Rules{})
			watch := &Watch{e, Spot{Place: func(row int) fault.Place { return fault.Place{Row: int64(row)} }}}
			for _, text := range batches {
				parsed = append(parsed, parsePlain(nil, text, point, watch, false), parsePlain(nil, text, point, nil, false))
				taken += parsePlain(nil, text, point, nil, false).parseSmall(text, point, watch)
			}
			return parsed, e
		}
		got, gotEvidence := parse(true)
		want, wantEvidence := parse(false)
		if !slices.EqualFunc(got, want, samePlain) || !reflect.DeepEqual(gotEvidence.witnesses, wantEvidence.witnesses) {
			t.Fatalf("seed %d: the loops differ", seed)
		}
	}
	if scan.Vectors() && taken == 0 {
		t.Error("no cell went through the vector loop")
	}
}

func TestLongIntegersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 9))
	for range 5000 {
		text := fmt.Appendf(nil, "%020d", []uint64{random.Uint64(), math.MaxInt64 - 5 + random.Uint64N(10)}[random.IntN(2)])[random.IntN(13):]
		if random.IntN(3) == 0 {
			text[random.IntN(len(text))] = "/:x"[random.IntN(3)]
		}
		want, err := strconv.ParseInt(string(text), 10, 64)
		got, whole, _, _ := parseLong(mem.RawOf(mem.Clone(nil, text)), 0, len(text), point)
		if (err == nil) != (whole == len(text)) || err == nil && got != want {
			t.Fatalf("%s gives %d, of %d digits", text, got, whole)
		}
	}
}

func TestLongFractionsAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(10, 11))
	sure := 0
	for range 20_000 {
		text := strconv.AppendFloat(nil, random.NormFloat64()*math.Pow10(random.IntN(14)-5), 'f', []int{-1, 1 + random.IntN(24)}[random.IntN(2)], 64)
		if random.IntN(4) == 0 {
			text[random.IntN(len(text))] = "/:.,x\xb1"[random.IntN(6)]
		}
		before, after, hasMark := strings.Cut(string(text), ".")
		want, err := strconv.ParseInt(before+after, 10, 64)
		wantWhole := len(strings.TrimPrefix(before, "-"))
		if err != nil || hasMark && after == "" || len(after) > plainScale || want == 0 && text[0] == '-' {
			wantWhole = 0
		}
		got, whole, scale, _ := parseLong(mem.RawOf(mem.Clone(nil, append(text, "123"...))), 0, len(text), point)
		if whole != wantWhole || whole > 0 && (got != want || scale != len(after)) {
			t.Fatalf("%s gives %d, with %d digits and %d", text, got, whole, scale)
		}
		if f, isSure := exactFloat(got, scale); whole > 0 && isSure {
			sure++
			if nearest, _ := strconv.ParseFloat(string(text), 64); f != nearest {
				t.Fatalf("%s gives %v", text, f)
			}
		}
	}
	if sure < 10_000 {
		t.Errorf("only %d floats need no slow parser", sure)
	}
}

func samePlain(a, b *plain) bool {
	return slices.Equal(a.mantissas, b.mantissas) && slices.Equal(a.scales, b.scales) && slices.Equal(a.odd, b.odd) && a.seen == b.seen
}

// anyNumeral returns a number of any length, a float printed in full, or something close to one.
func anyNumeral(random *rand.Rand) string {
	digits := func(n int) string { return fmt.Sprintf("%019d%019d", random.Int64(), random.Int64())[38-n:] }
	text := []byte([]string{"", "", "-"}[random.IntN(3)])
	switch random.IntN(6) {
	case 0:
		text = append(text, digits(random.IntN(26))...)
	case 1:
		text = append(text, digits(random.IntN(5))+"."+strings.Repeat("0", random.IntN(8))+digits(random.IntN(19))...)
	case 2:
		text = append(text, digits(random.IntN(20))+"."+digits(random.IntN(4))...)
	case 3:
		text = append(text, []string{"0", "0.0", "9223372036854775807", "9219999999999999999", "9007199254740992", "999999999999999.9"}[random.IntN(6)]...)
	default:
		text = strconv.AppendFloat(text, random.Float64()*math.Pow10(random.IntN(22)-4), 'f', -1, 64)
	}
	if len(text) > 0 && random.IntN(20) == 0 {
		text[random.IntN(len(text))] = ".,-+/: e\xb0"[random.IntN(9)]
	}
	return string(text)
}

func TestEveryVariantParsesAndProvesTheSame(t *testing.T) {
	defer basetest.UseVectors(basetest.UseVectors(true))
	defer basetest.UseWideVectors(basetest.UseWideVectors(true))
	for seed := range uint64(300) {
		random, m := rand.New(rand.NewPCG(seed, 9)), mark(seed%2)
		batches := make([]*vec.Vector, 4)
		for i := range batches {
			texts, null := make([]string, 1+random.IntN(300)), make([]bool, 300)
			for row := range texts {
				null[row] = seed%3 == 0 && random.IntN(8) == 0
				if !null[row] {
					texts[row] = strings.Replace(anyNumeral(random), ".", string(m.char()), 1)
				}
			}
			batches[i] = vec.Strings(texts...)
			if seed%3 == 0 {
				batches[i].Null = null[:len(texts)]
			}
		}
		var want string
		for _, name := range []string{"portable", "vectors", "wide vectors"} {
			basetest.UseVectors(name != "portable")
			basetest.UseWideVectors(name == "wide vectors")
			var got strings.Builder
			e := NewEvidence(&Rules{DecimalCommas: true})
			for i, text := range batches {
				e.words = 0 // Evidence of text would look no further.
				for _, watch := range []*Watch{nil, {e, Spot{i, rowSpot.Place}}} {
					p := parsePlain(nil, text, m, watch, seed%5 == 0)
					fmt.Fprintf(&got, "%v %v %v %v\n", p.mantissas, p.scales, p.odd, p.seen)
					floats, unsure := p.toFloats(nil, plainDigits)
					fmt.Fprintln(&got, floats, unsure)
				}
			}
			fmt.Fprintln(&got, e.facts, e.shapes, e.witnesses)
			want = cmp.Or(want, got.String())
			if got.String() != want {
				t.Fatalf("seed %d: the loops with %s differ from the portable ones", seed, name)
			}
		}
	}
}
