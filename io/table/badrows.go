package table

import (
	"cmp"
	stdcsv "encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/swivel-etl/swivel/io/csv"
	"github.com/swivel-etl/swivel/kernels/base/spill"
	"github.com/swivel-etl/swivel/kernels/flow"
)

// badRows is the file of the rows that one scan sets aside.
type badRows struct {
	rows       *stdcsv.Writer
	compressor compressor
	target     io.WriteCloser
}

func newBadRows(env *flow.Env, path string) (*badRows, error) {
	b := new(badRows)
	var err error
	if isInPlace(path) {
		b.target, err = newDeferred(env, path)
	} else {
		b.target, err = openTarget(env, path, nil)
	}
	if err != nil {
		return nil, err
	}
	b.rows = stdcsv.NewWriter(b.target)
	if _, codec := cutCodec(strings.ToLower(path)); codec != noCodec {
		b.compressor = compressor{out: b.target, codec: codec, threads: 1}
		b.rows = stdcsv.NewWriter(&b.compressor)
	}
	return b, b.rows.Write([]string{"file", "line", "reason", "text"})
}

// setAside returns the BadRow of the input's CSV files; it also calls then, if set.
func (in *Input) setAside(then func(csv.BadRow) error) func(csv.BadRow) error {
	return func(row csv.BadRow) error {
		if log := in.badRows.Load(); log != nil {
			if err := log.rows.Write([]string{row.File, strconv.FormatInt(row.Line, 10), row.Reason, row.Text}); err != nil {
				return err
			}
		}
		if then == nil {
			return nil
		}
		return then(row)
	}
}

func (b *badRows) close() error {
	b.rows.Flush()
	err := b.rows.Error()
	if err == nil && b.compressor.codec != noCodec {
		err = b.compressor.finish()
	}
	return cmp.Or(err, b.target.Close())
}

// A deferred holds bytes for a pipe until the run commits, as a scan may be
// dropped and made again.
type deferred struct {
	*spill.File
	path string
}

func newDeferred(env *flow.Env, path string) (deferred, error) {
	file, err := spill.Create(env.TempDir, &env.Stats.BytesSpilled)
	if err == nil {
		env.Enlist(deferred{file, path})
	}
	return deferred{file, path}, err
}

func (deferred) Close() error { return nil }
func (d deferred) Abort()     { d.File.Close() }

func (d deferred) Commit() error {
	defer d.File.Close()
	target := newInPlace(d.path, nil)
	_, err := io.Copy(target, io.NewSectionReader(d, 0, d.Size()))
	return cmp.Or(err, target.Close())
}
