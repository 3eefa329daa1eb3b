package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Merge says how a folder joins one that is already there. Its leaves are the subfolders that hold files.
type Merge struct {
	// Replace swaps each leaf for the old one of its name. Otherwise its files are added to that.
	Replace bool
	// Canonical gives one text for all the names of a subfolder that mean the same.
	Canonical func(name string) string
}

// A merger moves the leaves of a draft into its target.
type merger struct {
	Merge
	// undo takes back the moves so far, last first.
	undo []func() error
}

// mergeIn leaves the target as it was if a move fails. What it replaces ends up in the draft.
func (d *folderDraft) mergeIn() error {
	m := merger{Merge: *d.merge}
	if err := m.folder(d.hidden, d.target); err != nil {
		for _, undo := range slices.Backward(m.undo) {
			if undo() != nil {
				d.hidden = "" // It may hold old files, which must not be deleted.
			}
		}
		return err
	}
	_ = os.RemoveAll(d.hidden) // The output is complete, and later runs ignore a draft.
	d.hidden = ""
	return nil
}

func (m *merger) folder(from, to string) error {
	entries, badDraft := os.ReadDir(from)
	old, err := os.ReadDir(to)
	if err = errors.Join(badDraft, err); err != nil {
		return err
	}
	if len(entries) > 0 && !entries[0].IsDir() {
		if m.Replace {
			return m.swap(from, to)
		}
		return m.addFile(filepath.Join(from, entries[0].Name()), to, old)
	}
	oldNames := map[string][]string{}
	for _, entry := range old {
		canonical := m.Canonical(entry.Name())
		oldNames[canonical] = append(oldNames[canonical], entry.Name())
	}
	for _, entry := range entries {
		source := filepath.Join(from, entry.Name())
		switch names := oldNames[m.Canonical(entry.Name())]; {
		case len(names) == 0:
			err = m.move(source, filepath.Join(to, entry.Name()))
		case len(names) > 1 && m.Replace:
			err = spelledTwice(names[0], names[1])
		case slices.Contains(names, entry.Name()):
			err = m.folder(source, filepath.Join(to, entry.Name()))
		default:
			err = m.folder(source, filepath.Join(to, names[0]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func spelledTwice(folder, other string) error {
	return errors.New("its folders " + Display(folder) + " and " + Display(other) + " stand for one value; join them first")
}

func (m *merger) move(from, to string) error {
	err := os.Rename(from, to)
	if err == nil {
		m.undo = append(m.undo, func() error { return os.Rename(to, from) })
	}
	return err
}

// swap exchanges two folders, in one step where the system can.
func (m *merger) swap(draft, old string) error {
	if exchange(draft, old) == nil {
		m.undo = append(m.undo, func() error { return exchange(draft, old) })
		return nil
	}
	if err := m.move(old, hiddenName(draft)); err != nil {
		return err
	}
	return m.move(draft, old)
}

// nextName gives base, which is like part-0.csv, the next number among taken.
func nextName(base string, taken []string) string {
	stem, rest, _ := strings.Cut(base, "-")
	extension, number := strings.TrimLeft(rest, "0123456789"), 0
	for _, name := range taken {
		if n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, stem+"-"), extension)); err == nil {
			number = max(number, n+1)
		}
	}
	return stem + "-" + strconv.Itoa(number) + extension
}

// addFile moves file into folder, under a name that none of old has.
func (m *merger) addFile(file, folder string, old []fs.DirEntry) error {
	var taken []string
	for _, entry := range old {
		taken = append(taken, entry.Name())
	}
	for {
		taken = append(taken, nextName(filepath.Base(file), taken))
		name := filepath.Join(folder, taken[len(taken)-1])
		// A link, unlike a rename, never replaces what another run has just added.
		switch err := os.Link(file, name); {
		case err == nil:
			m.undo = append(m.undo, func() error { return os.Remove(name) })
			return nil
		case !errors.Is(err, fs.ErrExist):
			return m.move(file, name) // The file system has no links.
		}
	}
}

// syncAll makes the files below folder last, so that a crash cannot lose both them and those that they replace.
func syncAll(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
}
