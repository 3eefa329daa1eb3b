package storage

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/swivel-etl/swivel/io/storage/internal/remote"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// An uploadDraft is the objects of one output, which the store does not show yet.
type uploadDraft struct {
	location
	ctx     context.Context
	uploads *remote.Uploads
}

func newUploadDraft(ctx context.Context, path string) (uploadDraft, error) {
	l, err := locate(ctx, path)
	if err != nil {
		return uploadDraft{}, cannotUpload(path, err)
	}
	if remote.Redact(path) != path {
		return uploadDraft{}, fault.Usagef("cannot write %s: an s3:// path takes no query; leave it off, and set the AWS_ variables", Display(path))
	}
	return uploadDraft{l, ctx, l.bucket.NewUploads(ctx, flow.SettingsOf(ctx).MemoryLimit)}, nil
}

func (d uploadDraft) wait() error { return cannotUpload(d.path, d.uploads.Wait()) }
func (uploadDraft) stage() error  { return nil }
func (d uploadDraft) discard()    { d.uploads.Abort(errAborted) }

// An uploadWriter gives the errors of an upload their path.
type uploadWriter struct {
	path   string
	upload *remote.Upload
}

func (w uploadWriter) Write(data []byte) (int, error) {
	n, err := w.upload.Write(data)
	return n, cannotUpload(w.path, err)
}

func (w uploadWriter) Close() error { return cannotUpload(w.path, w.upload.Close()) }

// Abandon has nothing to do: discarding the draft ends all its uploads.
func (uploadWriter) Abandon() {}

// An objectDraft is an output of one object.
type objectDraft struct {
	uploadDraft
	uploadWriter
}

func (buckets) createFile(ctx context.Context, path string) (fileOutput, error) {
	d, err := newUploadDraft(ctx, path)
	if err != nil {
		return nil, err
	}
	if d.key == d.folder() {
		return nil, fault.Usagef("cannot write %s: it is a folder; name a file, or add --partition-by", Display(path))
	}
	return objectDraft{d, uploadWriter{path, d.uploads.Add(d.key)}}, nil
}

func (d objectDraft) probe() error   { return cannotUpload(d.location.path, d.uploads.Probe(d.key)) }
func (d objectDraft) publish() error { return cannotUpload(d.location.path, d.uploads.Publish(false)) }

// A prefixDraft is an output of the objects below a prefix. Objects cannot be
// renamed, so each gets its last name at once, by a listing made at the start.
type prefixDraft struct {
	uploadDraft
	// merge is nil if there must be no object below the prefix.
	merge *Merge
	// old has the keys that were there at the start, by the canonical names of their folders.
	old map[string][]string

	mu sync.Mutex
	// added has the key of the new object of each folder, by the same names.
	added map[string]string
	// replaced are the keys to delete once the new objects are shown.
	replaced []string
}

func (buckets) createFolder(ctx context.Context, path string, merge *Merge) (folderOutput, error) {
	d, err := newUploadDraft(ctx, path)
	return &prefixDraft{uploadDraft: d, merge: merge, added: map[string]string{}}, err
}

func (d *prefixDraft) probe() error {
	if err := cannotUpload(d.path, d.uploads.Probe(d.folder()+hiddenName(""))); err != nil {
		return err
	}
	if d.key != d.folder() {
		if object, err := d.bucket.Open(d.ctx, d.key); err == nil && object.Size() > 0 {
			return notAFolder(d.path)
		}
	}
	return d.checkFree()
}

func (d *prefixDraft) checkFree() error {
	if d.merge != nil {
		return nil
	}
	first, err := d.bucket.First(d.ctx, d.folder())
	if len(first) > 0 {
		return notEmpty(d.path)
	}
	return cannotUpload(d.path, err)
}

// Begin lists the table that the draft joins.
func (d *prefixDraft) Begin() (err error) {
	if d.merge != nil {
		d.old, err = d.listFolders()
	}
	return err
}

func (d *prefixDraft) listFolders() (map[string][]string, error) {
	entries, err := d.list(d.ctx, d.folder())
	folders := map[string][]string{}
	for _, e := range entries {
		folder := d.canonical(path.Dir(strings.TrimPrefix(e.Key, d.folder())))
		folders[folder] = append(folders[folder], e.Key)
	}
	return folders, cannotUpload(d.path, err)
}

func (d *prefixDraft) canonical(folder string) string {
	if d.merge == nil {
		return folder
	}
	levels := strings.Split(folder, "/")
	for i, level := range levels {
		levels[i] = strconv.Quote(d.merge.Canonical(level)) // A value may hold a slash.
	}
	return strings.Join(levels, "/")
}

// Add keeps the spelling that a folder has in the table.
func (d *prefixDraft) Add(folder, base string) (FolderFile, error) {
	folder = filepath.ToSlash(folder)
	name, start := d.canonical(folder), d.folder()+folder+"/"
	var spellings, neighbours []string
	for _, key := range d.old[name] {
		spelling, neighbour := path.Split(key)
		spellings, neighbours = append(spellings, spelling), append(neighbours, neighbour)
	}
	spellings = slices.Compact(spellings)
	if len(spellings) > 1 && d.merge.Replace {
		return nil, cannotUpload(d.path, spelledTwice(spellings[0], spellings[1]))
	}
	if len(spellings) > 0 && !slices.Contains(spellings, start) {
		start = spellings[0]
	}
	if d.merge != nil && !d.merge.Replace {
		base = nextName(base, neighbours)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.added[name] = start + base
	return uploadWriter{d.root + start + base, d.uploads.Add(start + base)}, nil
}

// wait lists the folder again, as another run may have written to it meanwhile.
func (d *prefixDraft) wait() error {
	if err := cmp.Or(d.uploadDraft.wait(), d.checkFree()); err != nil || d.merge == nil || !d.merge.Replace {
		return err
	}
	now, err := d.listFolders()
	for name, added := range d.added {
		d.replaced = append(d.replaced, slices.DeleteFunc(now[name], func(key string) bool { return key == added })...)
	}
	return err
}

func (d *prefixDraft) publish() error {
	if d.merge == nil || !d.merge.Replace {
		return cannotUpload(d.path, d.uploads.Publish(true))
	}
	err := d.uploads.Publish(false)
	if err == nil {
		err = remote.Each(d.replaced, func(key string) error { return d.bucket.Delete(context.WithoutCancel(d.ctx), key) })
	}
	if err != nil {
		return fmt.Errorf("%w; the table may now hold both old and new files, until the same command succeeds", cannotUpload(d.path, err))
	}
	return nil
}
