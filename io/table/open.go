package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/io/internal/parallel"
	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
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

// A readAhead fetches the first bytes of the next remote files, so that many small
// ones do not cost a round trip each. It has the share of the room that each takes.
type readAhead []float64

// advance is called when s has started another file.
func (a *readAhead) advance(s *scan) {
	*a = (*a)[min(1, len(*a)):]
	var taken float64
	for _, share := range *a {
		taken += share
	}
	for _, f := range s.waiting[len(*a):] {
		reader := f.Remote()
		if reader == nil || taken >= 1 {
			return
		}
		// A format that plans its reads does so when a scan starts. The real scan reports any error.
		if reader.Planned() {
			if planned, err := f.source.Scan(s.env, s.in.requestFor(f, s.request)); err == nil {
				_ = planned.Close()
			}
		}
		share := reader.Warm()
		*a, taken = append(*a, share), taken+share
	}
}

// ReadSchema returns the schema that a Survey saved at path, which may be remote.
func ReadSchema(ctx context.Context, path string) (*csv.SavedSchema, error) {
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	schema, err := csv.ParseSchema(data)
	if err != nil {
		return nil, fault.At(fault.Place{File: storage.Display(path)}, "", "%v", err)
	}
	return schema, nil
}
