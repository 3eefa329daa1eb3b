package storage

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/swivel-etl/swivel/kernels/flow"
)

// A draft is an output that is written out of sight, and then takes its place.
// The last three methods are called with the registry locked. The others may be
// slow, and must not keep a signal waiting.
type draft interface {
	// probe tries whether the output can be made. The draft is then discarded.
	probe() error
	// wait returns when all that was written has arrived.
	wait() error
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
	reads []*File
	path  string
	draft draft
	done  bool
}

// registry has the entries of all unfinished runs. It lets the outputs of a run
// be published together, and be checked against each other and its inputs.
var registry struct {
	sync.Mutex
	entries []*entry
}

// AbortAll removes every unfinished file of the process, and makes the runs
// that write them fail. It is for a signal handler that is about to exit. The
// outputs of a run are left all old or all new.
func AbortAll() {
	registry.Lock()
	defer registry.Unlock()
	for _, e := range registry.entries {
		if e.draft != nil {
			e.draft.discard()
		}
	}
	registry.entries = nil
}

// registerDraft ties the draft that start makes for path to the run of env.
func registerDraft[D draft](env *flow.Env, path string, start func() (D, error)) (D, error) {
	registry.Lock()
	defer registry.Unlock()
	d, err := start()
	if err != nil {
		return d, err
	}
	return d, register(&entry{env: env, path: path, draft: d})
}

// withDraft lets use have a draft that belongs to no run, and then discards what is left of it.
func withDraft[D draft](start func() (D, error), use func(D, *entry) error) error {
	registry.Lock()
	d, err := start()
	e := &entry{env: &flow.Env{Context: context.Background()}, draft: d}
	if err == nil {
		registry.entries = append(registry.entries, e)
	}
	registry.Unlock()
	if err != nil {
		return err
	}
	defer e.Abort()
	return use(d, e)
}

// RegisterInputs records that the run of env reads files, which it then may not write.
func RegisterInputs(env *flow.Env, files []*File) error {
	registry.Lock()
	defer registry.Unlock()
	return register(&entry{env: env, reads: files})
}

func register(e *entry) error {
	registry.entries = append(registry.entries, e)
	e.env.Enlist(e)
	for _, other := range registry.entries {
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
	drafts, reads := e.ofRun()
	for _, d := range drafts {
		if err := d.wait(); err != nil {
			return err
		}
	}
	if err := verifyRemote(e.env.Context, reads); err != nil {
		return err
	}
	registry.Lock()
	defer registry.Unlock()
	if e.done {
		return nil
	}
	if !slices.Contains(registry.entries, e) {
		return errAborted
	}
	for _, step := range []func(draft) error{draft.stage, draft.publish} {
		for _, d := range drafts {
			if err := step(d); err != nil {
				return err
			}
		}
	}
	registry.entries = slices.DeleteFunc(registry.entries, func(other *entry) bool {
		other.done = other.env == e.env
		return other.done
	})
	return nil
}

// ofRun returns the drafts and inputs of the entry's run. Uploads come first, as they are the likeliest to fail.
func (e *entry) ofRun() (drafts []draft, reads []*File) {
	registry.Lock()
	defer registry.Unlock()
	var local []draft
	for _, other := range registry.entries {
		switch {
		case other.env != e.env:
		case other.draft == nil:
			reads = append(reads, other.reads...)
		case IsRemote(other.path):
			drafts = append(drafts, other.draft)
		default:
			local = append(local, other.draft)
		}
	}
	return append(drafts, local...), reads
}

// Abort discards the entry's own draft.
func (e *entry) Abort() {
	registry.Lock()
	defer registry.Unlock()
	if e.draft != nil {
		e.draft.discard()
	}
	registry.entries = slices.DeleteFunc(registry.entries, func(other *entry) bool { return other == e })
}

// A Cleanup is a flow.Transaction that only frees something, however the run ends.
type Cleanup func()

// Abort calls c.
func (c Cleanup) Abort() { c() }

// Commit calls c.
func (c Cleanup) Commit() error {
	c()
	return nil
}
