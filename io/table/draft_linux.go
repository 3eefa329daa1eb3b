package table

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createNameless returns a file in dir for giveName, or nil if there can be none.
func createNameless(dir string, mode fs.FileMode) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil {
		return nil
	}
	if _, err := os.Lstat(descriptorPath(file)); err != nil {
		_ = file.Close() // Without /proc it could never be named.
		return nil
	}
	return file
}

func descriptorPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

func giveName(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func (d *fileDraft) advise(size int64) {}

func (d *fileDraft) trim() error { return nil }

// widenPipe lets more pass through a pipe between two switches of process.
func widenPipe(file *os.File) {
	const mostAllowed = 1 << 20
	control(file, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, mostAllowed) })
}

// control runs advice on the descriptor of file, unless that is closed.
func control(file *os.File, advice func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { advice(int(fd)) })
	}
}
