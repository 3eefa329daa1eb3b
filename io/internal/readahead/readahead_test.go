package readahead

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	fileBytes = 24 << 20
	// smallLimit gives a window of 2 MiB.
	smallLimit = 48 << 20
)

var content = sync.OnceValue(func() []byte {
	data := make([]byte, fileBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
})

// A slowFile takes a second of the test's own clock for each request.
type slowFile struct {
	*Reader
	t       *testing.T
	fetched atomic.Int64
}

// roundTrips returns how many requests the reading waited for in turn, and the bytes that it fetched.
func roundTrips(t *testing.T, read func(f *slowFile)) (trips int, fetched int64) {
	data := content()
	synctest.Test(t, func(t *testing.T) {
		f, start := &slowFile{t: t}, time.Now()
		f.Reader = NewPool(t.Context(), smallLimit, 2).NewReader(fileBytes, data[:100], func(_ context.Context, into []byte, at int64) error {
			time.Sleep(time.Second)
			f.fetched.Add(int64(copy(into, data[at:])))
			return nil
		})
		read(f)
		trips = int(time.Since(start) / time.Second)
		time.Sleep(time.Hour)
		fetched = f.fetched.Load()
	})
	return trips, fetched
}

func (f *slowFile) check(at, size int64) {
	data := make([]byte, min(size, fileBytes-at))
	if n, err := f.ReadAt(data, at); err != nil || !bytes.Equal(data[:n], content()[at:][:len(data)]) {
		f.t.Errorf("%d bytes at %d differ, with the error %v", size, at, err)
	}
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	var held int64
	for _, b := range f.blocks {
		held += b.size()
	}
	if held > smallLimit/8 {
		f.t.Errorf("the blocks take %d bytes", held)
	}
}

func TestForwardReadsAreFetchedAheadOnce(t *testing.T) {
	for _, step := range []int64{32 << 10, 256 << 10} {
		trips, fetched := roundTrips(t, func(f *slowFile) {
			for at := int64(0); at < fileBytes; at += step {
				f.check(at, step)
			}
		})
		if trips > 20 || fetched > fileBytes {
			t.Errorf("reads of %d bytes took %d round trips and %d bytes", step, trips, fetched)
		}
	}
}

func TestPlannedRangesAdvanceSideBySide(t *testing.T) {
	const columns, columnBytes, pageBytes = 3, 4 << 20, 100 << 10
	trips, fetched := roundTrips(t, func(f *slowFile) {
		var group []Range
		for c := range int64(columns) {
			group = append(group, Range{2 * c * columnBytes, (2*c + 1) * columnBytes})
		}
		f.Plan([][]Range{group})
		for at := int64(0); at < columnBytes; at += pageBytes {
			for _, column := range group {
				f.check(column.Start+at, min(pageBytes, columnBytes-at))
			}
		}
	})
	if trips > 12 || fetched > columns*columnBytes {
		t.Errorf("it took %d round trips and %d bytes", trips, fetched)
	}
}

func TestAnyReadsGiveTheBytesUnderAnyPlan(t *testing.T) {
	for seed := range uint64(20) {
		roundTrips(t, func(f *slowFile) {
			var readers sync.WaitGroup
			for reader := range uint64(3) {
				readers.Go(func() {
					random := rand.New(rand.NewPCG(seed, reader))
					for range 20 {
						if at := random.Int64N(fileBytes); seed%2 == 0 && random.IntN(8) == 0 {
							f.Plan([][]Range{{{at, at + random.Int64N(fileBytes)}, {at - 1000, at + 1000}}, {{-5, at}, {at, 0}}})
						} else {
							f.check(at, 1+random.Int64N(1<<random.IntN(23)))
						}
					}
				})
			}
			readers.Wait()
		})
	}
}

func TestFailureReachesTheRead(t *testing.T) {
	broken := errors.New("broken")
	r := NewPool(t.Context(), smallLimit, 2).NewReader(100, nil, func(context.Context, []byte, int64) error { return broken })
	if _, err := r.ReadAt(make([]byte, 10), 5); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
