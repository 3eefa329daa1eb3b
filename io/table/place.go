package table

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// standardStream is the path of standard input and of standard output.
const standardStream = "-"

func isStdin(path string) bool {
	return slices.Contains([]string{standardStream, "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, path)
}

func isStdout(path string) bool {
	return slices.Contains([]string{standardStream, "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}, path)
}

// isDescriptor reports whether path names something that is open already. It
// must not be replaced even if it leads to a regular file.
func isDescriptor(path string) bool {
	return isStdout(path) || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") ||
		strings.HasPrefix(path, "/proc/") && filepath.Base(filepath.Dir(path)) == "fd"
}

// isInPlace reports whether path is a pipe, a device or a descriptor.
func isInPlace(path string) bool {
	if isDescriptor(path) || isDescriptor(followLinks(path)) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// followLinks returns the path that a write to path reaches, whether or not
// there is a file yet.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		if isDescriptor(path) {
			break
		}
		// Split, unlike Dir and Join, does not let .. undo a link.
		dir, base := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
			path = filepath.Join(resolved, base)
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Dir(path) + string(filepath.Separator) + next
		}
		path = next
	}
	return path
}

// samePlace reports whether two paths lead to one file, now or once it is made.
func samePlace(a, b string) bool {
	if sameFile(a, b) {
		return true
	}
	a, b = followLinks(a), followLinks(b)
	return a == b || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// isInside reports whether path lies in folder, at any depth.
func isInside(path, folder string) bool {
	path, err := filepath.Abs(followLinks(path))
	for err == nil && filepath.Dir(path) != path {
		path = filepath.Dir(path)
		if samePlace(path, folder) {
			return true
		}
	}
	return false
}
