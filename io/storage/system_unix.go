//go:build unix

package storage

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func checkWritable(path string) error { return unix.Access(path, unix.W_OK) }

// inherit gives file the owner, group and permissions of old, as far as the
// user and the file system allow.
func inherit(file *os.File, old fs.FileInfo) {
	mode := old.Mode() & (fs.ModePerm | fs.ModeSetgid)
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		if file.Chown(int(owner.Uid), int(owner.Gid)) != nil && file.Chown(-1, int(owner.Gid)) != nil {
			mode &^= 0o070 | fs.ModeSetgid // Another group must not gain the old one's rights.
		}
	}
	_ = file.Chmod(mode)
}

func brokenPipe(err error) error { return err }
