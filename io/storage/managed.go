package storage

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A tableLog is a subfolder in which a table format says which files belong to
// a table. Other files there hold deleted rows, or come from failed writes.
type tableLog struct {
	folder, what string
	// files, if the folder's name proves nothing, are patterns of which one must match in it.
	files []string
	// starts are how the names of such files begin, for finding one without a listing of all.
	starts []string
}

var tableLogs = []tableLog{
	{"_delta_log", "a Delta Lake table", nil, []string{""}},
	{".hoodie", "a Hudi table", nil, []string{""}},
	{"_spark_metadata", "the output of a Spark stream", nil, []string{""}},
	{"metadata", "an Iceberg table", []string{"v[0-9]*.metadata.json*", "[0-9]*-*.metadata.json*"}, []string{"v", "00"}},
}

// isProvedBy reports whether a folder of the log's name that holds file is the log.
func (l tableLog) isProvedBy(file string) bool {
	return l.files == nil || slices.ContainsFunc(l.files, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

func (l tableLog) refuse(dir string) error {
	return fmt.Errorf("the folder %s is %s: only its %s tells which files hold the rows, and swivel does not read that; export the table with a program that does, or name the files themselves",
		Display(dir), l.what, l.folder)
}

// checkNotLog refuses the folder dir if its entry name is the log of a table format.
func checkNotLog(dir, name string) error {
	for _, log := range tableLogs {
		if name == log.folder && log.isAt(filepath.Join(dir, name)) {
			return log.refuse(dir)
		}
	}
	return nil
}

func (l tableLog) isAt(path string) bool {
	if l.files == nil {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	entries, _ := os.ReadDir(path) // What cannot be listed proves nothing.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return l.isProvedBy(entry.Name()) })
}

// checkAbove refuses a path that lies, at any depth, in a folder with such a log.
func (w *walk) checkAbove(path string) error {
	if w.checked == nil {
		w.checked, w.resolved = map[string]bool{}, map[string]string{}
	}
	for dir := filepath.Dir(w.resolve(path)); !w.checked[dir]; dir = filepath.Dir(dir) {
		w.checked[dir] = true
		for _, log := range tableLogs {
			if err := checkNotLog(dir, log.folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolve returns path as an absolute one with no links. Below the walk's base it
// looks at each name once, as a glob may match thousands of files.
func (w *walk) resolve(path string) string {
	if w.resolved[path] != "" {
		return w.resolved[path]
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&os.ModeSymlink == 0 && len(path) > len(w.base) {
		w.resolved[path] = filepath.Join(w.resolve(filepath.Dir(path)), filepath.Base(path))
	} else {
		// Reading the path reports what is wrong with it.
		absolute, _ := filepath.Abs(path)
		target, _ := filepath.EvalSymlinks(absolute)
		w.resolved[path] = cmp.Or(target, absolute)
	}
	return w.resolved[path]
}
