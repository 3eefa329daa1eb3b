package flow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/trace"
)

// Settings say how a job runs. The zero value of each field is its default.
type Settings struct {
	// Threads is the number of workers; by default, one per core. Fewer run if
	// MemoryLimit has no room for that many.
	Threads int
	// MemoryLimit is in bytes; by default, half of what the machine or container allows.
	MemoryLimit int64
	// TempDir is where data is spooled and spilled; by default, os.TempDir.
	TempDir string
	// InstanceRole lets S3 paths take their keys from the machine's instance metadata service.
	InstanceRole bool
	// Allocator gives the buffers of the record batches that readers return.
	Allocator memory.Allocator
	// Note receives remarks on the input, such as lines that were skipped.
	Note func(text string)
	// Stats, if set, is updated while the job runs.
	Stats *Stats
	// MorselSize scales the pieces in which input is read, in bytes of CSV. It
	// is for tests; it changes at most the last digits of a float sum.
	MorselSize int
}

// Stats are the counters of a run. Those for input describe its latest pass.
type Stats struct {
	RowsRead, RowsWritten   atomic.Int64
	BytesRead, BytesWritten atomic.Int64
	// BytesToRead is the size of the input, or 0 if it is not known.
	BytesToRead  atomic.Int64
	BytesSpilled atomic.Int64
	// Passes counts the scans of the input.
	Passes atomic.Int64
}

type settingsKey struct{}

// WithSettings returns a context under which jobs run with settings.
func WithSettings(ctx context.Context, settings Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// HasSettings reports whether ctx comes from WithSettings.
func HasSettings(ctx context.Context) bool { return ctx.Value(settingsKey{}) != nil }

// SettingsOf returns the settings of ctx, with the defaults filled in.
func SettingsOf(ctx context.Context) Settings {
	s, _ := ctx.Value(settingsKey{}).(Settings)
	if s.Threads <= 0 {
		s.Threads = runtime.GOMAXPROCS(0)
	}
	if s.MemoryLimit <= 0 {
		s.MemoryLimit = defaultMemoryLimit()
	}
	s.Threads = min(s.Threads, MostWorkers(s.MemoryLimit))
	if s.Allocator == nil {
		s.Allocator = memory.DefaultAllocator
	}
	if s.Stats == nil {
		s.Stats = new(Stats)
	}
	s.TempDir = cmp.Or(s.TempDir, os.TempDir())
	return s
}

var defaultMemoryLimit = sync.OnceValue(func() int64 {
	const whenUnknown = 4 << 30
	allowed, err := memlimit.FromSystem()
	if err != nil {
		return whenUnknown
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		allowed = min(allowed, container)
	}
	return int64(allowed / 2)
})

// SizeLimit is the most bytes that a record, a result cell or a footer may have.
func (s Settings) SizeLimit() int { return int(min(256<<20, s.MemoryLimit/8)) }

const (
	// MaxColumns is the most columns that a table may have.
	MaxColumns = 100_000
	// MaxDepth is the deepest that types may nest.
	MaxDepth = 100
)

// An Env is what the sources and steps of one attempt at a run share.
type Env struct {
	Settings
	Context context.Context
	Budget  *mem.Budget
	// Cores is how many of the Threads can compute at once, and so how many ways work is worth splitting.
	Cores int

	// pools has one for each worker; common serves work outside any worker.
	pools   []*mem.Pool
	common  *mem.Pool
	running atomic.Pointer[pass]

	mu           sync.Mutex
	notes        []string
	transactions []Transaction
}

// NewEnv starts an attempt. The caller closes its Budget.
func NewEnv(ctx context.Context, settings Settings) *Env {
	env := &Env{Settings: settings, Context: ctx, Budget: mem.NewBudget(settings.MemoryLimit)}
	env.Cores = settings.Threads
	// Tests and recordings stand in for a larger machine.
	if settings.MorselSize == 0 && !trace.Recording() {
		env.Cores = min(env.Cores, runtime.GOMAXPROCS(0))
	}
	env.common, env.pools = mem.NewPools(settings.Threads, settings.idleBytes())
	return env
}

// Notef adds a note, once, to be shown unless the attempt is dropped.
func (e *Env) Notef(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.notes, note) {
		e.notes = append(e.notes, note)
	}
}

// Enlist ties t to the fate of the attempt.
func (e *Env) Enlist(t Transaction) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.transactions = append(e.transactions, t)
}

// Spawn lets a lane hand work that needs no order to any worker. Jobs are done
// before more input is read, and before sinks close. Outside a pass, as in
// Sink.Close, Spawn runs the job itself and returns its error.
func (e *Env) Spawn(job func(scratch *Arena) error) error {
	if p := e.running.Load(); p != nil {
		p.spawn(job)
		return nil
	}
	return (&Worker{pool: e.common}).withScratch(job)
}

// Scanning returns a context for a Scan.Next that has to wait, as for a pipe. It is
// done when the run is cancelled, or when the pass needs no more morsels; whatever
// Next returns after that is ignored. Outside a pass it is Context.
func (e *Env) Scanning() context.Context {
	if p := e.running.Load(); p != nil {
		return p.scanning
	}
	return e.Context
}

// Parallel runs jobs 0 to n-1 on Threads goroutines, and returns an error of theirs.
func (e *Env) Parallel(n int, job func(i int, scratch *Arena) error) error {
	var group errgroup.Group
	var next atomic.Int64
	traced := trace.Add(trace.Step{Op: trace.OpParallel, N: len(e.pools)})
	for _, pool := range e.pools[:min(n, len(e.pools))] {
		group.Go(func() error {
			w := &Worker{pool: pool}
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				span := traced.Begin(i, job)
				err := w.withScratch(func(scratch *Arena) error { return job(i, scratch) })
				span.End()
				if err = cmp.Or(err, context.Cause(e.Context)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// NewWorker returns a worker outside any pass, for reading samples.
func (e *Env) NewWorker() *Worker { return &Worker{pool: e.pools[0]} }

// NewArena returns an arena for work outside any batch.
func (e *Env) NewArena() *Arena { return e.common.NewArena() }

// A Savepoint lets what happened to an Env since be undone.
type Savepoint struct{ notes, transactions int }

// Save returns the present Savepoint.
func (e *Env) Save() Savepoint { return Savepoint{len(e.notes), len(e.transactions)} }

// RollBack aborts the transactions, and drops the notes, that came after to.
func (e *Env) RollBack(to Savepoint) {
	for _, t := range slices.Backward(e.transactions[to.transactions:]) {
		t.Abort()
	}
	e.notes, e.transactions = e.notes[:to.notes], e.transactions[:to.transactions]
}

// AbortAll aborts every transaction, and keeps the notes.
func (e *Env) AbortAll() { e.RollBack(Savepoint{notes: len(e.notes)}) }

// Commit commits the transactions in order. Those left after an error still need aborting.
func (e *Env) Commit() error {
	for len(e.transactions) > 0 {
		if err := e.transactions[0].Commit(); err != nil {
			return err
		}
		e.transactions = e.transactions[1:]
	}
	return nil
}

// ShowNotes gives the notes to Settings.Note.
func (e *Env) ShowNotes() {
	for _, note := range fault.FoldNotes(e.notes) {
		if e.Note != nil {
			e.Note(note)
		}
	}
}
