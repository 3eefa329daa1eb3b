// Package storage finds, reads and writes bytes: files, pipes, archives, S3
// objects and URLs, and their compression. It knows nothing of tables.
//
// An input is open only while it is read, and one that changes meanwhile is an
// error. A pipe is kept on disk only if another pass may follow.
//
// An output is a draft, beside its place or as an unfinished upload, until every
// output of the run is complete, so it is whole or absent. Pipes and devices are written in place.
package storage

import (
	"context"
	"io"

	"github.com/swivel-etl/swivel/io/storage/internal/remote"
)

// A store is a kind of place that paths can name.
type store interface {
	// find returns the files of a path, which may be a glob or a folder.
	find(s *search, path string) ([]*File, error)
	// filesIn is find for a folder that may be absent or empty.
	filesIn(s *search, folder string) ([]*File, error)
	// cutArchive cuts a path that may lead into a zip.
	cutArchive(path string) (archive, inside string, ok bool)
	// createFile and createFolder are called with the registry locked, and so make no request.
	createFile(ctx context.Context, path string) (fileOutput, error)
	createFolder(ctx context.Context, path string, merge *Merge) (folderOutput, error)
}

// storeOf returns the store that path lies in.
func storeOf(path string) store {
	switch {
	case !IsRemote(path):
		return localDisk{}
	case remote.IsS3(path):
		return buckets{}
	}
	return web{}
}

// An object is bytes of a known size, to be read in any order by many goroutines.
type object interface {
	io.ReaderAt
	size() int64
	// closeFile gives up any descriptor or connection until the next read.
	closeFile()
	// verify reports an object that is no longer as it was found.
	verify() error
}

// A fileOutput is the draft of one file. Close must succeed before it is staged.
type fileOutput interface {
	io.WriteCloser
	draft
}

type folderOutput interface {
	Folder
	draft
}
