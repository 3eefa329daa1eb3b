package table

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// openPaths finds and opens the files of paths, with the members of each archive
// in its place. It sets in.all even if it fails, so that all can be closed.
func (in *Input) openPaths(ctx context.Context, paths []string, opts ReadOptions) error {
	found, err := storage.Find(ctx, paths)
	in.all = filesOf(found)
	for waiting := in.all; err == nil && len(waiting) > 0; {
		var archives map[*file][]*file
		archives, err = openEach(ctx, waiting, opts)
		before := in.all
		in.all, waiting = nil, nil
		for _, f := range before {
			if members, isArchive := archives[f]; isArchive {
				in.all, waiting = append(in.all, members...), append(waiting, members...)
			} else {
				in.all = append(in.all, f)
			}
		}
	}
	return err
}

func filesOf(stored []*storage.File) []*file {
	files := make([]*file, len(stored))
	for i, f := range stored {
		files[i] = &file{File: f}
	}
	return files
}

// openEach opens files side by side, and returns the error of the first. For an
// archive it only lists the members.
func openEach(ctx context.Context, files []*file, opts ReadOptions) (map[*file][]*file, error) {
	archives, errs := map[*file][]*file{}, make([]error, len(files))
	var mu sync.Mutex
	open := func(f *file) error {
		members, isArchive, err := f.Unpack(ctx, opts.Stdin)
		if err != nil {
			return err
		}
		if !isArchive {
			return f.open(ctx, opts)
		}
		mu.Lock()
		defer mu.Unlock()
		archives[f] = filesOf(members)
		return nil
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(files), flow.SettingsOf(ctx).Threads) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
				f := files[i]
				errs[i] = cmp.Or(ctx.Err(), open(f))
				if errs[i] != nil {
					errs[i] = f.Verify(errs[i])
					next.Store(int64(len(files)))
				}
				f.Suspend()
			}
		})
	}
	workers.Wait()
	return archives, cmp.Or(errs...)
}
