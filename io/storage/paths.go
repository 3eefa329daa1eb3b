package storage

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/swivel-etl/swivel/kernels/base/fault"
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

// IsInPlace reports whether path is a pipe, a device or a descriptor.
func IsInPlace(path string) bool {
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
	if IsRemote(a) || IsRemote(b) {
		return asFolder(a) == asFolder(b)
	}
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
	if IsRemote(path) || IsRemote(folder) {
		return strings.HasPrefix(path, asFolder(folder))
	}
	path, err := filepath.Abs(followLinks(path))
	for err == nil && filepath.Dir(path) != path {
		path = filepath.Dir(path)
		if samePlace(path, folder) {
			return true
		}
	}
	return false
}

// CheckPaths refuses an output that is also an input or is named twice, under
// any name. Inputs are as for Find, and "-" among outputs is standard output.
func CheckPaths(ctx context.Context, inputs, outputs []string) error {
	for i, output := range outputs {
		for _, earlier := range outputs[:i] {
			if err := checkApart(earlier, output); err != nil {
				return err
			}
		}
	}
	var found []*File
	for _, output := range outputs {
		info := regularOutput(output)
		if info == nil {
			continue
		}
		if found == nil {
			// Opening the inputs reports what is wrong with them. A URL may serve only once.
			if local := slices.DeleteFunc(slices.Clone(inputs), IsRemote); len(local) > 0 || len(inputs) == 0 {
				found, _ = Find(ctx, local)
			}
		}
		for _, input := range found {
			if isStdin(input.Path) {
				input.info, _ = os.Stdin.Stat()
			}
			if os.SameFile(info, input.info) {
				return alsoInput(output, input.Path)
			}
		}
	}
	return nil
}

// regularOutput returns the regular file that path leads to, or nil.
func regularOutput(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if isStdout(path) {
		info, err = os.Stdout.Stat()
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

func checkApart(a, b string) error {
	switch {
	case isStdout(a) && isStdout(b):
		return fault.Usagef("two outputs go to standard output; give one of them a path with -o")
	case os.SameFile(regularOutput(a), regularOutput(b)):
		return namedTwice(a, b)
	case a == standardStream || b == standardStream || sameFile(a, os.DevNull):
		return nil
	case samePlace(a, b):
		return namedTwice(a, b)
	case isInside(a, b) || isInside(b, a):
		return fault.Usagef("the outputs %s and %s lie one inside the other; give each output its own place", Display(a), Display(b))
	}
	return nil
}

func checkNotRead(output string, inputs []*File) error {
	if IsRemote(output) && slices.ContainsFunc(inputs, func(f *File) bool { return f.outermost().Path == output }) {
		return alsoInput(output, output)
	}
	if info, err := os.Stat(output); err == nil {
		for _, input := range inputs {
			if disk, ok := input.outermost().object.(*diskFile); ok && os.SameFile(info, disk.info) {
				return alsoInput(output, disk.path)
			}
		}
	}
	return nil
}

func alsoInput(output, input string) error {
	return fault.Usagef("the output %s is also the input %s; write to another path", displayOr(output, "standard output"), displayOr(input, "standard input"))
}

func namedTwice(first, second string) error {
	if first == second {
		return fault.Usagef("the output %s is named twice; give each output its own path", Display(first))
	}
	return fault.Usagef("the outputs %s and %s are the same file; give each output its own path", displayOr(first, "standard output"), displayOr(second, "standard output"))
}

// displayOr is Display for a path that may be -, which stands for stream.
func displayOr(path, stream string) string {
	if path == standardStream {
		return "- (" + stream + ")"
	}
	return Display(path)
}
