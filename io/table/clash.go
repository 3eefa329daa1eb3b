package table

import (
	"io/fs"
	"os"

	"github.com/swivel-etl/swivel/kernels/base/fault"
)

// CheckPaths refuses an output that is also an input or is named twice, under
// any name. Inputs are as for Open, and "-" among outputs is standard output.
func CheckPaths(inputs, outputs []string) error {
	for i, output := range outputs {
		for _, earlier := range outputs[:i] {
			if err := checkApart(earlier, output); err != nil {
				return err
			}
		}
	}
	var found []foundFile
	for _, output := range outputs {
		info := regularOutput(output)
		if info == nil {
			continue
		}
		if found == nil {
			found, _ = findFiles(inputs) // Opening the inputs reports what is wrong with them.
		}
		for _, input := range found {
			if isStdin(input.path) {
				input.info, _ = os.Stdin.Stat()
			}
			if os.SameFile(info, input.info) {
				return alsoInput(output, input.path)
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
		return fault.Usagef("the outputs %s and %s lie one inside the other; give each output its own place", shown(a), shown(b))
	}
	return nil
}

func checkNotRead(output string, inputs []*diskFile) error {
	if info, err := os.Stat(output); err == nil {
		for _, input := range inputs {
			if os.SameFile(info, input.info) {
				return alsoInput(output, input.path)
			}
		}
	}
	return nil
}

func alsoInput(output, input string) error {
	return fault.Usagef("the output %s is also the input %s; write to another path", shownOr(output, "standard output"), shownOr(input, "standard input"))
}

func namedTwice(first, second string) error {
	if first == second {
		return fault.Usagef("the output %s is named twice; give each output its own path", shown(first))
	}
	return fault.Usagef("the outputs %s and %s are the same file; give each output its own path", shownOr(first, "standard output"), shownOr(second, "standard output"))
}

// shownOr is shown for a path that may be -, which stands for stream.
func shownOr(path, stream string) string {
	if path == standardStream {
		return "- (" + stream + ")"
	}
	return shown(path)
}
