package table

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
)

var errAborted = errors.New("the run was interrupted, and its unfinished files were removed")

func cannotRead(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", shown(name), bare(err))
}

// cannotWrite explains err, which may be nil, by the name that the user knows.
func cannotWrite(name string, err error) error {
	switch err = bare(err); {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrClosed):
		return errAborted
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write %s: %w; create its folder first", shown(name), err)
	case errors.Is(err, syscall.EISDIR):
		return fmt.Errorf("cannot write %s: it is a folder; name a file, or add --partition-by", shown(name))
	}
	return fmt.Errorf("cannot write %s: %w", shown(name), brokenPipe(err))
}

// bare strips the operation and the path from an error of package os.
func bare(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	if inLink, ok := errors.AsType[*os.LinkError](err); ok {
		return inLink.Err
	}
	return err
}

// shown makes a path fit for a message. It is never shortened, as fault.Quote
// would: the end of a path is what tells it from its neighbours.
func shown(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) || path == "" {
		return strconv.Quote(path)
	}
	return path
}
