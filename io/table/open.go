package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/swivel-etl/swivel/io/internal/parallel"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// openPaths finds and opens the files of paths, with the members of each archive
// in its place. It sets in.all even if it fails, so that all can be closed.
func (in *Input) openPaths(ctx context.Context, paths []string, opts ReadOptions) error {
	found, err := storage.Find(ctx, paths)
	in.all = filesOf(found)
	for waiting := in.all; err == nil && len(waiting) > 0; {
		err = parallel.For(openers(flow.SettingsOf(ctx), waiting), len(waiting), func(i int) error {
			f := waiting[i]
			defer f.Suspend()
			if err := cmp.Or(ctx.Err(), f.open(ctx, opts)); err != nil {
				return f.Verify(err)
			}
			return nil
		})
		before := in.all
		in.all, waiting = nil, nil
		for _, f := range before {
			if f.members != nil {
				in.all, waiting = append(in.all, f.members...), append(waiting, f.members...)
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

// openers is how many files are opened at once. Remote ones mostly wait.
func openers(settings flow.Settings, files []*file) int {
	const most, bytesEach = 32, 32 << 20
	if !slices.ContainsFunc(files, func(f *file) bool { return storage.IsRemote(f.Path) }) {
		return settings.Threads
	}
	return max(settings.Threads, int(min(most, settings.MemoryLimit/bytesEach)))
}
