package storage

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

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// reserve allocates the file's blocks ahead of a write of size bytes. On ext4
// that takes a fifth off the cost of writing into the page cache. Elsewhere it
// is not tried: on btrfs, for one, it would turn compression off.
func (d *fileDraft) reserve(size int64) {
	const firstStep, longestStep = 4 << 20, 32 << 20
	if d.written+size <= max(d.reserved, firstStep) {
		return
	}
	d.reserved = d.written + size + min(d.written, longestStep)
	control(d.file, func(fd int) {
		if d.replacing {
			// What is on its way to the disk by now shortens the sync at the end.
			_ = unix.SyncFileRange(fd, 0, d.written, unix.SYNC_FILE_RANGE_WRITE)
		}
		var system unix.Statfs_t
		if unix.Fstatfs(fd, &system) == nil && system.Type == unix.EXT4_SUPER_MAGIC && int64(system.Bavail)*int64(system.Bsize) > 16*longestStep { //nolint:unconvert // Bsize has 32 bits on some processors.
			_ = unix.Fallocate(fd, 0, d.written, d.reserved-d.written) // The write reports a full disk.
		}
	})
}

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
