package keys

import (
	"fmt"
	"testing"

	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
)

func BenchmarkIntern(b *testing.B) {
	const batch = 8192
	for _, format := range []string{"%d", "someone%d@example.org"} {
		for _, size := range []int{1 << 13, 1 << 16, 1 << 20} {
			texts := make([]string, size)
			for i := range texts {
				texts[i] = fmt.Sprintf(format, i)
			}
			all, pool := Encode(nil, vec.Strings(texts...)), mem.NewPool()
			for _, known := range []bool{false, true} {
				b.Run(fmt.Sprintf("bytes=%d/keys=%d/known=%v", len(texts[size-1]), size, known), func(b *testing.B) {
					table := Table{Budget: mem.NewBudget(1 << 40)}
					defer table.Free()
					for b.Loop() {
						if !known {
							table.Reset()
						}
						for from := 0; from < size; from += batch {
							a := pool.NewArena()
							table.Intern(a, Encoded{all.Keys[from:][:batch], all.data})
							a.Release()
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/key")
				})
			}
		}
	}
}
