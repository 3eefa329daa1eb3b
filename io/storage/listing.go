package storage

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wildcards are the characters that make a path a glob.
const wildcards = "*?[{"

// A listing picks files from a flat list of names, as a zip or a bucket has, by
// the rules that a walk applies to real folders. Names are joined with slashes.
type listing struct {
	// root, with its final slash, goes before a name in messages.
	root string
	// base is the folder to look in, with its final slash, or empty for the top.
	base string
	// pattern is what follows base in a glob. It is empty for the whole folder.
	pattern string
	// logs has the folders that hold a table's log, each with its final slash.
	logs map[string]*tableLog
}

// splitGlob returns the folder above the first wildcard, as listing.base, and the rest.
func splitGlob(glob string) (base, pattern string) {
	base, pattern = doublestar.SplitPattern(glob)
	if base == "." {
		return "", pattern
	}
	return strings.TrimSuffix(base, "/") + "/", strings.TrimSuffix(pattern, "/")
}

// add takes note of a file, and reports whether it is one to read.
func (l *listing) add(name string) bool {
	l.noteLogs(name)
	below, ok := strings.CutPrefix(name, l.base)
	if !ok {
		return false
	}
	// A glob may match the file, or a folder that shows it.
	for ; below != ""; below = below[:max(0, strings.LastIndexByte(below, '/'))] {
		if l.pattern != "" && doublestar.MatchUnvalidated(l.pattern, below) && !isPassedOver(below, l.pattern) {
			return true
		}
		if isHidden(path.Base(below)) {
			return false
		}
	}
	return l.pattern == ""
}

func (l *listing) noteLogs(name string) {
	for rest := name; ; {
		folder, inside, ok := strings.Cut(rest, "/")
		if !ok {
			return
		}
		for i, log := range tableLogs {
			if folder == log.folder && log.isProvedBy(inside) {
				if l.logs == nil {
					l.logs = map[string]*tableLog{}
				}
				l.logs[name[:len(name)-len(rest)]] = &tableLogs[i]
			}
		}
		rest = inside
	}
}

// checkAbove refuses a file that lies in a folder with a log, once all names are added.
func (l *listing) checkAbove(name string) error {
	for end := 0; end < len(name) && len(l.logs) > 0; end++ {
		if end == 0 || name[end-1] == '/' {
			if log := l.logs[name[:end]]; log != nil {
				return log.refuse(strings.TrimSuffix(l.root+name[:end], "/"))
			}
		}
	}
	return nil
}

func noMatch(pattern, hint string) error {
	return fmt.Errorf("no file matches %s: %w; %s", Display(pattern), fs.ErrNotExist, hint)
}

func noFiles(folder string) error {
	return fmt.Errorf("the folder %s holds no file to read; names that start with _ or . are passed over, unless they are given as inputs themselves", Display(folder))
}
