package table

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A folderDraft is a folder of files in the making, under a hidden name.
type folderDraft struct {
	name, target, hidden string
	discarded            bool
}

func newFolderDraft(name string) *folderDraft {
	target := followLinks(filepath.Clean(name))
	if absolute, err := filepath.Abs(target); err == nil {
		target = absolute // The folder . has no name to rename to.
	}
	return &folderDraft{name: name, target: target}
}

func (d *folderDraft) create() error {
	if err := d.stage(); err != nil {
		return err
	}
	hidden := hiddenName(d.target)
	if err := os.Mkdir(hidden, 0o777); err != nil {
		return cannotWrite(d.name, err)
	}
	d.hidden = hidden
	if old, err := os.Stat(d.target); err == nil {
		if folder, err := os.Open(hidden); err == nil {
			inherit(folder, old)
			return folder.Close()
		}
	}
	return nil
}

// begin makes the hidden folder. That is left until the files can be written,
// to shorten the time in which a kill would leave it behind.
func (d *folderDraft) begin() error {
	ledger.Lock()
	defer ledger.Unlock()
	if d.discarded {
		return errAborted
	}
	return d.create()
}

// add makes a file. Once the hidden folder is gone it fails, and never makes it anew.
func (d *folderDraft) add(folder, base string) (*inPlace, error) {
	name, path := filepath.Join(d.name, folder, base), d.hidden
	levels := strings.Split(folder, string(filepath.Separator))
	for i, level := range levels {
		path = filepath.Join(path, level)
		err := os.Mkdir(path, 0o777)
		if errors.Is(err, fs.ErrExist) && i == len(levels)-1 {
			return nil, fmt.Errorf("cannot write %s: two values of --partition-by get the same folder, as when a file system ignores letter case", shown(name))
		} else if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, cannotWrite(name, err)
		}
	}
	file, err := os.OpenFile(filepath.Join(path, base), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return &inPlace{path: name, out: file, opened: file}, cannotWrite(name, err)
}

// stage checks that the place is free.
func (d *folderDraft) stage() error {
	info, err := os.Stat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotWrite(d.name, err)
	case !info.IsDir():
		return fmt.Errorf("cannot write %s: it is a file, and --partition-by writes a folder; remove it, or name another", shown(d.name))
	}
	entries, err := os.ReadDir(d.target)
	if len(entries) > 0 {
		return fmt.Errorf("cannot write %s: the folder is not empty, and old parts would mix with the new; remove it, or name another", shown(d.name))
	}
	return cannotWrite(d.name, err)
}

func (d *folderDraft) publish() error {
	// os.Rename refuses to replace a folder, even an empty one.
	if err := os.Remove(d.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(d.name, err)
	}
	if err := os.Rename(d.hidden, d.target); err != nil {
		return cannotWrite(d.name, err)
	}
	d.hidden = ""
	return nil
}

func (d *folderDraft) discard() {
	if d.discarded = true; d.hidden == "" {
		return
	}
	// Under another name it is out of reach of writers that are still adding files.
	doomed := d.hidden + "~"
	if os.Rename(d.hidden, doomed) != nil {
		doomed = d.hidden
	}
	_ = os.RemoveAll(doomed) // The run has failed already, and its own error says why.
}
