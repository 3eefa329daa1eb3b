package hive

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/swivel-etl/swivel/kernels/base/format"
	"github.com/swivel-etl/swivel/kernels/base/keys"
	"github.com/swivel-etl/swivel/kernels/base/vec"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// A sorter is a sink that gathers the rows of each key, in input order. It
// numbers the partitions, and sorts by one digit of that number at a time: with
// a bucket for each of thousands, a chunk on disk would hold only a few rows.
type sorter struct {
	env *flow.Env
	// split parts the key of a batch from the columns to be kept.
	split func(*flow.Batch) (key, cols []*vec.Vector, err error)
	// folderOf is called for the first row of each partition.
	folderOf func(b *flow.Batch, key []*vec.Vector, row int) (string, error)

	table keys.Table
	// folders has the path of each partition, in first-seen order.
	folders []string
	top     *level
}

func newSorter(env *flow.Env) *sorter {
	s := &sorter{env: env, top: newLevel(env, 0)}
	env.Enlist(s.top.log)
	return s
}

func (*sorter) Lanes() int { return 1 }

func (s *sorter) Worker() func(*flow.Batch) (flow.Part, error) {
	var compactor keys.Compactor
	return func(b *flow.Batch) (flow.Part, error) {
		key, cols, err := s.split(b)
		if err != nil {
			return nil, err
		}
		entries := compactor.Compact(b.Arena, b.Rows, asWritten(b.Arena, key), false)
		flat := make([]*vec.Vector, len(cols), len(cols)+1)
		for i, v := range cols {
			flat[i] = v.Flat(b.Arena)
		}
		return func(_ int, scratch *flow.Arena) error {
			ids, fresh := s.table.Intern(scratch, entries.Encoded)
			if entries.Of != nil {
				ids, fresh = vec.Gather(scratch, ids, entries.Of), vec.Gather(scratch, entries.First, fresh)
			}
			for _, row := range fresh {
				folder, err := s.folderOf(b, key, int(row))
				if err != nil {
					return err
				}
				s.folders = append(s.folders, folder)
			}
			return s.top.add(scratch, append(flat, vec.Of(arrow.PrimitiveTypes.Int32, ids, nil)), s.env.Spawn)
		}, nil
	}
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

// A rowSource gives the rows of one partition to emit.
type rowSource func(emit flow.Emit) error

// drain calls write for each partition, side by side.
func (s *sorter) drain(write func(folder string, rows rowSource) error) error {
	return s.top.read(func() error {
		return s.env.Parallel(min(buckets, len(s.folders)), func(first int, _ *flow.Arena) error {
			return s.drainBucket(s.top, first, write)
		})
	})
}

// drainBucket drains the bucket of l whose lowest partition is first.
func (s *sorter) drainBucket(l *level, first int, write func(string, rowSource) error) error {
	bucket, stride := first>>l.shift%buckets, buckets<<l.shift
	if first+stride >= len(s.folders) {
		return write(s.folders[first], func(emit flow.Emit) error {
			return l.replay(bucket, func(b *flow.Batch) error { return emit(b.With(b.Cols[:len(b.Cols)-1])) })
		})
	}
	next := newLevel(s.env, l.shift+bucketBits)
	defer next.log.Close()
	err := l.replay(bucket, func(b *flow.Batch) error {
		for i, v := range b.Cols {
			b.Cols[i] = v.Flat(b.Arena)
		}
		return next.add(b.Arena, b.Cols, func(job func(*flow.Arena) error) error { return job(b.Arena) })
	})
	if err != nil {
		return err
	}
	return next.read(func() (err error) {
		for at := first; at < min(len(s.folders), first+buckets*stride) && err == nil; at += stride {
			err = s.drainBucket(next, at, write)
		}
		return err
	})
}
