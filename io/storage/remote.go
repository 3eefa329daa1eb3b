package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/swivel-etl/swivel/io/internal/readahead"
	"github.com/swivel-etl/swivel/io/storage/internal/remote"
)

// IsRemote reports whether path is a URL.
func IsRemote(path string) bool { return remote.Scheme(path) != "" }

// A remoteFile is one version of an object or of a file on a web server.
type remoteFile struct {
	*readahead.Reader
	name   string
	object *remote.Object
	// seen is when an answer last showed that version.
	seen atomic.Pointer[time.Time]
	// changed is set by the request that meets another, even if nothing reads its bytes.
	changed atomic.Bool
}

func (s *search) newRemoteFile(name string, o *remote.Object) *remoteFile {
	f := &remoteFile{name: name, object: o}
	f.seen.Store(new(time.Now()))
	f.Reader = s.pool().NewReader(o.Size(), o.Head, f.fetch)
	o.Head = nil // The pool may drop it.
	return f
}

func (f *remoteFile) fetch(ctx context.Context, data []byte, at int64) error {
	err := f.object.Fetch(ctx, data, at)
	if err == nil {
		f.seen.Store(new(time.Now()))
		return nil
	}
	if errors.Is(err, remote.ErrChanged) {
		f.changed.Store(true)
	}
	return cannotFetch(f.name, err)
}

func (f *remoteFile) size() int64 { return f.object.Size() }
func (*remoteFile) closeFile()    {}

// verify makes no request, as a scan would wait for that at the end of each file.
func (f *remoteFile) verify() error {
	if f.changed.Load() {
		return cannotFetch(f.name, remote.ErrChanged)
	}
	return nil
}

// verifyRemote asks, side by side, after those of files that have not been seen just now.
func verifyRemote(ctx context.Context, files []*File) error {
	const justNow = time.Second
	stale := map[*remoteFile]bool{}
	for _, file := range files {
		if f, ok := file.outermost().object.(*remoteFile); ok && f.size() > 0 && time.Since(*f.seen.Load()) > justNow {
			stale[f] = true
		}
	}
	return remote.Each(slices.Collect(maps.Keys(stale)), func(f *remoteFile) error {
		if f.object.Changed(ctx) {
			return cannotFetch(f.name, remote.ErrChanged)
		}
		return nil
	})
}

// cannotFetch adds no hint, as the errors of package remote have their own.
func cannotFetch(path string, err error) error {
	return fmt.Errorf("cannot read %s: %w", Display(path), err)
}

// cannotUpload is cannotFetch for an output. err may be nil.
func cannotUpload(path string, err error) error {
	if err == nil || errors.Is(err, errAborted) {
		return err
	}
	return fmt.Errorf("cannot write %s: %w", Display(path), err)
}

// Remote returns the reader of a section that is fetched by ranges, or nil.
func (s Section) Remote() *readahead.Reader {
	source, _, _ := s.Outer()
	if f, ok := source.(*remoteFile); ok {
		return f.Reader
	}
	return nil
}

// WillRead starts to fetch some bytes of a remote section, so that several reads can share one wait.
func (s Section) WillRead(at, size int64) {
	if r := s.Remote(); r != nil {
		r.WillRead(at, size)
	}
}

// Remote returns the reader of the file's stored bytes, if they are fetched by ranges, or else nil.
func (f *File) Remote() *readahead.Reader {
	if stored, ok := f.object.(*remoteFile); ok {
		return stored.Reader
	}
	return nil
}
