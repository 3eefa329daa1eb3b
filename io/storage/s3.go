package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/swivel-etl/swivel/io/storage/internal/remote"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// buckets is the store of s3:// paths.
type buckets struct{}

// A location is an s3:// path.
type location struct {
	bucket *remote.Bucket
	// path is root, which ends with a slash, and then key.
	path, root, key string
}

func locate(ctx context.Context, path string) (location, error) {
	bucket, key, err := remote.OpenBucket(ctx, path, flow.SettingsOf(ctx).InstanceRole)
	return location{bucket, path, strings.TrimSuffix(strings.TrimSuffix(path, key), "/") + "/", key}, err
}

// folder returns the start of the keys below the location.
func (l location) folder() string { return asFolder(l.key) }

// list returns the objects whose keys start with prefix.
func (l location) list(ctx context.Context, prefix string) (entries []remote.Entry, err error) {
	const entryBytes = 200
	room := max(flow.SettingsOf(ctx).MemoryLimit/8, 16<<20)
	err = l.bucket.List(ctx, prefix, func(e remote.Entry) bool {
		entries, room = append(entries, e), room-entryBytes-int64(len(e.Key))
		return room > 0
	})
	if room <= 0 {
		return nil, fmt.Errorf("more than %d keys start with %s; name a folder further down, or raise --memory-limit", len(entries)-1, Display(l.root+prefix))
	}
	return entries, err
}

func (buckets) cutArchive(path string) (archive, inside string, ok bool) { return cutArchive(path) }

// find asks for the object first, as that needs no right to list the bucket.
func (buckets) find(s *search, path string) ([]*File, error) {
	l, err := locate(s.ctx, path)
	if err != nil {
		return nil, cannotFetch(path, err)
	}
	var named []*File
	var notNamed error
	if l.key != l.folder() {
		object, err := l.bucket.Open(s.ctx, l.key)
		switch {
		case err == nil:
			named = []*File{{Path: path, Base: path[:strings.LastIndexByte(path, '/')], Named: true, object: s.newRemoteFile(path, object)}}
			if object.Size() > 0 { // An empty one may only mark a folder.
				return named, nil
			}
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			notNamed = cannotFetch(path, err)
		default:
			return nil, cannotFetch(path, err)
		}
	}
	prefix, isGlob := l.folder(), strings.ContainsAny(l.key, wildcards)
	if isGlob {
		prefix = l.key[:strings.IndexAny(l.key, wildcards+`\`)]
	}
	found, err := l.search(s, prefix)
	switch {
	case len(found) > 0:
		return found, nil
	case named != nil:
		return named, nil
	case err != nil:
		return nil, err
	case isGlob:
		return nil, noMatch(path, "check the pattern")
	}
	return nil, cmp.Or(notNamed, noFiles(path))
}

func (buckets) filesIn(s *search, path string) ([]*File, error) {
	l, err := locate(s.ctx, path)
	if err != nil {
		return nil, cannotUpload(path, err)
	}
	return l.search(s, l.folder())
}

// search returns the files that the location names as a folder or a glob. Their keys start with prefix.
func (l location) search(s *search, prefix string) (found []*File, err error) {
	var logs []string
	var group errgroup.Group
	group.Go(func() (err error) {
		logs, err = l.logsAbove(s.ctx, prefix)
		return err
	})
	entries, err := l.list(s.ctx, prefix)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return nil, cannotFetch(l.path, err)
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Key
	}
	chosen, base, err := listing{l.root, names, logs}.pick(l.key)
	for _, i := range chosen {
		path := l.root + names[i]
		found = append(found, &File{Path: path, Base: l.root + base, object: s.newRemoteFile(path, l.bucket.Object(entries[i]))})
	}
	return found, err
}

// logsAbove returns files of the table logs that a listing of prefix would miss, as they lie in a folder on the way there.
func (l location) logsAbove(ctx context.Context, prefix string) (files []string, err error) {
	var starts []string
	for end := range len(prefix) {
		if end > 0 && prefix[end-1] != '/' {
			continue
		}
		for _, log := range tableLogs {
			for _, start := range log.starts {
				starts = append(starts, prefix[:end]+log.folder+"/"+start)
			}
		}
	}
	var mu sync.Mutex
	err = remote.Each(starts, func(start string) error {
		first, err := l.bucket.First(ctx, start)
		if errors.Is(err, fs.ErrPermission) {
			return nil // What may not be listed proves nothing.
		}
		mu.Lock()
		defer mu.Unlock()
		files = append(files, first...)
		return err
	})
	return files, err
}
