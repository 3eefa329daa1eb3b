package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A Folder is a folder of files in the making.
type Folder interface {
	// Begin comes before the first Add. It is left until the files can be written,
	// to shorten the time in which a kill would leave something behind.
	Begin() error
	// Add makes a file in a new subfolder. It may be called from many goroutines.
	Add(folder, base string) (FolderFile, error)
}

// A FolderFile is a file of a Folder.
type FolderFile interface {
	io.WriteCloser
	// Abandon lets go of the file, whether or not it was closed.
	Abandon()
}

// A folderDraft is a Folder on disk, under a hidden name.
type folderDraft struct {
	name, target, hidden string
	// merge is nil if the target must be absent or empty.
	merge *Merge
	// adding is shared by calls of Add, so that none makes a folder behind discard.
	adding    sync.RWMutex
	discarded bool
}

// ProbeFolder tries whether a folder can be made at path.
func ProbeFolder(ctx context.Context, path string, merge *Merge) error {
	if IsInPlace(path) {
		return fault.Usagef("--partition-by writes a folder; name one with -o")
	}
	return withDraft(func() (folderOutput, error) { return storeOf(path).createFolder(ctx, path, merge) }, func(d folderOutput, _ *entry) error { return d.probe() })
}

// CreateFolder returns a folder that appears at path when the run of env commits.
// With merge, it may join one that is there.
func CreateFolder(env *flow.Env, path string, merge *Merge) (Folder, error) {
	return registerDraft(env, path, func() (folderOutput, error) { return storeOf(path).createFolder(env.Context, path, merge) })
}

func newFolderDraft(name string, merge *Merge) *folderDraft {
	target := followLinks(filepath.Clean(name))
	if absolute, err := filepath.Abs(target); err == nil {
		target = absolute // The folder . does not tell what holds it.
	}
	return &folderDraft{name: name, target: target, merge: merge}
}

func (d *folderDraft) create() error {
	if err := d.stage(); err != nil {
		return err
	}
	beside := hiddenName(d.target)
	old, err := os.Stat(d.target)
	if err != nil {
		return d.makeHidden(beside)
	}
	if err := d.makeHidden(filepath.Join(d.target, filepath.Base(beside))); err != nil {
		return err
	}
	// The working folder, a mount point and a folder in a protected one cannot be replaced.
	if sameFile(d.target, ".") || os.Rename(d.hidden, beside) != nil {
		return nil
	}
	d.hidden = beside
	folder, err := os.Open(beside)
	if err != nil {
		return cannotWrite(d.name, err)
	}
	inherit(folder, old)
	return folder.Close()
}

func (d *folderDraft) makeHidden(path string) error {
	err := os.Mkdir(path, 0o777)
	if err == nil {
		d.hidden = path
	}
	return cannotWrite(d.name, err)
}

func (d *folderDraft) probe() error { return d.Begin() }
func (*folderDraft) wait() error    { return nil }

func (d *folderDraft) Begin() error {
	registry.Lock()
	defer registry.Unlock()
	if d.discarded {
		return errAborted
	}
	return d.create()
}

func (d *folderDraft) Add(folder, base string) (FolderFile, error) {
	d.adding.RLock()
	defer d.adding.RUnlock()
	if d.discarded {
		return nil, errAborted
	}
	name, path := filepath.Join(d.name, folder, base), d.hidden
	levels := strings.Split(folder, string(filepath.Separator))
	for i, level := range levels {
		path = filepath.Join(path, level)
		err := os.Mkdir(path, 0o777)
		if errors.Is(err, fs.ErrExist) && i == len(levels)-1 {
			return nil, fmt.Errorf("cannot write %s: two values of --partition-by get the same folder, as when a file system ignores letter case; partition by another column, or write to another file system", Display(name))
		} else if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, cannotWrite(name, err)
		}
	}
	file, err := os.OpenFile(filepath.Join(path, base), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return &inPlace{path: name, out: file, opened: file}, cannotWrite(name, err)
}

// stage checks that the place is free. Drafts do not count, as a killed run may have left one.
func (d *folderDraft) stage() error {
	info, err := os.Stat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotWrite(d.name, err)
	case !info.IsDir():
		return notAFolder(d.name)
	}
	if d.merge != nil {
		if d.merge.Replace && d.hidden != "" {
			return cannotWrite(d.name, syncAll(d.hidden))
		}
		return nil
	}
	entries, err := os.ReadDir(d.target)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isDraft(e.Name()) }) {
		return notEmpty(d.name)
	}
	return cannotWrite(d.name, err)
}

func (d *folderDraft) publish() error {
	if _, err := os.Stat(d.target); err == nil && d.merge != nil {
		return cannotWrite(d.name, d.mergeIn())
	}
	if filepath.Dir(d.hidden) == d.target {
		return cannotWrite(d.name, d.moveIn())
	}
	// os.Rename refuses to replace a folder, even an empty one.
	if err := os.Remove(d.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(d.name, d.moveIn()) // It holds the draft of another run.
	}
	if err := os.Rename(d.hidden, d.target); err != nil {
		return cannotWrite(d.name, err)
	}
	d.hidden = ""
	return nil
}

// moveIn fills a target that cannot be replaced, a folder at a time.
func (d *folderDraft) moveIn() error {
	entries, err := os.ReadDir(d.hidden)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := os.Rename(filepath.Join(d.hidden, e.Name()), filepath.Join(d.target, e.Name())); err != nil {
			return err
		}
	}
	return os.Remove(d.hidden)
}

func (d *folderDraft) discard() {
	d.adding.Lock()
	defer d.adding.Unlock()
	d.discarded = true
	if d.hidden != "" {
		_ = os.RemoveAll(d.hidden) // The run has failed already, and its own error says why.
	}
}

func notAFolder(name string) error {
	return fmt.Errorf("cannot write %s: it is a file, and --partition-by writes a folder; remove it, or name another", Display(name))
}

func notEmpty(name string) error {
	return fmt.Errorf("cannot write %s: the folder is not empty, and old parts would mix with the new; give --if-exists append or replace, remove it, or name another", Display(name))
}
