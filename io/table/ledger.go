package table

import (
	"cmp"
	"slices"
	"sync"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A draft is an output that is written out of sight, and then takes its place.
// Its methods are called with the ledger locked.
type draft interface {
	// stage does all that may fail, short of showing the output.
	stage() error
	// publish puts a staged draft in its place.
	publish() error
	// discard removes whatever is left of the draft.
	discard()
}

// An entry is a path that a run reads or writes. It is the run's transaction.
type entry struct {
	env   *flow.Env
	reads []*diskFile
	path  string
	draft draft
	done  bool
}

// ledger has the entries of all unfinished runs. It lets the outputs of a run
// be published together, and be checked against each other and its inputs.
var ledger struct {
	sync.Mutex
	entries []*entry
}

// AbortAll removes every unfinished file of the process, and makes the runs
// that write them fail. It is for a signal handler that is about to exit. The
// outputs of a run are left all old or all new.
func AbortAll() {
	ledger.Lock()
	defer ledger.Unlock()
	for _, e := range ledger.entries {
		if e.draft != nil {
			e.draft.discard()
		}
	}
	ledger.entries = nil
}

// enlistDraft ties the draft that start makes for path to the run of env.
func enlistDraft[D draft](env *flow.Env, path string, start func() (D, error)) (D, error) {
	ledger.Lock()
	defer ledger.Unlock()
	d, err := start()
	if err != nil {
		return d, err
	}
	return d, enlist(&entry{env: env, path: path, draft: d})
}

// enlistReading records that the run of env reads files.
func enlistReading(env *flow.Env, files []*diskFile) error {
	ledger.Lock()
	defer ledger.Unlock()
	return enlist(&entry{env: env, reads: files})
}

func enlist(e *entry) error {
	ledger.entries = append(ledger.entries, e)
	e.env.Enlist(e)
	for _, other := range ledger.entries {
		if other == e || other.env != e.env {
			continue
		}
		if e.draft != nil && other.draft != nil && samePlace(e.path, other.path) {
			return namedTwice(other.path, e.path)
		}
		if err := cmp.Or(checkNotRead(e.path, other.reads), checkNotRead(other.path, e.reads)); err != nil {
			return err
		}
	}
	return nil
}

// Commit publishes all the drafts of the run, once every one is staged.
func (e *entry) Commit() error {
	ledger.Lock()
	defer ledger.Unlock()
	if e.done {
		return nil
	}
	if !slices.Contains(ledger.entries, e) {
		return errAborted
	}
	var drafts []draft
	for _, other := range ledger.entries {
		if other.env == e.env && other.draft != nil {
			drafts = append(drafts, other.draft)
		}
	}
	if err := publishAll(drafts...); err != nil {
		return err
	}
	ledger.entries = slices.DeleteFunc(ledger.entries, func(other *entry) bool {
		other.done = other.env == e.env
		return other.done
	})
	return nil
}

func publishAll(drafts ...draft) error {
	for _, step := range []func(draft) error{draft.stage, draft.publish} {
		for _, d := range drafts {
			if err := step(d); err != nil {
				return err
			}
		}
	}
	return nil
}

// Abort discards the entry's own draft.
func (e *entry) Abort() {
	ledger.Lock()
	defer ledger.Unlock()
	if e.draft != nil {
		e.draft.discard()
	}
	ledger.entries = slices.DeleteFunc(ledger.entries, func(other *entry) bool { return other == e })
}

// cleanup is a transaction that only frees something, however the run ends.
type cleanup func()

func (c cleanup) Abort() { c() }

func (c cleanup) Commit() error {
	c()
	return nil
}
