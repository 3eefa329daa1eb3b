package regex

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

var (
	atoms = []string{
		"a", "b", "k", "ab", "abab", "bka ", "é", "я", "世", "😀", `\x{fffd}`, " ", `\n`, ".", "(?s:.)", "[ab]", "[^a]", `\w`, `\W`, `\d`, `\s`, `\S`, `\pL`,
		"[а-я]", `[^\x00-\x{10ffff}]`, "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, "", "(?i:k)", "(?i:Яa)",
	}
	repeats = []string{"*", "+", "?", "*?", "+?", "??", "{2}", "{0}", "{1,3}", "{0,2}?", "{2,}"}
	pieces  = []string{"a", "a", "b", "ab", "aaaa", "k", "K", "\u212a", "1", " ", "\n", "é", "я", "Я", "яяя", "世", "😀", "\ufffd", "\xff", "\x80", "\xe4\xb8", "\x00"}
)

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, atoms)
	}
	sub := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(7) {
	case 0:
		return "(?:" + sub() + "|" + sub() + ")"
	case 1:
		return "(" + randomPattern(r, depth-1) + ")"
	case 2:
		return "(" + randomPattern(r, depth-1) + ")" + pick(r, repeats)
	case 3:
		return "(?:" + sub() + ")" + pick(r, repeats) + sub()
	case 4:
		return sub() + sub() + "$"
	}
	return sub() + randomPattern(r, depth-1) + sub()
}

func randomTexts(r *rand.Rand, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		for range r.IntN(1 + r.IntN(30)) {
			texts[i] += pick(r, pieces)
		}
	}
	return texts
}

// agree compares every way to search with package regexp, under a limit on the caches.
func agree(t *testing.T, re *Regexp, limit int, texts ...string) {
	t.Helper()
	oracle, m, v := regexp.MustCompile(re.String()), re.Matcher(), vec.Strings(texts...)
	for _, d := range []*dfa{m.matchDFA, m.groupDFA} {
		if d != nil {
			d.limit = limit
		}
	}
	matches := re.Matches(nil, v)
	groups, matched := re.Submatches(nil, v)
	for row, text := range texts {
		want := oracle.FindStringSubmatchIndex(text)
		if got := m.Find([]byte(text), 0); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: found %v, want %v", re, text, got, want)
		}
		if found := want != nil; m.Match([]byte(text), 0) != found || matches[row] != found || matched[row] != found {
			t.Fatalf("%q in %q: want a match to be %v", re, text, found)
		}
		for i, group := range groups {
			span := []int{int(group.Starts[row] - v.Starts[row]), int(group.Ends[row] - v.Starts[row])}
			if null := want == nil || want[2*i] < 0; null != (group.At(row) < 0) || null && span[0] != span[1] || !null && !slices.Equal(span, want[2*i:][:2]) {
				t.Fatalf("%q in %q: group %d is %v, want %v", re, text, i, span, want)
			}
		}
		var all [][]int
		for match := range m.All([]byte(text), 0) {
			all = append(all, slices.Clone(match))
		}
		if want := oracle.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(all, want) {
			t.Fatalf("%q in %q: all are %v, want %v", re, text, all, want)
		}
	}
	for _, p := range re.prefilters() {
		checkPrefilter(t, m, &p, v, groups[0])
	}
}

// checkPrefilter demands that p neither drops a match nor starts after one.
func checkPrefilter(t *testing.T, m *Matcher, p *prefilter, text, matches *vec.Vector) {
	t.Helper()
	list := func(find func(_, _ []int32, _ []byte, _, _ []int32, _ *buckets) int) []int32 {
		rows, positions := make([]int32, text.Size), make([]int32, text.Size)
		n := find(rows, positions, text.Data, text.Starts, text.Ends, &p.buckets)
		return append(rows[:n], positions[:n]...)
	}
	if got, want := list(findWindows), list(findWindowsPortable); !slices.Equal(got, want) {
		t.Fatalf("%q: a prefilter finds %v, and its twin %v", m.re, got, want)
	}
	m.prefilter, m.untilSample = p, 1
	rows, from := m.Candidates(nil, text)
	for row := range text.Size {
		got, want := -1, -1
		if matches.At(row) >= 0 {
			want = int(matches.Starts[row] - text.Starts[row])
		}
		if i, ok := slices.BinarySearch(rows, int32(row)); ok {
			if match := m.Find(text.Text(row), int(from[i])); match != nil {
				got = match[0]
			}
		}
		if got != want {
			t.Fatalf("%q in %q: after a prefilter the match is at %d, want %d", m.re, text.Text(row), got, want)
		}
	}
}

func TestRandomPatterns(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 1500 {
		limit, texts := cacheBytes, 20
		if i%4 == 0 {
			limit = r.IntN(3000)
		}
		if i%10 == 0 {
			texts = 150 // Enough to take a sample of.
		}
		agree(t, MustCompile(randomPattern(r, 1+r.IntN(4))), limit, randomTexts(r, texts)...)
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(randomPattern(r, 3), randomTexts(r, 1)[0], uint16(r.Uint32()))
	}
	f.Fuzz(func(t *testing.T, pattern, text string, limit uint16) {
		if re, err := Compile(pattern); err == nil && len(re.prog.Inst) < 500 {
			agree(t, re, int(limit), text, text+text, pattern)
		}
	})
}

func TestLimitsFallBack(t *testing.T) {
	for _, groups := range []int{maxSlots/2 - 1, maxSlots / 2} {
		agree(t, MustCompile(strings.Repeat("(.)", groups)), cacheBytes, strings.Repeat("ab", 40), "a")
	}
	agree(t, MustCompile(`x|(ab)+c`), cacheBytes, "x"+strings.Repeat("ab", maxLog/2+9999)+"cx")

	var distinct []rune
	for r := range rune(3000) {
		distinct = append(distinct, 0x4e00+2*r)
	}
	re := MustCompile("^" + string(distinct))
	if re.alphabet != nil {
		t.Error("a huge alphabet was built")
	}
	agree(t, re, cacheBytes, string(distinct), "a")
}

func TestExponentialDFAStaysBounded(t *testing.T) {
	r, re := rand.New(rand.NewPCG(5, 6)), MustCompile(`a[ab]{20}c`)
	m, text, penalized := re.Matcher(), make([]byte, 100), false
	for range 500 {
		for i := range text {
			text[i] = "ab"[r.IntN(2)]
		}
		text[99] = 'c'
		if m.Match(text, 0) != (text[78] == 'a') || 4*len(m.matchDFA.table)+16*len(m.matchDFA.threads) > cacheBytes {
			t.Fatalf("a wrong answer for %s, or a cache beyond its limit", text)
		}
		penalized = penalized || m.matchDFA.penalty > 0
	}
	if !penalized {
		t.Error("a cache that thrashed stayed in use")
	}
}

func TestNullHasNoSubmatch(t *testing.T) {
	text := vec.Strings("", "")
	text.Null = []bool{true, false}
	groups, matched := MustCompile("(a*)").Submatches(nil, text)
	if !slices.Equal(matched, []bool{false, true}) || !slices.Equal(groups[1].Null, text.Null) {
		t.Errorf("matched %v, with nulls %v", matched, groups[1].Null)
	}
}

func TestWorkersShareAPattern(t *testing.T) {
	re, lines := MustCompile(logPattern), logLines(300)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 5 {
				if _, matched := re.Submatches(nil, lines); vec.Count(matched) != lines.Size || vec.Count(re.Matches(nil, lines)) != lines.Size {
					t.Error("a line did not match")
				}
			}
		})
	}
	workers.Wait()
}

func TestSearchesAllocateNothing(t *testing.T) {
	m, line, found := MustCompile(`(\d+)\.(\w+)|é`).Matcher(), logLines(1).Text(0), 0
	allocations := testing.AllocsPerRun(10, func() {
		if m.Match(line, 0) && m.Find(line, 0) != nil {
			for range m.All(line, 0) {
				found++
			}
		}
	})
	if allocations > 0 || found == 0 {
		t.Errorf("%v allocations for %d matches", allocations, found)
	}
}

const logPattern = `^(\S+) \S+ (\S+) \[([^\]]+)\] "(\S+) (.*?) (\S+)" (\d{3}) (\d+|-) "(.*?)" "(.*)"$`

func randomURL(r *rand.Rand) string {
	words := strings.Fields("news sport catalog search item video forum photo auto market index cart profile weather maps travel погода")
	url := pick(r, []string{"http://", "https://", "https://www."}) + pick(r, words[:16]) + pick(r, []string{".com", ".ru", ".org", "-online.net"})
	for range 1 + r.IntN(6) {
		url += "/" + pick(r, words)
	}
	return url + pick(r, []string{"", ".html", ".jpg", fmt.Sprintf("?id=%d&page=%d", r.IntN(1e6), r.IntN(50)), fmt.Sprintf("/%d", r.IntN(1e4))})
}

func generate(n int, value func(*rand.Rand) string) *vec.Vector {
	r, texts := rand.New(rand.NewPCG(7, 8)), make([]string, n)
	for i := range texts {
		texts[i] = value(r)
	}
	return vec.Strings(texts...)
}

func logLines(n int) *vec.Vector {
	return generate(n, func(r *rand.Rand) string {
		return fmt.Sprintf(`10.%d.%d.7 - - [10/Oct/2024:13:55:%02d +0000] "GET %s HTTP/1.1" 200 %d "%s" "Mozilla/5.0 (X11; Linux x86_64) Firefox/%d.0"`,
			r.IntN(256), r.IntN(256), r.IntN(60), randomURL(r), r.IntN(1e5), randomURL(r), r.IntN(130))
	})
}

func BenchmarkSearch(b *testing.B) {
	urls, lines, pool := generate(8192, randomURL), logLines(8192), mem.NewPool()
	for _, c := range []struct {
		name, pattern string
		text          *vec.Vector
	}{
		{"literal", `forum/photo`, urls},
		{"words", `(?i)(cart|checkout|basket)/\d+`, urls},
		{"classes", `[a-z]+[=/][0-9]{4}\b`, urls},
		{"suffix", `\.(jpg|png)$`, urls},
		{"host", `^https?://(?:www\.)?([^/]+)/.*$`, urls},
		{"letters", `\pL{8}`, urls},
		{"log", logPattern, lines},
	} {
		re, oracle := MustCompile(c.pattern), regexp.MustCompile(c.pattern)
		run := func(name string, search func(*mem.Arena)) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(c.text.TextSize()))
				for b.Loop() {
					a := pool.NewArena()
					search(a)
					a.Release()
				}
			})
		}
		run("Matches", func(a *mem.Arena) { re.Matches(a, c.text) })
		run("Submatches", func(a *mem.Arena) { re.Submatches(a, c.text) })
		run("regexp", func(*mem.Arena) {
			for row := range c.text.Size {
				oracle.Match(c.text.Text(row))
			}
		})
	}
}
