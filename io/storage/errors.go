package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/swivel-etl/swivel/io/storage/internal/remote"
)

var errAborted = errors.New("the run was interrupted, and its unfinished files were removed")

func cannotRead(name string, err error) error {
	hint := ""
	switch err = bare(err); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		hint = "; check the path and the working folder"
	case errors.Is(err, fs.ErrPermission):
		hint = "; get the right to read it, or leave it out"
	}
	return fmt.Errorf("cannot read %s: %w%s", Display(name), err, hint)
}

// cannotWrite explains err, which may be nil, by the name that the user knows.
func cannotWrite(name string, err error) error {
	hint := ""
	switch err = bare(err); {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrClosed):
		return errAborted
	case errors.Is(err, syscall.EISDIR):
		return fmt.Errorf("cannot write %s: it is a folder; name a file, or add --partition-by", Display(name))
	case errors.Is(err, fs.ErrNotExist):
		hint = "; create its folder first"
	case errors.Is(err, syscall.ENOTDIR):
		hint = "; a name on its path is a file, so choose another path"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		hint = "; make it and its folder writable, or write elsewhere"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		hint = "; make room for it, or write elsewhere"
	}
	return fmt.Errorf("cannot write %s: %w%s", Display(name), brokenPipe(err), hint)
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

// Display makes a path fit for a message. It is never shortened, as fault.Quote
// would: the end of a path is what tells it from its neighbours. Quotes keep a
// part of it from being taken for a flag.
// A URL loses its user info and its query.
func Display(path string) string {
	path = remote.Redact(path)
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) || path == "" || strings.Contains(path, " -") || strings.Contains(path, `"`) {
		return strconv.Quote(path)
	}
	return path
}

// Redact returns message with no user info or query of the URLs among args, which
// are those of a command line. The message may quote an argument, or only its start.
func Redact(message string, args []string) string {
	const leastQuoted = 24
	for _, url := range args {
		if !IsRemote(url) {
			_, url, _ = strings.Cut(url, "=")
		}
		shown := remote.Redact(url)
		for n := len(url); n >= min(len(url), leastQuoted) && !strings.HasPrefix(shown, url[:n]); n-- {
			if strings.Contains(message, url[:n]) {
				message = strings.ReplaceAll(message, url[:n], shown)
				break
			}
		}
	}
	return message
}
