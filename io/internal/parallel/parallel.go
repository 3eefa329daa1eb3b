// Package parallel runs jobs side by side, outside the scheduler: they wait, or come before a run.
package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// For runs jobs 0 to n-1, up to limit at once, and starts no more after a failure.
// It returns the error of the earliest that has one, whatever the timing.
func For(limit, n int, job func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			if errs[i] = job(i); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	var others sync.WaitGroup
	for range min(limit, n) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return cmp.Or(errs...)
}
