package storage

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wildcards are the characters that make a path a glob.
const wildcards = "*?[{"

// A listing is the flat list of files that a zip or a bucket has in place of
// folders. It follows the rules of a walk through real ones.
type listing struct {
	// root, with its final slash, goes before a name in messages.
	root string
	// names are joined with slashes. Those of outside are never picked, but may show a table's log.
	names, outside []string
}

// asFolder returns how the names below a folder start.
func asFolder(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSuffix(name, "/") + "/"
}

// pick returns the positions of the files that wanted names as a folder, or else
// as a glob, and the folder in which it looked.
func (l listing) pick(wanted string) (chosen []int, base string, err error) {
	base, pattern := asFolder(wanted), ""
	if strings.ContainsAny(wanted, wildcards) && !slices.ContainsFunc(l.names, func(name string) bool { return strings.HasPrefix(name, base) }) {
		base, pattern = doublestar.SplitPattern(strings.TrimSuffix(wanted, "/"))
		base = strings.TrimPrefix(asFolder(base), "./")
	}
	logs := l.logs()
	for i, name := range l.names {
		if below, ok := strings.CutPrefix(name, base); !ok || !isShown(below, pattern) {
			continue
		}
		for end := 0; end < len(name) && len(logs) > 0; end++ {
			if log, ok := logs[name[:end]]; ok {
				return nil, "", log.refuse(strings.TrimSuffix(l.root+name[:end], "/"))
			}
		}
		chosen = append(chosen, i)
	}
	return chosen, base, nil
}

// isShown reports whether pattern matches a file, or a folder in which the file is not hidden.
// The empty pattern stands for the top folder.
func isShown(name, pattern string) bool {
	for ; name != ""; name = name[:max(0, strings.LastIndexByte(name, '/'))] {
		if pattern != "" && doublestar.MatchUnvalidated(pattern, name) && !isPassedOver(name, pattern) {
			return true
		}
		if isHidden(path.Base(name)) {
			return false
		}
	}
	return pattern == ""
}

// logs returns the folders that hold the log of a table, as asFolder gives them.
func (l listing) logs() map[string]tableLog {
	logs := map[string]tableLog{}
	for _, name := range slices.Concat(l.names, l.outside) {
		for rest := name; strings.Contains(rest, "/"); {
			folder, inside, _ := strings.Cut(rest, "/")
			for _, log := range tableLogs {
				if folder == log.folder && log.isProvedBy(inside) {
					logs[name[:len(name)-len(rest)]] = log
				}
			}
			rest = inside
		}
	}
	return logs
}

func noMatch(pattern, hint string) error {
	return fmt.Errorf("no file matches %s: %w; %s", Display(pattern), fs.ErrNotExist, hint)
}

func noFiles(folder string) error {
	return fmt.Errorf("the folder %s holds no file to read; names that start with _ or . are passed over, unless they are given as inputs themselves", Display(folder))
}
