package e2e_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// Without checksums a changed value goes unnoticed, but a changed number of rows may not.
func TestDamagedInput(t *testing.T) {
	t.Parallel()
	eachSeed(t, 1, func(t *testing.T, r *rand.Rand) {
		f := newFolder(t)
		f.output(words("gen trips --rows 40 then group --by paid,zone,day --agg list(note) --agg sum(fare) then head -n 12 -o t.parquet then convert -o t.arrow then convert -o t.arrows")...)
		for _, name := range words("t.parquet t.arrow t.arrows") {
			whole := f.read(name)
			for range 15 {
				const magic = 8
				damaged, at := []byte(whole), magic+r.IntN(len(whole)-magic)
				damaged[at] ^= oneOf[byte](r, 1, 0x40, 0x7f, 0xff)
				f.write(name, string(damaged))
				p := f.limited(caps, words("convert "+name+" -o out.arrow then group --agg count() --threads 2 --memory-limit 128MB")...)
				counted := p.Run() == nil && p.stdout.String() == "count\n12\n"
				message := p.stderr.String()
				refused := p.ProcessState.ExitCode() == 1 && strings.Contains(message, name) && !strings.Contains(message, "goroutine")
				if !counted && !refused {
					t.Errorf("%s, with byte %d of %d made %#x: %v\n%s%.600s", name, at, len(damaged), damaged[at], p.ProcessState, &p.stdout, message)
				}
			}
		}
	})
}

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	f, duckdb := newFolder(t), filepath.Join(requireEnv(t, "SWIVEL_PEERS"), "duckdb")
	const depth = 110
	f.program(duckdb, "-c", "COPY (SELECT "+strings.Repeat("{a:", depth)+"1"+strings.Repeat("}", depth)+" AS v) TO 't.parquet'").exits(0)
	f.limited(caps, words("convert t.parquet --threads 2")...).exits(1, "t.parquet", "100")
}
