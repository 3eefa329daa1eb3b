package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/swivel-etl/swivel/io/internal/readahead"
	"github.com/swivel-etl/swivel/io/storage/internal/remote"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/natural"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A search is what the files of one input share.
type search struct {
	ctx  context.Context
	pool func() *readahead.Pool
}

func newSearch(ctx context.Context) *search {
	return &search{ctx, sync.OnceValue(func() *readahead.Pool {
		settings := flow.SettingsOf(ctx)
		return readahead.NewPool(ctx, settings.MemoryLimit, settings.Threads)
	})}
}

// Find expands paths, which are files, globs, folders, URLs, or "-" for standard input,
// as is no path at all. They keep their order, and what one of them matches is
// in natural order. On an error it also returns what the other paths gave.
// Remote files can be read until ctx ends, which frees their connections.
func Find(ctx context.Context, paths []string) ([]*File, error) {
	if len(paths) == 0 {
		paths = []string{standardStream}
	}
	s, each, errs := newSearch(ctx), make([][]*File, len(paths)), make([]error, len(paths))
	var urls []int
	for i, path := range paths {
		if IsRemote(path) {
			urls = append(urls, i)
		} else {
			each[i], errs[i] = s.find(path)
		}
	}
	_ = remote.Each(urls, func(i int) error { // errs has the errors in order.
		each[i], errs[i] = s.find(paths[i])
		return errs[i]
	})
	var all []*File
	var first error
	for i, path := range paths {
		found, err := each[i], errs[i]
		if isStdin(path) && slices.ContainsFunc(all, func(f *File) bool { return isStdin(f.Path) }) {
			err = fault.Usagef("standard input is named twice, and can be read only once; name it once, or save it to a file first")
		}
		slices.SortFunc(found, comparePaths)
		// A glob can match both a folder and the files in it.
		found = slices.CompactFunc(found, func(a, b *File) bool { return a.Path == b.Path })
		all, first = append(all, found...), cmp.Or(first, err)
	}
	return all, first
}

// FilesIn returns the files of a folder as Find does, and none if it is absent or has none.
func FilesIn(ctx context.Context, folder string) ([]*File, error) {
	found, err := storeOf(folder).filesIn(newSearch(ctx), folder)
	slices.SortFunc(found, comparePaths)
	return found, err
}

// find takes a path that names nothing for one that leads into an archive, if it can be.
func (s *search) find(path string) ([]*File, error) {
	store := storeOf(path)
	found, err := store.find(s, path)
	if err == nil {
		return found, nil
	}
	if archive, inside, ok := store.cutArchive(path); ok {
		archives, _ := store.find(s, archive) // The first error is about the path as it was given.
		if archives = leadInto(archives, path, inside); len(archives) > 0 {
			return archives, nil
		}
	}
	return nil, err
}

func (localDisk) filesIn(_ *search, folder string) ([]*File, error) {
	if entries, _ := os.ReadDir(folder); len(entries) == 0 {
		return nil, nil // Writing reports what is wrong with the path.
	}
	w := walk{base: folder}
	err := w.visit(folder, nil, true)
	return w.found, err
}

func (localDisk) find(_ *search, path string) ([]*File, error) {
	if isStdin(path) {
		return []*File{{Path: path, Named: true}}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.ContainsAny(path, wildcards):
		return expandGlob(path)
	case err != nil:
		return nil, cannotRead(path, err)
	case !info.IsDir():
		return []*File{{Path: path, Base: filepath.Dir(path), Named: true, info: info}}, nil
	}
	w := walk{base: path}
	if err := w.visit(path, nil, true); err != nil {
		return nil, err
	}
	if len(w.found) == 0 {
		return nil, noFiles(path)
	}
	return w.found, nil
}

func expandGlob(pattern string) ([]*File, error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	matches, err := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil && !errors.Is(err, doublestar.ErrBadPattern) {
		return nil, fmt.Errorf("cannot search for %s: %w; make that readable, or narrow the pattern", Display(pattern), err)
	}
	w := walk{base: filepath.FromSlash(base)}
	for _, match := range matches {
		if isPassedOver(match, rest) {
			continue
		}
		if err := w.visit(filepath.Join(w.base, match), nil, true); err != nil {
			return nil, err
		}
	}
	if len(w.found) == 0 {
		return nil, noMatch(pattern, "check the pattern and the working folder")
	}
	return w.found, nil
}

// isHidden follows Spark, for which _k=a is a partition and not hidden.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// isPassedOver reports whether match has a hidden name that only a wildcard
// stands for: _* asks for such names and * does not.
func isPassedOver(match, pattern string) bool {
	return slices.ContainsFunc(strings.Split(match, "/"), func(name string) bool {
		return name != "." && isHidden(name) && !slices.ContainsFunc(strings.Split(pattern, "/"), func(part string) bool {
			return isHidden(strings.TrimPrefix(part, "{")) && doublestar.MatchUnvalidated(part, name)
		})
	})
}

type walk struct {
	base  string
	found []*File
	// checked has the folders that checkAbove has looked at, and resolved the results of resolve.
	checked  map[string]bool
	resolved map[string]string
}

// visit follows links, but not back into one of the folders above. jumped is
// set if the walk has not come through the folders that really hold path.
func (w *walk) visit(path string, above []fs.FileInfo, jumped bool) error {
	if jumped {
		if err := w.checkAbove(path); err != nil {
			return err
		}
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return cannotRead(path, err)
	case info.Mode().IsRegular():
		w.found = append(w.found, &File{Path: path, Base: w.base, info: info})
	case !info.IsDir():
		return fmt.Errorf("%s is a pipe or a device, not a file; name it as an input of its own, or move it", Display(path))
	case !slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return w.folder(path, append(above, info))
	}
	return nil
}

func (w *walk) folder(path string, above []fs.FileInfo) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return cannotRead(path, err)
	}
	for _, entry := range entries {
		if err := checkNotLog(path, entry.Name()); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			if err := w.visit(filepath.Join(path, entry.Name()), above, entry.Type() == fs.ModeSymlink); err != nil {
				return err
			}
		}
	}
	return nil
}

// comparePaths orders files name by name, and runs of digits by value.
func comparePaths(a, b *File) int {
	return slices.CompareFunc(strings.Split(filepath.ToSlash(a.Path), "/"), strings.Split(filepath.ToSlash(b.Path), "/"), func(a, b string) int {
		return cmp.Or(natural.Compare(a, b), strings.Compare(a, b))
	})
}
