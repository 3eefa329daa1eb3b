package hive

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/io/storage"
	"github.com/swivel-etl/swivel/kernels/base/fault"
	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/mem"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
	"github.com/swivel-etl/swivel/kernels/plan"
	"github.com/swivel-etl/swivel/kernels/spool"
)

const (
	// mostDirect partitions still get a few hundred rows each from a batch.
	mostDirect = 32
	mostLanes  = 32
)

// A writer is the sink that gives each partition a file. Partitions are numbered in
// first-seen order. The first few are direct: their files stay open, and take rows as they
// come. The rows of the others are spooled, and their files are written one by one at the end.
// Which are direct depends on the input and the memory limit, and not on the threads.
type writer struct {
	env          *flow.Env
	format       Format
	keys, values plan.Args
	keyNames     []string
	// schema and fileLanes are those of every file.
	schema    plan.Schema
	fileLanes int
	folder    storage.Folder
	// begin makes the folder, when the first file needs it.
	begin func() error
	// checkPaths judges the partitions once all are known.
	checkPaths func() error

	// numbering orders the batches that bring new partitions. mu guards the three fields
	// after it, which only grow, against the workers that have only known ones.
	numbering flow.Turn
	mu        sync.RWMutex
	numbers   keys.Table
	paths     []string
	direct    []*file

	// spooled belongs to the last lane.
	spooled *spool.Streams
}

// A file is the open file of a partition.
type file struct {
	Sink
	target storage.FolderFile
}

func (f *file) abandon() {
	f.Abandon()
	f.target.Abandon()
}

// create opens the file of a partition. Its compressor shares the threads with the others'.
func (w *writer) create(path string) (*file, error) {
	if err := w.begin(); err != nil {
		return nil, err
	}
	target, err := w.folder.Add(path, w.format.FileName)
	if err != nil {
		return nil, err
	}
	sink, err := w.format.NewSink(w.env, w.schema, target, max(1, w.env.Threads/len(w.paths)))
	if err != nil {
		target.Abandon()
		return nil, err
	}
	return &file{sink, target}, nil
}

// fileBytes estimates the memory of an open file: a row group, and the pages and dictionaries of its columns.
func (w *writer) fileBytes() int64 {
	const groupBytes, columnBytes = 16 << 20, 32 << 10
	return 2*min(groupBytes, w.env.MemoryLimit/16) + columnBytes*int64(len(w.schema.Columns))
}

// mostOpen is how many files fit in size bytes, or 1.
func (w *writer) mostOpen(size int64) int { return int(max(1, size/w.fileBytes())) }

// Lanes are those that the direct files share, and then one for spooling.
func (w *writer) Lanes() int { return min(mostLanes, max(w.fileLanes, 4*w.env.Cores)) + 1 }

func (w *writer) Worker() func(*flow.Batch) (flow.Part, error) {
	var compactor keys.Compactor
	var prepare []func(*flow.Batch) (flow.Part, error)
	return func(b *flow.Batch) (flow.Part, error) {
		key, badKey := w.keys.Of(b)
		cols, err := w.values.Of(b)
		if err = cmp.Or(badKey, err); err != nil {
			return nil, err
		}
		key = folderKeys(w.env, b.Arena, w.keyNames, key)
		partitions, direct, err := w.number(b, key, compactor.Compact(b.Arena, b.Rows, asWritten(b.Arena, key), false))
		if err != nil {
			return nil, err
		}
		for _, f := range direct[len(prepare):] {
			prepare = append(prepare, f.Worker())
		}
		return w.route(b.With(cols), partitions, prepare)
	}
}

// number returns the partition of each row of b, and the direct files so far.
func (w *writer) number(b *flow.Batch, key []*vec.Vector, entries keys.Entries) (partitions []int32, direct []*file, err error) {
	w.mu.RLock()
	if len(w.paths) > 0 {
		partitions, direct = w.numbers.Find(b.Arena, entries.Encoded), w.direct
	}
	w.mu.RUnlock()
	if partitions == nil || slices.Contains(partitions, -1) {
		err = w.numbering.Do(b, func() error {
			w.mu.Lock()
			defer w.mu.Unlock()
			var fresh []int32
			partitions, fresh = w.numbers.Intern(b.Arena, entries.Encoded)
			if entries.Of != nil {
				fresh = vec.Gather(b.Arena, entries.First, fresh)
			}
			err := w.addPartitions(b, key, fresh)
			direct = w.direct
			return err
		})
	}
	if err == nil && entries.Of != nil {
		partitions = vec.Gather(b.Arena, partitions, entries.Of)
	}
	return partitions, direct, err
}

// addPartitions adds one for each of some rows of b. They are direct if all so far can be.
func (w *writer) addPartitions(b *flow.Batch, key []*vec.Vector, rows []int32) error {
	for _, row := range rows {
		path, err := w.pathOf(b, key, int(row))
		if err != nil {
			return err
		}
		w.paths = append(w.paths, path)
	}
	if len(w.paths) > min(mostDirect, w.mostOpen(w.env.MemoryLimit/4)) {
		return nil
	}
	for _, path := range w.paths[len(w.direct):] {
		f, err := w.create(path)
		if err != nil {
			return err
		}
		w.direct = append(w.direct, f)
		w.env.Budget.Charge(w.fileBytes() / 2) // Its usual size, for which other state should leave room.
	}
	return nil
}

// route has each direct file prepare its rows of b, and keeps the rest for the spool.
func (w *writer) route(b *flow.Batch, partitions []int32, prepare []func(*flow.Batch) (flow.Part, error)) (flow.Part, error) {
	direct := int32(len(prepare))
	to := mem.Make[uint8](b.Arena, b.Rows)
	for row, partition := range partitions {
		to[row] = uint8(min(partition, direct))
	}
	parts, rest := make([]flow.Part, direct), []*vec.Vector(nil)
	for i, rows := range spool.Scatter(b.Arena, to, len(parts)+1) {
		if len(rows) == 0 {
			continue
		}
		share := b
		if len(rows) < b.Rows {
			share = b.Take(rows)
		}
		if i < len(parts) {
			var err error
			if parts[i], err = prepare[i](share); err != nil {
				return nil, err
			}
			continue
		}
		numbers := vec.Gather(b.Arena, partitions, rows)
		for row := range numbers {
			numbers[row] -= direct
		}
		rest = append(slices.Clip(share.Cols), vec.Of(arrow.PrimitiveTypes.Int32, numbers, nil))
	}
	shared := w.Lanes() - 1
	return func(lane int, scratch *flow.Arena) error {
		if lane == shared {
			return addByDigit(scratch, w.spooled, rest, 0)
		}
		// The lanes of all the files, end to end, are dealt out to the shared ones.
		for i := lane; i < len(parts)*w.fileLanes; i += shared {
			if err := runLane(scratch, parts[i/w.fileLanes], i%w.fileLanes); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// runLane gives part, which may be nil, to a lane of its file.
func runLane(a *flow.Arena, part flow.Part, lane int) error {
	if part == nil {
		return nil
	}
	scratch := a.Sibling()
	defer scratch.Release()
	return part(lane, scratch)
}

// pathOf returns the path of the partition of a row of b.
func (w *writer) pathOf(b *flow.Batch, key []*vec.Vector, row int) (string, error) {
	const longestName = 255
	names := make([]string, len(key))
	for i, v := range key {
		names[i] = folderName(w.keyNames[i], v, row)
		if len(names[i]) > longestName {
			return "", fault.At(b.Place(row), w.keyNames[i], "%s is too long for the name of a folder; give --partition-by a column of shorter values", fault.Quote(names[i]))
		}
	}
	return filepath.Join(names...), nil
}

// asWritten makes text of floats, since 0 and -0 are one key but two folders.
func asWritten(a *flow.Arena, key []*vec.Vector) []*vec.Vector {
	key = slices.Clone(key)
	for i, v := range key {
		if arrow.IsFloating(v.Type.ID()) {
			key[i] = format.Text(a, v)
		}
	}
	return key
}

func (w *writer) Close() error {
	if err := w.checkPaths(); err != nil {
		return err
	}
	if err := w.begin(); err != nil {
		return err
	}
	if err := w.env.Parallel(len(w.direct), func(i int, _ *flow.Arena) error { return w.direct[i].Close() }); err != nil {
		return err
	}
	paths := w.paths[len(w.direct):]
	w.Abort()
	return w.writeSpooled(paths)
}

// Commit has nothing to do: the folder is a transaction of its own.
func (*writer) Commit() error { return nil }

// Abort lets go of the direct files, closed or not.
func (w *writer) Abort() {
	for _, f := range w.direct {
		f.abandon()
		w.env.Budget.Charge(-w.fileBytes() / 2)
	}
	w.direct = nil
}
